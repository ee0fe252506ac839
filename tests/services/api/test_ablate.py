"""`solverbench ablate`, on real stores."""

import json
import shutil
import subprocess

import pytest

import solverbench
from support.campaigns import SOLVERBENCH, Project, wait_for

# Its arguments are the instance, the seed, and the values of big, small and idle.
SOLVER = """#!/bin/sh
read size < "$1"
[ -z "$TABLE" ] || read table < "$TABLE"
echo "$size $2 $3 $4 $5" >> "$CALLS"
echo $((size * (1000 - 400 * $3 - 100 * $4 + (size / 50 * 7 + $2 * 13 + $3 * 5 + $4 * size / 50) % 11)))
"""
COMMAND = "./solver.sh {instance} {seed} {big} {small} {idle}"
SWITCH = {"categorical": [0, 1], "default": 0}


def project_in(folder, **algorithms):
    project = Project(folder, test=2, tuning=10)
    project.write("solver.sh", SOLVER, executable=True)
    space = {"small": SWITCH, "big": SWITCH}
    tuned = project.algorithm(0, command=COMMAND, space=space, params={"idle": 0}, compare_default=True)
    tuned["env"]["TABLE"] = str(project.write("../table.txt", "one\n").resolve())
    project.spec["algorithms"] = {"a": tuned}
    for name, own in algorithms.items():
        project.spec["algorithms"][name] = project.algorithm(0, command=COMMAND, **own)
    project.spec["race"] = {"budget": 40, "look_ahead": False}
    return project


@pytest.fixture(scope="module")
def several(tmp_path_factory):
    """A space with a default, a space whose default is its best, and a grid."""
    best = {"space": {"big": SWITCH | {"default": 1}}, "params": {"small": 0, "idle": 1}}
    grid = {"grid": {"big": [0, 1], "small": [0, 1]}, "params": {"idle": 2}}
    project = project_in(tmp_path_factory.mktemp("ablate") / "project", best=best, grid=grid)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOLVERBENCH_LOCK_DIR", str(project.folder / "locks"))
        project.run("--slots", 1)
    return project


@pytest.fixture
def store(several, tmp_path):
    return shutil.copytree(several.folder / ".solverbench", tmp_path / "store")


def test_it_explains_the_winner_and_leaves_the_campaign_alone(several, store, tmp_path):
    before = len(several.calls())
    done = several.invoke("ablate", "--budget", 25, "--slots", 1, "--store", store, "--out", tmp_path / "out")

    found = json.loads((tmp_path / "out/ablation.json").read_text())
    (path,) = found["paths"]
    assert [step["change"] for step in path["steps"]] == ["start", "big: 0 to 1", "small: 0 to 1"]
    assert [step["effect"] for step in path["steps"][1:]] == pytest.approx([-40, -100 / 6], abs=1)
    assert path["runs"] == 25 and path["held_out"]
    said = " ".join(done.stdout.split())
    assert "Shown to help: big (" in said and "winner of best is its default" in said
    assert "grid has no default" in said
    assert {"ablation.html", "ablation-1.pdf", "ablation-1.tex"} <= {
        one.name for one in tmp_path.glob("out/*")
    }

    calls = [call.split() for call in several.calls()[before:]]
    assert all(int(call[0]) % 100 == 50 for call in calls), "a test instance was run"
    assert 15 <= len(calls) < 25, "the campaign's runs were not reused"
    several.invoke("report", "--store", store, "--no-figures", "--out", "again")  # and it needs no name
    assert several.report("again") == several.report() and several.runs("again") == several.runs()

    again = solverbench.ablate("small", budget=25, slots=1, store=store, out=tmp_path / "out", figures=False)
    assert len(several.calls()) == before + len(calls)
    assert list(again.steps["effect"][1:]) == [step["effect"] for step in path["steps"][1:]]
    assert not list(tmp_path.glob("out/ablation-*")) and "big: 0 to 1" in again._repr_html_()
    with solverbench.open(store) as opened:
        assert set(opened.runs(again.id)["phase"]) == {"tuning"}
        assert "Shown to help" in opened.status(again.id).campaigns[0].verdict
    for command, words in (("report", "has no test results"), ("ablate", "is an ablation itself")):
        assert words in several.invoke(command, "small:ablation", "--store", store, status=2).stderr


def test_a_grid_starts_where_the_user_says(several, store):
    start = {"big": "0", "small": 1}
    found = solverbench.ablate(algorithm="grid", start=start, budget=10, slots=1, store=store)
    assert list(found.steps["change"]) == ["start", "big: 0 to 1"] and found.report is None
    assert list(found.steps["finding"]) == ["", "better"]


def test_deleting_a_campaign_deletes_its_ablations(store):
    solverbench.ablate(algorithm="grid", start={"big": 0, "small": 1}, budget=10, slots=1, store=store)
    with solverbench.open(store) as opened:
        assert [one.name for one in opened.delete("small")] == ["small", "small:ablation"]
        assert not opened.status().campaigns


def test_a_winner_that_is_its_default_runs_nothing(several):
    before = several.calls()
    done = several.invoke("ablate", "campaign.toml", "--algorithm", "best")
    assert "nothing to ablate" in done.stdout and several.calls() == before
    assert not (several.folder / "small-ablation").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--algorithm grid", "grid has no default configuration to start from; give a value for each"),
        ("--algorithm grid --start big=0", "small is active, and has no value"),
        ("--algorithm a --start big=7", 'big: "7" is not one of 0, 1'),
        ("--algorithm a --start bgi=1", 'did you mean "big"'),
        ("--start big=1", "--start: say whose it is with --algorithm"),
        ("--start big", "is not NAME=VALUE"),
        ("--algorithm gird", 'small tuned no "gird"; did you mean "grid"?'),
        ("--budget 24", "--budget: 24 runs are too few for the 2 changes of a; give at least 25"),
        ("small.zip", "an ablation runs in the store"),
    ],
)
def test_what_cannot_be_ablated_is_refused(several, words, message):
    assert message in several.invoke("ablate", *words.split(), status=2).stderr


def test_a_campaign_without_tuning_is_refused(tmp_path):
    project = Project(tmp_path, test=1)
    project.run("--slots", 1)
    assert "small tuned no algorithm" in project.invoke("ablate", status=2).stderr


def test_it_runs_the_stored_program_and_names_what_changed_around_it(several, store):
    solver, table = several.folder / "solver.sh", several.folder.parent / "table.txt"
    try:
        solver.write_text("#!/bin/sh\nexit 1\n")
        table.write_text("two\n")
        found = solverbench.ablate(algorithm="a", start={"big": 1}, budget=10, slots=1, store=store)
    finally:
        solver.write_text(SOLVER)
        table.write_text("one\n")
    assert list(found.steps["finding"]) == ["", "better"]
    assert "table.txt changed" in found.notes[0]


def test_function_problems_are_ablated_without_the_test_problems_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("seen", "unseen"):
        bowl = '{"evaluate": lambda x: height + float(x[0]) ** 2, "bounds": [(-5, 5)]}'
        (tmp_path / f"{name}.py").write_text(f"def bowl(height):\n    return {bowl}\n")
    (tmp_path / "guess.py").write_text("def guess(problem, x):\n    problem([x])\n")
    problems = {
        "seen": {"python": "seen:bowl", "grid": {"height": [1]}, "phase": "tuning"},
        "unseen": {"python": "unseen:bowl", "grid": {"height": [2]}},
    }
    algorithms = {"a": {"python": "guess:guess", "grid": {"x": [1, 3]}}}
    campaign = {"seeds": 2, "problems": problems, "limits": {"evaluations": 1}, "algorithms": algorithms}
    solverbench.run(campaign | {"race": {"first_test": 2}}, slots=1)

    first, again = (solverbench.ablate(start={"x": 3}, budget=10, slots=1) for _ in range(2))
    assert first.id == again.id and again.steps["effect"][1] == pytest.approx(-80)


def test_it_goes_on_after_a_kill(several, store, tmp_path):
    calm = shutil.copytree(store, tmp_path / "calm")
    before = len(several.calls())
    expected = solverbench.ablate(budget=55, slots=1, store=calm)
    needed = len(several.calls()) - before

    words = ["ablate", "--budget", "55", "--slots", "1", "--store", store]
    with subprocess.Popen([*SOLVERBENCH, *words], cwd=tmp_path) as process:
        wait_for(lambda: len(several.calls()) >= before + needed + 4)
        process.kill()
    resumed = solverbench.ablate(budget=55, slots=3, oversubscribe=True, store=store)
    assert resumed.steps.equals(expected.steps)
    assert len(several.calls()) <= before + 2 * needed + 1


def test_it_runs_on_a_cluster(make_lab, tmp_path):
    from solverbench.store import campaigns

    lab, project = make_lab(), project_in(tmp_path / "project")
    for service in ("coordinator", "referee"):
        lab.start(service)
    lab.worker(slots=2)
    lab.await_workers(1)
    verdict = solverbench.run(project.save(), cluster=lab.file).analysis.verdict.text
    shutil.rmtree(project.folder / "tuning")  # the cluster has its own copies

    found = solverbench.ablate("small", budget=25, cluster=lab.file)
    assert list(found.steps["change"][1:]) == ["big: 0 to 1", "small: 0 to 1"]
    assert [(one.verdict, one.changes) for one in campaigns.named(lab.db, "small")] == [(verdict, [])]
    assert "big: 0 to 1" in wait_for(lambda: campaigns.document(lab.db, found.id, "report.html"))
