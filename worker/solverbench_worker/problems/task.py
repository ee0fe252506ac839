"""A task as a factory defines it, and calling its function with every shape checked."""

import math
import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from solverbench_worker.problems.variables import BadProblem, Floats, Variables, read_variables

EQUALITY_TOLERANCE = 1e-4
ENDS = ("ideal", "nadir", "reference_point")
KEYS = (
    *("evaluate", "bounds", "variables", "objectives", "constraints", "equalities"),
    *("vectorised", "front", "optimum", "optimum_at", "start", "name"),
    *ENDS,
)


@dataclass(frozen=True)
class Task:
    name: str
    function: Callable[[Any], Any]
    variables: Variables
    senses: tuple[str, ...]
    constraints: int = 0  # g(x) <= 0
    equalities: int = 0  # h(x) = 0, after them
    vectorised: bool = False
    front: Any = None  # points, or a function that gives them
    optimum: Any = None  # a number, or a function that gives it
    optimum_at: Any = None  # a point, or a function that gives it
    start: Floats | None = None  # a point from which a search may begin
    ends: Mapping[str, Any] = field(default_factory=dict)  # those of ENDS that it states

    @property
    def is_plain(self) -> bool:
        """Whether its function takes rows of real numbers as they are, and gives just their costs."""
        converts = self.variables.discrete.size or "maximize" in self.senses
        return self.vectorised and not (converts or self.constraints or self.equalities)

    def compute(self, points: Floats, done: list[Any] | None = None) -> tuple[Floats, Floats]:
        """Costs, and constraints with the equalities signed. Each has a row for every point.

        Unless the task is vectorised, `done` gets an entry for each point, so that it shows which one failed.
        """
        given = self.variables.decoded(points)
        if self.vectorised:
            costs, constraints = self._split(self.function(given), len(points))
        else:
            rows = [] if done is None else done
            for point in given:
                rows.append(self._split(self.function(point), None))
            costs, constraints = rows[0] if len(rows) == 1 else map(np.vstack, zip(*rows, strict=True))
        if "maximize" in self.senses:
            costs *= [-1.0 if sense == "maximize" else 1.0 for sense in self.senses]
        return costs, constraints

    def as_inequalities(self, signed: Floats) -> Floats:
        """The constraints, such that each holds where it is at most 0."""
        if not self.equalities:
            return signed
        constraints = signed.copy()
        constraints[:, self.constraints :] = abs(signed[:, self.constraints :]) - EQUALITY_TOLERANCE
        return constraints

    def _split(self, value: Any, rows: int | None) -> tuple[Floats, Floats]:
        if not (width := self.constraints + self.equalities):
            return _shaped(value, rows, len(self.senses), "objective"), np.empty((rows or 1, 0))
        if not isinstance(value, tuple) or len(value) != 2:
            raise BadProblem(
                "evaluate must return a pair (objectives, constraints), since it has constraints"
            )
        return _shaped(value[0], rows, len(self.senses), "objective"), _shaped(
            value[1], rows, width, "constraint"
        )


def _shaped(value: Any, rows: int | None, width: int, what: str) -> Floats:
    try:
        if value is None:
            raise TypeError
        array = np.array(value, dtype=float)
    except (TypeError, ValueError):
        raise BadProblem(f"evaluate returned {repr(value)[:80]} in place of {width} {what}(s)") from None
    wanted = (width,) if rows is None else (rows, width)
    # A tuple of columns would pass for rows whenever a batch happened to be square.
    columns = rows is not None and width > 1 and isinstance(value, tuple)
    if columns or (array.shape != wanted and (width > 1 or array.shape != wanted[:-1])):
        found = "a tuple" if columns else f"the shape {array.shape}"
        raise BadProblem(
            f"evaluate returned {found} for {rows or 1} point(s) and {width} {what}(s); "
            f"expected an array of shape {wanted}"
        )
    return array.reshape(-1, width)


def violations(costs: Floats, constraints: Floats) -> Floats:
    """The sum by which each point breaks its constraints. An infinite cost marks a point as infeasible."""
    total = np.maximum(constraints, 0).sum(axis=1) if constraints.size else np.zeros(len(costs))
    # One product is the quickest test that all are finite; where it overflows, the slow one below decides.
    if math.isfinite(np.vdot(costs, costs)) and not (constraints.size and np.isnan(total).any()):
        return total
    if np.isnan(total).any():
        raise BadProblem("a constraint is nan")
    feasible = total == 0
    if np.isnan(costs[feasible]).any():
        raise BadProblem("an objective is nan; for a point that has no value, return the worst infinity")
    if np.isneginf(costs[feasible]).any():
        raise BadProblem("an objective is infinitely good")
    return np.where(feasible & np.isinf(costs).any(axis=1), np.inf, total)


def read_task(table: Mapping[str, Any], name: str) -> Task:
    table = {"vectorised" if key == "vectorized" else key: value for key, value in table.items()}
    if unknown := [key for key in table if key not in KEYS]:
        raise BadProblem(f"{unknown[0]!r} is not a key of a task; choose from {', '.join(KEYS)}")
    if not callable(table.get("evaluate")):
        raise BadProblem('a task needs "evaluate", a function of a point')
    if ("bounds" in table) == ("variables" in table):
        raise BadProblem('a task needs either "bounds" or "variables"')
    key = "bounds" if "bounds" in table else "variables"
    name = str(table.get("name", name))
    if not name or not name.isprintable():
        raise BadProblem(f"name: {name!r} is not a name")
    variables = read_variables(table[key], key)
    return Task(
        name=name,
        function=table["evaluate"],
        variables=variables,
        senses=_senses(table.get("objectives", 1)),
        constraints=_count(table, "constraints"),
        equalities=_count(table, "equalities"),
        vectorised=bool(table.get("vectorised")),
        front=table.get("front"),
        optimum=table.get("optimum"),
        optimum_at=table.get("optimum_at"),
        start=read_point(table.get("start"), variables, "start"),
        ends={end: table[end] for end in ENDS if table.get(end) is not None},
    )


def read_point(given: Any, variables: Variables, key: str) -> Floats | None:
    if given is None:
        return None
    try:
        point = np.array(given, dtype=float).reshape(len(variables))
    except (TypeError, ValueError):
        raise BadProblem(f"{key}: give a point of {len(variables)} numbers") from None
    if fault := variables.fault(point[None]):
        raise BadProblem(f"{key}: {fault}")
    return point


def _count(table: Mapping[str, Any], key: str) -> int:
    value = table.get(key, 0)
    if not isinstance(value, numbers.Integral) or int(value) < 0:
        raise BadProblem(f"{key}: {value!r} is not a count; evaluate returns their values")
    return int(value)


def _senses(value: Any) -> tuple[str, ...]:
    if isinstance(value, numbers.Integral):
        value = ["minimize"] * min(int(value), 1000)
    words = value if isinstance(value, list | tuple) else [value]
    senses = tuple(str(word).lower().replace("imise", "imize") for word in words)
    if not 1 <= len(senses) <= 30 or not set(senses) <= {"minimize", "maximize"}:
        raise BadProblem('objectives: give their number, from 1 to 30, or "minimize" or "maximize" for each')
    return senses
