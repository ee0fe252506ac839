"""The optima of D2MTOLab's tasks, which it does not state.

Many a task is one call of a basic function, `f(x, M, opt, g)`, whose value is that of `M (x - opt)` plus `g`.
Watching that call gives the place of the optimum, and the task's own value there is taken as the optimum.
"""

from collections.abc import Callable
from typing import Any
from unittest import mock

import numpy as np
from ddmtolab.Problems.BasicFunctions import basic_functions

from solverbench_worker.problems.variables import Floats

# Where each function is least, in every coordinate.
LEAST_AT = dict.fromkeys(
    ("Ackley", "Elliptic", "Griewank", "Rastrigin", "Schwefel2", "Sphere", "Weierstrass"), 0.0
)
LEAST_AT |= {"Rosenbrock": 1.0, "Schwefel": 420.968746}
SCHWEFEL_REACH = 500  # it has lower values further out


def known_optimum(function: Any, lower: Floats, upper: Floats) -> tuple[float | None, Floats | None]:
    """The least value within the bounds and where it lies, or None for both."""
    probe = np.random.default_rng(0).uniform(lower, upper, (3, len(lower)))
    value, calls = _watched(function, probe)
    if len(calls) != 1:
        return None, None
    name, (points, rotation, shift, _), returned = calls[0]
    if not (np.array_equal(points, probe) and np.array_equal(np.ravel(value), np.ravel(returned))):
        return None, None
    shift = np.broadcast_to(np.ravel(shift), lower.shape)
    reach = abs(rotation @ ((lower + upper) / 2 - shift)) + abs(rotation) @ (upper - lower) / 2
    place = shift + np.linalg.solve(rotation, np.full(len(lower), LEAST_AT[name]))
    if (
        (place < lower).any()
        or (place > upper).any()
        or (name == "Schwefel" and reach.max() > SCHWEFEL_REACH)
    ):
        return None, None
    least = float(np.ravel(function(place[None]))[0])
    return round(least, 10) + 0.0, place  # the rest is the function's own rounding


def _watched(function: Any, points: Floats) -> tuple[Any, list[tuple[str, tuple[Any, ...], Any]]]:
    """Its value, and the name, arguments and value of each basic function that it called."""
    calls = []

    def watching(name: str) -> Callable[..., Any]:
        def call(var: Any, M: Any, opt: Any, g: Any) -> Any:
            calls.append((name, (var, M, opt, g), getattr(basic_functions, name)(var, M, opt, g)))
            return calls[-1][2]

        return call

    scope = getattr(function, "__globals__", {})
    used = [name for name in LEAST_AT if name in scope and scope[name] is getattr(basic_functions, name)]
    if not used:
        return None, []
    with mock.patch.dict(scope, {name: watching(name) for name in used}):
        return function(points), calls
