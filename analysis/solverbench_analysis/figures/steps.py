"""The rising step curve behind profiles, cactus plots and ECDFs."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from solverbench_analysis.figures.line_styles import LineStyle

MOST_STEPS = 500  # thinner than the line itself


def cumulative(values: ArrayLike, weights: ArrayLike | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The distinct finite values, and the weight at or below each. By default all values weigh 1 together."""
    array = np.asarray(values, dtype=float)
    mass = (
        np.full(array.size, 1 / max(array.size, 1)) if weights is None else np.asarray(weights, dtype=float)
    )
    kept = np.isfinite(array)
    places, index = np.unique(array[kept], return_inverse=True)
    return places, np.cumsum(np.bincount(index, mass[kept], places.size), dtype=float)


def thinned(places: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Drop steps too small to see. Those that are kept are exact."""
    if places.size <= MOST_STEPS:
        return places, heights
    levels = np.searchsorted(heights, np.linspace(heights[0], heights[-1], MOST_STEPS))
    kept = np.unique(np.minimum(levels, places.size - 1))
    return places[kept], heights[kept]


def draw_steps(
    ax: Axes, places: np.ndarray, heights: np.ndarray, line_style: LineStyle, *, falling: bool = False
) -> None:
    """Draw from one edge of the x axis to the other. The marker stands where the curve stops rising."""
    places, heights = thinned(places, heights)
    start, end = ax.get_xlim()[:: -1 if falling else 1]
    x = np.concatenate([[start], places, [end]])
    y = np.concatenate([[0], heights, heights[-1:] if places.size else [0]])
    ax.plot(x, y, drawstyle="steps-post", label=line_style.label, **line_style.line())
    if line_style.highlighted and places.size:
        ax.plot(x[-2], y[-2], **line_style.points())
