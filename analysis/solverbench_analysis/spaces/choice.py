"""How the values in an expression compare, above all those of categorical and ordinal parameters."""

import math
from dataclasses import dataclass
from typing import Any

_TRUTH = {"TRUE": True, "true": True, "FALSE": False, "false": False}


@dataclass(frozen=True)
class Choice:
    """A categorical or ordinal parameter's value, with all those that it could have had."""

    value: Any
    values: tuple[Any, ...]
    ordered: bool


def comparable(value: Any) -> Any:
    """The number that a value stands for, or else the value."""
    if isinstance(value, Choice):
        value = value.value
    if not isinstance(value, str):
        return value
    try:
        number = float(_TRUTH.get(value, value))
    except ValueError:
        return value
    return number if math.isfinite(number) else value


def equal(left: Any, right: Any) -> bool:
    """Two texts are equal if they are spelt alike, as in R. A number equals a text that reads as it."""
    if isinstance(left, tuple) or isinstance(right, tuple):
        raise ValueError("use %in% to compare with several values")
    if comparable(left) != comparable(right):
        return False
    if _is_text(left) and _is_text(right):
        return _spelling(left) == _spelling(right)
    choice, number = (left, right) if isinstance(left, Choice) else (right, left)
    if isinstance(choice, Choice) and isinstance(choice.value, str) and type(number) in (int, float):
        alike = [value for value in choice.values if comparable(value) == number]
        return len(alike) == 1 or choice.value == f"{number:.15g}"  # 3.1 is "3.1" where there is "3.10" too
    return True


def ranks(left: Any, right: Any) -> tuple[float, float]:
    """What < and > compare: places in an ordinal's list of values, or else numbers."""
    ordinal = next((side for side in (left, right) if isinstance(side, Choice) and side.ordered), None)
    if ordinal is not None and not _is_scale(ordinal.values):
        spellings = list(map(_spelling, ordinal.values))
        if all(_is_text(side) and _spelling(side) in spellings for side in (left, right)):
            return spellings.index(_spelling(left)), spellings.index(_spelling(right))
    for side in map(comparable, (left, right)):
        if isinstance(side, str):
            raise ValueError(f'"{side}" is not a number, and only an ordinal\'s own values have an order')
    return float(comparable(left)), float(comparable(right))


def _is_scale(values: tuple[Any, ...]) -> bool:
    """Whether they are distinct numbers."""
    numbers = set(map(comparable, values))
    return len(numbers) == len(values) and not any(isinstance(number, str) for number in numbers)


def _is_text(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, Choice) and not isinstance(value.value, bool))


def _spelling(value: Any) -> str:
    return str(value.value if isinstance(value, Choice) else value)
