"""Numbers and lists as text, for sentences, tables and messages."""

import difflib
import math
from collections.abc import Callable, Iterable, Sequence

NO_VALUE = "–"
MOST_DIGITS = 12


def p_text(p: float) -> str:
    """Two significant digits, and more where two would land on a usual level that p is not at."""
    if p < 1e-300:
        return "1e-300"  # an upper bound: smaller values underflow
    digits = 2
    while (
        digits < 8
        and float(f"{p:.{digits}g}") in (0.1, 0.05, 0.01, 0.005, 0.001)
        and float(f"{p:.{digits}g}") != p
    ):
        digits += 1
    return f"{p:.{digits}g}"


def p_is(p: float) -> str:
    return f"p {'<' if p < 1e-300 else '='} {p_text(p)}"


def number(value: float) -> str:
    """For a sentence: at most three significant digits, without an exponent for everyday sizes."""
    if math.isinf(value):
        return "infinity" if value > 0 else "-infinity"
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e9 else f"{value + 0.0:.3g}"


def significant(value: float | None, digits: int = 3) -> str:
    """For a table: that many digits, zeros included, and all of a whole part that is not too long to read."""
    if value is None or math.isnan(value):
        return NO_VALUE
    if math.isinf(value):
        return "inf" if value > 0 else "-inf"
    if value == 0:
        return "0"
    mantissa, power = f"{value:.{digits - 1}e}".split("e")
    if -3 <= int(power) < 9:
        return f"{value:.{max(0, digits - 1 - int(power))}f}"
    return f"{mantissa}e{int(power)}"


def exact(value: float | None) -> str:
    """A setting or a count as it was given."""
    return NO_VALUE if value is None or math.isnan(value) else f"{value:.12g}"


def distinguishing(values: Iterable[float], best: Iterable[float]) -> Callable[[float], str]:
    """A format under which no other value reads like one of the best, and whole numbers stay whole."""
    known = {float(v) for v in values if math.isfinite(v)}
    winners = {float(v) for v in best} & known
    if all(v.is_integer() and abs(v) < 1e9 for v in known):
        return lambda value: f"{value + 0.0:.0f}" if math.isfinite(value) else significant(value)
    close = [(w, v) for w in winners for v in known - winners if abs(v - w) <= 0.011 * abs(w)]
    digits = next(
        (d for d in range(3, MOST_DIGITS) if all(significant(w, d) != significant(v, d) for w, v in close)),
        MOST_DIGITS,
    )
    return lambda value: significant(value, digits)


def byte_size(bytes_: float) -> str:
    """In the unit, decimal or binary, that gives a round number."""
    for unit, factor in (("GB", 10**9), ("GiB", 2**30), ("MB", 10**6), ("MiB", 2**20)):
        if bytes_ >= factor and bytes_ % factor == 0:
            return f"{bytes_ // factor:.0f} {unit}"
    return f"{bytes_ / 1e9:.3g} GB" if bytes_ >= 1e9 else f"{bytes_ / 1e6:.3g} MB"


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}" + ("" if n == 1 else "es" if noun.endswith("s") else "s")


def record(wins: int, ties: int, losses: int) -> str:
    return listing([count(wins, "win"), count(ties, "tie"), count(losses, "loss")])


def listing(items: Sequence[str], most: int = 4, others: str = "others", last: str = "and") -> str:
    """A, B and C; or A, B, C and 7 others."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} {others}"]
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def comma_list(names: Iterable[object], most: int = 12) -> str:
    """A, B, C, as an option would take them, with "and 7 more" after the first `most`."""
    shown = [str(name) for name in names]
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The way out of a wrong name: the nearest right one, or else all of them."""
    by_lower = {choice.lower(): choice for choice in choices}
    if close := difflib.get_close_matches(word.lower(), by_lower, n=1):
        return f'did you mean "{by_lower[close[0]]}"?'
    names = list(by_lower.values())
    return "choose from " + ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")
