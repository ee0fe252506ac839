"""The optimisers of `scipy.optimize`. One that ends early starts again, until the budget is used."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize

from solverbench_worker.problems.adapters.signatures import names_of, source_of, with_signature
from solverbench_worker.problems.harness import Problem

importlib.import_module("scipy.stats")  # SciPy would import it at first use, on the clock

UNLIMITED = 10**9
_FIXED = ("func", "bounds", "args", "callback", "rng", "constraints", "workers", "vectorized", "integrality")
_OPTIONS = {  # of the methods of `minimize`
    "Nelder-Mead": ("maxiter", "maxfev", "xatol", "fatol", "adaptive"),
    "Powell": ("maxiter", "maxfev", "xtol", "ftol"),
    "L-BFGS-B": ("maxiter", "maxfun", "maxcor", "maxls", "ftol", "gtol", "eps"),
    "SLSQP": ("maxiter", "ftol", "eps"),
    "COBYLA": ("maxiter", "rhobeg", "tol", "catol"),
}


def _functions(problem: Problem, exact: bool) -> tuple[Callable[[Any], float], list[Any]]:
    """With `exact`, an equality is given as one. Otherwise it is the band in which the harness takes it to hold."""
    if not problem.n_constraints:
        return lambda point: problem(problem.nearest(point)), []

    # SciPy asks for the objective and the constraints apart, and a point is one evaluation.
    @functools.lru_cache(maxsize=4096)
    def both(point: tuple[float, ...]) -> Any:
        return problem.evaluate(problem.nearest(point), signed=exact)

    first = problem.n_constraints - (problem.n_equalities if exact else 0)  # equality
    constraints = []
    if first:
        constraints.append(
            optimize.NonlinearConstraint(lambda point: both(tuple(point))[1][:first], -np.inf, 0)
        )
    if first < problem.n_constraints:
        constraints.append(optimize.NonlinearConstraint(lambda point: both(tuple(point))[1][first:], 0, 0))
    return lambda point: both(tuple(point))[0][0], constraints


def _once(source: str, problem: Problem, rng: np.random.Generator, params: dict[str, Any]) -> None:
    objective, constraints = _functions(problem, exact=source != "differential_evolution")
    bounds = optimize.Bounds(*problem.variables.relaxed())
    most = problem.budget or UNLIMITED
    if source == "differential_evolution":

        def hold(intermediate_result: Any) -> None:
            problem.population(problem.nearest(intermediate_result.population))

        # Its own tolerance is 1% of the objective's size, so an offset in the objective would end the search.
        options = {"maxiter": most, "tol": 0, "polish": False, "callback": hold} | params
        optimize.differential_evolution(objective, bounds, constraints=constraints, seed=rng, **options)
    elif source == "dual_annealing":
        optimize.dual_annealing(objective, bounds, seed=rng, **{"maxiter": most, "maxfun": most} | params)
    elif source == "direct":
        most = min(most, 10**6)  # it allocates for them all at the start
        optimize.direct(objective, bounds, **{"maxiter": most, "maxfun": most} | params)
    else:
        start = problem.sample(1, rng)[0] if problem.evaluations or problem.start is None else problem.start
        optimize.minimize(
            objective, start, method=source, bounds=bounds, constraints=constraints, options=params
        )


def __getattr__(name: str) -> Callable[..., None]:
    source = source_of("scipy", name)

    def solve(problem: Problem, seed: int, restart: bool = True, **params: Any) -> None:
        rng = np.random.default_rng(seed)
        _once(source, problem, rng, params)
        while restart and source != "direct" and problem.remaining:
            _once(source, problem, rng, params)

    return with_signature(
        solve, ["restart", *(_OPTIONS.get(source) or names_of(getattr(optimize, source)))], _FIXED
    )
