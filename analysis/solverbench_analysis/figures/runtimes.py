"""COCO's figures: runtime distributions, expected running times against dimension, and errors by budget."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from solverbench_analysis.figures.canvas import (
    MUTED,
    SMALL,
    Plot,
    arrange,
    entries,
    key,
    panels,
    styled,
)
from solverbench_analysis.figures.line_styles import Palette
from solverbench_analysis.figures.scales import failure_margin, finite, number_axis, share_axis

PER_DIMENSION = "evaluations / dimension"
SHEET_COLUMNS = 5  # most of BBOB's groups have five functions


@styled()
def runtime_ecdf(curves: pd.DataFrame, looks: Palette) -> Plot:
    """From the columns panel, algorithm, budget, share, and run_length, past which a curve rests on restarts."""
    groups = list(curves.groupby("panel", sort=False))
    figure, axes = panels(len(groups))
    for ax, (_, panel) in zip(axes, groups, strict=True):
        number_axis(ax, "x", curves["budget"], "log", ticks=6 if len(axes) == 1 else 4, margin=0)
        share_axis(ax)
        for name, own in panel.groupby("algorithm", sort=False):
            look, length = looks[str(name)], own["run_length"].iloc[0]
            ax.plot(own["budget"], own["share"], drawstyle="steps-post", **look.line(1.2))
            if look.highlighted:
                height = own["share"][own["budget"] <= length].max()
                ax.plot(length, height, marker="x", markersize=7, color=look.colour, zorder=5)
                ax.plot(own["budget"].iloc[-1], own["share"].iloc[-1], clip_on=False, **look.points(4))
    legend = [*entries(looks, curves["algorithm"]), key("median run length", marker="x", linestyle="none")]
    return arrange(
        figure,
        xlabel=PER_DIMENSION,
        ylabel="share of function-target pairs",
        titles=[str(title) for title, _ in groups],
        legend=legend,
        data=curves,
    )


@styled()
def ert_scaling(points: pd.DataFrame, looks: Palette) -> Plot:
    """From the columns function, algorithm, dimension, ert (per dimension) and successes."""
    dimensions = sorted(points["dimension"].unique())
    figure, axes = panels(points["function"].nunique())
    for ax, panel in _sheet(axes, points):
        number_axis(ax, "x", dimensions, "log", margin=0.1)
        ax.set_xticks(dimensions[:: 1 + len(dimensions) // 5])
        number_axis(ax, "y", points["ert"], "log", ticks=3, margin=0.1)
        unsolved = failure_margin(ax, "y", share=0.16, label="")
        for name, own in panel.groupby("algorithm", sort=False):
            look, missed = looks[str(name)], own[own["successes"] == 0]
            ax.plot(own["dimension"], own["ert"], **(look.points(3.5) | look.line(1)))
            hollow: dict[str, Any] = {"markerfacecolor": "none", "markeredgewidth": 0.5}
            ax.plot(missed["dimension"], [unsolved] * len(missed), **(look.points(3.5) | hollow))
    legend = entries(looks, points["algorithm"])
    if (points["successes"] == 0).any():
        legend.append(key("no success", marker="o", fillstyle="none", linestyle="none"))
    return _arranged(figure, points, "dimension", "ERT / dimension", legend)


@styled()
def error_curves(bands: pd.DataFrame, floor: float, looks: Palette) -> Plot:
    """From the columns function, algorithm, budget, better_quartile, median and worse_quartile."""
    figure, axes = panels(bands["function"].nunique())
    for ax, panel in _sheet(axes, bands):
        number_axis(ax, "x", bands["budget"], "log", ticks=2)
        values = finite(panel[["better_quartile", "worse_quartile"]])
        number_axis(ax, "y", [*values, floor], "log", ticks=3)
        ax.axhline(floor, color=MUTED, linewidth=0.5)
        for name, own in panel.groupby("algorithm", sort=False):
            look, budgets = looks[str(name)], own["budget"].to_numpy()
            ax.plot(budgets, own["median"].to_numpy(), drawstyle="steps-post", **look.line(1))
            low, high = own["better_quartile"].to_numpy(), own["worse_quartile"].to_numpy()
            ax.fill_between(budgets, low, high, where=np.isfinite(high), step="post", color=look.colour,
                            alpha=0.15, linewidth=0)  # fmt: skip
    return _arranged(figure, bands, PER_DIMENSION, "f − f_opt", entries(looks, bands["algorithm"]))


def _sheet(axes: list[Axes], table: pd.DataFrame) -> Iterator[tuple[Axes, pd.DataFrame]]:
    for ax, (_, panel) in zip(axes, table.groupby("function", sort=False), strict=True):
        ax.tick_params(labelsize=SMALL - 1, pad=1.5)
        yield ax, panel


def _arranged(figure: Plot, table: pd.DataFrame, xlabel: str, ylabel: str, legend: list) -> Plot:
    titles = list(table["function"].unique())
    many = len(titles) > 6
    return arrange(
        figure,
        height=0.68 if many else None,
        columns=SHEET_COLUMNS if many else 3,
        bottom=0.17,
        right=0.1,
        xlabel=xlabel,
        ylabel=ylabel,
        titles=titles,
        legend=legend,
        data=table,
    )
