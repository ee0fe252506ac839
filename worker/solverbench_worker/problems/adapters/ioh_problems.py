"""IOHexperimenter's suites: BBOB, PBO and the others of `ioh.ProblemClass`."""

import math
from typing import Any

import ioh

from solverbench_worker.problems import coco_suites
from solverbench_worker.problems.variables import BadProblem, UnknownName

SUITES = ("bbob", "pbo", "sbox", "cec2022")


def problem(name: str, function: int | str, dimension: int, instance: int = 1) -> Any:
    if name.lower() not in SUITES:
        raise UnknownName(f'"{name}" is not one of ioh\'s suites', name, SUITES)
    suite = getattr(ioh.ProblemClass, name.upper())
    by_name = {title.lower(): number for number, title in suite.problems.items()}
    number = by_name.get(function.lower(), 0) if isinstance(function, str) else function
    if isinstance(function, str) and not number:
        raise UnknownName(f'{name} has no function "{function}"', function, suite.problems.values())
    if number not in suite.problems:
        low, high = min(suite.problems), max(suite.problems)
        raise BadProblem(f"{name} has no function {function!r}; give a name or a number from {low} to {high}")
    return ioh.get_problem(number, instance, dimension, suite)


def identity(made: Any, arguments: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    facts, suite = made.meta_data, arguments["name"].lower()
    same = {"function": facts.problem_id, "dimension": facts.n_variables, "instance": facts.instance}
    return f"{suite}-f{facts.problem_id}", {"name": suite} | same


def labels(made: Any, arguments: dict[str, Any]) -> dict[str, str]:
    facts = made.meta_data
    group = coco_suites.group(facts.problem_id) if arguments["name"].lower() in ("bbob", "sbox") else None
    return coco_suites.labels(facts.problem_id, facts.instance, group)


def as_task(made: Any) -> dict[str, Any]:
    whole = isinstance(made, ioh.problem.IntegerSingleObjective)
    kind = "integer" if whole else "float"
    variables = [
        {"type": "binary"} if whole and bounds == (0, 1) else {"type": kind, "bounds": bounds}
        for bounds in zip(made.bounds.lb.tolist(), made.bounds.ub.tolist(), strict=True)
    ]
    return {
        "evaluate": lambda points: [made(point) for point in points.tolist()],
        "vectorised": True,
        "variables": variables,
        "objectives": "maximize" if made.meta_data.optimization_type.name == "MAX" else 1,
        "optimum": _optimum(made),
    }


def _optimum(made: Any) -> float | None:
    """ioh misstates three of PBO's, as enumerating small problems shows."""
    size, instance = made.meta_data.n_variables, made.meta_data.instance
    if isinstance(made, ioh.problem.MIS):
        # An instance rescales every function's values alike, and OneMax's optimum is its dimension.
        vertices = round(ioh.problem.MIS(1, size).optimum.y)
        return ioh.problem.OneMax(instance, vertices).optimum.y if vertices else None
    if isinstance(made, ioh.problem.NQueens) and size in (4, 9):  # these boards have no solution
        return None
    if isinstance(made, ioh.problem.ConcatenatedTrap) and size % 5:
        return None
    return made.optimum.y if math.isfinite(made.optimum.y) else None
