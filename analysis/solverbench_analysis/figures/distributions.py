"""How scores are spread: box plots and empirical distribution functions.

Both take an instance x algorithm table for the overall view or, for a panel per instance, a table of
runs with the columns algorithm, instance and value. NaN is a failure, and worse than any value.
"""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba

from solverbench_analysis.figures.canvas import (
    INK,
    MUTED,
    SMALL,
    Plot,
    arrange,
    by_instance,
    entries,
    panels,
    styled,
)
from solverbench_analysis.figures.line_styles import Palette, palette, panel_titles
from solverbench_analysis.figures.profiles import show_shortfall
from solverbench_analysis.figures.scales import (
    Scale,
    common_scale,
    failure_margin,
    number_axis,
    row_axis,
    share_axis,
)
from solverbench_analysis.figures.steps import cumulative, draw_steps
from solverbench_analysis.figures.traces import quantiles
from solverbench_analysis.metrics.formulas import gap
from solverbench_analysis.protocol import Direction

MOST_POINTS = 40  # in a box that also shows each value

Samples = dict[str, np.ndarray]


def transformed(
    scores: pd.DataFrame, how: Literal["relative", "standard", "rank"], direction: Direction = "minimize"
) -> pd.DataFrame:
    """An instance x algorithm table on a scale that all instances share, where lower is better.

    `relative` is the gap to the row's best in per cent, and `standard` the distance from its mean in
    standard deviations. A failure stays NaN, except that it ranks last.
    """
    costs = scores if direction == "minimize" else -scores
    if how == "rank":
        return costs.rank(axis=1, na_option="bottom")
    if how == "relative":
        return pd.DataFrame(gap(costs, costs.min(axis=1).to_numpy()[:, None]), scores.index, scores.columns)
    spread = costs.std(axis=1)
    return costs.sub(costs.mean(axis=1), axis=0).div(spread.where(spread > 0, np.inf), axis=0)


def samples_by_panel(table: pd.DataFrame, per_instance: bool) -> dict[str, Samples]:
    if not per_instance:
        return {"": {name: table[name].to_numpy(float) for name in table.columns}}
    return {
        str(instance): {
            a: runs.to_numpy(float) for a, runs in own.groupby("algorithm", observed=True)["value"]
        }
        for instance, own in table.groupby("instance", observed=True, sort=False)
    }


def _data(table: pd.DataFrame, per_instance: bool) -> pd.DataFrame:
    return table[["instance", "algorithm", "value"]] if per_instance else by_instance(table)


def panel_layout(
    groups: Mapping[str, Mapping[str, np.ndarray]], looks: Palette, scale: Scale
) -> tuple[list[str], Scale, int]:
    """The algorithms that get a row in each panel, the scale that the panels share, and how many stand abreast."""
    rows = [name for name in looks if any(name in samples for samples in groups.values())]
    scale = common_scale((np.concatenate(list(samples.values())) for samples in groups.values()), scale)
    columns = 2 if len(groups) == 4 or max(len(looks[name].label) for name in rows) > 20 else 3
    return rows, scale, columns


@styled()
def box_plot(
    table: pd.DataFrame,
    *,
    per_instance: bool = False,
    direction: Direction = "minimize",
    label: str = "score",
    scale: Scale = "auto",
    looks: Palette | None = None,
) -> Plot:
    """A box between the quartiles, a stroke at the median and whiskers to the extremes, failures included."""
    groups = samples_by_panel(table, per_instance)
    looks = looks or palette(table["algorithm"] if per_instance else table.columns)
    rows, scale, columns = panel_layout(groups, looks, scale)
    figure, axes = panels(len(groups))
    for i, (ax, samples) in enumerate(zip(axes, groups.values(), strict=True)):
        height = row_axis(ax, [looks[name].label for name in rows])
        if i % columns:
            ax.set_yticks([])
        _draw_boxes(ax, rows, samples, looks, direction, scale, alone=len(axes) == 1)
    if len(axes) > columns:
        height = max(0.7, 0.17 * len(rows))
    titles = panel_titles(groups) if per_instance else []
    return arrange(
        figure,
        height=height,
        xlabel=label,
        titles=titles,
        columns=columns,
        top=0.1 if titles else 0.2,
        data=_data(table, per_instance),
    )


def _draw_boxes(
    ax: Axes,
    rows: list[str],
    samples: Samples,
    looks: Palette,
    direction: Direction,
    scale: Scale,
    alone: bool,
) -> None:
    sign = 1 if direction == "minimize" else -1
    every = np.concatenate(list(samples.values()))
    number_axis(ax, "x", every, scale, ticks=6 if alone else 3)
    edge = margin = ax.get_xlim()[sign > 0]
    if not np.isfinite(every).all():
        share, label = (0.09, "failed") if alone else (0.2, "")
        margin = failure_margin(ax, "x", low=sign < 0, share=share, label=label)
    boxes, colours, whiskers, medians = [], [], [], []
    for y, name in enumerate(rows):
        if name not in samples:
            continue
        values, line_style = samples[name], looks[name]
        known = np.isfinite(values)
        if values.size == 1:
            ax.plot(values, [y], **line_style.points(6))
        elif known.any():
            five = quantiles(np.where(known, sign * values, np.inf), (0, 0.25, 0.5, 0.75, 1))
            best, low, median, high, worst = np.where(np.isfinite(five), sign * five, edge)
            boxes.append([(low, y - 0.3), (high, y - 0.3), (high, y + 0.3), (low, y + 0.3)])
            colours.append(line_style.colour)
            whiskers += [[(best, y), (low, y)], [(high, y), (worst, y)]]
            medians.append([(median, y - 0.3), (median, y + 0.3)])
        if 1 < values.size <= MOST_POINTS:
            jitter = (np.arange(known.sum()) * 0.618 % 1 - 0.5) * 0.36
            ax.plot(values[known], y + jitter, alpha=0.7, **line_style.points(2.6))
        if not known.all():
            ax.text(margin, y, f"{(~known).sum():,}", size=SMALL, ha="center", va="center")
    faces = [to_rgba(colour, 0.25) for colour in colours]
    for collection in (
        LineCollection(whiskers, colors=MUTED, linewidths=0.7),
        PolyCollection(boxes, facecolors=faces, edgecolors=colours, linewidths=0.8),
        LineCollection(medians, colors=INK, linewidths=1.4, zorder=5, gid="medians"),
    ):
        ax.add_collection(collection, autolim=False)


@styled()
def ecdf(
    table: pd.DataFrame,
    *,
    per_instance: bool = False,
    direction: Direction = "minimize",
    label: str = "score",
    scale: Scale = "auto",
    looks: Palette | None = None,
) -> Plot:
    """The share of values that are at least as good as each score, so that higher is always better."""
    groups = samples_by_panel(table, per_instance)
    names = table["algorithm"].unique() if per_instance else table.columns
    looks = looks or palette(names)
    sign = 1 if direction == "minimize" else -1
    scale = common_scale((np.concatenate(list(samples.values())) for samples in groups.values()), scale)
    figure, axes = panels(len(groups))
    for ax, samples in zip(axes, groups.values(), strict=True):
        number_axis(ax, "x", np.concatenate(list(samples.values())), scale, ticks=6 if len(axes) == 1 else 3)
        share_axis(ax)
        for name, values in samples.items():
            places, heights = cumulative(sign * values)
            draw_steps(ax, sign * places, heights, looks[name], falling=sign < 0)
        ends = {name: np.isfinite(v).mean() for name, v in samples.items() if not np.isfinite(v).all()}
        if ends:
            show_shortfall(ax, ends, looks, "" if per_instance else "failed", low=sign < 0)
    return arrange(
        figure,
        xlabel=label,
        ylabel=f"share of {'runs' if per_instance else 'instances'} at least as good",
        titles=panel_titles(groups) if per_instance else [],
        legend=entries(looks, names),
        top=0.1 if per_instance else 0.2,
        data=_data(table, per_instance),
    )
