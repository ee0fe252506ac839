"""The suites of COCO (Hansen et al., 2021), through `coco-experiment`."""

import ctypes
import re
from typing import Any

import cocoex
import numpy as np

from solverbench_worker.problems import coco_suites
from solverbench_worker.problems.variables import Floats

cocoex.log_level("error")


def problem(name: str, function: int, dimension: int, instance: int) -> dict[str, Any]:
    options = (name, f"instances: {instance}", f"dimensions: {dimension} function_indices: {function}")
    made = cocoex.Suite(*options)[0]
    constraints, whole = made.number_of_constraints, made.number_of_integer_variables

    def evaluate(points: Floats) -> Any:
        points = points.astype(float)
        costs = [made(point) for point in points]
        return (costs, [made.constraint(point) for point in points]) if constraints else costs

    bounds = zip(made.lower_bounds.tolist(), made.upper_bounds.tolist(), strict=True)
    task = {
        "evaluate": evaluate,
        "vectorised": True,
        "variables": [
            {"type": "integer" if place < whole else "float", "bounds": pair}
            for place, pair in enumerate(bounds)
        ],
        "objectives": made.number_of_objectives,
        "constraints": constraints,
        "start": made.initial_solution if constraints else None,  # feasible, which few points are
    }
    if made.number_of_objectives == 1:
        return task | {"optimum": lambda: _optimum(*options)}
    nadir = np.array(made.largest_fvalues_of_interest)
    ideal = [cocoex.BareProblem("bbob", number, 2, own).best_value() for number, own in _parts(made)]
    return task | {"ideal": ideal, "nadir": nadir, "reference_point": nadir}


def identity(made: Any, arguments: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    return f"{arguments['name']}-f{arguments['function']}", arguments


def labels(made: Any, arguments: dict[str, Any]) -> dict[str, str]:
    name, function = arguments["name"], arguments["function"]
    functions = [function]
    if made["objectives"] > 1:
        least = coco_suites.SUITES[name].dimensions[0]
        same = cocoex.Suite(name, "instances: 1", f"dimensions: {least} function_indices: {function}")[0]
        functions = [number for number, _ in _parts(same)]
    group = coco_suites.group(*functions, constrained=bool(made["constraints"]))
    return coco_suites.labels(function, arguments["instance"], group)


def _parts(made: Any) -> list[tuple[int, int]]:
    """The function and instance of BBOB behind each objective. Its optimal value is the same in every dimension."""
    return [(int(number), int(instance)) for number, instance in re.findall(r"_f(\d+)_i(\d+)_", made.name)]


def _optimum(*options: str) -> float:
    """cocoex keeps this from solvers, so it is asked of the C library behind it."""
    library, pointer = ctypes.CDLL(cocoex.interface.__file__), ctypes.c_void_p
    library.coco_suite.restype = library.coco_suite_get_next_problem.restype = pointer
    library.coco_problem_get_best_value.restype = ctypes.c_double
    suite = pointer(library.coco_suite(*(option.encode() for option in options)))
    try:
        return library.coco_problem_get_best_value(pointer(library.coco_suite_get_next_problem(suite, None)))
    finally:
        library.coco_suite_free(suite)
