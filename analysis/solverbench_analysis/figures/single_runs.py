"""Single runs, in a panel for each instance: their courses, their spread over time, and their cost against time."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from numpy.typing import ArrayLike

from solverbench_analysis.figures.anytime import budget_steps
from solverbench_analysis.figures.canvas import Plot, arrange, entries, panels, styled
from solverbench_analysis.figures.line_styles import Palette, palette, panel_titles
from solverbench_analysis.figures.scales import Scale, common_scale, failure_margin, finite, number_axis
from solverbench_analysis.figures.traces import best_so_far, quantiles
from solverbench_analysis.figures.tradeoffs import MOST_VECTOR_POINTS
from solverbench_analysis.protocol import Direction
from solverbench_analysis.wording import number

MOMENTS = 4
FIVE_NUMBERS = {"best": 0, "better_quartile": 0.25, "median": 0.5, "worse_quartile": 0.75, "worst": 1}


def _best_values(traces: pd.DataFrame, budgets: np.ndarray, sign: int) -> pd.DataFrame:
    """Run x budget, as costs."""
    return best_so_far(traces.assign(value=sign * traces["value"]), budgets)


@styled()
def run_profiles(
    traces: pd.DataFrame,
    *,
    direction: Direction = "minimize",
    xlabel: str = "time (s)",
    ylabel: str = "best objective so far",
    looks: Palette | None = None,
) -> Plot:
    """A thin line for the best value so far of each run, from the same table as `convergence`."""
    looks, sign = looks or palette(traces["algorithm"]), 1 if direction == "minimize" else -1
    tables = {}
    for instance, own in traces.groupby("instance", observed=True, sort=False):
        budgets = budget_steps(own["budget"])
        tables[instance] = (sign * _best_values(own, budgets, sign)).set_axis(budgets, axis=1)
    across = _log_over_decades(table.columns for table in tables.values())
    up = _log_over_decades(tables.values())
    figure, axes = panels(len(tables))
    steps = []
    for ax, table in zip(axes, tables.values(), strict=True):
        ticks = 6 if len(axes) == 1 else 3
        number_axis(ax, "x", table.columns, across, ticks=ticks)
        number_axis(ax, "y", table, up, ticks=ticks + 1)
        for name, runs in table.groupby("algorithm", observed=True):
            lines = [_staircase(table.columns.to_numpy(float), values) for values in runs.to_numpy()]
            ax.add_collection(
                LineCollection(lines, colors=looks[name].colour, linewidths=0.6, alpha=0.6), autolim=False
            )
            ax.plot(np.full(len(runs), table.columns[-1]), runs.iloc[:, -1], **looks[name].points(3))
        improved = table.where(np.isfinite(table) & table.ne(table.shift(axis=1)))
        steps.append(improved.rename_axis(columns="budget").stack().dropna().rename("value").reset_index())
    legend = entries(looks, traces["algorithm"].unique(), line=False)
    return arrange(
        figure,
        xlabel=xlabel,
        ylabel=ylabel,
        titles=panel_titles(tables),
        legend=legend,
        data=pd.concat(steps),
    )


def _log_over_decades(samples: Iterable[ArrayLike]) -> Scale:
    known = [values for values in map(finite, samples) if values.size]
    return "log" if any(0 < 20 * values.min() < values.max() for values in known) else common_scale(known)


def _staircase(budgets: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The corners of a step curve, from its first value on."""
    steps = np.isfinite(values) & (values != np.append(np.nan, values[:-1]))
    x = np.append(np.repeat(budgets[steps], 2)[1:], budgets[-1:])
    return np.column_stack([x[: 2 * steps.sum()], np.repeat(values[steps], 2)])


@styled()
def boxes_over_time(
    traces: pd.DataFrame,
    *,
    direction: Direction = "minimize",
    xlabel: str = "time (s)",
    ylabel: str = "best objective so far",
    looks: Palette | None = None,
) -> Plot:
    """Box plots over runs of the best value so far, at an eighth, a quarter, half and all of the budget.

    A run with no value yet is worse than any value, so its whisker or box reaches into a margin.
    """
    looks, sign = looks or palette(traces["algorithm"]), 1 if direction == "minimize" else -1
    names = [name for name in looks if name in set(traces["algorithm"])]
    budgets = traces["budget"].max() / 2.0 ** np.arange(MOMENTS - 1, -1, -1)
    boxes = pd.DataFrame(
        [
            (instance, name, budget, *(sign * five))
            for instance, own in traces.groupby("instance", observed=True, sort=False)
            for name, runs in _best_values(own, budgets, sign).groupby("algorithm", observed=True)
            for budget, five in zip(
                budgets, quantiles(runs.to_numpy(), tuple(FIVE_NUMBERS.values())).T, strict=True
            )
        ],
        columns=["instance", "algorithm", "budget", *FIVE_NUMBERS],
    )
    groups = dict(list(boxes.groupby("instance", sort=False)))
    scale, width = common_scale(own[list(FIVE_NUMBERS)] for own in groups.values()), 0.8 / len(names)
    figure, axes = panels(len(groups))
    for ax, own in zip(axes, groups.values(), strict=True):
        values = own[list(FIVE_NUMBERS)].to_numpy(float, copy=True)
        number_axis(ax, "y", values, scale, ticks=4)
        if not np.isfinite(values).all():
            values[~np.isfinite(values)] = failure_margin(ax, "y", low=sign < 0, share=0.12, label="")
        ax.set_xticks(range(MOMENTS), map(number, budgets))
        ax.set_xlim(-0.5, MOMENTS - 0.5)
        left = (
            np.searchsorted(budgets, own["budget"])
            - 0.4
            + width * (own["algorithm"].map(names.index).to_numpy() + 0.1)
        )
        _draw_upright_boxes(ax, left, 0.8 * width, values, [looks[name].colour for name in own["algorithm"]])
    legend = entries(looks, names, line=False)
    height = 2.5 if len(axes) == 1 else 1.3
    return arrange(
        figure,
        xlabel=xlabel,
        ylabel=ylabel,
        titles=panel_titles(groups),
        legend=legend,
        columns=2,
        height=height,
        data=boxes,
    )


def _draw_upright_boxes(
    ax: Axes, lefts: np.ndarray, width: float, values: np.ndarray, colours: list[str]
) -> None:
    whiskers, boxes, medians = [], [], []
    for left, (best, low, median, high, worst) in zip(lefts, values, strict=True):
        middle, right = left + width / 2, left + width
        whiskers.append([(middle, best), (middle, worst)])
        boxes.append([(left, low), (right, low), (right, high), (left, high)])
        medians.append([(left, median), (right, median)])
    faces = [to_rgba(colour, 0.35) for colour in colours]
    for collection in (
        LineCollection(whiskers, colors=colours, linewidths=0.6),
        PolyCollection(boxes, facecolors=faces, edgecolors=colours, linewidths=0.6),
        LineCollection(medians, colors=colours, linewidths=1.6),
    ):
        ax.add_collection(collection, autolim=False)


@styled()
def cost_against_time(
    runs: pd.DataFrame,
    *,
    direction: Direction = "minimize",
    xlabel: str = "time (s)",
    ylabel: str = "cost",
    looks: Palette | None = None,
) -> Plot:
    """A point for each run, from columns algorithm, instance, time and value. Failures (NaN) lie in a margin."""
    looks = looks or palette(runs["algorithm"])
    groups = dict(list(runs.groupby("instance", observed=True, sort=False)))
    across, up = (common_scale(own[column] for own in groups.values()) for column in ("time", "value"))
    figure, axes = panels(len(groups))
    for ax, own in zip(axes, groups.values(), strict=True):
        ticks = 6 if len(axes) == 1 else 3
        number_axis(ax, "x", own["time"], across, ticks=ticks, margin=0.06)
        number_axis(ax, "y", own["value"], up, ticks=ticks + 1, margin=0.06)
        if own["value"].isna().any():
            own = own.fillna(
                {"value": failure_margin(ax, "y", low=direction == "maximize", share=0.12, label="")}
            )
        for name, points in own.groupby("algorithm", observed=True):
            many = len(own) > MOST_VECTOR_POINTS
            ax.plot(points["time"], points["value"], alpha=0.75, rasterized=many, **looks[name].points(3.5))
    legend, data = (
        entries(looks, runs["algorithm"].unique(), line=False),
        runs[["instance", "algorithm", "time", "value"]],
    )
    return arrange(
        figure, xlabel=xlabel, ylabel=ylabel, titles=panel_titles(groups), legend=legend, data=data
    )
