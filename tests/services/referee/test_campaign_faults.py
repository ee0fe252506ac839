"""A bug in the validator or in a function problem stops the campaign, and counts against nobody."""

import json

import pytest

from support.campaigns import Project
from support.problems import invoke, write_campaign

PROBLEM = """
import os
def evaluate(x):
    return x[0], [{corner} if x[0] == 0.125 and not os.path.exists({mended!r}) else -1.0]
def make():
    {making}
    return dict(evaluate=evaluate, constraints=1, bounds=[(0, 1)])
"""
METHODS = """
def timid(problem):
    problem([0.9])
def bold(problem):
    try:
        problem([[0.5], [0.125], [0.25]])
    except BaseException:
        pass
"""


@pytest.mark.parametrize(
    ("corner", "making", "shown"),
    [
        ("float('nan')", "", "a constraint is nan\n  at the point:\n    [0.125]"),
        ("1 / 0", "", "ZeroDivisionError: division by zero\n  at the point:\n    [0.125]\n  traceback:"),
        ("__import__('ctypes').string_at(0)", "", "Segmentation fault"),
        (
            "-1",
            "assert not os.path.exists('solverbench-solution.txt') or os.path.exists({!r})",
            "factory failed",
        ),
    ],
)
def test_a_problem_that_fails_stops_the_campaign_even_if_the_algorithm_swallows_it(
    tmp_path, corner, making, shown
):
    mended = str(tmp_path / "mended")
    (tmp_path / "corner.py").write_text(
        PROBLEM.format(corner=corner, making=making.format(mended), mended=mended)
    )
    (tmp_path / "rivals.py").write_text(METHODS)
    write_campaign(
        tmp_path,
        problems={"p": {"python": "corner:make", "probe": False}},
        algorithms={name: {"python": f"rivals:{name}"} for name in ("timid", "bold")},
        analysis=None,
    )
    words = ("run", "campaign.toml", "--slots", 1, "--no-figures", "--out", "out")
    said = invoke(*words, cwd=tmp_path, status=1).stderr
    assert "the problem corner:make() is at fault" in said and shown in said
    (tmp_path / "mended").touch()
    assert "(2 ok)" in invoke(*words, cwd=tmp_path).stderr
    assert json.loads((tmp_path / "out/report.json").read_text())["mode"] == "confirmatory"


def test_an_algorithm_that_dies_between_evaluations_has_crashed(tmp_path):
    (tmp_path / "corner.py").write_text(PROBLEM.format(corner=-1, making="", mended=""))
    dying = "import os\ndef rash(problem):\n    problem([0.5])\n    os.abort()\n"
    (tmp_path / "rivals.py").write_text(METHODS + dying)
    write_campaign(
        tmp_path,
        problems={"p": {"python": "corner:make", "probe": False}},
        algorithms={name: {"python": f"rivals:{name}"} for name in ("timid", "rash")},
        analysis=None,
    )
    said = invoke("run", "campaign.toml", "--slots", 1, "--no-figures", cwd=tmp_path, status=1).stderr
    assert "signal 6" in said and "at fault" not in said


def test_a_validators_bug_stops_it_and_declaring_a_rejection_reruns_no_solver(tmp_path):
    project = Project(tmp_path)
    project.write("judge.py", "def check(stdout):\n    return {1: True}[int(stdout.read_text()) % 10]\n")
    project.spec["validator"] = {"python": "judge:check"}
    said = project.run("--slots", 1, status=1).stderr
    assert "KeyError: 8" in said and "in check" in said and 'rejects = ["KeyError"]' in said
    project.spec["validator"]["rejects"] = ["KeyError"]
    project.run("--slots", 1)
    assert {(run["algorithm"], run["status"]) for run in project.runs()} == {("a", "ok"), ("b", "invalid")}
    assert len(project.calls()) == 12 and project.report()["mode"] == "confirmatory"


@pytest.mark.parametrize("kills", [1, 2])
def test_a_validator_that_is_killed_gets_one_more_try(tmp_path, kills):
    project = Project(tmp_path, test=1)
    tries = project.write("log/tries", "")
    script = f'#!/bin/sh\necho >> "$TRIES"\n[ "$(wc -l < "$TRIES")" -gt {kills} ] || kill -9 $$\n'
    project.write("judge.sh", script, executable=True)
    project.spec["validator"] = {"command": "./judge.sh {stdout}", "env": {"TRIES": str(tries)}}
    said = project.run("--slots", 1, status=kills - 1).stderr
    assert ("(2 ok)" if kills == 1 else "killed by signal 9") in said
