"""Conditions, forbidden combinations and dependent bounds.

An inactive parameter is None, and spreads as R's NA does. Text that reads as a number compares as one.
"""

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

from solverbench_analysis.errors import InputError
from solverbench_analysis.spaces.syntax import Call, Name, parse

MAX_SEQUENCE = 100_000
_TRUTH = {"TRUE": True, "true": True, "FALSE": False, "false": False}


def comparable(value: Any) -> Any:
    """The number that a value stands for, or else the value."""
    if not isinstance(value, str):
        return value
    try:
        number = float(_TRUTH.get(value, value))
    except ValueError:
        return value
    return number if math.isfinite(number) else value


def _strict(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values: None if None in values else function(*values)


def _numeric(function: Callable[..., Any]) -> Callable[..., Any]:
    return _strict(lambda *values: function(*map(float, values)))


def _combine(*values: Any) -> tuple[Any, ...]:
    return tuple(item for value in values for item in (value if isinstance(value, tuple) else (value,)))


def _sequence(start: float, stop: float) -> tuple[float, ...]:
    if abs(stop - start) > MAX_SEQUENCE:
        raise ValueError(f"a sequence has at most {MAX_SEQUENCE} values")
    return tuple(min(start, stop) + i for i in range(int(abs(stop - start)) + 1))


def _truth(value: Any) -> bool | None:
    if isinstance(value, str | tuple):
        raise ValueError(f"{value!r} is neither true nor false")
    return None if value is None else bool(value)


def _logic(decisive: bool) -> Callable[[Any, Any], bool | None]:
    def apply(left: Any, right: Any) -> bool | None:
        sides = _truth(left), _truth(right)
        return decisive if decisive in sides else None if None in sides else not decisive

    return apply


def _equal(left: Any, right: Any) -> bool:
    if isinstance(left, tuple) or isinstance(right, tuple):
        raise ValueError("use %in% to compare with several values")
    return bool(left == right)


def _log(value: float, base: float = math.e) -> float:
    return math.log(value, base) if value else -math.inf


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "|": _logic(True),
    "&": _logic(False),
    "!": _strict(lambda value: not _truth(value)),
    "xor": _strict(lambda left, right: _truth(left) != _truth(right)),
    "==": _strict(_equal),
    "!=": _strict(lambda left, right: not _equal(left, right)),
    "<": _numeric(operator.lt),
    "<=": _numeric(operator.le),
    ">": _numeric(operator.gt),
    ">=": _numeric(operator.ge),
    "+": _numeric(operator.add),
    "-": _numeric(operator.sub),
    "*": _numeric(operator.mul),
    "/": _numeric(lambda left, right: left / right if right else left * math.inf),
    "^": _numeric(math.pow),
    "%%": _numeric(lambda left, right: left % right if right else None),
    "%/%": _numeric(lambda left, right: left // right if right else left * math.inf),
    ":": _numeric(_sequence),
    "%in%": lambda value, values: value in _combine(values),
    "c": _combine,
    "is.na": lambda value: value is None,
    "as.numeric": _strict(lambda value: None if isinstance(value, str) else value),
    "as.integer": _strict(lambda value: None if isinstance(value, str) else math.trunc(value)),
    "as.character": lambda value: value,
    "min": _numeric(lambda *values: min(values)),
    "max": _numeric(lambda *values: max(values)),
    "abs": _numeric(abs),
    "round": _numeric(lambda value, digits=0: round(value, int(digits))),
    "floor": _numeric(math.floor),
    "ceiling": _numeric(math.ceil),
    "trunc": _numeric(math.trunc),
    "sqrt": _numeric(lambda value: math.sqrt(value) if value >= 0 else None),
    "exp": _numeric(math.exp),
    "log": _numeric(lambda value, *base: _log(value, *base) if value >= 0 else None),
}


class Expression:
    def __init__(self, text: str, place: str) -> None:
        self.text, self.place = text.strip(), place
        self.names: set[str] = set()
        self._tree = parse(text, place)
        self._check(self._tree)

    def _check(self, tree: Any) -> None:
        if isinstance(tree, Name):
            self.names.add(tree.text)
        elif isinstance(tree, Call):
            if tree.function not in _FUNCTIONS:
                known = ", ".join(sorted(name for name in _FUNCTIONS if name[0].isalpha()))
                raise InputError(f'{self.place}: unknown function "{tree.function}"; there are {known}')
            for argument in tree.arguments:
                self._check(argument)

    def holds(self, params: Mapping[str, Any]) -> bool:
        return bool(self._guarded(_truth, params))

    def number(self, params: Mapping[str, Any]) -> float | None:
        return self._guarded(_numeric(float), params)

    def _guarded(self, convert: Callable[[Any], Any], params: Mapping[str, Any]) -> Any:
        try:
            return convert(_evaluate(self._tree, params))
        except (TypeError, ValueError, OverflowError) as error:
            given = ", ".join(f"{name} = {params.get(name, 'NA')}" for name in sorted(self.names))
            raise InputError(
                f"{self.place}: cannot work out `{self.text}`{given and ' for ' + given}: {error}"
            ) from None


def _evaluate(tree: Any, params: Mapping[str, Any]) -> Any:
    if isinstance(tree, Call):
        return _FUNCTIONS[tree.function](*[_evaluate(argument, params) for argument in tree.arguments])
    return comparable(params.get(tree.text) if isinstance(tree, Name) else tree)
