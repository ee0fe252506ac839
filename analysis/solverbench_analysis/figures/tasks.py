"""The tasks of multitask problems: how alike they are, and what transfer between them gains."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from solverbench_analysis.figures.canvas import (
    GAP,
    INK,
    MUTED,
    SHADE,
    SMALL,
    Plot,
    arrange,
    entries,
    fitted,
    key,
    panels,
    styled,
)
from solverbench_analysis.figures.line_styles import Palette
from solverbench_analysis.figures.scales import row_axis

BAR = "#1F5C8B"
LABEL_WIDTH = 2.4  # inches
MOST_TICKS = 10


@styled()
def similarity_bars(pairs: pd.DataFrame) -> Plot:
    """A row for each pair of tasks, from the columns label, correlation, distance and from_runs."""
    titles = {"correlation": "Rank correlation", "distance": "Distance between optima"}
    titles = {column: title for column, title in titles.items() if pairs[column].notna().any()}
    figure, axes = panels(len(titles))
    rows, height = np.arange(len(pairs)), 0.0
    for ax, column in zip(axes, titles, strict=True):
        height = row_axis(ax, [fitted(label, LABEL_WIDTH) * (ax is axes[0]) for label in pairs["label"]])
        ax.barh(rows, pairs[column].fillna(0), height=0.62, color=BAR, alpha=0.55)
        ax.axvline(0, color=MUTED, linewidth=0.6)
        low = -1 if pairs[column].min() < -0.1 else min(0, pairs[column].min())
        ax.set_xticks([tick for tick in (-1, -0.5, 0, 0.5, 1) if tick >= low])
        ax.set_xlim(low, 1 + 0.2 * (1 - low))
        ax.spines["left"].set_visible(False)
        for row, (value, from_runs) in enumerate(zip(pairs[column], pairs["from_runs"], strict=True)):
            text = f"{round(value, 2) + 0.0:.2f}" + "*" * (from_runs and column == "distance")
            if np.isfinite(value):
                ax.text(max(value, 0), row, GAP + text, size=SMALL, va="center")
    return arrange(figure, height=height, titles=list(titles.values()), data=pairs.drop(columns="label"))


@styled()
def similarity_matrices(pairs: pd.DataFrame) -> Plot:
    """A panel for each instance: correlations above the diagonal, and distances below it.

    `pairs` has the columns instance, first, second, correlation and distance.
    """
    groups = list(pairs.groupby("instance", sort=False))
    figure, axes = panels(len(groups))
    for ax, (_, own) in zip(axes, groups, strict=True):
        _matrix(ax, own)
    square = {"marker": "s", "markersize": 8, "linestyle": "none"}
    legend = []
    if pairs["correlation"].notna().any():
        shades = ((value, colormaps["RdBu"]((value + 1) / 2)) for value in (-1, -0.5, 0, 0.5, 1))
        legend += [key(f"correlation {value:g}", color=colour, **square) for value, colour in shades]
    if pairs["distance"].notna().any():
        legend += [
            key(f"distance {value:g}", color=colormaps["Greens_r"](value), **square)
            for value in (0, 0.25, 0.5, 0.75)
        ]
    titles = [str(name) for name, _ in groups]
    return arrange(
        figure, height=1.8, aspect=1, titles=titles, legend=legend, data=pairs.drop(columns="label")
    )


def _matrix(ax: Axes, pairs: pd.DataFrame) -> None:
    names = pd.Index(dict.fromkeys([*pairs["first"], *pairs["second"]]))
    first, second = names.get_indexer(pairs["first"]), names.get_indexer(pairs["second"])
    edges = np.arange(len(names) + 1) - 0.5
    for column, places, colours, least in (
        ("correlation", (first, second), "RdBu", -1),
        ("distance", (second, first), "Greens_r", 0),
    ):
        grid = np.full((len(names), len(names)), np.nan)
        grid[places] = pairs[column]
        ax.pcolormesh(edges, edges, grid, cmap=colours, vmin=least, vmax=1, rasterized=len(names) > 20)
    ticks = range(0, len(names), -(-len(names) // MOST_TICKS))
    ax.set_xticks(ticks, [str(tick + 1) for tick in ticks], size=6)
    ax.set_yticks(ticks, [str(tick + 1) for tick in ticks], size=6)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


@styled()
def transfer_gains(gains: pd.DataFrame, looks: Palette) -> Plot:
    """A row for each task, from the columns task, algorithm, delta (from -1 to 1) and shown (it is significant)."""
    tasks, algorithms = pd.Index(gains["task"].unique()), list(gains["algorithm"].unique())
    figure, (ax,) = panels()
    height = row_axis(ax, [fitted(label, LABEL_WIDTH) for label in tasks])
    for row in range(0, len(tasks), 2):
        ax.axhspan(row - 0.5, row + 0.5, color=SHADE, linewidth=0, zorder=0)
    ax.axvline(0, color=INK, linewidth=0.6)
    ax.set_xticks([-1, -0.5, 0, 0.5, 1])
    ax.set_xlim(-1.06, 1.06)
    for number, name in enumerate(algorithms):
        offset = 0.7 * ((number + 0.5) / len(algorithms) - 0.5)
        for shown, own in gains[gains["algorithm"] == name].groupby("shown"):
            hollow: dict[str, Any] = {} if shown else {"markerfacecolor": "white", "markeredgewidth": 0.8}
            ax.plot(own["delta"], tasks.get_indexer(own["task"]) + offset, **(looks[name].points() | hollow))
    legend = entries(looks, algorithms, line=False)
    legend.append(key("no difference shown", marker="o", markerfacecolor="white", linestyle="none"))
    xlabel = "loss or gain against the single-task control (Cliff's delta)"
    return arrange(figure, height=height, xlabel=xlabel, legend=legend, data=gains)
