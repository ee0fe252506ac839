"""One quantity against another: pairwise scatter, quality against time, scaling, and run-time bars."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from solverbench_analysis.figures.canvas import (
    GAP,
    INK,
    MUTED,
    SMALL,
    Plot,
    arrange,
    by_instance,
    entries,
    key,
    panels,
    styled,
)  # fmt: skip
from solverbench_analysis.figures.line_styles import Palette, palette, panel_titles
from solverbench_analysis.figures.scales import (
    Scale,
    common_scale,
    failure_margin,
    finite,
    number_axis,
    row_axis,
)
from solverbench_analysis.protocol import Direction
from solverbench_analysis.wording import number

MOST_VECTOR_POINTS = 600  # more are drawn as one image, which keeps files small

Fits = Mapping[str, Callable[[np.ndarray], np.ndarray]]  # algorithm -> its curve, as a function of sizes


@styled()
def scatter(
    scores: pd.DataFrame,
    reference: str,
    rivals: Sequence[str],
    *,
    direction: Direction = "minimize",
    label: str = "score",
    scale: Scale = "auto",
    looks: Palette | None = None,
) -> Plot:
    """A point for each instance: the reference across, a rival up. Failures (NaN) lie in the margins."""
    looks = looks or palette([reference, *rivals])
    figure, axes = panels(len(rivals))
    alone = len(rivals) == 1
    scale = common_scale((scores[[reference, rival]] for rival in rivals), scale)
    for ax, rival in zip(axes, rivals, strict=True):
        points = scores[[reference, rival]].to_numpy(float, copy=True)
        for which in "xy":
            number_axis(ax, which, points, scale, ticks=5 if len(rivals) < 3 else 3)
        ax.plot(ax.get_xlim(), ax.get_xlim(), color=MUTED, linewidth=0.6)
        failed = ~np.isfinite(points)
        if failed.any():
            low, text = direction == "maximize", "failed" if alone else ""
            points[failed], _ = [failure_margin(ax, which, low=low, share=0.09, label=text) for which in "xy"]
        style = looks[rival].points(4 if len(points) < 100 else 3)
        ax.plot(*points.T, alpha=0.65, rasterized=len(points) > MOST_VECTOR_POINTS, gid="instances", **style)
    own = looks[reference].label
    return arrange(
        figure,
        xlabel=f"{own}: {label}",
        ylabel=f"{looks[rivals[0]].label if alone else 'rival'}: {label}",
        titles=[] if alone else [looks[rival].label for rival in rivals],
        height=2.6 if alone else 2.2 if len(rivals) == 2 else 1.7,
        top=0.2 if alone else 0.1,
        aspect=1,
        data=by_instance(scores[[reference, *rivals]]),
    )


def non_dominated(points: pd.DataFrame, direction: Direction = "minimize") -> list[str]:
    """The algorithms that no other matches in both `time` and `quality` and beats in one, fastest first."""
    known = points[["time", "quality"]].dropna().sort_values("time")
    costs = known.to_numpy(float) * (1, 1 if direction == "minimize" else -1)
    beaten = ((costs[:, None] <= costs).all(axis=2) & (costs[:, None] < costs).any(axis=2)).any(axis=0)
    return list(known.index[~beaten])


@styled()
def quality_against_time(
    points: pd.DataFrame,
    *,
    direction: Direction = "minimize",
    xlabel: str = "time (s)",
    ylabel: str = "quality",
    looks: Palette | None = None,
) -> Plot:
    """A point for each algorithm (the index), from columns time and quality; the non-dominated are ringed."""
    looks = looks or palette(points.index)
    figure, (ax,) = panels()
    for which, column in zip("xy", ("time", "quality"), strict=True):
        number_axis(ax, which, points[column], margin=0.08)
    front = points.loc[non_dominated(points, direction)]
    ring: dict[str, Any] = {
        "marker": "o",
        "markersize": 12,
        "markerfacecolor": "none",
        "markeredgewidth": 0.8,
        "color": INK,
    }
    ax.plot(front["time"], front["quality"], drawstyle="steps-post", color=MUTED, linewidth=0.7)
    ax.plot(front["time"], front["quality"], linestyle="none", gid="non-dominated", **ring)
    for name, point in points.iterrows():
        ax.plot(point["time"], point["quality"], **looks[name].points(6.5))
    legend = [
        *entries(looks, points.index, line=False),
        key("non-dominated", linestyle="none", **ring | {"markersize": 8}),
    ]
    return arrange(
        figure,
        xlabel=xlabel,
        ylabel=ylabel,
        legend=legend,
        height=2.2,
        data=points.rename_axis("algorithm").reset_index(),
    )


@styled()
def scaling(
    scores: pd.DataFrame,
    sizes: pd.Series,
    *,
    fits: Fits | None = None,
    xlabel: str = "size",
    ylabel: str = "time (s)",
    looks: Palette | None = None,
) -> Plot:
    """Scores against sizes on logarithmic axes, with fitted curves. Failures (NaN) lie in the margin."""
    looks = looks or palette(scores.columns)
    figure, (ax,) = panels()
    _draw_growth(ax, scores, sizes, fits or {}, looks, (sizes.reindex(scores.index), scores))
    legend = entries(looks, scores.columns, line=bool(fits))
    data = by_instance(pd.concat([sizes.reindex(scores.index).rename(xlabel), scores], axis=1))
    return arrange(figure, xlabel=xlabel, ylabel=ylabel, legend=legend, right=0.45, data=data)


@styled()
def scaling_by_class(
    scores: pd.DataFrame,
    sizes: pd.Series,
    classes: pd.Series,
    *,
    fits: Mapping[str, Fits] | None = None,
    xlabel: str = "size",
    ylabel: str = "time (s)",
    looks: Palette | None = None,
) -> Plot:
    """`scaling` with a panel for each class, all on the same axes. `fits` goes by class, then algorithm."""
    looks, fits = looks or palette(scores.columns), fits or {}
    sizes, classes = sizes.reindex(scores.index), classes.reindex(scores.index)
    groups = dict(list(scores.groupby(classes)))
    figure, axes = panels(len(groups))
    for ax, (label, own) in zip(axes, groups.items(), strict=True):
        _draw_growth(ax, own, sizes, fits.get(label, {}), looks, (sizes, scores), alone=False)
    legend = entries(looks, scores.columns, line=any(fits.values()))
    data = by_instance(pd.concat([classes.rename("class"), sizes.rename(xlabel), scores], axis=1))
    return arrange(
        figure, xlabel=xlabel, ylabel=ylabel, titles=panel_titles(groups), legend=legend, data=data
    )


def _draw_growth(
    ax: Axes,
    scores: pd.DataFrame,
    sizes: pd.Series,
    fits: Fits,
    looks: Palette,
    extent: tuple[pd.Series, pd.DataFrame],
    alone: bool = True,
) -> None:
    """`extent` has the sizes and scores that the axes must hold."""
    x = sizes.reindex(scores.index).to_numpy(float)
    values = scores.to_numpy(float)[np.isfinite(x)]
    x = finite(x)
    number_axis(ax, "x", extent[0], "log", ticks=6 if alone else 3)
    number_axis(ax, "y", extent[1][extent[0].notna()], "log", ticks=6 if alone else 4)
    top = ax.get_ylim()[1]
    if not np.isfinite(extent[1][extent[0].notna()]).all(axis=None):
        values = np.where(
            np.isfinite(values), values, failure_margin(ax, "y", label="failed" if alone else "")
        )
    for name, y in zip(scores.columns, values.T, strict=True):
        ax.plot(x, y, alpha=0.55, rasterized=values.size > MOST_VECTOR_POINTS, **looks[name].points(3.5))
        if name in fits:
            smooth = np.geomspace(x[x > 0].min(), x.max(), 80)
            fit = fits[name](smooth)
            ax.plot(smooth[fit <= top], fit[fit <= top], **looks[name].line())


@styled()
def run_time_bars(times: pd.DataFrame, *, label: str = "mean time (s)", looks: Palette | None = None) -> Plot:
    """A bar for each algorithm (the index), from the column aggregate or mean; low and high add an interval."""
    looks = looks or palette(times.index)
    times = times.loc[[name for name in looks if name in times.index]]
    figure, (ax,) = panels()
    height = row_axis(ax, [looks[name].label for name in times.index])
    ends = times.max(axis=1)
    # Always linear: the length of a bar on a logarithmic axis means nothing.
    number_axis(ax, "x", np.append(finite(ends) * 1.12, 0), "linear")
    ax.set_xlim(left=0)
    rows, lengths = np.arange(len(times)), times["aggregate" if "aggregate" in times else "mean"]
    ax.barh(rows, lengths, height=0.62, color=[looks[name].colour for name in times.index], alpha=0.55)
    if "low" in times:
        ax.hlines(rows, times["low"], times["high"], color=INK, linewidth=0.9)
    for y, (mean, end) in enumerate(zip(lengths, ends, strict=True)):
        if np.isfinite(mean):
            ax.text(end, y, GAP + number(mean), size=SMALL, va="center")
    return arrange(figure, height=height, xlabel=label, data=times.rename_axis("algorithm").reset_index())
