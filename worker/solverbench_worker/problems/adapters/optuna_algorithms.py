"""Optuna's samplers."""

import warnings
from collections.abc import Callable
from typing import Any

import optuna
from optuna import distributions

from solverbench_worker.problems.adapters.signatures import names_of, source_of, with_signature
from solverbench_worker.problems.harness import Problem

optuna.logging.set_verbosity(optuna.logging.ERROR)
warnings.filterwarnings("ignore", category=optuna.exceptions.ExperimentalWarning)


def _distribution(one: Any) -> distributions.BaseDistribution:
    if one.type == "float":
        return distributions.FloatDistribution(one.lower, one.upper)
    if one.type in ("categorical", "binary"):
        return distributions.CategoricalDistribution(range(int(one.upper) + 1))
    return distributions.IntDistribution(int(one.lower), int(one.upper))


def __getattr__(name: str) -> Callable[..., None]:
    kind = getattr(optuna.samplers, source_of("optuna", name))

    def solve(problem: Problem, seed: int, **params: Any) -> None:
        if name == "qmc":
            params = {"scramble": True} | params  # or the seed would change nothing
        study = optuna.create_study(
            sampler=kind(seed=seed, **params), directions=["minimize"] * problem.n_objectives
        )
        space = {f"x{place}": _distribution(one) for place, one in enumerate(problem.variables)}
        while problem.remaining:
            trial = study.ask(space)
            costs, constraints = problem.evaluate(problem.nearest([trial.params[key] for key in space]))
            for number, value in enumerate(constraints.tolist()):
                trial.set_constraint(f"g{number}", value)
            study.tell(trial, costs.tolist())

    return with_signature(solve, names_of(kind), ["constraints_func"])
