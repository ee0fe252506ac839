import csv
import shutil
from contextlib import closing

import pytest

from solverbench.campaign.file.load import load_campaign
from support.campaigns import Project
from support.cluster import Lab
from support.repositories import Solver, git


@pytest.fixture
def solver(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Solver(tmp_path / "project", test=3)


def objectives(project, algorithm="ours"):
    return sorted(float(run["objective"]) for run in project.runs() if run["algorithm"] == algorithm)


def plan_hash(project):
    return load_campaign(project.save()).plan.hash


def test_a_working_tree_is_known_by_what_git_would_keep(solver):
    solver.write("solver/.gitignore", "*.o\n")
    before = plan_hash(solver)
    solver.write("solver/main.o", "ignored")
    solver.write("solver/results/.solverbench-files", "")
    solver.write("solver/results/runs.csv", "a report")
    assert plan_hash(solver) == before
    solver.write("solver/new.h", "not yet added")
    added = plan_hash(solver)
    solver.ours["source"]["rev"] = solver.commit("echo $n") and "HEAD"
    git(solver.repository, "rm", "--quiet", "-r", "results")
    solver.commit("echo $n")
    assert before != added == plan_hash(solver)


def test_submodules_come_at_their_pinned_commits_from_a_folder_or_a_url(tmp_path, solver):
    (library := tmp_path / "library").mkdir()
    git(library, "init", "--quiet")
    (library / "offset").write_text("1")
    git(library, "add", ".")
    git(library, "commit", "--quiet", "--message", "One")
    git(solver.repository, "submodule", "--quiet", "add", library, "lib")
    pinned = solver.commit('echo $((n + $(cat "$(dirname "$0")/lib/offset")))')
    solver.write("solver/lib/offset", "2")
    sources = {"pinned": {"git": "solver", "rev": pinned}, "url": {"git": f"file://{solver.repository}"}}
    solver.spec["algorithms"] |= {name: solver.ours | {"source": source} for name, source in sources.items()}
    solver.run()
    assert objectives(solver) == [102, 202, 302]
    assert objectives(solver, "pinned") == objectives(solver, "url") == [101, 201, 301]
    assert solver.calls() == ["built"] * 2


def test_a_library_that_the_build_read_is_part_of_it(tmp_path, solver):
    (outside := tmp_path / "offset").write_text("1")
    solver.ours["build"] += f'\nsed -i "s/OFFSET/$(cat {outside})/" run'
    solver.commit("echo $((n + OFFSET))")
    for offset, builds in ((1, 1), (1, 1), (20, 2)):
        outside.write_text(str(offset))
        solver.run()
        assert objectives(solver)[0] == 100 + offset and len(solver.calls()) == builds


def test_a_failed_build_shows_its_log_and_counts_against_no_one(solver):
    solver.edit("if then")
    said = solver.run(status=1).stderr
    assert "ours" in said and "Syntax error" in said and not (solver.folder / "out/report.json").exists()
    solver.edit("echo 5")
    solver.run()
    assert objectives(solver) == [5, 5, 5] and solver.report()["mode"] == "confirmatory"


def test_a_function_is_imported_from_its_checkout(solver):
    solver.write("solver/method.py", "def solve(): return 1")
    old = solver.commit("")
    solver.write("solver/method.py", "def solve(): return 2")
    function = {"python": "method:solve"}
    solver.spec["algorithms"] = {
        "old": function | {"source": {"git": "solver", "rev": old}},
        "ours": function | {"source": {"git": "solver"}},
    }
    solver.run()
    assert (objectives(solver, "old"), objectives(solver)) == ([1] * 3, [2] * 3)


def test_a_range_is_drawn_along_its_commits(solver):
    commits = [solver.commit(f"echo $((n + {offset}))", f"Add {offset}") for offset in (30, 10, 20)]
    solver.ours["source"]["rev"] = f"{solver.first}..HEAD"
    solver.invoke("run", solver.save().name, "--out", "out")
    assert {run["algorithm"] for run in solver.runs()} == {f"ours@{commit[:8]}" for commit in commits}
    with (solver.folder / "out/figures/commits-1.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["commit"][9:], *map(float, (row["value"], row["low"]))) for row in csv.DictReader(file)]
    assert rows == [
        ("Add 30", 230, 230),
        ("Add 10", 210, pytest.approx(210)),
        ("Add 20", 220, pytest.approx(220)),
    ]
    page = (solver.folder / "out/report.html").read_text()
    assert commits[0][:12] in page and "chmod +x run" in page


def test_workers_build_for_themselves_and_share_the_algorithm(servers, tmp_path, solver):
    solver.spec["seeds"] = 3
    solver.ours["build"] += '\necho "# $PWD $$" >> run'  # no two builds are alike
    # Each run waits until both workers have built.
    solver.commit(f"until [ $(wc -l < {solver.calls_file}) = 2 ]; do sleep 0.05; done; echo $n")
    solver.ours["ignore"] = [str(solver.calls_file)]
    (tmp_path / "lab").mkdir()
    with closing(Lab(servers, tmp_path / "lab")) as lab:
        lab.start("coordinator"), lab.start("referee")
        for name in "ab":
            lab.worker("--name", name, env={"XDG_CACHE_HOME": str(tmp_path / name)})
        solver.invoke("submit", solver.save(), "--out", "out", "--no-figures", "--cluster", lab.file)
    assert objectives(solver) == sorted([100, 200, 300] * 3)
    assert len({run["worker"] for run in solver.runs()}) == 2 and solver.calls() == ["built"] * 2


def test_a_bundle_holds_the_source_and_builds_it_again(tmp_path, solver, monkeypatch):
    solver.run()
    assert "source-" in solver.invoke("export", "--inputs", "--out", "bundle.zip").output
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another cache"))
    shutil.rmtree(solver.repository)
    assert "3 gave the same result" in solver.invoke("reproduce", "bundle.zip").stdout
    assert solver.calls() == ["built"] * 2


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"command": "echo", "build": "make"}, "build: this needs a source"),
        ({"command": "echo {build}"}, "{build} is not a placeholder"),
        ({"command": "echo", "source": {"git": "absent"}}, "neither a folder"),
    ],
)
def test_a_build_without_a_source_is_refused(tmp_path, table, message):
    project = Project(tmp_path)
    project.spec["algorithms"]["a"] = table
    assert message in project.run(status=2).stderr
