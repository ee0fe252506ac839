"""Amounts of devices and licences, as `needs`, `has` and `pool` give them."""

import numbers
import re
from collections.abc import Mapping

MOST = 100_000
MOST_KINDS = 32
_NAME = re.compile(r"[a-z][a-z0-9_.-]{0,63}")


def amounts(given: object, keep_zero: bool = False) -> dict[str, int]:
    """By name in lower case. Raises ValueError."""
    if not isinstance(given, Mapping):
        raise ValueError(f"{given!r:.80} is not a table of names and numbers, like {{ gpu = 1 }}")
    if len(given) > MOST_KINDS:
        raise ValueError(f"{len(given)} names exceed the limit of {MOST_KINDS}")
    found: dict[str, int] = {}
    for written, count in given.items():
        name = str(written).strip().lower()
        if not _NAME.fullmatch(name):
            raise ValueError(
                f"{written!r:.80} is not a name like gpu or gurobi; use letters, digits, _ and -"
            )
        if name in found:
            raise ValueError(f"{name} is given twice")
        if isinstance(count, bool) or not isinstance(count, numbers.Integral) or not 0 <= int(count) <= MOST:
            raise ValueError(f"{name}: {count!r:.80} is not a whole number from 0 to {MOST:,}")
        found[name] = int(count)
    return {name: count for name, count in sorted(found.items()) if count or keep_zero}


def spelled(needs: Mapping[str, int]) -> str:
    """As the options take them."""
    return ",".join(f"{name}={count}" for name, count in needs.items())
