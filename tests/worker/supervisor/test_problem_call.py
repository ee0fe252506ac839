"""Runs on problems, and returned fronts, in a real slot."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest

from solverbench_worker.reading.reader import read
from solverbench_worker.reading.returned_front import table_rows
from solverbench_worker.records.execution import Execution
from solverbench_worker.records.job import Job, Limits, Program, Reading
from solverbench_worker.slot.slot import Slot
from support.problems import FACTORIES

METHODS = """
import os, signal, time
import numpy as np

def one(problem, report, how):
    problem([[0.5, 0.5], [0.25, 0.0], [1.0, 1.0]])
    if how == "lies":
        report(-1.0, solution=[0], evaluations=1, evaluations_to_best=0, restarts=3)
        return {"objective": -2.0, "evaluations": 1, "feasible_points": 99, "sigma": 0.5}
    if how == "looks":
        for number in range(2000):
            os.path.exists("nothing")
        return problem([0.125, 0.0])
    if how == "hangs":
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        time.sleep(600)
    if how == "raises":
        raise ValueError("oh")
    if how == "forks":
        if os.fork() == 0:
            problem([0.0, 0.0])
        time.sleep(600)
    while True:
        try:
            problem([9.0, 9.0] if how == "strays" else [0.125, 0.0])
        except BaseException:
            pass

def together(tasks):
    tasks[0]([[1.0, 0.0], [0.5, 0.0]])
    tasks[1]([[0.0, 0.0], [1.0, 1.0], [1.0, 0.0]])
"""
MORE = """
def pair():
    return [bowl() | {"name": "a"}, bowl(shift=1) | {"name": "b"}]
def drawn():
    return bowl(shift=np.random.rand())
"""
ONE = {"name": "1", "senses": ("minimize",), "constrained": False}
TWO = {"name": "1", "senses": ("minimize", "maximize"), "constrained": False}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("program")
    (folder / "tasks.py").write_text(FACTORIES + MORE)
    (folder / "methods.py").write_text(METHODS)

    def run(how=None, factory="bowl", tasks=(ONE,), time=120, seed=1, **more):
        preload = ("solverbench_worker.supervisor.problem_call", "tasks")
        job = Job(
            Program(folder, python="methods:one" if how else "methods:together", preload=preload),
            folder,
            seed,
            Limits(time=time, evaluations=10, grace=0.1),
            Reading("minimize", required=("objective",), tasks=tasks),
            params={"how": how} if how else {},
            problem={"factory": f"tasks:{factory}", "arguments": {}, "frames": 0, "points": 1},
            **more,
        )
        run.execution = Execution.from_bytes(slot.execute(job).to_bytes())
        return read(run.execution, job.reading, job.limits)

    with Slot((min(os.sched_getaffinity(0)),)) as slot:
        yield run


def test_an_algorithm_cannot_misreport(run):
    result = run("lies")
    assert (result.status, result.objective) == ("ok", 5.0625)
    assert [point[1:] for point in result.trajectory] == [(1, 5.5), (2, 5.0625)]
    wanted = {"evaluations": 3, "evaluations_to_best": 2, "feasible_points": 3, "restarts": 3, "sigma": 0.5}
    assert wanted.items() <= result.measures.items()


def test_the_record_is_on_the_clock_of_the_run_which_leaves_the_tracer_out(run):
    time, evaluations, _ = run("looks").trajectory[-1]
    assert evaluations == 4
    assert 0 < time <= run.execution.wall_time


def test_the_record_outlives_a_kill(run):
    result = run("hangs", time=2)
    assert (result.status, result.objective, result.measures["evaluations"]) == ("timeout", 5.0625, 3)


def test_an_algorithm_that_swallows_the_stop_is_ended_at_its_budget(run):
    result = run("swallows")
    assert (result.status, result.detail, result.measures["evaluations"]) == (
        "ok",
        "used up its evaluations",
        10,
    )


def test_a_target_ends_the_run(run):
    result = run("swallows", target=5.1)
    assert (result.detail, result.measures["evaluations_to_target"]) == ("reached the target", 2)
    assert result.measures["evaluations"] == 3


@pytest.mark.parametrize(
    ("how", "status", "detail"),
    [
        ("strays", "invalid", "out of its bounds"),
        ("forks", "invalid", "another process"),
        ("raises", "crash", "oh"),
    ],
)
def test_faults_have_a_status(run, how, status, detail):
    result = run(how)
    assert result.status == status and detail in result.detail


def test_a_factory_draws_the_same_problem_for_every_seed(run):
    assert run("lies", "drawn", seed=1).objective == run("lies", "drawn", seed=2).objective != 5.0625


def test_tasks_are_counted_apart_and_averaged(run):
    tasks = (ONE | {"name": "a"}, ONE | {"name": "b"})
    result = run(factory="pair", tasks=tasks)
    wanted = {"objective[a]": 5.25, "objective[b]": 5, "evaluations[a]": 2, "evaluations[b]": 3}
    assert wanted.items() <= result.measures.items()
    assert [point[1:] for point in result.trajectory] == [(1, 6.5), (2, 5.125)]
    in_turn = run("lies", "pair", tasks)
    assert (in_turn.measures["objective[a]"], in_turn.measures["objective[b]"]) == (5.0625, 5)


def returned(text, tasks=(TWO,), **facts):
    execution = replace(Execution(("solver",), solution=text), **facts)
    return read(execution, Reading(required=("feasible_points",), tasks=tasks), Limits(evaluations=100))


@pytest.mark.parametrize(
    "text",
    [
        b"1.5 2\n3 4\n",
        b"\xef\xbb\xbfMy front\r\n\r\nf1,f2\r\n1.5, 2,\r\n3,4\r\n,,\r\n",
        b"# made today\nf1;f2\n1,5;2\n3;4",
        b"1,5\t2\n3\t4\n",
        b"[[1.5, 2], [3, 4]]",
        b'{"1": [[1.5, 2], [3, 4]]}',
    ],
)
def test_a_returned_front_is_read_as_people_write_it(text):
    assert (returned(text).status, returned(text).measures["feasible_points"]) == ("ok", 2)


@pytest.mark.parametrize(
    ("text", "status", "detail"),
    [
        (None, "no_result", "its front is empty"),
        (b"f1,f2\n", "no_result", "its front is empty"),
        (b"1 2 3\n", "invalid", "point 1 has 3 values, for 2 objectives"),
        (b"1 2\nnan 2\n", "invalid", "point 2 holds nan"),
        (b"1 2\n1 oops\n", "invalid", "line 2"),
        (b"1 oops\n1 2\n", "invalid", "line 1"),
        (b"f1,f2\n#N/A,2\n1,2\n", "invalid", "line 2"),
        (b"n/a 2.5\n1 2\n", "invalid", "line 1"),
        (b"[1, 2]", "invalid", "point 1 is not a list"),
        (b"\xff\x00", "invalid", "not a front"),
    ],
)
def test_a_bad_front_has_a_status(text, status, detail):
    assert returned(text).status == status and detail in returned(text).detail


def test_columns_are_taken_by_their_names():
    assert table_rows("ZDT 1\nF2,F1\n2,1\n") == [[1, 2]]


def test_infeasible_returned_points_earn_nothing():
    result = returned(b"1 2 0.5\n", (TWO | {"constrained": True},))
    assert result.status == "no_result" and "no feasible point" in result.detail


def test_a_killed_command_loses_its_last_half_line():
    result = returned(b"1 2\n3 4", ended="time", exit_code=-9)
    assert (result.status, result.measures["feasible_points"]) == ("timeout", 1)


def test_the_node_reads_results_without_numpy():
    script = "import sys, solverbench_worker.reading.problem_result; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
