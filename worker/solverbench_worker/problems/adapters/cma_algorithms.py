"""Hansen's CMA-ES, restarted with a growing population until the budget is used."""

import warnings
from typing import Any

import numpy as np

from solverbench_worker.problems.adapters.signatures import with_signature
from solverbench_worker.problems.harness import Problem

with warnings.catch_warnings(action="ignore"):
    import cma


def cma_es(
    problem: Problem,
    seed: int,
    sigma0: float = 0.2,
    restart: bool = True,
    incpopsize: float = 2,
    **options: Any,
) -> None:
    """It searches the unit cube, so `sigma0` is a share of each variable's range."""
    rng = np.random.default_rng(seed)
    lower, upper = problem.variables.relaxed()
    size = max(problem.dimension, 2)  # the library needs two variables; a second is then not used
    options = {
        "bounds": [0, 1],
        "verbose": -9,
        "seed": np.nan,
        "randn": lambda *shape: rng.normal(size=shape),
    } | options
    while problem.remaining:
        mean = rng.uniform(0.1, 0.9, size)
        if problem.start is not None and not problem.evaluations:
            mean[: problem.dimension] = (problem.start - lower) / np.where(upper > lower, upper - lower, 1)
        strategy = cma.CMAEvolutionStrategy(mean, sigma0, options)
        while not strategy.stop():
            asked = strategy.ask()
            points = problem.nearest(lower + np.array(asked)[:, : problem.dimension] * (upper - lower))
            costs, constraints = problem.evaluate(points)
            problem.population(points)
            strategy.tell(asked, _fitness(costs[:, 0], constraints).tolist())
        if not restart:
            return
        options["popsize"] = int(strategy.popsize * incpopsize)


def _fitness(costs: np.ndarray, constraints: np.ndarray) -> np.ndarray:
    """Deb's (2000) rule: an infeasible point is worse than each feasible one, by its violation."""
    violation = np.maximum(constraints, 0).sum(axis=1)
    feasible = violation == 0
    worst = costs[feasible].max() if feasible.any() else 0.0
    return np.where(feasible, costs, worst + violation)


with_signature(
    cma_es,
    ["sigma0", "restart", "incpopsize", *filter(str.isidentifier, cma.CMAOptions())],
    ["bounds", "randn"],
)
