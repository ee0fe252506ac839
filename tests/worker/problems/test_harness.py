import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from solverbench_worker.problems import factories
from solverbench_worker.problems.variables import BadProblem
from solverbench_worker.records import evaluation_log
from support.problems import Harnessed


def mirror(objectives=2, seen=None):
    """The point's first values are its objectives, and its last is its constraint."""

    def evaluate(points):
        if seen is not None:
            seen.extend(points.tolist())
        return points[:, :-1], points[:, -1]

    bounds = [(-9, 9)] * (objectives + 1)
    return {
        "evaluate": evaluate,
        "vectorised": True,
        "bounds": bounds,
        "objectives": objectives,
        "constraints": 1,
    }


def brute_front(points):
    points = {tuple(point) for point in points}
    return {p for p in points if not any(q != p and all(np.less_equal(q, p)) for q in points)}


@given(
    objectives=st.integers(1, 4),
    batches=st.lists(st.integers(1, 12), min_size=1, max_size=10),
    budget=st.integers(1, 60),
    limit=st.sampled_from([1000, 64_000_000]),  # the first makes it sift all the time
    seed=st.integers(0, 1000),
)
def test_the_record_gives_the_true_front_after_every_evaluation(
    tmp_path_factory, objectives, batches, budget, limit, seed
):
    seen, rng = [], np.random.default_rng(seed)
    with Harnessed(tmp_path_factory.mktemp("run"), mirror(objectives, seen), budget, limit) as run:
        for size in batches:
            run.problem.evaluate(rng.integers(-2, 4, (size, objectives + 1)))
    assert len(seen) == min(budget, sum(batches)) == run.rows()[-1, evaluation_log.EVALUATIONS]
    course, seen = run.course(), np.array(seen)
    for count in range(1, len(seen) + 1):
        feasible = seen[:count][seen[:count, -1] <= 0]
        assert set(map(tuple, course.front(count))) == brute_front(feasible[:, :-1])
        assert course.least_violation(count) == max(0, seen[:count, -1].min())
        if count in evaluation_log.checkpoints(budget) or count == len(seen):
            assert course.feasible_rate(count) == len(feasible) / count


def test_the_last_evaluation_is_returned_and_the_next_ends_the_turn(tmp_path):
    steps = []
    with Harnessed(tmp_path, {"evaluate": sum, "bounds": [(0, 9)] * 2}, 3) as run:
        steps += [run.problem([1, 2]), run.problem([[1, 1], [4, 4]]).tolist(), run.problem.remaining]
        try:
            run.problem([0, 0])
        except Exception:
            steps.append("caught")
    assert steps == [3.0, [2.0, 8.0], 0]
    assert run.rows(evaluation_log.BEST)[0, evaluation_log.COSTS :].tolist() == [2, 1, 1]


def test_each_task_has_its_own_budget(tmp_path):
    task = {"evaluate": sum, "bounds": [(0, 9)]}
    with Harnessed(tmp_path, [task, task], 3, together=True) as run:
        first, second = run.tasks
        values = first([[4], [3], [2], [1]])
        second([[5], [6], [7], [0]])
        pytest.fail("both budgets are used")
    assert values.tolist() == [4, 3, 2, np.inf]
    assert [run.rows(evaluation_log.BEST, task)[0, evaluation_log.COSTS] for task in (0, 1)] == [2, 5]


def test_threads_and_copies_share_the_budget(tmp_path):
    seen = []
    with Harnessed(tmp_path, mirror(seen=seen), 101) as run, ThreadPoolExecutor(4) as pool:
        with pytest.raises(TypeError, match="another process"):
            pickle.dumps(run.problem)
        list(pool.map(lambda _: copy.deepcopy(run.problem)(np.zeros((3, 3))), range(50)))
    assert len(seen) == 101


def test_variables_arrive_with_their_types_and_values(tmp_path):
    seen = []
    variables = [
        {"bounds": (0, 1)},
        {"type": "integer", "bounds": (-2, 2)},
        {"type": "binary"},
        {"type": "ordinal", "values": [8, 16, 32]},
        {"type": "categorical", "values": ["a", (1, 2)]},
    ]
    with Harnessed(
        tmp_path, {"evaluate": lambda x: seen.append(list(x)) or 0, "variables": variables}, 3001
    ) as run:
        run.problem([0.5, -2, 1, 2, 1])
        drawn = run.problem.sample(3000, np.random.default_rng(0))
        run.problem(drawn)
    assert seen[0] == [0.5, -2, 1, 32, (1, 2)] and type(seen[0][1]) is int and len(seen) == 3001
    assert np.bincount(drawn[:, 3].astype(int)) == pytest.approx([1000] * 3, rel=0.1)


def test_maximised_objectives_are_negated_and_equalities_have_a_tolerance(tmp_path):
    task = mirror() | {"objectives": ["Maximise", "minimize"], "constraints": 0, "equalities": 1}
    with Harnessed(tmp_path, task, 9) as run:
        costs, constraints = run.problem.evaluate([[1, 2, -5e-5], [3, 0, -1]])
    assert costs.tolist() == [[-1, 2], [-3, 0]] and (constraints[:, 0] <= 0).tolist() == [True, False]
    assert run.course().front().tolist() == [[-1, 2]]


def test_neither_side_can_change_what_the_other_holds(tmp_path):
    def scribble(x):
        value, x[:] = x.sum(), 0
        return value

    point = np.array([1.0, 2.0])
    with Harnessed(tmp_path, {"evaluate": scribble, "bounds": [(0, 9)] * 2}, 9) as run:
        run.problem.evaluate(point)[0][:] = -1
        run.problem.lower[:] = -9
        run.problem([-1, -1])
    assert point.tolist() == [1, 2] and "out of its bounds" in run.fault
    assert run.rows(evaluation_log.BEST)[0, evaluation_log.COSTS :].tolist() == [3, 1, 2]


@pytest.mark.parametrize(
    ("changes", "points", "fault"),
    [
        ({}, [0, 9.5], "x[1] = 9.5 is out of its bounds [0, 9]"),
        ({}, [np.nan, 0], "x[0] = nan is out of its bounds"),
        ({}, [1, 2, 3], "the shape (3,) in place of points: (2,) or (n, 2)"),
        ({}, ["a", "b"], "in place of numbers"),
        ({"bounds": [{"type": "binary"}] * 2}, [0, 0.5], "x[1] = 0.5 is not a whole number"),
        ({"evaluate": lambda x: np.nan}, [0, 0], "an objective is nan"),
        ({"evaluate": lambda x: -np.inf}, [0, 0], "infinitely good"),
        ({"evaluate": lambda x: None}, [0, 0], "returned None"),
        ({"evaluate": lambda x: x}, [0, 0], "the shape (2,) for 1 point(s) and 1 objective(s)"),
        ({"evaluate": lambda x: 1 // 0}, [0, 0], "the problem is at fault: ZeroDivisionError"),
        ({"constraints": 1}, [0, 0], "must return a pair"),
        ({"constraints": 1, "evaluate": lambda x: (0, np.nan)}, [0, 0], "a constraint is nan"),
        (
            {"vectorised": True, "objectives": 2, "evaluate": lambda x: tuple(x.T)},
            np.eye(2),
            "returned a tuple",
        ),
    ],
)
def test_a_fault_is_recorded_and_ends_the_run(tmp_path, changes, points, fault):
    with Harnessed(tmp_path, {"evaluate": sum, "bounds": [(0, 9)] * 2} | changes, 9) as run:
        run.problem(points)
        pytest.fail("it went on")
    assert fault in run.fault and not len(run.rows())


def test_a_point_with_no_value_is_infeasible(tmp_path):
    task = {"evaluate": lambda x: [(np.inf, 0), (np.nan, 1)][int(x[0])], "bounds": [(0, 1)], "constraints": 1}
    with Harnessed(tmp_path, task, 9) as run:
        run.problem([[0], [1]])
    assert run.fault is None and run.course().feasible_rate() == 0 and run.course().least_violation() == 1


def test_a_population_has_the_values_that_the_harness_saw(tmp_path):
    early, late = [[1, 3, 0], [2, 2, 1]], [[0, 0, 0], [3, 1, 0]]
    with Harnessed(tmp_path, mirror(), 40) as run:
        run.problem(early)
        run.problem.population(early)
        run.problem(late)
        run.problem.population([[1, 3, -0.0], late[1]])
    course = run.course(by_population=True)
    assert (course.front(2).tolist(), course.feasible_rate(2)) == ([[1, 3]], 0.5)
    assert course.front().tolist() == [[1, 3], [3, 1]] and run.course().front().tolist() == [[0, 0]]


def test_a_population_may_hold_a_point_from_long_ago(tmp_path):
    with Harnessed(tmp_path, mirror(), 9000) as run:
        run.problem([1, 3, 0])
        run.problem(np.full((5000, 3), 2))
        run.problem.population(lambda: [[1, 3, 0]])
    assert run.course(by_population=True).front().tolist() == [[1, 3]]


def test_a_population_with_an_invented_point_earns_nothing(tmp_path):
    with Harnessed(tmp_path, mirror(), 40) as run:
        run.problem([1, 3, 0])
        run.problem.population([[1, 3, 0], [-9, -9, 0]])
        run.problem([-9, -9, 0])  # too late
    assert not len(run.course(by_population=True).front())


@pytest.mark.parametrize("declares", [False, True])
@pytest.mark.parametrize("frames", [0, 5])
def test_stored_populations_are_opt_in_and_bounded(tmp_path, frames, declares):
    rng = np.random.default_rng(0)
    with Harnessed(tmp_path, mirror(), 1000, frames=frames, frame_points=8) as run:
        while True:
            run.problem(points := run.problem.sample(20, rng))
            if declares:
                run.problem.population(points)
    rows = run.rows(evaluation_log.FRAME)
    assert len(rows) == 8 * frames
    if frames:
        assert np.unique(rows[:, evaluation_log.EVALUATIONS]).tolist() == [20, 260, 520, 760, 1000]
        assert (rows[:, evaluation_log.COSTS : evaluation_log.COSTS + 2] == rows[:, -3:-1]).all()


def test_a_record_that_was_cut_short_keeps_its_whole_blocks(tmp_path):
    run = Harnessed(tmp_path, mirror(), 9)
    run.problem([1, 1, 0])
    run.problem([0, 0, 0])
    run.path.write_bytes(run.path.read_bytes()[:-3])
    assert run.course().front().tolist() == [[1, 1]]


@pytest.mark.parametrize(
    ("made", "message"),
    [
        (sum, "gave a builtin_function_or_method"),
        ([], "gave 0 tasks"),
        ({"bounds": [(0, 1)]}, 'needs "evaluate"'),
        ({"evaluate": sum, "bound": []}, "'bound' is not a key"),
        ({"evaluate": sum, "bounds": (0, 1)}, r"bounds\[0\]: 0 is not a pair"),
        ({"evaluate": sum, "bounds": [(1, 0)]}, "the lower one first"),
        ({"evaluate": sum, "bounds": [(0, np.inf)]}, "finite bounds"),
        ({"evaluate": sum, "variables": [{"type": "integer", "bounds": (0, 1.5)}]}, "whole numbers"),
        ({"evaluate": sum, "variables": [{"type": "ordinal", "values": {1, 2}}]}, "must be a list"),
        ({"evaluate": sum, "variables": [{"type": "real"}]}, "not one of float"),
        ({"evaluate": sum, "bounds": [(0, 1)], "objectives": "lowest"}, "objectives: give"),
        ([{"evaluate": sum, "bounds": [(0, 1)], "name": "a"}] * 2, "same name"),
    ],
)
def test_a_bad_definition_is_refused(made, message):
    with pytest.raises(BadProblem, match=message):
        factories.tasks_of(made)
