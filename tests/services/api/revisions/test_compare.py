import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import solverbench
from solverbench_worker.slot.provision import builds
from support.campaigns import SOLVERBENCH
from support.repositories import AUTHOR, Solver, git

NOISY = "echo $((n * {} + $2 % 200 * n / 10))"  # up to a fifth more, by the seed


@pytest.fixture
def solver(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Solver(tmp_path / "project", tuning=4)


def found(solver):
    return json.loads((solver.folder / "out/compare.json").read_text())


@pytest.mark.parametrize(
    ("percent", "answer", "status"), [(110, "worse", 3), (90, "better", 0), (101, "within the margin", 0)]
)
def test_a_repeatable_change_is_measured_exactly(solver, percent, answer, status):
    solver.edit(f"echo $((n * {percent}))e-2")
    said = solver.compare("--fail-on", "worse", status=status)
    result = found(solver)
    assert (result["answer"], result["pairs"]) == (answer, 8)
    assert result["change"] == pytest.approx(percent / 100 - 1)
    assert result["new"]["uncommitted"] == ["main.sh"] and result["base"]["commit"] == solver.first
    assert answer.capitalize() in said.stdout and {run["instance"][0] for run in solver.runs()} == {"t"}
    assert git(solver.repository, "status", "--porcelain") == "M main.sh"


def test_the_number_of_slots_changes_no_decision_and_each_side_is_built_once(solver):
    solver.ours["command"] += " {seed}"
    solver.first = solver.commit(NOISY.format(100))
    solver.edit(NOISY.format(105).replace("$2 %", "$2 / 200 %"))
    results = []
    for slots in (1, 3):
        solver.compare("--slots", slots, "--oversubscribe")
        results.append(found(solver))
    assert results[0] == results[1] and results[0]["answer"] == "worse"
    assert 0 < results[0]["interval"][0] < 0.045 < results[0]["interval"][1]
    assert solver.calls() == ["built"] * 2


def test_a_spent_budget_is_undecided(solver):
    solver.ours["command"] += " {seed}"
    solver.edit("echo $n # the same")
    solver.compare("--budget", 16, "--fail-on", "undecided", status=3)
    assert (found(solver)["answer"], found(solver)["runs"]) == ("undecided", 16)


def test_a_new_crash_fails_the_gate_although_the_rest_is_better(solver):
    solver.edit('[ $n != 250 ] || { echo "<b>@all</b>" >&2; exit 4; }; echo 1')
    solver.compare(status=3)
    assert [(fault["kind"], fault["instance"]) for fault in found(solver)["faults"]] == [("crash", "t1")]
    markdown = (solver.folder / "out/compare.md").read_text()
    assert "| crash | t1 |" in markdown and "<b>" not in markdown and "@all" not in markdown


def test_a_crash_that_the_base_has_too_is_not_new(solver):
    solver.first = solver.commit("[ $n != 250 ] || exit 4; echo $n")
    solver.edit("[ $n != 250 ] || exit 4; echo 1")
    solver.compare("--fail-on", "undecided")
    assert found(solver)["answer"] == "better" and "Both sides failed" in found(solver)["notes"][0]


def test_a_contradiction_fails_the_gate(solver):
    solver.ours["parse"] = {"answer": r"^s (\S+)"}
    solver.spec["analysis"] = {"metric": "time"}
    solver.first = solver.commit("echo s SATISFIABLE")
    solver.edit("[ $n = 350 ] && echo s UNSATISFIABLE || echo s SATISFIABLE")
    solver.compare(status=3)
    assert [(fault["kind"], fault["instance"]) for fault in found(solver)["faults"]] == [
        ("contradiction", "t2")
    ]


def test_a_base_that_never_runs_gives_no_answer(solver):
    solver.first = solver.commit("echo no licence >&2; exit 1")
    solver.edit("echo $n")
    assert "no licence" in solver.compare(status=1).stderr


def test_a_look_at_test_instances_is_remembered_and_one_at_tuning_instances_is_not(tmp_path, solver):
    for one, mode in ((solver, "confirmatory"), (Solver(tmp_path / "other"), "exploratory")):
        one.edit("echo $((n + 1))")
        one.compare()
        one.run()
        assert one.report()["mode"] == mode


def test_identical_sides_are_neither_built_nor_run(solver):
    assert "identical" in solver.compare("--fail-on", "undecided").stdout
    assert solver.calls() == [] and found(solver)["answer"] == "within the margin"


@pytest.mark.parametrize(
    ("change", "words", "status", "message"),
    [
        ({}, ["--base", "nowhere"], 2, '--base: "nowhere" is not a revision'),
        ({}, ["--new=--all"], 2, '--new: "--all" is not a revision'),
        ({}, ["--margin", "2"], 2, "--margin: '2' is not between 0 and 100%"),
        ({"source": {"git": "test"}}, [], 2, "is not in a git repository"),
        ({"build": "echo all done"}, [], 1, "made no run, which the command names"),
        (
            {"build": "echo waiting; sleep 600"},
            [],
            1,
            "hangs: it used no CPU for 0.5 s\nThe end of its log:\n  waiting",
        ),
        ({"build": "while :; do :; done", "build_time": 0.3}, [], 1, "took over 0.3 s"),
        ({"grid": {"depth": [1, 2]}}, [], 2, "compare runs one configuration"),
        ({"threads": [1, 2]}, [], 2, "compare runs one count"),
        ({"command": "cat {instance}"}, [], 2, "every revision would run the same program"),
    ],
)
def test_bad_input_gets_a_clear_answer(solver, monkeypatch, change, words, status, message):
    monkeypatch.setattr(builds, "IDLE_SECONDS", 0.5 if "hangs" in message else 60)
    solver.ours |= change
    solver.edit("echo 1")
    assert message in solver.compare(*words, status=status).stderr


@pytest.mark.parametrize("script", [{}, {"build": "true"}])
def test_a_function_and_the_validator_are_given_features(solver, script):
    rows = "".join(f"{file.stem},7\n" for file in (solver.folder / "tuning").iterdir())
    rows += "".join(f"{file.stem},7\n" for file in (solver.folder / "test").iterdir())
    solver.write("features.csv", f"instance,size\n{rows}")
    solver.write("checks.py", "def check(instance, solution, size):\n    return size == 7\n")
    function = "def solve(instance, size):\n    return {{'objective': size * {}, 'solution': 'x'}}\n"
    solver.write("solver/heuristic.py", function.format(2))
    solver.first = solver.commit("")
    solver.write("solver/heuristic.py", function.format(3))
    solver.spec["instances"]["features"] = "features.csv"
    solver.spec["validator"] = {"python": "checks:check"}
    solver.spec["algorithms"]["ours"] = {"source": {"git": "solver"}, "python": "heuristic:solve", **script}
    solver.compare("--budget", 8)
    assert found(solver)["change"] == pytest.approx(0.5) and not found(solver)["faults"]
    solver.run()
    assert {float(run["objective"]) for run in solver.runs()} == {21}


def test_python_is_told_which_side_does_not_build(solver):
    solver.edit("if then")
    with pytest.raises(solverbench.BuildError, match="Syntax error") as raised:
        solverbench.compare(solver.save(), solver.first)
    assert raised.value.algorithm == "new"


def test_git_bisect_finds_the_slow_commit_past_one_that_does_not_build(solver):
    bodies = [
        "echo $n # a",
        "echo $n # b",
        "if then",
        "echo $n # c",
        "echo $((2 * n))",
        "echo $((2 * n)) # d",
    ]
    commits = [solver.commit(body) for body in bodies]
    git(solver.repository, "bisect", "start", "HEAD", solver.first)
    compare = [*SOLVERBENCH, "compare", solver.save(), "--base", solver.first, "--fail-on", "worse"]
    said = git(solver.repository, "bisect", "run", *compare)
    assert re.search(rf"{commits[4]} is the first '?bad'? commit", said)
    assert f"skip {commits[2]}" in git(solver.repository, "bisect", "log")


def test_the_how_to_works(tmp_path):
    page = (Path(__file__).parents[4] / "docs/how-to/is-my-change-better.md").read_text()
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = os.environ | AUTHOR | {"PATH": path, "XDG_CACHE_HOME": str(tmp_path / "cache")}
    (folder := tmp_path / "primes").mkdir()
    for language, text in re.findall(r"^```(\w*)\n(.*?)^```", page, re.M | re.S):
        if named := re.match(r"(?:#|//) (\S+\.\w+)\n", text):
            (folder / named[1]).write_text(text)
        elif language == "sh":
            subprocess.run(["sh", "-ec", text], cwd=folder, env=env, check=True, capture_output=True)
    result = json.loads((folder / "primes-compare/compare.json").read_text())
    assert result["answer"] == "better" and result["change"] < -0.3
    assert result["new"]["compilers"][0].startswith("GCC")
