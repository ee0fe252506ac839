"""The functions of a configuration of which the model is a weighted sum."""

import numpy as np

from solverbench_analysis.tuning.positions import Positions

# A number's effect is a parabola, plus these cosines for what a parabola misses.
WAVES = np.arange(1, 9)
# How far the cosines follow the ranks of the values tried, rather than the values.
ZOOM = 0.8
# The squared distance between two categories, where the ends of a range are 1 apart.
CATEGORY_GAP = 0.15
# How fast the joint effect fades: the squared distance between opposite corners of the space.
REACH = 12.0


class MainEffects:
    """Columns for each parameter alone. They come in groups, and the model learns how much each group matters.

    A group's columns have a total variance of about 1 over the space. All are 0 where the parameter is inactive.
    """

    def __init__(self, positions: Positions) -> None:
        parameters = positions.space.parameters
        self._positions, self._numbers = positions, np.flatnonzero(~positions.categorical)
        self.focus(positions.of([]))
        self._conditional = np.flatnonzero([bool(parameter.expressions) for parameter in parameters])
        choices = [(i, len(parameters[i].domain)) for i in np.flatnonzero(positions.categorical)]
        self._choice = np.array([i for i, size in choices for _ in range(size)], int)
        self._value = np.array([(level + 0.5) / size for _, size in choices for level in range(size)])
        self._chance = np.array([1 / size for _, size in choices for _ in range(size)])
        smooth = np.concatenate([self._choice, self._numbers, self._numbers, self._conditional])
        rough = np.repeat(self._numbers, len(WAVES))
        self.group = np.concatenate([smooth, rough + len(parameters)])  # of each column

    def focus(self, points: np.ndarray) -> None:
        """Give the cosines their finest detail where these configurations lie closest together."""
        self._knots = [np.unique(np.append(x[~np.isnan(x)], (0, 1))) for x in points[:, self._numbers].T]

    def _stretched(self, x: np.ndarray) -> np.ndarray:
        ranks = np.empty_like(x)
        for i, knots in enumerate(self._knots):
            ranks[:, i] = np.interp(x[:, i], knots, np.arange(len(knots)) / (len(knots) - 1))
        return x + ZOOM * (ranks - x)

    def columns(self, points: np.ndarray) -> np.ndarray:
        x = points[:, self._numbers]
        chosen = np.where(np.isnan(points[:, self._choice]), 0, self._chosen(points) - self._chance)
        centred = 2 * x - 1
        waves = np.cos(np.pi * self._stretched(x)[:, :, None] * WAVES) * (1.9 / WAVES.clip(2))
        active = ~np.isnan(points[:, self._conditional]) * 0.5
        parts = [1.3 * chosen, 1.3 * centred, 1.6 * (centred**2 - 1 / 3), active, waves.reshape(len(x), -1)]
        return np.nan_to_num(np.hstack(parts), copy=False)

    def departures(self, points: np.ndarray) -> np.ndarray:
        """How far each parameter is from its default's position: 1 for another category, or for half a range."""
        gaps = np.nan_to_num(np.abs(points - self._positions.default))
        return np.where(self._positions.categorical, gaps > 1e-9, (2 * gaps) ** 2)

    def coordinates(self, points: np.ndarray, relevance: np.ndarray) -> np.ndarray:
        """Places whose distances say how alike configurations are, in the parameters that matter."""
        numbers = np.nan_to_num(points[:, self._numbers], nan=0.5) * np.sqrt(relevance[self._numbers])
        return np.hstack(
            [numbers, self._chosen(points) * np.sqrt(relevance[self._choice] * CATEGORY_GAP / 2)]
        )

    def _chosen(self, points: np.ndarray) -> np.ndarray:
        return np.abs(points[:, self._choice] - self._value) < 1e-9


class JointEffects:
    """Columns for what parameters do together: a Matérn 5/2 kernel through a few anchors (Nyström's method)."""

    def __init__(self, main: MainEffects, anchors: np.ndarray, relevance: np.ndarray) -> None:
        self._main, self._relevance = main, REACH * relevance / relevance.sum()
        self._anchors = main.coordinates(anchors, self._relevance)
        values, vectors = np.linalg.eigh(self._kernel(self._anchors))
        kept = values > 1e-5 * values.max()
        self._whitening = vectors[:, kept] / np.sqrt(values[kept])

    def columns(self, points: np.ndarray) -> np.ndarray:
        return self._kernel(self._main.coordinates(points, self._relevance)) @ self._whitening

    def _kernel(self, places: np.ndarray) -> np.ndarray:
        squared = (
            (places**2).sum(axis=1)[:, None] + (self._anchors**2).sum(axis=1) - 2 * places @ self._anchors.T
        )
        r = np.sqrt(5 * np.maximum(squared, 0))
        return (1 + r + r * r / 3) * np.exp(-r)
