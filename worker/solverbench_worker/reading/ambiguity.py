"""Output that can be read in two ways. Each check gives the cause and the way out, to follow the line."""

import json
import math
import re
from typing import Any

from solverbench_worker.reading.trajectory import agree, better
from solverbench_worker.records.job import Sense

BESIDE_THE_LAST_LINE = (
    "leaves it open which number is the cost; print only `cost` or `cost time`, or give parse.objective"
)

_WITH_SEPARATORS = re.compile(rb"[-+]?\d+(?:(?:[,' ]\d+)+(?:\.\d+)?|(?:\.\d+)+[.,]\d+)")
_REST_OF_A_NUMBER = re.compile(rb"\d|\.0*[1-9]|,\d|(?:\.0*)?[eE][-+]?0*[1-9]")
_START_OF_A_NUMBER = re.compile(rb"(?:\d\.?|(?<![\w-])-)\Z")


class ObjectiveOrder:
    """Bare numbers are taken for improvements. One that is none may be a city of a tour, a time or a count."""

    def __init__(self, sense: Sense | None) -> None:
        self._sense = sense
        self._best: float | None = None
        self._best_is_bare = False

    def doubt(self, objective: float | None, is_bare: bool) -> str | None:
        if objective is None or not math.isfinite(objective) or self._sense is None:
            return None
        if self._best is None or not better(self._best, objective, self._sense):
            self._best, self._best_is_bare = objective, is_bare
        elif (is_bare or self._best_is_bare) and not _same(self._best, objective):
            return (
                f"is worse than the {self._best:.15g} before it, so not every bare number may be an objective; "
                r"say which lines are with parse.objective, which is '^\s*(\S+)\s*$' if all are"
            )
        return None


def _same(first: float, second: float) -> bool:
    return agree(first, second) or agree(second, first)


def of_json(fields: dict[str, Any], line: bytes) -> tuple[str, str] | None:
    """The name of a doubtful value, and the cause."""
    for name in ("objective", "evaluations"):
        value = fields.get(name)
        if isinstance(value, bool):
            return name, f"has {json.dumps(value)} for the {name}; print a number, or null if there is none"
        if isinstance(value, str) and _WITH_SEPARATORS.fullmatch(value.encode(errors="replace")):
            return name, "has a number with separators; print it with a decimal point alone"
    if line.count(b'"objective"') > 1:
        names = [name for name, _ in json.loads(line, object_pairs_hook=list, parse_int=float)]
        if names.count("objective") > 1:
            return "objective", "has two objectives; print one"
    return None


def of_match(name: str, match: Any, group: int) -> str | None:
    """A pattern's group must hold a whole number, unless the pattern itself says what stands beside it."""
    data, (start, end), text = match.string, match.span(group), match[group]
    if _WITH_SEPARATORS.fullmatch(text.strip().rstrip(b",;:)]")):
        return (
            "has a number whose separator may mark thousands or decimals; print it with a decimal point alone"
        )
    cut_behind = end == match.end() and text[-1:].isdigit() and _REST_OF_A_NUMBER.match(data, end)
    before = data[max(start - 2, 0) : start]
    follows_digit = before[-1:].isdigit()  # as when `.*` has taken all but the last
    cut_before = follows_digit or (start == match.start() and _START_OF_A_NUMBER.search(before))
    if cut_behind or (cut_before and text[:1].isdigit()):
        return (
            f"seems to hold a longer number than the {text.decode(errors='replace')} that parse.{name} takes; "
            r"take all of it, as with (\S+), or let the pattern match the text on both sides"
        )
    return None
