"""How much each algorithm solves: performance profiles, data profiles and cactus plots."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from solverbench_analysis.errors import InputError
from solverbench_analysis.figures.canvas import (
    MUTED,
    Plot,
    arrange,
    by_instance,
    entries,
    key,
    panels,
    styled,
)
from solverbench_analysis.figures.line_styles import Palette, palette
from solverbench_analysis.figures.scales import Scale, failure_margin, finite, number_axis, share_axis
from solverbench_analysis.figures.steps import cumulative, draw_steps, thinned
from solverbench_analysis.figures.traces import first_hits
from solverbench_analysis.protocol import Direction

Measure = Literal["ratio", "difference"]


def profile_measure(scores: pd.DataFrame) -> Measure:
    """Ratios, unless there is a negative score, or a zero beside a score that is not."""
    low, high = scores.min(axis=1), scores.where(np.isfinite(scores)).max(axis=1)
    return "difference" if ((low < 0) | ((low == 0) & (high > 0))).any() else "ratio"


def distance_to_best(scores: pd.DataFrame, direction: Direction, measure: Measure) -> pd.DataFrame:
    """Each score against the best in its row. A failure stays NaN."""
    scores = scores.where(np.isfinite(scores))
    best = scores.min(axis=1) if direction == "minimize" else scores.max(axis=1)
    if measure == "difference":
        return scores.sub(best, axis=0).abs()
    if profile_measure(scores) != "ratio":
        raise InputError(
            'scores: a ratio to a zero or negative score means nothing; use measure="difference"'
        )
    ratios = scores.div(best, axis=0) if direction == "minimize" else scores.rdiv(best, axis=0)
    return ratios.mask(scores.eq(best, axis=0), 1.0)


@styled()
def performance_profile(
    scores: pd.DataFrame,
    *,
    direction: Direction = "minimize",
    measure: Measure | None = None,
    label: str = "score",
    looks: Palette | None = None,
) -> Plot:
    """Dolan and Moré's profile of an instance x algorithm table, in which NaN is a failure.

    The best on an instance is the best of the columns given, so selecting columns recomputes the profile.
    """
    measure = measure or profile_measure(scores)
    distances = distance_to_best(scores, direction, measure)
    figure, (ax,) = panels()
    start = 1.0 if measure == "ratio" else 0.0
    values = np.append(finite(distances), start)
    if values.max() == start:
        values = np.append(values, start + 1)
    number_axis(ax, "x", values, "log" if measure == "ratio" and values.max() > 8 else "auto")
    looks = looks or palette(scores.columns)
    curves = {name: cumulative(distances[name]) for name in scores.columns}
    _draw_shares(ax, curves, looks, "failed")
    ratio = "ratio to the best" if direction == "minimize" else "factor below the best"
    what = ratio if measure == "ratio" else "distance from the best"
    return arrange(
        figure,
        xlabel=f"{label}: {what} on the instance",
        ylabel="share of instances",
        legend=entries(looks, scores.columns),
        data=by_instance(distances),
        top=0.2,
    )


@styled()
def data_profile(
    traces: pd.DataFrame,
    *,
    tolerance: float = 0.01,
    direction: Direction = "minimize",
    dimensions: Mapping[str, float] | None = None,
    label: str = "evaluations",
    looks: Palette | None = None,
) -> Plot:
    """Moré and Wild's profile: the share of runs that have converged, by the budget spent.

    A run has converged once it is within `tolerance` of the way from the instance's worst first value to
    the best value of any run given. With `dimensions`, a budget counts in units of dimension + 1.
    """
    sign = 1 if direction == "minimize" else -1
    costs = traces.assign(value=sign * traces["value"]).sort_values("budget", kind="stable")
    firsts = costs.groupby(["instance", "algorithm", "seed"], observed=True, dropna=False)["value"].first()
    start = firsts.groupby("instance", observed=True).max()
    best = costs.groupby("instance", observed=True)["value"].min()
    hits = first_hits(costs, best + tolerance * (start - best))
    if dimensions:
        hits["budget"] /= hits["instance"].map(dimensions).astype(float) + 1
        label = f"{label} / (dimension + 1)"
    hits["weight"] = 1 / hits.groupby(["algorithm", "instance"], observed=True)["reached"].transform("size")
    curves = {
        str(name): cumulative(runs["budget"].where(runs["reached"]), runs["weight"] / runs["weight"].sum())
        for name, runs in hits.groupby("algorithm", observed=True)
    }
    figure, (ax,) = panels()
    number_axis(ax, "x", hits["budget"])
    looks = looks or palette(traces["algorithm"])
    _draw_shares(ax, curves, looks, "never")
    return arrange(
        figure,
        xlabel=label,
        ylabel="share of runs converged",
        legend=entries(looks, curves),
        top=0.2,
        data=hits,
    )


def _draw_shares(
    ax: Axes, curves: Mapping[str, tuple[np.ndarray, np.ndarray]], looks: Palette, rest: str
) -> None:
    share_axis(ax)
    for name, (places, heights) in curves.items():
        draw_steps(ax, places, heights, looks[name])
    ends = {name: heights[-1] if heights.size else 0.0 for name, (_, heights) in curves.items()}
    short = [name for name, end in ends.items() if end < 1 - 1e-9]
    if short:
        show_shortfall(ax, {name: ends[name] for name in short}, looks, rest)


def show_shortfall(
    ax: Axes, ends: Mapping[str, float], looks: Palette, label: str, *, low: bool = False
) -> None:
    """In a margin, a bar for each highlighted curve from its end up to 100%: the share with no value."""
    shown = [name for name in looks if name in ends and looks[name].highlighted]
    share = max(0.06, 0.012 * (len(shown) + 1))
    failure_margin(ax, "x", low=low, share=share, label=label)
    width = share / (1 + share)
    for i, name in enumerate(shown, 1):
        x = (0 if low else 1 - width) + width * i / (len(shown) + 1)
        ax.plot([x, x], [ends[name], 1], transform=ax.get_yaxis_transform(), **looks[name].line())


@styled()
def cactus(
    runs: pd.DataFrame,
    *,
    cutoff: float | None = None,
    virtual_best: pd.Series | None = None,
    label: str = "time (s)",
    scale: Scale = "auto",
    looks: Palette | None = None,
) -> Plot:
    """Solved instances in order of time, from columns algorithm, instance and value (NaN: not solved).

    With several runs on an instance, each counts as its share of that instance.
    `virtual_best` holds the best time on each instance.
    """
    looks = looks or palette(runs["algorithm"])
    weights = np.full(len(runs), np.nan)
    figure, (ax,) = panels()
    spent = np.append(finite(runs["value"]), cutoff or [])
    # The contest is among the slowest runs, which a logarithmic axis would squeeze together.
    if scale == "auto" and spent.size:
        scale = "linear" if np.quantile(spent, 0.8) > spent.max() / 10 else "log"
    number_axis(ax, "y", spent, scale, ticks=5)
    most = 1.0
    for name, rows in runs.groupby("algorithm", observed=True).indices.items():
        own = runs.iloc[rows]  # one algorithm at a time, so that a million runs are not copied at once
        weights[rows] = 1 / own.groupby("instance", observed=True)["value"].transform("size").to_numpy()
        times, solved = thinned(*cumulative(own["value"], weights[rows]))
        line_style = looks[str(name)]
        ax.plot(np.append(0, solved)[: 2 * solved.size], np.append(times[:1], times), drawstyle="steps-pre",
                label=line_style.label, **line_style.line())  # fmt: skip
        if line_style.highlighted:
            ax.plot(solved[-1:], times[-1:], **line_style.points())
        most = max([most, *solved[-1:]])
    legend = entries(looks, runs["algorithm"].unique())
    if virtual_best is not None:
        times, solved = thinned(*cumulative(virtual_best, np.ones(len(virtual_best))))
        ax.plot(solved, times, drawstyle="steps-pre", color=MUTED, linewidth=0.8, linestyle="--")
        legend.append(key("virtual best", linestyle="--"))
        most = max([most, *solved[-1:]])
    number_axis(ax, "x", [0, most], "linear", ticks=min(6, int(most)))
    if cutoff:
        ax.axhline(cutoff, color=MUTED, linewidth=0.7, linestyle=":")
        legend.append(key("time limit", linestyle=":"))
    xlabel = f"instances solved, of {runs['instance'].nunique():,}"
    return arrange(
        figure,
        xlabel=xlabel,
        ylabel=label,
        legend=legend,
        data=runs[["instance", "algorithm", "value"]].assign(weight=weights),
    )
