"""D2MTOLab's suites, with the fronts and reference points that it gives them."""

import functools
import importlib
import inspect
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.io  # noqa: F401 - each run would import it, for the suites' data

from solverbench_worker.problems.adapters.ddmtolab_optima import known_optimum
from solverbench_worker.problems.adapters.front_shapes import FRONT_POINTS, wfg1, wfg2
from solverbench_worker.problems.ddmtolab_catalogue import SUITES
from solverbench_worker.problems.variables import BadProblem, Floats

# The library samples these as pymoo does, and as wrongly.
FORMULAS = {("wfg", "WFG1"): wfg1, ("wfg", "WFG2"): wfg2}


def maker(suite: str, name: str) -> Any:
    """The library's own method that makes the problem."""
    module, _, title = SUITES[suite].source.partition(":")
    return getattr(getattr(importlib.import_module(f"ddmtolab.Problems.{module}"), title)(), name)


def problem(suite: str, name: str, **arguments: Any) -> list[dict[str, Any]]:
    make = maker(suite, name)
    takes = inspect.signature(make).parameters
    if unknown := [key for key in arguments if key not in takes]:
        raise BadProblem(
            f'{suite} {name} has no argument "{unknown[0]}"; it takes {", ".join(takes) or "none"}'
        )
    made = make(**arguments)
    stated = getattr(sys.modules[make.__module__], "SETTINGS", {}).get(name, {})
    tasks = as_task(made)
    for task in tasks:
        reference = stated.get(task["name"], stated.get("all_tasks"))
        if (suite, name) in FORMULAS:
            task["front"] = functools.partial(FORMULAS[suite, name], task["objectives"])
        elif (suite, name) == ("zdt", "ZDT5") and arguments.get("D", takes["D"].default) != takes[
            "D"
        ].default:
            continue  # its front is that of the default size
        elif callable(reference):
            task["front"] = functools.partial(reference, FRONT_POINTS, task["objectives"])
        elif reference is not None:
            task["reference_point"] = reference
    return tasks


def identity(made: Any, arguments: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    suite, name = arguments["suite"], arguments["name"]
    parameters = inspect.signature(maker(suite, name)).parameters
    defaults = {key: one.default for key, one in parameters.items() if isinstance(one.default, int | float)}
    return f"{suite}-{name}", defaults | arguments


def labels(made: Any, arguments: dict[str, Any]) -> dict[str, str]:
    return {"suite": arguments["suite"]}


def as_task(made: Any) -> list[dict[str, Any]]:
    """The tasks of an `MTOP`."""
    return [_task(made, number) for number in range(made.n_tasks)]


def _objective(task: dict[str, Any]) -> Callable[[Floats], Floats]:
    """The task's own function, with the library's slower wrapper for where that raises or needs reshaping."""
    raw, wrapped, width = task["raw_objective"], task["objective"], task["n_objectives"]
    fits = True

    def evaluate(points: Floats) -> Floats:
        nonlocal fits
        if fits:
            try:
                costs = raw(points)
                fits = costs.shape == (len(points), width)
            except Exception:
                fits = False
            if fits:
                return costs
        return wrapped(points)

    return evaluate


def _task(made: Any, number: int) -> dict[str, Any]:
    own = made.tasks[number]
    lower, upper = (bound[0] for bound in made.bounds[number])
    task = {
        "name": f"T{number + 1}",
        "vectorised": True,
        "bounds": list(zip(lower, upper, strict=True)),
        "objectives": own["n_objectives"],
    }
    if own["constraints"]:

        def evaluate(points: Floats) -> Any:
            return made.evaluate_task(number, points)

        # The library's own count is 1 wherever its probe raised an error.
        count = evaluate(np.array([(lower + upper) / 2]))[1].shape[1]
        return task | {"evaluate": evaluate, "constraints": count}
    if own["n_objectives"] > 1:
        return task | {"evaluate": _objective(own)}
    best = functools.cache(lambda: known_optimum(own["raw_objective"], lower, upper))
    return task | {
        "evaluate": _objective(own),
        "optimum": lambda: best()[0],
        "optimum_at": lambda: best()[1],
    }
