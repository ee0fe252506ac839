"""`needs`, `has` and `pool` on one machine."""

import os

import pytest

import solverbench
from solverbench.api import databases
from solverbench.campaign.file.load import load_campaign
from solverbench.errors import InputError
from solverbench.store import workers
from support.repositories import Solver
from support.seats import NEEDY, PLAIN, SeatedProject

SLOTS = ("--slots", 3, "--oversubscribe")


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("SOLVERBENCH_LOCK_DIR", str(tmp_path / "locks"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,6,7")
    project = SeatedProject(tmp_path, {"GPU": 1, "gurobi": 1}, seats=2, pause=0.03)
    listing = "".join(f"GPU {number}: Tesla T4 (UUID: GPU-{number})\n" for number in range(8))
    project.write("bin/nvidia-smi", f"#!/bin/sh\necho '{listing}'\n", executable=True)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    return project


def test_runs_get_their_own_gpu_and_seat_and_only_the_number_of_gpus_is_part_of_them(project, monkeypatch):
    project.run(*SLOTS, "--has", "gpu=3", "--pool", "Gurobi=2")
    assert {seat for _, seat, _ in project.starts(NEEDY)} <= {"1", "2"}
    assert {gpus for *_, gpus in project.starts(NEEDY)} <= {"[4]", "[6]", "[7]"}
    assert {gpus for *_, gpus in project.starts(PLAIN)} == {"[]"}
    assert [run["status"] for run in project.runs()] == ["ok"] * 12
    with databases.in_folder(project.folder / ".solverbench") as db:
        (worker,) = workers.by_ids(db, [1])
    assert worker.hardware["gpu_model"] == "Tesla T4" and worker.hardware_class.endswith("-tesla-t4-1t")

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1")
    project.spec["algorithms"]["b"]["needs"] = {"gpu": 1, "cplex": 1}
    project.spec["seeds"] = [1, 2]
    project.run(*SLOTS, "--has", "gpu=2,cplex=1")
    assert len(project.calls()) == 24
    project.spec["algorithms"]["b"]["needs"] = {"gpu": 2}
    project.run(*SLOTS, "--has", "gpu=2")
    assert [gpus for *_, gpus in project.starts(NEEDY)[12:]] == ["[0,1]"] * 12
    assert len(project.starts(PLAIN)) == 12


def test_a_race_and_a_trial_keep_within_the_pool(tmp_path):
    project = SeatedProject(tmp_path, {"gurobi": 1}, seats=1, test=3, tuning=6)
    tuned = project.spec["algorithms"]["b"]
    tuned |= {"command": f"{tuned['command']} {{kick}}", "grid": {"kick": [1, 2]}}
    project.spec["race"] = {"budget": 12}
    assert solverbench.check(project.save(), pool={"gurobi": 1}).ok
    project.run(*SLOTS, "--pool", "gurobi=1")
    assert {run["phase"] for run in project.runs()} == {"tuning", "test"}
    assert {start[1:] for start in project.starts(NEEDY)} == {("1", "[unset]")}


def test_compare_runs_no_more_pairs_at_once_than_there_are_gpus(tmp_path, monkeypatch):
    monkeypatch.setenv("SOLVERBENCH_LOCK_DIR", str(tmp_path / "locks"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5")
    solver, log = Solver(tmp_path), tmp_path / "log"
    solver.ours |= {"needs": {"gpu": 1}, "ignore": str(log)}
    body = f'exec 9>> {log}/gpu; flock -n 9 && echo "gpu $CUDA_VISIBLE_DEVICES" >> {log}/calls; echo $n'
    solver.first = solver.commit(body)
    solver.edit(f"{body} # changed")
    assert "--has gpu=N" in solver.compare(status=2).output
    solver.compare(*SLOTS, "--has", "gpu=1", "--budget", 12)
    assert [call for call in solver.calls() if call != "built"] == ["gpu 5"] * 12


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (
            "",
            "b: needs: each run needs 1 of gpu, and none is declared; say how many there are with --has gpu=N",
        ),
        ("--has gpu=1 --pool gurobl=2", "1 of gurobi, and none is declared (only gpu, gurobl)"),
        ("--has gpu=1 --pool gurobi=0", "only 0 is declared"),
        ("--has gpu=4 --pool gurobi=1", '--has: gpu=4: CUDA_VISIBLE_DEVICES="4,6,7" names 3'),
        ("--pool gpu=1", "--pool: a GPU belongs to one machine"),
        ("--has gpu=1,gurobi=1 --pool gurobi=1", "gurobi is in both --has and --pool"),
        ("--has gpu", "write NAME=NUMBER"),
        ("--has gpu=1 --has gpu=2", "gpu is given twice"),
    ],
)
def test_a_need_that_is_not_met_is_refused_before_anything_runs(project, words, message):
    assert message in project.run(*words.split(), status=2).output
    assert not project.calls() and not (project.folder / ".solverbench").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"needs": {"gpu": 0.5}}, "gpu: 0.5 is not a whole number"),
        ({"needs": ["gpu"]}, "is not a table of names and numbers"),
        ({"needs": {"my licence": 1}}, "is not a name"),
        ({"inherit_env": "CUDA_VISIBLE_DEVICES"}, "each run is given its own CUDA_VISIBLE_DEVICES"),
    ],
)
def test_bad_needs_are_refused(project, change, message):
    project.spec["algorithms"]["b"] |= change
    with pytest.raises(InputError, match=message):
        load_campaign(project.save())
