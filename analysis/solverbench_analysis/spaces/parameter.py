"""One tunable parameter: its values, and their places on the scale from 0 to 1 that the tuner searches."""

import math
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from solverbench_analysis.errors import InputError
from solverbench_analysis.spaces.choice import comparable
from solverbench_analysis.spaces.expression import Expression

KINDS = ("categorical", "ordinal", "integer", "real")
SwitchForm = Callable[[str, object], list[str]]  # from a name and a value to a command's words


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str
    domain: tuple[Any, ...]  # the values, or two bounds, each a number or an Expression
    place: str
    log: bool = False
    digits: int | None = None  # decimal places of a real
    switch: str | None = None
    condition: Expression | None = None
    default: Any = None

    def __post_init__(self) -> None:
        if self.numeric:
            self._check_range()
        else:
            self._check_values()
        try:
            for value in (0,) if self.numeric else self.domain:
                self.words(value)
        except ValueError:
            raise self.error("the switch or a value has a quotation mark that is never closed") from None

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {self.name}: {cause}")

    def _check_values(self) -> None:
        if not self.domain:
            raise self.error("the list of values is empty")
        if self.log:
            raise self.error("only an integer or a real can be on a log scale")
        texts = [_text(value) for value in self.domain]
        if len(set(texts)) < len(texts):
            raise self.error(f'the value "{max(texts, key=texts.count)}" is listed twice')

    def _check_range(self) -> None:
        if len(self.domain) != 2:
            raise self.error(f"a range needs a lower and an upper bound, not {len(self.domain)} values")
        fixed = [bound for bound in self.domain if not isinstance(bound, Expression)]
        if len(fixed) == 2 and not fixed[0] < fixed[1]:
            raise self.error(
                f"the range ({fixed[0]:g}, {fixed[1]:g}) is empty; the lower bound must be below the upper"
            )
        for bound in fixed:
            if not abs(bound) <= 2**53:
                raise self.error(f"the bound {bound:g} is too large; the most is {2**53}")
            if self.log and bound <= 0:
                raise self.error(f"a log scale needs bounds above 0, not {bound:g}")
            if self.kind == "integer" and bound != int(bound):
                raise self.error(f"the bound {bound:g} is not a whole number")
            if self.kind == "real" and self.digits is not None and _places(bound) > self.digits:
                raise self.error(
                    f"the bound {_decimal(bound)} cannot be written with {self.digits} digits; "
                    f"set digits to at least {_places(bound)}"
                )

    @cached_property
    def numeric(self) -> bool:
        return self.kind in ("integer", "real")

    @cached_property
    def expressions(self) -> list[Expression]:
        return [part for part in (self.condition, *self.domain) if isinstance(part, Expression)]

    @cached_property
    def _decimals(self) -> int:
        """As declared, or four, or as many more as a narrow range or a small bound needs."""
        fixed = [bound for bound in self.domain if not isinstance(bound, Expression)]
        if self.digits is not None or len(fixed) < 2:
            return 4 if self.digits is None else self.digits
        finest = min(fixed[1] - fixed[0], fixed[0] if self.log else math.inf)
        return max(4, 2 - math.floor(math.log10(finest)))

    def active(self, params: Mapping[str, Any]) -> bool:
        """Whether the condition holds, and every parameter that a bound names is active."""
        if not self.expressions:
            return True
        if self.condition is not None and not self.condition.holds(params):
            return False
        return all(bound.number(params) is not None for bound in self.domain if isinstance(bound, Expression))

    def bounds(self, params: Mapping[str, Any]) -> tuple[Any, Any]:
        low, high = (b.number(params) if isinstance(b, Expression) else b for b in self.domain)
        return low, high

    def _scale(self, params: Mapping[str, Any]) -> tuple[Any, Any, float, float] | None:
        """The bounds, and the ends of the scale. On it each integer has a stretch of its own."""
        low, high = self.bounds(params)
        if not math.isfinite(high - low):
            return None
        pad = 0.0
        if self.kind == "integer":
            low, high, pad = math.ceil(low), math.floor(high), 0.5
        if low > high or (self.log and low <= 0):
            return None
        start, stop = low - pad, high + pad
        return (low, high, math.log(start), math.log(stop)) if self.log else (low, high, start, stop)

    def at(self, position: float, params: Mapping[str, Any]) -> Any:
        """The value at a position from 0 to 1, or None where other parameters leave the range empty."""
        if not self.numeric:
            return self.domain[min(int(position * len(self.domain)), len(self.domain) - 1)]
        if (scale := self._scale(params)) is None:
            return None
        low, high, start, stop = scale
        value = start + position * (stop - start)
        value = math.exp(value) if self.log else value
        if self.kind == "integer":
            return min(max(round(value), low), high)
        return float(min(max(round(value, self._decimals), low), high)) + 0.0

    def position(self, value: Any, params: Mapping[str, Any]) -> float:
        if not self.numeric:
            return (self.domain.index(value) + 0.5) / len(self.domain)
        _, _, start, stop = self._scale(params) or (0, 0, 0.0, 0.0)
        return ((math.log(value) if self.log else value) - start) / (stop - start) if stop > start else 0.5

    def admit(self, given: Any, params: Mapping[str, Any], place: str) -> Any:
        """The value of the domain that a user's `given` stands for."""
        number = comparable(given)
        if not self.numeric:
            matches = [value for value in self.domain if _text(value) == _text(given)]
            matches += [value for value in self.domain if comparable(value) == number]
            if matches:
                return matches[0]
            allowed = "one of " + ", ".join(_text(value) for value in self.domain)
        else:
            low, high = self.bounds(params)
            if type(number) in (int, float) and low <= number <= high:
                if self.kind == "real":
                    return float(number)
                if number == int(number):
                    return int(number)
            allowed = f"{'a number' if self.kind == 'real' else 'a whole number'} from {low:g} to {high:g}"
        raise InputError(f'{place}: {self.name}: "{_text(given)}" is not {allowed}')

    def words(self, value: Any, form: SwitchForm | None = None) -> list[str]:
        """As in irace: the switch and the value joined, then split at spaces. Else by `form`, or `--name value`."""
        text = _decimal(value) if self.numeric else _text(value)
        if self.switch is not None:
            return shlex.split(self.switch + text)
        if form is None:
            return [f"--{self.name}", text]
        return form(self.name, value if isinstance(value, bool) else text)


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _decimal(number: float) -> str:
    """With no exponent and no trailing zero."""
    return format(Decimal(str(number)).normalize(), "f")


def _places(number: float) -> int:
    return len(_decimal(number).partition(".")[2])
