import functools
import inspect
import itertools

import moocore
import numpy as np
import pytest
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core import variable
from pymoo.core.problem import ElementwiseProblem
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from pymoo.problems.many import cdtlz
from pymoo.util.remote import Remote
from scipy import optimize

from solverbench_worker.problems import catalogue, factories
from solverbench_worker.problems.describe import describe
from solverbench_worker.problems.variables import BadProblem
from solverbench_worker.records import evaluation_log
from support.problems import Harnessed

KEYS = [key for key in catalogue.ALGORITHMS if key != "optuna:gp"]  # which is slow, and has a test of its own
SPACES = {
    "float": [(-1, 2)] * 3,
    "binary": [{"type": "binary"}] * 12,
    "mixed": [(-1, 2), {"type": "integer", "bounds": (-3, 3)}, {"type": "categorical", "values": [2, 0, 1]}],
}


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch):
    monkeypatch.setattr(Remote, "load", lambda *names, **options: pytest.fail("pymoo would download a file"))


def solve(folder, key, made, budget, seed=1, **params):
    function = factories.find(catalogue.function_of(key))
    if "pop_size" in inspect.signature(function).parameters:
        params = {"pop_size": 10} | params
    with Harnessed(folder, made, budget) as run:
        function(problem=run.problem, seed=seed, **params)
    assert run.fault is None
    return run


def task(key, space, constrained=False):
    several = catalogue.ALGORITHMS[key].objectives == "several"

    def evaluate(x):
        x = x.astype(float)
        costs = [(x**2).sum(), ((x - 1) ** 2).sum()][: 1 + several]
        return (costs, 0.5 - x[0]) if constrained else costs

    return {
        "evaluate": evaluate,
        "variables": SPACES[space],
        "objectives": 1 + several,
        "constraints": int(constrained),
    }


@pytest.mark.parametrize("key", KEYS)
def test_every_algorithm_keeps_to_the_budget_and_its_seed(tmp_path, key):
    budget = 23 if key.startswith("optuna") else 53
    timeless = [evaluation_log.EVALUATIONS, evaluation_log.COSTS]
    first, again, other = (
        solve(tmp_path, key, task(key, "float"), budget, seed).rows() for seed in (0, 0, 2)
    )
    assert first[-1, evaluation_log.EVALUATIONS] == budget
    assert np.array_equal(first[:, timeless], again[:, timeless])
    assert key == "scipy:direct" or not np.array_equal(first[:, timeless], other[:, timeless])


@pytest.mark.parametrize("key", [key for key in KEYS if key.startswith(("pymoo", "cma", "scipy:diff"))])
def test_every_recorded_population_had_been_evaluated(tmp_path, key):
    params = {"n_offsprings": 20} if key in ("pymoo:es", "pymoo:isres") else {}
    rows = solve(
        tmp_path, key, task(key, "float", catalogue.ALGORITHMS[key].constraints), 200, **params
    ).rows(evaluation_log.POPULATION)
    assert len(np.unique(rows[:, evaluation_log.EVALUATIONS])) > 1 and not np.isnan(rows).any()


@pytest.mark.parametrize("space", ["binary", "mixed"])
@pytest.mark.parametrize("key", KEYS)
def test_every_algorithm_takes_discrete_variables_and_constraints(tmp_path, key, space):
    budget = 23 if key.startswith("optuna") else 53
    run = solve(tmp_path, key, task(key, space, catalogue.ALGORITHMS[key].constraints), budget)
    assert run.problem.evaluations == budget and len(run.course().front())


@pytest.mark.parametrize(
    "key", ["pymoo:de", "pymoo:ga", "scipy:differential_evolution", "scipy:slsqp", "cma:cma_es"]
)
def test_constraints_reach_the_algorithm(tmp_path, key):
    run = solve(tmp_path, key, task(key, "float", constrained=True), 900)
    assert run.course().front()[0, 0] == pytest.approx(0.25, abs=0.03)


@pytest.mark.parametrize(
    ("key", "params"),
    [
        ("pymoo:nsga2", {"crossover_eta": 2}),
        ("pymoo:nsga2", {"crossover_prob": 0.1}),
        ("pymoo:ga", {"mutation_eta": 2}),
        ("pymoo:ga", {"mutation_prob": 0.1}),
        ("pymoo:ga", {"mutation_prob_var": 1.0}),
        ("pymoo:moead", {"mutation_eta": 2}),
        ("pymoo:nsga3", {"ref_dirs": [[1, 0], [0.5, 0.5], [0, 1]]}),
        ("pymoo:de", {"F": 0.9}),
        ("pymoo:de", {"CR": 0.9}),
        ("cma:cma_es", {"popsize": 5}),
        ("scipy:differential_evolution", {"popsize": 2}),
    ],
)
def test_parameters_take_effect(tmp_path, key, params):
    plain, changed = (solve(tmp_path, key, task(key, "float"), 80, **own).rows() for own in ({}, params))
    assert not np.array_equal(plain[:, evaluation_log.COSTS], changed[:, evaluation_log.COSTS])


def test_optunas_gaussian_process_keeps_to_the_budget(tmp_path):
    pytest.importorskip("torch")
    run = solve(tmp_path, "optuna:gp", task("optuna:gp", "float"), 4, n_startup_trials=3)
    assert run.problem.evaluations == 4


def test_the_harness_does_not_change_what_nsga2_finds(tmp_path):
    seen, problem = [], get_problem("zdt1")
    problem.callback = lambda points, out: seen.append(out["F"])
    last = minimize(problem, NSGA2(pop_size=20), ("n_eval", 400), seed=7).F
    run = solve(tmp_path, "pymoo:nsga2", get_problem("zdt1"), 400, seed=7, pop_size=20)
    for ours, theirs in ((run.course(), np.vstack(seen)), (run.course(by_population=True), last)):
        assert np.array_equal(
            np.unique(ours.front(), axis=0), np.unique(moocore.filter_dominated(theirs), axis=0)
        )


def described(library, **arguments):
    return describe(
        {"factory": catalogue.FACTORIES[library], "arguments": arguments, "probe": True, "fronts": {}}
    )


@pytest.mark.parametrize(("name", "objectives"), [("dtlz2", 5), ("dtlz5", 3), ("dtlz6", 3)])
def test_dtlz_fronts_lie_on_the_sphere(name, objectives):
    front = np.array(described("pymoo", name=name, n_obj=objectives)["tasks"][0]["front"])
    assert len(front) > 500 and np.linalg.norm(front, axis=1) == pytest.approx(1)


def test_the_front_of_dtlz7_follows_its_formula():
    front = np.array(described("pymoo", name="dtlz7", n_obj=3)["tasks"][0]["front"])
    first = front[:, :2]
    assert front[:, 2] == pytest.approx(6 - (first * (1 + np.sin(3 * np.pi * first))).sum(axis=1))
    assert not ((first > 0.27) & (first < 0.62)).any()


def test_a_front_that_pymoo_would_download_is_absent():
    assert described("pymoo", name="tnk")["tasks"][0]["front"] is None


@pytest.mark.parametrize("objectives", [2, 3, 5, 8])
def test_every_point_of_dtlz7s_front_is_optimal(objectives):
    (task,) = described("pymoo", name="dtlz7", n_obj=objectives, n_var=12)["tasks"]
    front, steps = np.array(task["front"]), np.linspace(0, 1, 100_001)

    def gain(x):
        return x * (1 + np.sin(3 * np.pi * x))

    positions, best_so_far = front[:, :-1], np.maximum.accumulate(gain(steps))
    assert len(front) >= 990 and (gain(positions) > np.interp(positions, steps, best_so_far) - 1e-6).all()
    assert front[:, -1] == pytest.approx(2 * objectives - gain(positions).sum(axis=1))
    ends = [2 * objectives - (objectives - 1) * best_so_far[-1], 2 * objectives]
    assert [front[:, -1].min(), front[:, -1].max()] == pytest.approx(ends)


@pytest.mark.parametrize("name, objectives", [("wfg4", 2), ("wfg5", 3), ("wfg8", 5)])
def test_a_concave_front_of_wfg_reaches_its_ends(name, objectives):
    (task,) = described("pymoo", name=name, n_obj=objectives, n_var=24)["tasks"]
    scaled = np.array(task["front"]) / (2 * np.arange(1, objectives + 1))
    assert (scaled**2).sum(axis=1) == pytest.approx(1)
    assert scaled.min(axis=0) == pytest.approx(0) and scaled.max(axis=0) == pytest.approx(1)


def wfg_front(name, objectives):
    return np.array(described("pymoo", name=name, n_obj=objectives, n_var=24)["tasks"][0]["front"])


@pytest.mark.parametrize("name", ["wfg1", "wfg2"])
@pytest.mark.parametrize("objectives", [2, 3, 5])
def test_a_convex_front_of_wfg_reaches_its_ends(name, objectives):
    front = wfg_front(name, objectives)
    assert len(front) > 800 and front.min(axis=0) == pytest.approx(0, abs=1e-9)
    assert front.max(axis=0) == pytest.approx(2 * np.arange(1, objectives + 1))


@pytest.mark.parametrize("objectives", [2, 3])
def test_no_point_of_wfg2_beats_its_front_or_lies_far_from_it(objectives):
    problem, front = get_problem("wfg2", n_var=24, n_obj=objectives), wfg_front("wfg2", objectives)
    positions = np.repeat(
        np.random.default_rng(0).random((2000, objectives - 1)), 4 // (objectives - 1), axis=1
    )
    found = problem.evaluate(problem._positional_to_optimal(positions))
    assert (front[:, None] - found).min(axis=2).max() < 1e-6
    assert moocore.igd_plus(found, ref=front) < 0.02


def test_wfg1s_front_is_what_its_optimal_points_give_where_rounding_spares_them():
    problem = get_problem("wfg1", n_var=8, n_obj=2)
    problem.xu = np.ones(8)  # so that 0.35 stays 0.35
    positions = np.repeat(np.linspace(0, 1, 1000)[:, None], 4, axis=1) ** 50
    found = problem.evaluate(problem._positional_to_optimal(positions))
    assert moocore.avg_hausdorff_dist(found, ref=wfg_front("wfg1", 2)) < 1e-4


@pytest.mark.parametrize("name", ["dc1dtlz1", "dc3dtlz3"])
def test_a_front_that_constraints_cut_holds_only_feasible_points(name):
    front = np.array(described("pymoo", name=name)["tasks"][0]["front"])
    linear = name.endswith("1")
    first = 1 - 2 * front[:, 2] if linear else np.arcsin(front[:, 2]) * 2 / np.pi
    assert len(front) > 500 and np.cos(5 * np.pi * first).min() > (0.95 if linear else 0.5) - 1e-6


def test_the_front_of_c3dtlz1_lies_on_its_constraints():
    front = np.array(described("pymoo", name="c3dtlz1")["tasks"][0]["front"])
    assert cdtlz.constraint_c3_linear(front).max(axis=1) == pytest.approx(0, abs=1e-12)
    assert front.max(axis=0).tolist() == [1, 1, 1]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *((f"g{number}", {}) for number in range(1, 25) if number not in (12, 17, 20)),
        *(("g2", {"n_var": size}) for size in (2, 10)),
        *((name, {}) for name in ("schwefel", "pressure_vessel", "cantilevered_beam", "himmelblau")),
    ],
)
def test_polishing_pymoos_best_point_ends_at_the_stated_optimum(name, arguments):
    problem = get_problem(name, **arguments)
    start = np.atleast_2d(problem._calc_pareto_set())[0].astype(float)
    scale, stated = (
        np.maximum(abs(start), 0.01),
        described("pymoo", name=name, **arguments)["tasks"][0]["optimum"],
    )

    @functools.cache
    def values(point):
        out = {}
        problem._evaluate((point * scale)[None], out)
        equalities = np.ravel(out.get("H", []))
        slack = -np.r_[np.ravel(out.get("G", [-1])), equalities - 1e-4, -equalities - 1e-4]
        return np.ravel(out["F"])[0], slack

    end = optimize.minimize(
        lambda point: values(tuple(point))[0] / max(abs(stated), 1),
        start / scale,
        method="SLSQP",
        jac="3-point",
        bounds=optimize.Bounds(problem.xl / scale, problem.xu / scale),
        constraints={"type": "ineq", "fun": lambda point: values(tuple(point))[1]},
        options={"ftol": 1e-15, "maxiter": 60},
    )
    value, slack = values(tuple(end.x))
    assert slack.min() > -1e-6 and value == pytest.approx(stated, rel=1e-10, abs=2e-8)


def test_ioh_gives_types_senses_and_optima(tmp_path):
    sphere = described("ioh", name="BBOB", function="sphere", dimension=3)
    assert sphere == described("ioh", name="bbob", function=1, dimension=3, instance=1)
    assert (sphere["title"], sphere["tasks"][0]["optimum"]) == ("bbob-f1", 79.48)
    (ones,) = described("ioh", name="pbo", function="OneMax", dimension=8)["tasks"]
    assert (ones["senses"], ones["optimum"], ones["variables"][0]["type"]) == (("maximize",), 8, "binary")
    made = factories.make(catalogue.FACTORIES["ioh"], {"name": "pbo", "function": 1, "dimension": 8})
    assert solve(tmp_path, "pymoo:ga", made, 150).course().front().tolist() == [[-8]]


@pytest.mark.parametrize("instance", [1, 2, 51])
@pytest.mark.parametrize(
    "function, dimension, known",
    [(22, 7, True), (22, 10, True), (23, 9, False), (24, 7, False), (24, 10, True)],
)
def test_an_optimum_of_pbo_is_the_true_one_or_unknown(function, dimension, instance, known):
    arguments = {"name": "pbo", "function": function, "dimension": dimension, "instance": instance}
    made = factories.make(catalogue.FACTORIES["ioh"], arguments)
    best = max(made(list(map(list, itertools.product((0, 1), repeat=dimension)))))
    assert factories.tasks_of(made)[0].optimum == (pytest.approx(best, abs=1e-10) if known else None)


def test_a_users_pymoo_problem_with_named_variables(tmp_path):
    class Mixed(ElementwiseProblem):
        def __init__(self):
            super().__init__(
                vars={"k": variable.Choice(options=["x", "y"]), "n": variable.Integer(bounds=(1, 4))}
            )

        def _evaluate(self, point, out):
            out["F"] = point["n"] + (point["k"] == "x")

    with Harnessed(tmp_path, Mixed(), 9) as run:
        values = run.problem([[0, 2], [1, 2]])
    assert values.tolist() == [3, 2]


@pytest.mark.parametrize(
    ("library", "arguments", "message"),
    [
        ("pymoo", {"name": "zdt9"}, 'has no problem "zdt9"'),
        ("pymoo", {"name": "zdt1", "nvar": 3}, 'no argument "nvar"'),
        ("ioh", {"name": "bbob", "function": 25, "dimension": 2}, "from 1 to 24"),
        ("ioh", {"name": "bbob", "function": 1}, "missing a required argument: 'dimension'"),
    ],
)
def test_a_wrong_name_or_argument_is_refused(library, arguments, message):
    with pytest.raises(BadProblem, match=message):
        described(library, **arguments)
