import cocoex
import ioh
import numpy as np
import pytest

from solverbench_worker.problems import catalogue, coco_suites, factories
from solverbench_worker.problems.describe import describe
from support.problems import Harnessed


def arguments(name, function=1, instance=1):
    dimension = coco_suites.SUITES[name].dimensions[0]
    return {"name": name, "function": function, "dimension": dimension, "instance": instance}


def described(library="coco", **given):
    return describe({"factory": library, "arguments": given, "probe": True, "fronts": {}})


@pytest.mark.parametrize("name", coco_suites.SUITES)
def test_a_suite_holds_what_is_listed_and_gives_cocos_values(name):
    listed = coco_suites.SUITES[name]
    assert (
        tuple(cocoex.Suite(name, "", "function_indices: 1 instance_indices: 1").dimensions)
        == listed.dimensions
    )
    whole = cocoex.Suite(name, "", f"dimensions: {listed.dimensions[0]}")
    assert len(whole) == listed.functions * len(listed.instances)
    assert tuple(whole[place].id_instance for place in range(len(listed.instances))) == listed.instances

    direct = whole[len(whole) - 1]
    (task,) = factories.tasks_of(
        factories.make("coco", arguments(name, listed.functions, listed.instances[-1]))
    )
    point = task.variables.nearest(np.random.default_rng(0).uniform(-3, 3, (1, direct.dimension)))
    costs, constraints = task.compute(point)
    assert costs[0].tolist() == np.ravel(direct(point[0])).tolist()
    assert constraints[0].tolist() == (direct.constraint(point[0]).tolist() if task.constraints else [])
    assert len(task.variables.discrete) == direct.number_of_integer_variables


def test_coco_and_ioh_agree_on_bbobs_optima_and_groups():
    for function in range(1, 25):
        ours, theirs = (described(library, **arguments("bbob", function, 71)) for library in ("coco", "ioh"))
        assert ours["tasks"][0]["optimum"] == pytest.approx(ioh.get_problem(function, 71, 2).optimum.y)
        assert ours["labels"] == theirs["labels"]
    assert ours["labels"] == {"function": "f24", "instance": "i71", "group": "weakly structured"}


@pytest.mark.parametrize("name", ["bbob-boxed", "bbob-largescale", "bbob-mixint", "bbob-constrained"])
def test_the_optimum_is_the_value_of_cocos_best_point(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = arguments(name, function=3, instance=2)
    direct = cocoex.Suite(name, "instances: 2", f"dimensions: {given['dimension']} function_indices: 3")[0]
    direct._best_parameter("print")
    best = direct(np.loadtxt("._bbob_problem_best_parameter.txt"))
    assert described(**given)["tasks"][0]["optimum"] == pytest.approx(best, abs=1e-8)


def test_two_spheres_span_the_line_from_the_ideal_to_the_nadir():
    found = described(**arguments("bbob-biobj"))
    ends = [cocoex.BareProblem("bbob", 1, 2, instance).best_parameter() for instance in (2, 4)]
    costs = factories.tasks_of(factories.make("coco", arguments("bbob-biobj")))[0].compute(np.array(ends))[0]
    (task,) = found["tasks"]
    assert task["ideal"] == pytest.approx(costs.min(axis=0)) and task["nadir"] == pytest.approx(
        costs.max(axis=0)
    )
    assert task["reference_point"] == task["nadir"] and found["labels"]["group"] == "separable + separable"


def test_the_ideal_of_two_mixed_integer_spheres_can_be_reached(tmp_path):
    made = factories.make("coco", arguments("bbob-biobj-mixint"))
    task, grid = factories.tasks_of(made)[0], np.indices((2, 4, 8, 16)).reshape(4, -1).T
    whole = grid[task.compute(np.column_stack([grid, np.zeros(len(grid))]))[0][:, 0].argmin()]
    line = np.column_stack([np.tile(whole, (2001, 1)), np.linspace(-5, 5, 2001)])
    assert task.compute(line)[0][:, 0].min() == pytest.approx(made["ideal"][0], abs=1e-4)


@pytest.mark.parametrize("key", ["scipy:cobyla", "scipy:slsqp"])
def test_a_local_search_begins_at_a_constrained_problems_feasible_point(tmp_path, key):
    with Harnessed(tmp_path, factories.make("coco", arguments("bbob-constrained", function=6)), 1) as run:
        factories.find(catalogue.function_of(key))(problem=run.problem, seed=1)
    assert len(run.course().front()) == 1
