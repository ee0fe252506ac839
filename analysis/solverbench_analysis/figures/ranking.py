"""Which algorithms differ: the critical-difference diagram, the pairwise matrix and the Bayesian simplex."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection, PolyCollection
from scipy.optimize import isotonic_regression

from solverbench_analysis.figures.canvas import (
    FONT,
    GAP,
    INK,
    MUTED,
    SHADE,
    SMALL,
    WIDTH,
    Plot,
    arrange,
    key,
    panels,
    styled,
    text_width,
)  # fmt: skip
from solverbench_analysis.figures.line_styles import GREY, Palette, palette
from solverbench_analysis.figures.scales import row_axis
from solverbench_analysis.wording import p_text

BETTER, WORSE = "#1F5C8B", "#F3C48B"  # dark and light, to differ in grey too
WITHHELD = 2  # in a pairwise matrix: significant, but neither is shown to be better
STEM_GAP = 0.065  # inches
MOST_DRAWS = 2000
MOST_WITH_VALUES = 8


@styled()
def critical_difference(
    ranks: Mapping[str, float],
    cliques: Sequence[Sequence[str]],
    *,
    difference: float | None = None,
    looks: Palette | None = None,
) -> Plot:
    """Demšar's diagram: average ranks, with a bar over each clique of algorithms that were not told apart.

    `difference` adds a ruler as long as the critical difference.
    """
    looks = looks or palette(ranks.keys())
    order = sorted(ranks.keys(), key=lambda name: ranks[name])
    first, last = math.floor(ranks[order[0]]), math.ceil(ranks[order[-1]])
    if len(order) <= 10:
        first, last = min(first, 1), max(last, len(order))
    last = max(last, first + 1, math.ceil(first + (difference or 0)))
    figure, (ax,) = panels()
    ax.set_axis_off()
    # Lengths down the page are in inches, from the rank axis.
    stride = math.ceil((last - first) / 12)
    strokes: list[list[tuple[float, float]]] = [
        [(first, 0), (last, 0)],
    ]
    strokes += [[(r, 0), (r, -0.04)] for r in range(first, last + 1)]
    for rank in range(first, last + 1, stride):
        ax.text(rank, -0.07, str(rank), ha="center", va="bottom")
    ax.text((first + last) / 2, -0.23, "average rank (1 is best)", ha="center", va="bottom", color=MUTED)
    if difference:
        end = first + difference
        strokes += [[(first, -0.43), (end, -0.43)], *([(x, -0.4), (x, -0.46)] for x in (first, end))]
        ax.text(first, -0.43, f"CD = {difference:.3g}{GAP}", ha="right", va="center", color=MUTED)
    ax.add_collection(LineCollection(strokes, colors=INK, linewidths=0.8), autolim=False)

    half = math.ceil(len(order) / 2)
    texts = [f"{looks[name].label}{GAP}{ranks[name]:.2f}{GAP}" for name in order[:half]]
    texts += [f"{GAP}{ranks[name]:.2f}{GAP}{looks[name].label}" for name in order[half:]]
    widths = [
        max([0.8, *(text_width(text) + 0.08 for text in side)]) for side in (texts[:half], texts[half:])
    ]
    width, pad = max(WIDTH, sum(widths) + 2.8), (last - first) * 0.012
    per_inch = (last - first + 2 * pad) / (width - 0.12 - sum(widths))
    stems = dict(zip(order, _apart([ranks[n] for n in order], STEM_GAP * per_inch, first, last), strict=True))

    lanes: list[float] = []
    bars = []
    for low, high in sorted(
        (min(stems[n] for n in c), max(stems[n] for n in c)) for c in cliques if len(c) > 1
    ):
        lane = next((i for i, end in enumerate(lanes) if end + 4 * pad < low), len(lanes))
        lanes[lane : lane + 1] = [high]
        bars.append([(low, 0.17 + 0.07 * lane), (high, 0.17 + 0.07 * lane)])
    ax.add_collection(
        LineCollection(bars, colors=INK, linewidths=2.6, capstyle="round", zorder=5, gid="cliques")
    )

    for i, (name, text) in enumerate(zip(order, texts, strict=True)):
        line_style, left, stem = looks[name], i < half, stems[name]
        y = 0.28 + 0.07 * len(lanes) + 0.17 * (i if left else len(order) - 1 - i)
        x = first - pad if left else last + pad
        ax.plot(
            [ranks[name], stem, stem, x], [0, 0.11, y, y], clip_on=False, gid="stem", **line_style.line(0.9)
        )
        ax.plot(ranks[name], 0, clip_on=False, **line_style.points())
        ax.text(x, y, text, ha="right" if left else "left", va="center")
    depth = 0.26 + 0.07 * len(lanes) + 0.17 * half
    head = 0.52 if difference else 0.4
    ax.set_xlim(first - pad - widths[0] * per_inch, last + pad + widths[1] * per_inch)
    ax.set_ylim(depth, -head)
    data = pd.DataFrame({"algorithm": list(ranks), "average_rank": list(ranks.values())})
    return arrange(figure, height=depth + head, top=0.02, right=0.06, bottom=0.01, width=width, data=data)


def _apart(ranks: Sequence[float], gap: float, first: float, last: float) -> list[float]:
    """The nearest places that leave a gap between stems, so that a bar touches only its own algorithms."""
    steps = min(gap, (last - first) / len(ranks)) * np.arange(len(ranks))
    return list(np.clip(isotonic_regression(ranks - steps).x, first, last - steps[-1]) + steps)


@styled()
def pairwise_matrix(
    outcomes: pd.DataFrame, *, p_values: pd.DataFrame | None = None, looks: Palette | None = None
) -> Plot:
    """An algorithm x algorithm table as a picture: 1 where the row is better, -1 where worse, else 0.

    `WITHHELD` marks a significant test that supports no claim.
    Up to eight algorithms, each cell also gives its p-value.
    """
    names = list(outcomes.index)
    looks = looks or palette(names)
    small = p_values is not None and len(names) <= MOST_WITH_VALUES
    figure, (ax,) = panels()
    height = row_axis(ax, [f"{looks[name].label}{GAP}{i}" for i, name in enumerate(names, 1)])
    ax.set_xticks(range(len(names)), [str(i) for i in range(1, len(names) + 1)], size=FONT if small else 6)
    ax.set(xlim=(-0.5, len(names) - 0.5), ylim=(len(names) - 0.5, -0.5))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    grid = outcomes.loc[names, names].to_numpy(float, copy=True)
    np.fill_diagonal(grid, np.nan)
    corners = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
    legend = []
    for value, colour, meaning in (
        (1, BETTER, "row is better"), (-1, WORSE, "row is worse"), (0, SHADE, "no difference shown"),
        (WITHHELD, GREY, "significant, but no claim"),
    ):  # fmt: skip
        cells = np.argwhere(grid == value)
        if value == WITHHELD and not len(cells):
            continue
        squares = [corners + (j, i) for i, j in cells]
        ax.add_collection(PolyCollection(squares, facecolors=colour, edgecolors="white", gid=meaning))
        legend.append(key(meaning, color=colour, marker="s", markersize=9, linestyle="none"))
        if small and p_values is not None:
            for i, j in cells:
                text = p_text(p_values.loc[names[i], names[j]])
                ax.text(
                    j, i, text, size=SMALL, ha="center", va="center", color="white" if value == 1 else INK
                )
    xlabel = "rival, by its number"
    data = outcomes.rename_axis(index="algorithm", columns=None).reset_index(allow_duplicates=True)
    return arrange(
        figure,
        height=height,
        xlabel=xlabel,
        legend=legend,
        aspect=2.6 if small else 1.15,
        bottom=0.2,
        data=data,
    )


@styled()
def bayesian_simplex(
    draws: np.ndarray,
    a: str,
    b: str,
    *,
    probabilities: tuple[float, float, float] | None = None,
    looks: Palette | None = None,
) -> Plot:
    """Posterior draws of (a is better, equivalent, b is better), as points in a triangle.

    Each corner gives the share of the draws that lie nearest to it, unless `probabilities` does.
    """
    looks = looks or palette([a, b])
    nearest = draws.argmax(axis=1)
    shares = probabilities or tuple(np.bincount(nearest, minlength=3) / len(draws))
    corners = np.array([(0, 0), (0.5, math.sqrt(0.75)), (1, 0)])
    figure, (ax,) = panels()
    ax.set_axis_off()
    centre = corners.mean(axis=0)
    sides = [[corners[i], corners[i - 1]] for i in range(3)]
    ax.add_collection(LineCollection(sides, colors=INK, linewidths=0.8))
    ax.add_collection(
        LineCollection([[centre, np.mean(s, axis=0)] for s in sides], colors=MUTED, linewidths=0.6)
    )
    points = draws[:MOST_DRAWS] @ corners
    for region, colour in enumerate((looks[a].colour, MUTED, looks[b].colour)):
        own = points[nearest[:MOST_DRAWS] == region]
        ax.plot(*own.T, "o", color=colour, markersize=2, markeredgewidth=0, alpha=0.35, rasterized=True)
    ax.text(-0.04, 0, f"{looks[a].label}\nis better: {shares[0]:.3f}", ha="right", va="bottom")
    ax.text(0.5, 0.9, f"practically equivalent: {shares[1]:.3f}", ha="center", va="bottom")
    ax.text(1.04, 0, f"{looks[b].label}\nis better: {shares[2]:.3f}", va="bottom")
    side = 2.1  # inches
    width = max(WIDTH, side + 0.4 + 2 * max(text_width(looks[name].label) for name in (a, b)))
    reach = (width - 0.12) / side / 2
    ax.set(xlim=(0.5 - reach, 0.5 + reach), ylim=(-0.03, 1))
    data = pd.DataFrame(draws[:MOST_DRAWS], columns=[f"{a} is better", "equivalent", f"{b} is better"])
    return arrange(figure, height=1.03 * side, top=0.02, right=0.06, bottom=0.02, width=width, data=data)
