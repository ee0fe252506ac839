"""pymoo's algorithms. Each name in the catalogue is a function of this module."""

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np
from pymoo.config import Config
from pymoo.core import mixed, variable
from pymoo.core.problem import Problem as PymooProblem
from pymoo.core.termination import NoTermination
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling
from pymoo.optimize import minimize

from solverbench_worker.problems.adapters.pymoo_fronts import directions
from solverbench_worker.problems.adapters.signatures import names_of, source_of, with_signature
from solverbench_worker.problems.adapters.unseeded import seeded_generators
from solverbench_worker.problems.harness import Problem

Config.warnings["not_compiled"] = False

GENETIC = ("ga", "nsga2", "nsga3", "rvea", "spea2", "smsemoa")  # which can take any operators
OPERATOR_SETTINGS = ("crossover_prob", "crossover_eta", "mutation_prob", "mutation_prob_var", "mutation_eta")
_OBJECTS = ("sampling", "selection", "crossover", "mutation", "survival", "output", "repair", "termination")


class _Wrapped(PymooProblem):
    """Discrete variables are rounded, unless `named` gives them to pymoo's operators for mixed variables."""

    def __init__(self, problem: Problem, named: bool) -> None:
        self.harness, self.named = problem, named
        lower, upper = problem.variables.relaxed()
        space: dict[str, Any] = {"n_var": problem.dimension, "xl": lower, "xu": upper}
        if named:
            space = {"vars": {f"x{place}": _variable(one) for place, one in enumerate(problem.variables)}}
        super().__init__(n_obj=problem.n_objectives, n_ieq_constr=problem.n_constraints, **space)

    def points(self, given: Any) -> np.ndarray:
        return self.harness.nearest(
            [[row[name] for name in self.vars] for row in given] if self.named else given
        )

    def _evaluate(self, given: Any, out: dict[str, Any], *_: Any, **__: Any) -> None:
        out["F"], constraints = self.harness.evaluate(self.points(given))
        if self.n_ieq_constr:
            out["G"] = constraints


def _variable(one: Any) -> Any:
    if one.type == "float":
        return variable.Real(bounds=(one.lower, one.upper))
    if one.type == "binary":
        return variable.Binary()
    if one.type == "categorical":
        return variable.Choice(options=list(range(len(one.values))))
    return variable.Integer(bounds=(int(one.lower), int(one.upper)))


def run(name: str, kind: type, problem: Problem, seed: int, params: dict[str, Any]) -> Any:
    types = {one.type for one in problem.variables}
    settings = {key: params.pop(key) for key in OPERATOR_SETTINGS if key in params}
    if "ref_dirs" in names_of(kind):
        size = max(params.pop("pop_size", 100), problem.n_objectives)
        params["ref_dirs"] = np.array(params.get("ref_dirs") or directions(problem.n_objectives, size))
    named = name in GENETIC and types not in ({"float"}, {"binary"})
    if named:
        distinct = mixed.MixedVariableDuplicateElimination()
        mating = mixed.MixedVariableMating(eliminate_duplicates=distinct)
        params |= {
            "sampling": mixed.MixedVariableSampling(),
            "mating": mating,
            "eliminate_duplicates": distinct,
        }
    elif name in GENETIC and types == {"binary"}:
        params |= {
            "sampling": BinaryRandomSampling(),
            "crossover": TwoPointCrossover(),
            "mutation": BitflipMutation(),
        }
    algorithm = kind(**params)
    for key, value in settings.items():
        which, _, setting = key.partition("_")
        operator = getattr(algorithm.mating, which)
        if not hasattr(operator, setting):
            raise ValueError(f"{key} does not apply to {' and '.join(sorted(types))} variables")
        setattr(operator, setting, value)
    wrapped = _Wrapped(problem, named)

    def hold(state: Any) -> None:
        members = np.asarray(state.pop).tolist()  # some algorithms change their population in place
        problem.population(lambda: wrapped.points([member.X for member in members]))

    # RVEA turns evaluations into generations without counting the first, and would stop one short.
    spare = algorithm.n_offsprings if name == "rvea" else 0
    termination = ("n_eval", problem.budget + spare) if problem.budget else NoTermination()
    with seeded_generators(seed):  # the evolution strategies repair points with an unseeded one
        return minimize(wrapped, algorithm, termination, seed=seed, callback=hold)


def __getattr__(name: str) -> Callable[..., None]:
    module, _, title = source_of("pymoo", name).partition(":")
    kind = getattr(importlib.import_module(f"pymoo.algorithms.{module}"), title)

    def solve(problem: Problem, seed: int, **params: Any) -> None:
        run(name, kind, problem, seed, params)

    names = [*names_of(kind), *(["pop_size"] if "ref_dirs" in names_of(kind) else [])]
    if name in (*GENETIC, "moead"):
        names += [*OPERATOR_SETTINGS, *(["n_offsprings"] if name != "moead" else [])]
    return with_signature(solve, [*names, *(("F", "CR", "jitter") if name == "de" else ())], _OBJECTS)
