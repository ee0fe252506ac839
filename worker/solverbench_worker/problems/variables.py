"""A task's variables. An algorithm sees each as a number: a choice among values is its index."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
TYPES = ("float", "integer", "binary", "ordinal", "categorical")
MAX_VARIABLES = 1_000_000


class BadProblem(Exception):
    """A problem is not as it must be. The message says how."""


class UnknownName(BadProblem):
    """The campaign's loader adds the nearest of the choices to the message."""

    def __init__(self, message: str, name: str, choices: Sequence[str]) -> None:
        super().__init__(message)
        self.name, self.choices = name, list(choices)


@dataclass(frozen=True)
class Variable:
    type: str
    lower: float
    upper: float
    values: tuple[Any, ...] = ()  # of an ordinal or categorical one


class Variables(tuple[Variable, ...]):
    def __init__(self, variables: Sequence[Variable]) -> None:
        self.lower = np.array([one.lower for one in self], dtype=float)
        self.upper = np.array([one.upper for one in self], dtype=float)
        self.discrete = np.flatnonzero([one.type != "float" for one in self])
        self._listed = [(place, one.values) for place, one in enumerate(self) if one.values]

    def fault(self, points: Floats) -> str | None:
        """Why these are not points of the task."""
        good = (points >= self.lower) & (points <= self.upper)
        if self.discrete.size:
            whole = points[:, self.discrete]
            good[:, self.discrete] &= whole == np.rint(whole)
        if good.all():
            return None
        row, place = np.argwhere(~good)[0]
        value, one = float(points[row, place]), self[place]
        if one.lower <= value <= one.upper:
            return f"x[{place}] = {value!r} is not a whole number, and the variable is {one.type}"
        return f"x[{place}] = {value!r} is out of its bounds [{one.lower:g}, {one.upper:g}]"

    def nearest(self, points: ArrayLike) -> Floats:
        near = np.minimum(np.maximum(np.asarray(points, dtype=float), self.lower), self.upper)
        if self.discrete.size:
            near[..., self.discrete] = np.rint(near[..., self.discrete])
        return near

    def relaxed(self) -> tuple[Floats, Floats]:
        """Bounds within which rounding gives each whole number an equal share."""
        margin = np.zeros(len(self))
        margin[self.discrete] = 0.5
        return self.lower - margin, self.upper + margin

    def decoded(self, points: Floats) -> NDArray[Any]:
        """A copy, as the problem's function takes it: floats, integers, or objects where there are values."""
        if not self._listed:
            return points.astype(np.int64 if self.discrete.size == len(self) else float)
        mixed = points.astype(object)
        mixed[:, self.discrete] = points[:, self.discrete].astype(np.int64)
        for place, values in self._listed:
            for row in mixed:
                row[place] = values[row[place]]
        return mixed


def read_variables(entries: Any, key: str) -> Variables:
    """From a pair of bounds or a dict for each variable."""
    if not hasattr(entries, "__len__") or isinstance(entries, str | Mapping) or not len(entries):
        raise BadProblem(f"{key}: give a list with an entry for each variable, as in [(-5, 5)] * 10")
    if len(entries) > MAX_VARIABLES:
        raise BadProblem(f"{key}: {len(entries):,} variables exceed the limit of {MAX_VARIABLES:,}")
    found = []
    for place, entry in enumerate(entries):
        try:
            found.append(_variable(entry if isinstance(entry, Mapping) else {"bounds": entry}))
        except BadProblem as error:
            raise BadProblem(f"{key}[{place}]: {error}") from None
    return Variables(found)


def _variable(entry: Mapping[str, Any]) -> Variable:
    kind = entry.get("type", "float")
    if kind not in TYPES:
        raise BadProblem(f"the type {kind!r} is not one of {', '.join(TYPES)}")
    needed = {"binary": set(), "ordinal": {"values"}, "categorical": {"values"}}.get(kind, {"bounds"})
    if entry.keys() - {"type", "name"} != needed:
        raise BadProblem(
            f"a {kind} variable takes {min(needed, default='no other key')}; it has {list(entry)}"
        )
    if kind == "binary":
        return Variable(kind, 0, 1)
    if "values" in needed:
        if isinstance(entry["values"], str | set) or not np.iterable(entry["values"]):
            raise BadProblem("its values must be a list")
        if not (values := tuple(entry["values"])):
            raise BadProblem("it has no values")
        return Variable(kind, 0, len(values) - 1, values)
    try:
        lower, upper = map(float, entry["bounds"])
    except (TypeError, ValueError):
        raise BadProblem(f"{entry['bounds']!r} is not a pair (lower, upper)") from None
    if not -np.inf < lower <= upper < np.inf:
        raise BadProblem(f"({lower:g}, {upper:g}) must be finite bounds, the lower one first")
    if kind == "integer" and not (lower.is_integer() and upper.is_integer()):
        raise BadProblem(f"({lower:g}, {upper:g}) must be whole numbers")
    return Variable(kind, lower, upper)
