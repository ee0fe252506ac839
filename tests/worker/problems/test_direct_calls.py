"""Each adapter evaluates the points that a direct call of its library evaluates."""

import contextlib
import importlib

import cma
import numpy as np
import optuna
import pytest
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from scipy import optimize

from solverbench_worker.problems import catalogue, factories
from solverbench_worker.problems.adapters.pymoo_fronts import directions
from solverbench_worker.problems.adapters.pymoo_problems import as_task
from solverbench_worker.problems.adapters.unseeded import seeded_generators
from support.problems import Harnessed

SEED = 5


def watched(name, most=None, **arguments):
    """A problem of pymoo, and the list of the points that it is asked for."""
    problem, seen = get_problem(name, **arguments), []

    def note(points, out):
        seen.extend(np.atleast_2d(points).tolist())
        if most and len(seen) >= most:
            raise StopAsyncIteration

    problem.callback = note
    return problem, seen


def through_adapter(folder, key, name, budget, **params):
    problem, seen = watched(name)
    with Harnessed(folder, as_task(problem), budget) as run:
        factories.find(catalogue.function_of(key))(problem=run.problem, seed=SEED, **params)
    assert run.fault is None
    return seen


def distinct(points):
    return list(dict.fromkeys(map(tuple, points)))


@pytest.mark.parametrize("key", [key for key in catalogue.ALGORITHMS if key.startswith("pymoo:")])
def test_pymoo(tmp_path, key):
    method = catalogue.ALGORITHMS[key]
    name = "g5" if method.objectives == "one" else "mw1" if method.constraints else "zdt1"
    module, _, title = method.source.partition(":")
    kind = getattr(importlib.import_module(f"pymoo.algorithms.{module}"), title)
    params = {"n_offsprings": 14} if title in ("ES", "ISRES") else {"pop_size": 14}
    own = {"ref_dirs": directions(2, 14)} if title in ("NSGA3", "MOEAD", "RVEA") else params
    problem, direct = watched(name)
    with seeded_generators(SEED):
        minimize(problem, kind(**own), ("n_gen", 5), seed=SEED)
    assert through_adapter(tmp_path, key, name, len(direct), **params) == direct


@pytest.mark.parametrize(
    ("key", "name"),
    [
        *((f"scipy:{key}", "himmelblau") for key in ("nelder_mead", "powell", "l_bfgs_b", "slsqp", "cobyla")),
        *((f"scipy:{key}", name) for key in ("slsqp", "cobyla") for name in ("g5", "g9", "g13")),
    ],
)
def test_scipys_local_methods(tmp_path, key, name):
    problem, direct = watched(name)

    def value(letter):
        return lambda x: problem.evaluate(np.clip(x, problem.xl, problem.xu), return_values_of=[letter])

    constraints = [optimize.NonlinearConstraint(value("G"), -np.inf, 0)] * bool(problem.n_ieq_constr)
    constraints += [optimize.NonlinearConstraint(value("H"), 0, 0)] * bool(problem.n_eq_constr)
    optimize.minimize(
        lambda x: value("F")(x)[0],
        np.random.default_rng(SEED).uniform(problem.xl, problem.xu),
        method=catalogue.ALGORITHMS[key].source,
        bounds=optimize.Bounds(problem.xl, problem.xu),
        constraints=constraints,
        options={"maxiter": 20},
    )
    assert distinct(through_adapter(tmp_path, key, name, 2000, restart=False, maxiter=20)) == distinct(direct)


@pytest.mark.parametrize("name", ["differential_evolution", "dual_annealing", "direct"])
def test_scipys_global_methods(tmp_path, name):
    problem, direct = watched("himmelblau", most=90)
    options = {} if name == "direct" else {"seed": np.random.default_rng(SEED)}
    with contextlib.suppress(StopAsyncIteration):
        getattr(optimize, name)(lambda x: problem.evaluate(x)[0], [(-6, 6)] * 2, **options)
    assert through_adapter(tmp_path, f"scipy:{name}", "himmelblau", 90) == direct


def test_cma(tmp_path):
    (problem, direct), rng = watched("himmelblau"), np.random.default_rng(SEED)
    options = {
        "bounds": [0, 1],
        "verbose": -9,
        "seed": np.nan,
        "randn": lambda *shape: rng.normal(size=shape),
    }
    strategy = cma.CMAEvolutionStrategy(rng.uniform(0.1, 0.9, 2), 0.2, options)
    strategy.optimize(lambda x: problem.evaluate(-6 + 12 * x)[0], iterations=10)
    assert through_adapter(tmp_path, "cma:cma_es", "himmelblau", 60) == direct


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
@pytest.mark.parametrize("name", ["tpe", "nsga2", "qmc", "random"])
def test_optuna(tmp_path, name):
    problem, direct = watched("himmelblau")
    kind = getattr(optuna.samplers, catalogue.ALGORITHMS[f"optuna:{name}"].source)
    study = optuna.create_study(sampler=kind(seed=SEED, **({"scramble": True} if name == "qmc" else {})))
    study.optimize(
        lambda trial: problem.evaluate(np.array([trial.suggest_float(x, -6, 6) for x in ("x0", "x1")]))[0], 14
    )
    assert through_adapter(tmp_path, f"optuna:{name}", "himmelblau", 14) == direct


@pytest.mark.parametrize("seed", range(10))
def test_slsqp_meets_an_equality_from_every_start(tmp_path, seed):
    task = {"evaluate": lambda x: (x @ x, x[0] * x[1] - 1), "bounds": [(0, 5)] * 2, "equalities": 1}
    with Harnessed(tmp_path, task, 200) as run:
        factories.find(catalogue.function_of("scipy:slsqp"))(problem=run.problem, seed=seed)
    assert run.course().front()[0, 0] == pytest.approx(2, abs=3e-4)


def test_slsqp_solves_g13(tmp_path):
    with Harnessed(tmp_path, get_problem("g13"), 2000) as run:
        factories.find(catalogue.function_of("scipy:slsqp"))(problem=run.problem, seed=1)
    assert run.course().front()[0, 0] == pytest.approx(0.05395, abs=1e-5)
