"""A campaign that only adds to a confirmed one keeps that verdict beside its own."""

import copy
import shutil

import pytest

import solverbench
from solverbench.campaign.extension import extensions
from solverbench.campaign.file.load import load_campaign
from solverbench_analysis.report.formats.page import page
from solverbench_analysis.report.formats.paper import table_files
from solverbench_analysis.report.view import View
from support.campaigns import Project


def add_rival(project):
    project.spec["algorithms"]["c"] = project.algorithm(-3)


def add_instance(project):
    project.write("test/a-first.txt", "7000\n")


def add_seed(project):
    project.spec["seeds"] = [1, 2]


def reading_project(folder):
    """Whose solver reads a file that the campaign does not name."""
    project = Project(folder)
    project.write("weights.dat", "1\n")
    solver = (project.folder / "solver.sh").read_text()
    project.write("solver.sh", solver + f"read w < {project.folder}/weights.dat\n", executable=True)
    return project


@pytest.fixture(scope="module")
def confirmed(tmp_path_factory):
    project = reading_project(tmp_path_factory.mktemp("confirmed"))
    project.run()
    kept = shutil.copytree(project.folder, tmp_path_factory.mktemp("kept"), dirs_exist_ok=True)
    return project, kept


@pytest.fixture
def project(confirmed):
    original, kept = confirmed
    shutil.rmtree(original.folder)
    shutil.copytree(kept, original.folder)
    return copy.deepcopy(original)


def test_a_chain_of_extensions_keeps_the_first_verdict_everywhere(project):
    first = project.report()
    assert first["verdict"]["supported"] and "frozen" not in first
    add_rival(project)
    project.run()
    assert project.report()["frozen"]["extensions"] == ["c was added"]
    project.invoke("delete", "1", "--yes")
    add_instance(project)
    add_seed(project)
    printed = project.run().stdout
    report, text = project.report(), first["verdict"]["text"]
    frozen = report["frozen"]
    assert (frozen["text"], frozen["supported"], frozen["algorithms"]) == (text, True, ["a", "b"])
    assert frozen["comparisons"][0]["adjusted"] == first["comparisons"][0]["adjusted"]
    assert frozen["extensions"] == ["c was added", "1 test instance was added", "1 seed was added"]
    assert report["mode"] == "exploratory" and "this is exploratory" in report["verdict"]["text"]
    assert not report["verdict"]["supported"]
    assert (
        printed.index("Frozen plan, confirmatory")
        < printed.index(text)
        < printed.index("Extended, exploratory")
    )

    project.invoke("export", "--out", "extended.zip")
    analysis = solverbench.report(project.folder / "extended.zip", out=None).analysis
    assert analysis.to_json()["frozen"] == frozen
    view = View(analysis.study, analysis)
    files, html = dict(table_files(view)), page(view, [])
    assert "Frozen plan: claim supported" in html and "Extended: exploratory" in html
    assert "is that of the frozen plan" in files["methods.tex"] and r"\sbFrozenVerdict" in files["macros.tex"]


@pytest.mark.parametrize("words", [(), ("--keep-despite", "*weights.dat")])
def test_an_extension_with_a_changed_file_is_only_exploratory(project, words):
    add_rival(project)
    project.write("weights.dat", "2\n")
    project.run(*words)
    assert project.report()["mode"] == "exploratory" and "frozen" not in project.report()


def test_a_verdict_whose_runs_were_made_again_is_not_shown(project):
    project.invoke("delete", "1", "--yes")
    add_rival(project)
    project.run()
    assert project.report()["mode"] == "exploratory" and "frozen" not in project.report()


CHANGES = {
    "a rival removed": lambda p: p.spec["algorithms"].pop("b"),
    "a rival changed": lambda p: p.spec["algorithms"].update(b=p.algorithm(8)),
    "an instance removed": lambda p: (p.folder / "test/i0.txt").unlink(),
    "an instance edited": lambda p: p.write("test/i0.txt", "1\n"),
    "a seed replaced": lambda p: p.spec.update(seeds=[2, 3]),
    "another control": lambda p: p.spec["analysis"].update(control="c"),
    "another alpha": lambda p: p.spec["analysis"].update(alpha=0.1),
    "another limit": lambda p: p.spec["limits"].update(time=61),
    "another claim": lambda p: p.spec.update(claim="a is best"),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_plan_that_also_changes_something_is_no_extension(tmp_path, change):
    project = Project(tmp_path)
    before = load_campaign(project.save()).plan
    add_rival(project)
    change(project)
    assert extensions(before, load_campaign(project.save()).plan) == []


def test_a_larger_instance_may_bring_a_longer_limit(tmp_path):
    project = Project(tmp_path)
    sizes = "instance,n\n" + "".join(f"i{n}.txt,{n + 1}\n" for n in range(6))
    project.write("features.csv", sizes)
    project.spec["instances"]["features"] = "features.csv"
    project.spec["limits"]["time"] = "2 * n"
    before = load_campaign(project.save()).plan
    add_instance(project)
    project.write("features.csv", sizes + "a-first.txt,50\n")
    assert extensions(before, load_campaign(project.save()).plan) == ["1 test instance was added"]
    project.spec["limits"]["time"] = "3 * n"
    assert extensions(before, load_campaign(project.save()).plan) == []
