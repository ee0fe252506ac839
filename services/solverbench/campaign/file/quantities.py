"""Durations and sizes as people write them."""

import math
import re

SECONDS = {"ms": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
BYTES = {"b": 1} | {
    prefix + unit: base**power
    for power, prefix in enumerate("kmgt", start=1)
    for unit, base in (("b", 1000), ("ib", 1024))
}
QUANTITY = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*([a-z]*)\s*")


def duration(value: object) -> float:
    """Seconds, from a number or text like "90s"."""
    amount = _amount(value, SECONDS | {"": 1})
    if amount is None:
        raise ValueError(f'{shown(value)} is not a duration; write 600, "10m" or "2h"')
    return amount


def size(value: object) -> int:
    """Bytes, from a number or text like "1GB" (10^9) or "1GiB" (2^30)."""
    amount = _amount(value, BYTES)
    if amount is None or amount < 1:
        raise ValueError(f'{shown(value)} is not a size; write "500MB", "4GB" or "4GiB"')
    return round(amount)


def _amount(value: object, units: dict[str, float] | dict[str, int]) -> float | None:
    if isinstance(value, str) and (match := QUANTITY.fullmatch(value.lower())) and match[2] in units:
        value = float(match[1]) * units[match[2]]
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < math.inf:
        return None
    return float(value)


def shown(value: object) -> str:
    """A value as it stands in a TOML file."""
    if isinstance(value, bool):
        return str(value).lower()
    text = f'"{value}"' if isinstance(value, str) else str(value)
    return text if len(text) <= 80 else text[:77] + "..."


def format_duration(seconds: float) -> str:
    """A duration for people, to about two figures."""
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.1f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.2g} s"
