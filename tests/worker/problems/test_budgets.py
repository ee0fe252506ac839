"""A budget pooled over tasks, and evaluating only some objectives or constraints."""

import numpy as np
import pytest

from solverbench_worker.records import evaluation_log
from support.problems import Harnessed

LINE = {"evaluate": lambda x: x[0], "bounds": [(0, 10)]}
BEAM = {  # two objectives, an inequality and an equality
    "evaluate": lambda x: ([x[0], 10 - x[0]], [x[0] - 5, x[1] - 2]),
    "bounds": [(0, 10)] * 2,
    "objectives": 2,
    "constraints": 1,
    "equalities": 1,
}


def counts(run, task=0):
    return evaluation_log.Counts(*run.rows(evaluation_log.COUNTS, task)[0])


def test_one_task_may_take_most_of_a_pool(tmp_path):
    with Harnessed(tmp_path, [LINE, LINE], 10, together=True, pooled=True) as run:
        first, second = run.tasks
        first([[9], [8], [7], [6], [5], [4], [3]])
        second([9])
        assert (first.remaining, second.remaining, second.budget) == (2, 2, 10)
        second([[8], [7], [0]])
        pytest.fail("the pool was not enforced")
    assert run.rows(task=1)[:, [evaluation_log.EVALUATIONS, evaluation_log.COSTS]].tolist() == [
        [8, 9],
        [9, 8],
        [10, 7],
    ]
    assert (counts(run, 0).spent, counts(run, 1).spent, counts(run, 1).charged) == (7, 3, 10)


def test_tasks_solved_in_turn_share_a_pool_equally_and_are_recorded_as_if_they_alternated(tmp_path):
    with Harnessed(tmp_path, [LINE, LINE], 7, pooled=True) as run:
        for task in run.tasks:
            assert task.budget == 3
            task([[3], [2], [1]])
    assert run.rows(task=1)[:, evaluation_log.EVALUATIONS].tolist() == [2, 4, 6]
    assert counts(run, 1).charged == 6


def test_a_pool_keeps_the_feasible_rate_and_the_population_of_each_task(tmp_path):
    with Harnessed(tmp_path, [BEAM, BEAM], 40, together=True, pooled=True) as run:
        run.tasks[1].evaluate([[1, 2]] * 12)
        run.problem.evaluate([[1, 2], [9, 2], [9, 2]])
        run.problem.evaluate([2, 0])
        run.problem.population([[1, 2], [2, 0]])
    assert run.course().feasible_rate() == 0.25
    assert run.course(by_population=True).front().tolist() == [[1, 9]]


def test_a_part_of_an_evaluation_costs_its_share(tmp_path):
    with Harnessed(tmp_path, BEAM, 3) as run:
        costs, limits = run.problem.evaluate([[1, 2], [7, 0]], objectives=False, constraints=0)
        assert costs.shape == (2, 0) and limits.tolist() == [[-4], [2]]
        assert (run.problem.evaluations, run.problem.remaining) == (1, 2)
        costs, limits = run.problem.evaluate([7, 0], objectives=[1], constraints=[1], signed=True)
        assert (costs.tolist(), limits.tolist()) == ([3], [-2])
        run.problem.evaluate(np.ones((9, 2)), objectives=0, constraints=False)
        pytest.fail("the budget was not enforced")
    assert counts(run)._replace(time=0) == (3, 0, 3, 0, 0, 1 + 8, 2 + 1)


def test_a_point_is_found_only_once_all_its_values_are_known(tmp_path):
    with Harnessed(tmp_path, BEAM, 9) as run:
        run.problem.evaluate([[1, 2], [2, 2], [3, 2]], objectives=False)
        run.problem.evaluate([[2, 2], [4, 2]], constraints=False)
    assert run.course().front().tolist() == [[2, 8]]
    assert run.rows()[:, evaluation_log.EVALUATIONS].tolist() == [2]


@pytest.mark.parametrize("asked", [2, [-1], "a", [0.5]])
def test_an_objective_that_the_task_lacks_is_the_algorithms_fault(tmp_path, asked):
    with Harnessed(tmp_path, BEAM, 9) as run:
        run.problem.evaluate([1, 2], objectives=asked)
    assert "and the task has 2, numbered from 0" in run.fault


def test_a_point_that_is_moved_within_the_bounds_may_still_not_be_nan(tmp_path):
    with Harnessed(tmp_path, LINE, 9) as run:
        assert run.problem.evaluate([np.inf], nearest=True)[0] == 10
        run.problem.evaluate([np.nan], nearest=True)
    assert "x[0] = nan" in run.fault


def test_quick_evaluations_leave_the_record_of_ordinary_ones(tmp_path):
    plane = {"evaluate": lambda x: x * 1.0, "vectorised": True, "bounds": [(0, 1)] * 2, "objectives": 2}
    points, records = np.random.default_rng(0).uniform(-0.2, 1.2, (30, 1, 2)), []
    for quick in (True, False):
        with Harnessed(tmp_path, [plane, plane], 30, together=True, pooled=True) as run:
            for turn, point in enumerate(points):
                task = run.tasks[turn % 2]
                costs = task.evaluate_quickly(point) if quick else task.evaluate(point, nearest=True)[0]
                if turn % 7 == 0:
                    task.population(costs)
            assert run.problem.evaluate_quickly(points[0]) is None
        blocks = evaluation_log.timeless(run.path.read_bytes())
        records.append((sorted(one for one in blocks if one.kind != evaluation_log.COUNTS), counts(run)[2:]))
    assert records[0] == records[1]
