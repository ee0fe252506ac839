"""Evaluating only some of a point's objectives and constraints. A point counts as found once all are known."""

import numbers
from collections.abc import Callable, Iterable

import numpy as np

from solverbench_worker.problems.variables import Floats

Selection = bool | int | Iterable[int]


def selected(selection: Selection, count: int, what: str) -> list[int]:
    """The indices that True, False, an index or a list of them stands for. Raises ValueError."""
    if isinstance(selection, bool | np.bool_):
        return list(range(count)) if selection else []
    chosen = list(selection) if isinstance(selection, Iterable) else [selection]
    for index in chosen:
        if isinstance(index, bool) or not isinstance(index, numbers.Integral) or not 0 <= int(index) < count:
            raise ValueError(f"it asked for {what} {index!r}, and the task has {count}, numbered from 0")
    return [int(index) for index in chosen]


class PartlyKnown:
    """The points of which the algorithm has seen some values. A row has objectives, constraints and the violation."""

    def __init__(self, functions: int) -> None:
        self._functions = functions
        self._points: dict[bytes, tuple[Floats, set[int]]] = {}

    def reveal(
        self, points: Floats, columns: list[int], compute: Callable[[Floats], Floats]
    ) -> tuple[Floats, list[int]]:
        """Each point's row, and the places of the points whose last unseen value is among these columns."""
        keys = [(point + 0.0).tobytes() for point in points]  # -0.0 is 0.0
        new = {key: place for place, key in enumerate(keys) if key not in self._points}
        if new:
            for key, row in zip(new, compute(points[list(new.values())]), strict=True):
                self._points[key] = (row, set())
        rows = np.array([self._points[key][0] for key in keys])
        completed = []
        for place, key in enumerate(keys):
            if key in self._points:
                seen = self._points[key][1]
                seen.update(columns)
                if len(seen) == self._functions:
                    completed.append(place)
                    del self._points[key]
        return rows, completed
