"""What was tuned, as a space: the declared one, or that of a grid."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from solverbench_analysis.spaces.parameter import Parameter
from solverbench_analysis.spaces.space import Space
from solverbench_analysis.study.race_record import RaceRecord


def tuned_space(space: Mapping[str, Any] | None, grid: Mapping[str, Sequence[Any]]) -> Space | None:
    """None for an algorithm with nothing to tune. A grid's numbers are ordinal, and all else is categorical."""
    if space:
        return Space.from_json(space)
    if all(len(values) < 2 for values in grid.values()):
        return None
    return Space([_of_grid(name, values) for name, values in sorted(grid.items())], place="grid")


def _of_grid(name: str, values: Sequence[Any]) -> Parameter:
    if all(type(value) in (int, float) for value in values):
        return Parameter(name, "ordinal", tuple(sorted(values)), "grid")
    return Parameter(name, "categorical", tuple(values), "grid")


def winner_of(algorithm: str, races: Mapping[str, RaceRecord]) -> dict[str, Any] | None:
    """The parameters of its best finalist. None if its race has not ended, or passed on none of its variants."""
    for race in races.values():
        own = {one.name: one.params for one in race.candidates if one.algorithm == algorithm}
        for name in race.finalists if race.finished else ():
            if name in own:
                return dict(own[name])
    return None


def value_text(value: object) -> str:
    """As a campaign file would have it."""
    return value if isinstance(value, str) else json.dumps(value)
