"""Which of a library's problems a [problems.NAME] table selects."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from solverbench.campaign.file import spec
from solverbench.campaign.file.quantities import shown
from solverbench.campaign.file.text import at
from solverbench.errors import InputError
from solverbench_analysis.wording import suggestion
from solverbench_worker.problems import coco_suites, ddmtolab_catalogue

NUMBERED = ("function", "dimension", "instance")
MOST_IN_A_RANGE = 20_000
_RANGES = re.compile(r"\s*\d{1,9}\s*(-\s*\d{1,9}\s*)?(,\s*\d{1,9}\s*(-\s*\d{1,9}\s*)?)*")


@dataclass(frozen=True)
class Selection:
    """Each combination of the grid is a problem."""

    params: dict[str, Any]
    grid: dict[str, list[Any]]
    titled: str | None = None  # the argument that a problem's title already tells
    cheap: bool = True  # enough to be sampled unasked


def select(library: str, name: str, table: spec.ProblemSection) -> Selection:
    if library == "coco":
        return _coco(name.replace("_", "-"), table)
    if library == "ddmtolab":
        return _ddmtolab(name.replace("-", "_"), table)
    if library == "ioh":
        grid = {
            key: _unranged(key, values) if key in NUMBERED else values for key, values in table.grid.items()
        }
        if name in ("bbob", "sbox") and "function" not in table.params | grid:
            grid = {"function": list(range(1, coco_suites.SUITES["bbob"].functions + 1))} | grid
        return Selection(table.params | {"name": name}, grid, "function")
    return Selection(table.params | {"name": name}, table.grid)


def _coco(name: str, table: spec.ProblemSection) -> Selection:
    _check_suite(name, coco_suites.SUITES, coco_suites.LEFT_OUT)
    suite, given = coco_suites.SUITES[name], _as_lists(table)
    for key in given.keys() - NUMBERED:
        raise InputError(f'{name} has no argument "{key}"; {suggestion(key, NUMBERED)}')
    functions = range(1, suite.functions + 1)
    defaults = {"function": functions, "dimension": suite.dimensions, "instance": suite.instances}
    allowed = defaults | {"instance": range(1, coco_suites.MOST_INSTANCE + 1)}
    grid = {}
    for key in NUMBERED:
        grid[key] = _unranged(key, given.get(key, defaults[key]))
        for value in grid[key]:
            if type(value) is not int or value not in allowed[key]:
                raise InputError(f"{key}: {name} has no {key} {shown(value)}; it has {_span(allowed[key])}")
    return Selection({"name": name}, grid, "function")


def _ddmtolab(suite: str, table: spec.ProblemSection) -> Selection:
    _check_suite(suite, ddmtolab_catalogue.SUITES, ddmtolab_catalogue.SUITES_LEFT_OUT)
    problems, left_out = ddmtolab_catalogue.SUITES[suite].problems, ddmtolab_catalogue.PROBLEMS_LEFT_OUT
    runnable = [name for name in problems if (suite, name) not in left_out]
    names = [str(name).strip().upper() for name in _as_lists(table).get("name", runnable or problems)]
    for name in names:
        if name not in problems:
            raise InputError(f'name: {suite} has no problem "{name}"; {suggestion(name, problems)}')
        if (suite, name) in left_out:
            raise InputError(f"name: {name} of {suite} cannot be used: {left_out[suite, name]}")
    cheap = not ddmtolab_catalogue.SUITES[suite].is_application
    params = {key: value for key, value in table.params.items() if key != "name"}
    return Selection(params | {"suite": suite}, table.grid | {"name": names}, "name", cheap)


def _check_suite(name: str, suites: Collection[str], left_out: Mapping[str, str]) -> None:
    with at("library"):
        if name in left_out:
            raise InputError(f"{name} cannot be used: {left_out[name]}")
        if name not in suites:
            raise InputError(f'there is no suite "{name}"; {suggestion(name, suites)}')


def _as_lists(table: spec.ProblemSection) -> dict[str, list[Any]]:
    return {key: [value] for key, value in table.params.items()} | table.grid


def _unranged(key: str, values: Sequence[Any]) -> list[Any]:
    """With the numbers in place of each text like "1-5, 71-80"."""
    found: list[Any] = []
    for value in values:
        if not (isinstance(value, str) and _RANGES.fullmatch(value)):
            found.append(value)
            continue
        for part in value.split(","):
            low, _, high = part.partition("-")
            numbers = range(int(low), int(high or low) + 1)
            if not 1 <= len(numbers) <= MOST_IN_A_RANGE:
                raise InputError(
                    f'{key}: "{part.strip()}" must rise, and hold at most {MOST_IN_A_RANGE:,} numbers'
                )
            found += numbers
    return found


def _span(numbers: Sequence[int]) -> str:
    return f"{numbers[0]} to {numbers[-1]:,}" if isinstance(numbers, range) else ", ".join(map(str, numbers))
