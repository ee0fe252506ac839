"""Many configurations at once, as rows of positions from 0 to 1, with NaN for an inactive parameter."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from solverbench_analysis.spaces.expression import Expression
from solverbench_analysis.spaces.parameter import Parameter
from solverbench_analysis.spaces.space import Space

# An integer with more values than this is searched as if it were a real.
MAX_LEVELS = 64
MAX_REMEMBERED = 100_000


class Positions:
    """What `Space.at` does for one row, done for thousands."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.categorical = np.array([parameter.kind == "categorical" for parameter in space.parameters])
        self._levels = {i: found for i, one in enumerate(space.parameters) if (found := _levels(one))}
        named = {name for expression in space.expressions for name in expression.names}
        self._deciding = [i for i, name in enumerate(space.names) if name in named]
        self._inactive: dict[bytes, np.ndarray | None] = {}  # by the deciding positions; None if forbidden
        self.default = _defaults(space)

    def of(self, configurations: Sequence[Mapping[str, Any]]) -> np.ndarray:
        rows = [self.space.positions(params) for params in configurations]
        return np.array(rows).reshape(-1, len(self.categorical))

    def allowed(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The points that are not forbidden, moved to their values: in full, and with NaN where inactive."""
        points = points.copy()
        for i, (edges, centres) in self._levels.items():
            points[:, i] = centres[np.searchsorted(edges, points[:, i])]
        if not self._deciding:
            return points, points
        if len(self._inactive) > MAX_REMEMBERED:
            self._inactive.clear()
        masks = []
        for point, deciding in zip(points, points[:, self._deciding], strict=True):
            if (key := deciding.tobytes()) not in self._inactive:
                params = self.space.at(point.tolist())
                self._inactive[key] = (
                    None if params is None else np.array([name not in params for name in self.space.names])
                )
            masks.append(self._inactive[key])
        kept = points[[mask is not None for mask in masks]]
        inactive = np.array([mask for mask in masks if mask is not None], bool).reshape(kept.shape)
        return kept, np.where(inactive, np.nan, kept)


def _levels(parameter: Parameter) -> tuple[np.ndarray, np.ndarray] | None:
    """For a parameter with few values: the borders between them, and their positions."""
    values = parameter.domain
    if parameter.numeric:
        if parameter.kind == "real" or any(isinstance(bound, Expression) for bound in values):
            return None
        if values[1] - values[0] >= MAX_LEVELS:
            return None
        values = tuple(range(int(values[0]), int(values[1]) + 1))
    centres = np.array([parameter.position(value, {}) for value in values])
    return (centres[1:] + centres[:-1]) / 2, centres


def _defaults(space: Space) -> np.ndarray:
    """NaN where there is none. A parameter that is inactive by default may still have one."""
    row = np.array(space.positions(space.default or {}))
    for i, parameter in enumerate(space.parameters):
        fixed = not any(isinstance(bound, Expression) for bound in parameter.domain)
        if np.isnan(row[i]) and parameter.default is not None and fixed:
            row[i] = parameter.position(parameter.admit(parameter.default, {}, space.place), {})
    return row
