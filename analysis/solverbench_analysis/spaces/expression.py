"""Conditions, forbidden combinations and dependent bounds.

An inactive parameter is None, and spreads as R's NA does.
"""

import math
import operator
from collections.abc import Callable, Collection, Mapping
from typing import Any

from solverbench_analysis.errors import InputError
from solverbench_analysis.spaces.choice import Choice, comparable, equal, ranks
from solverbench_analysis.spaces.syntax import Call, Name, parse

MAX_SEQUENCE = 100_000
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_ABBREVIATIONS = {"T": True, "F": False}  # unless a parameter has the name


def _strict(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values: None if None in values else function(*values)


def _numeric(function: Callable[..., Any]) -> Callable[..., Any]:
    return _strict(lambda *values: function(*map(float, map(comparable, values))))


def _combine(*values: Any) -> tuple[Any, ...]:
    return tuple(item for value in values for item in (value if isinstance(value, tuple) else (value,)))


def _sequence(start: float, stop: float) -> tuple[float, ...]:
    if abs(stop - start) > MAX_SEQUENCE:
        raise ValueError(f"a sequence has at most {MAX_SEQUENCE} values")
    return tuple(min(start, stop) + i for i in range(int(abs(stop - start)) + 1))


def _truth(value: Any) -> bool | None:
    value = comparable(value)
    if isinstance(value, str | tuple):
        raise ValueError(f"{value!r} is neither true nor false")
    return None if value is None else bool(value)


def _logic(decisive: bool) -> Callable[[Any, Any], bool | None]:
    def apply(left: Any, right: Any) -> bool | None:
        sides = _truth(left), _truth(right)
        return decisive if decisive in sides else None if None in sides else not decisive

    return apply


def _ordering(compare: Callable[[float, float], bool]) -> Callable[..., Any]:
    return _strict(lambda left, right: compare(*ranks(left, right)))


def _is_among(value: Any, values: Any) -> bool:
    return any(equal(value, other) for other in _combine(values))


def _if_else(test: Any, yes: Any, no: Any) -> Any:
    holds = _truth(test)
    return None if holds is None else yes if holds else no


def _extreme(pick: Callable[..., float]) -> Callable[..., Any]:
    return lambda *values: _numeric(lambda *numbers: pick(numbers))(*_combine(*values))


def _as_number(convert: Callable[[float], float]) -> Callable[..., Any]:
    return _strict(lambda value: None if isinstance(comparable(value), str) else convert(comparable(value)))


def _log(value: float, base: float = math.e) -> float:
    return math.log(value, base) if value else -math.inf


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "|": _logic(True),
    "&": _logic(False),
    "!": _strict(lambda value: not _truth(value)),
    "xor": _strict(lambda left, right: _truth(left) != _truth(right)),
    "==": _strict(equal),
    "!=": _strict(lambda left, right: not equal(left, right)),
    **{sign: _ordering(compare) for sign, compare in _ORDERINGS.items()},
    "+": _numeric(operator.add),
    "-": _numeric(operator.sub),
    "*": _numeric(operator.mul),
    "/": _numeric(lambda left, right: left / right if right else left * math.inf),
    "^": _numeric(math.pow),
    "%%": _numeric(lambda left, right: left % right if right else None),
    "%/%": _numeric(lambda left, right: left // right if right else left * math.inf),
    ":": _numeric(_sequence),
    "%in%": _is_among,
    "c": _combine,
    "is.na": lambda value: value is None,
    "ifelse": _if_else,
    "as.numeric": _as_number(float),
    "as.integer": _as_number(math.trunc),
    "as.character": lambda value: value,
    **dict.fromkeys(("min", "pmin"), _extreme(min)),
    **dict.fromkeys(("max", "pmax"), _extreme(max)),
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
        self.ordered_names: set[str] = set()  # those that stand beside < or >
        self._choices: Mapping[str, tuple[tuple[Any, ...], bool]] = {}
        self._tree = parse(text, place)
        self._check(self._tree)

    def bind(self, declared: Collection[str], choices: Mapping[str, tuple[tuple[Any, ...], bool]]) -> None:
        """Tell it a space's parameters, and for those with a list of values, the list and whether it is ordered."""
        self.names -= _ABBREVIATIONS.keys() - declared
        self._choices = choices

    def _check(self, tree: Any) -> None:
        if isinstance(tree, Name):
            self.names.add(tree.text)
        elif isinstance(tree, Call):
            if tree.function not in _FUNCTIONS:
                known = ", ".join(sorted(name for name in _FUNCTIONS if name[0].isalpha()))
                raise InputError(f'{self.place}: unknown function "{tree.function}"; there are {known}')
            for argument in tree.arguments:
                self._check(argument)
                if tree.function in _ORDERINGS and isinstance(argument, Name):
                    self.ordered_names.add(argument.text)

    def holds(self, params: Mapping[str, Any]) -> bool:
        return bool(self._guarded(_truth, params))

    def number(self, params: Mapping[str, Any]) -> float | None:
        return self._guarded(_numeric(float), params)

    def _guarded(self, convert: Callable[[Any], Any], params: Mapping[str, Any]) -> Any:
        try:
            return convert(self._evaluate(self._tree, params))
        except (TypeError, ValueError, OverflowError) as error:
            given = ", ".join(f"{name} = {params.get(name, 'NA')}" for name in sorted(self.names))
            raise InputError(
                f"{self.place}: cannot work out `{self.text}`{given and ' for ' + given}: {error}"
            ) from None

    def _evaluate(self, tree: Any, params: Mapping[str, Any]) -> Any:
        if isinstance(tree, Call):
            return _FUNCTIONS[tree.function](*[self._evaluate(part, params) for part in tree.arguments])
        if not isinstance(tree, Name):
            return tree
        if tree.text not in self.names:
            return _ABBREVIATIONS[tree.text]
        value, choices = params.get(tree.text), self._choices.get(tree.text)
        return value if value is None or choices is None else Choice(value, *choices)
