"""How much each parameter matters, and what its values do."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from solverbench_analysis.figures.canvas import (
    INK,
    MUTED,
    SMALL,
    Plot,
    arrange,
    fitted,
    key,
    panels,
    styled,
    text_width,
)
from solverbench_analysis.figures.line_styles import COLOURS, GREY
from solverbench_analysis.figures.scales import finite, number_axis, row_axis

# Of the two curves: the column, its colour, its dashes and marker, and its shift beside a category.
CURVES = (("average", COLOURS[0], "-", "o", -0.1), ("at_winner", COLOURS[1], "--", "s", 0.1))
PANEL_WIDTH = 1.7
TRIPLED = 200.0  # per cent; larger changes get an axis on which equal ratios are equally far apart
RATIOS = (0.001, 0.01, 0.1, 0.25, 0.5, 1, 2, 4, 10, 100, 1000, 1e4, 1e5, 1e6)


@styled()
def importance_bars(table: pd.DataFrame) -> Plot:
    """A bar for each row. The table has the columns parameter, importance, low, high and shown (a flag)."""
    figure, (ax,) = panels()
    height = row_axis(ax, [fitted(name, 2.2) for name in table["parameter"]])
    rows = np.arange(len(table))
    ax.barh(rows, table["importance"], 0.62, color=np.where(table["shown"], COLOURS[0], GREY))
    ax.hlines(rows, table["low"], table["high"], color=INK, linewidth=0.9)
    ax.set_xlim(0, 1.03 * max(table["high"].max(), 1.0))
    ax.xaxis.grid(True)
    kinds = (("an effect is shown", COLOURS[0], True), ("none is shown", GREY, False))
    legend = [
        key(text, color=colour, linewidth=6) for text, colour, flag in kinds if flag in set(table["shown"])
    ]
    label = "share of the variance that the parameters cause (%)"
    return arrange(figure, height=height, xlabel=label, legend=legend, data=table)


@styled()
def effect_curves(table: pd.DataFrame, label: str, in_per_cent: bool = False) -> Plot:
    """A panel for each parameter, all on one scale.

    The table has a row for each parameter and value, with the columns parameter, title, scale ("linear", "log" or
    "values"), value, reference (a flag), average and at_winner, and each of the last two again with _low and _high.
    """
    groups = [rows for _, rows in table.groupby("parameter", sort=False)]
    figure, axes = panels(len(groups))
    ends = finite(table.filter(regex="_(low|high)$").to_numpy(float).ravel())
    for ax, rows in zip(axes, groups, strict=True):
        places = _draw_values(ax, rows) if rows["scale"].iloc[0] == "values" else _draw_range(ax, rows)
        _change_axis(ax, ends, in_per_cent)
        ax.axhline(0, color=MUTED, linewidth=0.6)
        ax.plot(
            places[rows["reference"].to_numpy()], [0], "*", color=INK, markersize=7, zorder=5, clip_on=False
        )
    legend = [
        key("on average", color=COLOURS[0], linewidth=1.3),
        key("with the others as in the winner", color=COLOURS[1], linestyle="--", linewidth=1.1),
        key("the value compared with", color=INK, marker="*", markersize=7, linestyle="none"),
    ]
    titles = [rows["title"].iloc[0] for rows in groups]
    data = table.drop(columns=["title", "scale"])
    return arrange(figure, ylabel=label, titles=titles, legend=legend, bottom=0.3, data=data)


def _draw_range(ax: Axes, rows: pd.DataFrame) -> np.ndarray:
    places = rows["value"].to_numpy(float)
    for column, colour, dashes, _, _ in CURVES:
        ax.fill_between(
            places, rows[f"{column}_low"], rows[f"{column}_high"], color=colour, alpha=0.16, linewidth=0
        )
        ax.plot(places, rows[column], dashes, color=colour, linewidth=1.2)
    number_axis(ax, "x", places, rows["scale"].iloc[0], ticks=4)
    return places


def _draw_values(ax: Axes, rows: pd.DataFrame) -> np.ndarray:
    places = np.arange(len(rows), dtype=float)
    others = rows[~rows["reference"]]
    for column, colour, _, marker, shift in CURVES:
        own = places[~rows["reference"].to_numpy()] + shift
        ax.vlines(own, others[f"{column}_low"], others[f"{column}_high"], color=colour, linewidth=1.2)
        ax.plot(own, others[column], marker, color=colour, markersize=3.2)
    # Where the names would touch, only every few stand.
    labels = [fitted(str(value), max(PANEL_WIDTH / len(rows), 0.4), SMALL) for value in rows["value"]]
    every = int(max(text_width(text, SMALL) for text in labels) * len(rows) / (1.05 * PANEL_WIDTH)) + 1
    ax.set_xticks(places[::every], labels[::every], size=SMALL)
    ax.set_xlim(-0.5, len(rows) - 0.5)
    return places


def _change_axis(ax: Axes, ends: np.ndarray, in_per_cent: bool) -> None:
    low, high = ends.min(initial=0.0), ends.max(initial=0.0)
    if not in_per_cent or high < TRIPLED or low <= -100:
        number_axis(ax, "y", [low, high], "linear", ticks=4, margin=0.05)
        return
    ax.set_yscale(
        "function", functions=(lambda y: np.log(np.maximum(1 + y / 100, 1e-12)), lambda y: 100 * np.expm1(y))
    )
    wide = (100 + high) / (100 + low) > 100
    ratios = [ratio for ratio in RATIOS if not wide or np.log10(ratio).is_integer()]
    ticks = [100 * (ratio - 1) for ratio in ratios if low <= 100 * (ratio - 1) <= high]
    ax.set_yticks(ticks, [f"{tick:,.10g}" for tick in ticks])
    ax.yaxis.set_minor_locator(NullLocator())
    ax.set_ylim(0.95 * (100 + low) - 100, 1.05 * (100 + high) - 100)
    ax.yaxis.grid(True)
