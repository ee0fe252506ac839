"""Many instances at a glance: a trellis of their runs, and who dominates on each."""

import math

import numpy as np
import pandas as pd
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb

from solverbench_analysis.figures.canvas import (
    MUTED,
    SHADE,
    SMALL,
    WIDTH,
    Plot,
    arrange,
    by_instance,
    entries,
    key,
    panels,
    styled,
    text_width,
    wrapped,
)
from solverbench_analysis.figures.line_styles import COLOURS, Palette, palette, panel_titles, shorten
from solverbench_analysis.figures.scales import finite, row_axis
from solverbench_analysis.protocol import Direction
from solverbench_analysis.wording import distinguishing

COLUMNS = 4
PANEL_WIDTH, GUTTER = 1.42, 0.16  # inches, as are these
TITLE, ENDS, FAILURES, INSET = 0.3, 0.16, 0.16, 0.07
MOST_NAMED = 30  # instances
MOST_VECTOR_POINTS = 3000


def _rectangle(left: float, top: float, width: float, height: float) -> list[tuple[float, float]]:
    return [(left, top), (left + width, top), (left + width, top + height), (left, top + height)]


@styled()
def trellis(
    runs: pd.DataFrame,
    *,
    direction: Direction = "minimize",
    label: str = "score",
    logarithmic: bool = False,
    looks: Palette | None = None,
) -> Plot:
    """A small panel for each instance, with a row for each algorithm and a point for each run.

    `runs` has the columns algorithm, instance and value (NaN for a failure). A panel spans the values on its
    instance, and states the least and the greatest. `logarithmic` needs positive values.
    """
    looks = looks or palette(runs["algorithm"])
    names = [name for name in looks if name in set(runs["algorithm"])]
    groups = dict(list(runs.groupby("instance", observed=True, sort=False)))
    depth = max(0.3, 0.065 * (len(names) + 1))
    # All panels share one pair of axes, in inches, because Matplotlib is slow to draw many.
    figure, (ax,) = panels()
    frames, margins, points = [], [], []
    for place, (title, own) in enumerate(zip(panel_titles(groups), groups.values(), strict=True)):
        row, column = divmod(place, COLUMNS)
        left, top = column * (PANEL_WIDTH + GUTTER), row * (TITLE + depth + ENDS) + TITLE
        frames.append(_rectangle(left, top, PANEL_WIDTH, depth))
        ax.text(
            left, top - 0.03, wrapped(title, PANEL_WIDTH + GUTTER), size=SMALL, va="bottom", linespacing=1
        )
        start, span, margin = left + INSET, PANEL_WIDTH - 2 * INSET, math.nan
        if own["value"].isna().any():
            span -= FAILURES
            margin = left if direction == "maximize" else left + PANEL_WIDTH - FAILURES
            start += FAILURES if direction == "maximize" else 0
            margins.append(_rectangle(margin, top, FAILURES, depth))
        for x, text, side in _end_labels(finite(own["value"]), start, span):
            ax.text(x, top + depth + 0.03, text, size=SMALL, color=MUTED, ha=side, va="top")
        across = start + span * _shares(np.log(own["value"]) if logarithmic else own["value"])
        down = top + depth * (own["algorithm"].map(names.index).astype(float) + 1) / (len(names) + 1)
        points.append(own[["algorithm"]].assign(x=across.fillna(margin + FAILURES / 2), y=down))
    ax.add_collection(PolyCollection(margins, facecolors=SHADE))
    ax.add_collection(PolyCollection(frames, facecolors="none", edgecolors=MUTED, linewidths=0.4))
    for name, own in pd.concat(points).groupby("algorithm", observed=True):
        many = len(runs) > MOST_VECTOR_POINTS
        ax.plot(own["x"], own["y"], gid=name, alpha=0.8, rasterized=many, **looks[name].points(3))
    height = math.ceil(len(groups) / COLUMNS) * (TITLE + depth + ENDS)
    ax.set(xlim=(-0.05, WIDTH - 0.2), ylim=(height, 0))
    ax.set_axis_off()
    legend, data = entries(looks, names, line=False), runs[["instance", "algorithm", "value"]]
    return arrange(
        figure, height=height, xlabel=label, legend=legend, top=0.02, right=0.09, bottom=0.04, data=data
    )


def _shares(values: pd.Series) -> pd.Series:
    """From 0 for the least to 1 for the greatest, or a half if all are equal."""
    reach = values.max() - values.min()
    return (values - values.min()) / reach if reach > 0 else values * 0 + 0.5


def _end_labels(values: np.ndarray, start: float, span: float) -> list[tuple[float, str, str]]:
    if not values.size:
        return []
    low, high = values.min(), values.max()
    text = distinguishing([low, high], [low])
    if low == high:
        return [(start + span / 2, text(low), "center")]
    return [(start - INSET, text(low), "left"), (start + span + INSET, text(high), "right")]


def undominated(costs: pd.DataFrame, times: pd.DataFrame) -> pd.DataFrame:
    """Instance x algorithm: whether no other is as good in both tables and better in one. NaN never is."""
    known = (costs.notna() & times.notna()).to_numpy()
    cost, time = (np.where(known, table.to_numpy(float), np.inf) for table in (costs, times))
    beaten = np.zeros(cost.shape, dtype=bool)
    for rival in range(cost.shape[1]):
        its_cost, its_time = cost[:, [rival]], time[:, [rival]]
        beaten |= (its_cost <= cost) & (its_time <= time) & ((its_cost < cost) | (its_time < time))
    return pd.DataFrame(known & ~beaten, costs.index, costs.columns)


@styled()
def dominance(costs: pd.DataFrame, times: pd.DataFrame, *, looks: Palette | None = None) -> Plot:
    """Which algorithms are not dominated on each instance, from two instance x algorithm tables to minimise."""
    looks = looks or palette(costs.columns)
    names = [name for name in looks if name in costs.columns]
    marked = undominated(costs[names], times.loc[costs.index, names])
    figure, (ax,) = panels()
    height = row_axis(ax, [looks[name].label for name in names])
    alone = marked.to_numpy() & (marked.sum(axis=1) == 1).to_numpy()[:, None]
    kinds = (
        (alone, COLOURS[0], "dominates all others"),
        (marked.to_numpy() & ~alone, COLOURS[6], "not dominated"),
        (~marked.to_numpy(), SHADE, "dominated or failed"),
    )
    named = len(marked) <= MOST_NAMED
    if named:
        for cells, colour, meaning in kinds:
            squares = [_rectangle(x + 0.55, y - 0.45, 0.9, 0.9) for x, y in np.argwhere(cells)]
            ax.add_collection(PolyCollection(squares, facecolors=colour, gid=meaning), autolim=False)
        labels = shorten(panel_titles(marked.index), 30)
        ax.set_xticks(range(1, len(marked) + 1), labels, rotation=90, size=SMALL)
    else:
        picture = sum(cells.T[..., None] * np.array(to_rgb(colour)) for cells, colour, _ in kinds)
        ax.imshow(
            picture,
            aspect="auto",
            interpolation="none",
            extent=(0.5, len(marked) + 0.5, len(names) - 0.5, -0.5),
        )
    ax.set(xlim=(0.5, len(marked) + 0.5), ylim=(len(names) - 0.5, -0.5))
    ax.spines[:].set_visible(False)
    for y, total in enumerate(marked.sum()):
        ax.text(1.01, y, f"{total:,}", size=SMALL, va="center", transform=ax.get_yaxis_transform())
    return arrange(
        figure,
        height=height,
        xlabel="" if named else "instance, by its place in the list",
        legend=[
            key(meaning, color=colour, marker="s", markersize=9, linestyle="none")
            for _, colour, meaning in kinds
        ],
        right=0.5,
        bottom=0.15 + max(text_width(label, SMALL) for label in labels) if named else 0.24,
        data=by_instance(marked),
    )
