"""Progress within runs: convergence curves, and the time to reach a target."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from solverbench_analysis.figures.canvas import Plot, arrange, entries, key, panels, styled
from solverbench_analysis.figures.line_styles import LineStyle, Palette, palette, panel_titles
from solverbench_analysis.figures.scales import Scale, common_scale, finite, number_axis, share_axis
from solverbench_analysis.figures.traces import best_so_far, quantiles
from solverbench_analysis.protocol import Direction
from solverbench_analysis.stats.survival import kaplan_meier

POINTS = 120
FEWEST_TO_FIT = 3


@styled()
def convergence(
    traces: pd.DataFrame,
    *,
    direction: Direction = "minimize",
    overall: bool = False,
    xlabel: str = "time (s)",
    ylabel: str = "best objective so far",
    scale: Scale = "auto",
    looks: Palette | None = None,
) -> Plot:
    """For each instance, the median over seeds of the best value so far, in a band between the quartiles.

    With `overall`, the three curves are averaged over the instances. A run counts as worse than any
    value until its first report, so a curve starts once most seeds have one.
    """
    looks = looks or palette(traces["algorithm"])
    sign = 1 if direction == "minimize" else -1
    costs = traces.assign(value=sign * traces["value"])
    groups = [("", costs)] if overall else list(costs.groupby("instance", observed=True, sort=False))
    curves = [quartile_bands(own, sign) for _, own in groups]
    values = [np.array(list(bands.values())) for _, bands in curves]
    scale = "log" if scale == "auto" and any(_spans_decades(np.sort(finite(v))) for v in values) else scale
    scale = common_scale(values, scale)
    across: Scale = "log" if any(_spans_decades(budgets) for budgets, _ in curves) else "linear"
    figure, axes = panels(len(groups))
    for ax, (budgets, bands), every in zip(axes, curves, values, strict=True):
        ticks = 6 if len(groups) == 1 else 3
        number_axis(ax, "x", budgets, across, ticks=ticks)
        number_axis(ax, "y", every, scale, ticks=ticks + 1)
        for name, (low, median, high) in bands.items():
            line_style, known, spread = looks[name], np.isfinite(median), np.isfinite(high)
            ax.plot(
                budgets[known],
                median[known],
                drawstyle="steps-post",
                label=line_style.label,
                **line_style.line(),
            )
            if line_style.highlighted and known.any():
                shade: dict[str, Any] = {
                    "step": "post",
                    "color": line_style.colour,
                    "alpha": 0.15,
                    "linewidth": 0,
                }
                ax.fill_between(budgets[spread], low[spread], high[spread], **shade)
                ax.plot(budgets[-1], median[-1], **line_style.points(4))
    titles = [] if overall else panel_titles(name for name, _ in groups)
    data = pd.concat(
        band_table(instance, name, budgets, band)
        for (instance, _), (budgets, bands) in zip(groups, curves, strict=True)
        for name, band in bands.items()
    )
    legend = entries(looks, with_curves(data))
    return arrange(figure, xlabel=xlabel, ylabel=ylabel, titles=titles, legend=legend, data=data)


def with_curves(bands: pd.DataFrame) -> set[str]:
    """The algorithms that are drawn, from rows of `band_table`."""
    return set(bands.dropna(subset="median")["algorithm"])


def band_table(instance: object, algorithm: str, budgets: np.ndarray, band: np.ndarray) -> pd.DataFrame:
    """A curve and its band as a figure's `data`."""
    better, median, worse = np.where(np.isfinite(band), band, np.nan)
    columns = {"budget": budgets, "median": median, "better_quartile": better, "worse_quartile": worse}
    return pd.DataFrame({"instance": instance, "algorithm": algorithm, **columns})


def quartile_bands(
    costs: pd.DataFrame, sign: int, points: int = POINTS
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Budgets, from the first at which any curve starts, and each algorithm's three quartiles at them."""
    budgets = budget_steps(costs["budget"], points)
    bands = {}
    for name, runs in best_so_far(costs, budgets).groupby("algorithm", observed=True):
        grid, cells = runs.to_numpy(), runs.groupby("instance", observed=True).indices.values()
        bands[str(name)] = sign * np.mean(
            [quantiles(grid[rows], (0.25, 0.5, 0.75)) for rows in cells], axis=0
        )
    start = np.any([np.isfinite(band[1]) for band in bands.values()], axis=0).argmax()
    return budgets[start:], {name: band[:, start:] for name, band in bands.items()}


def _spans_decades(budgets: np.ndarray) -> bool:
    return bool(budgets.size and budgets[0] > 0 and budgets[-1] > 20 * budgets[0])


def budget_steps(spent: pd.Series, points: int = POINTS) -> np.ndarray:
    """From the least to the most that was spent, at even steps or, over decades, at even ratios."""
    values = finite(spent)
    values = values[values > 0]
    if not values.size:
        return np.zeros(1)
    ends = np.array([values.min(), values.max()])
    return np.unique((np.geomspace if _spans_decades(ends) else np.linspace)(ends[0], ends[1], points))


def shifted_exponential(times: np.ndarray, reached: np.ndarray) -> tuple[float, float] | None:
    """The shift and scale of greatest likelihood, when runs that did not reach the target are cut off."""
    if reached.sum() < FEWEST_TO_FIT:
        return None
    shift = times[reached].min()
    scale = np.maximum(times - shift, 0).sum() / reached.sum()
    return (float(shift), float(scale)) if scale > 0 else None


@styled()
def time_to_target(runs: pd.DataFrame, *, label: str = "time (s)", looks: Palette | None = None) -> Plot:
    """The chance of having reached the target, from columns algorithm, instance, budget and reached.

    Steps are Kaplan-Meier estimates, ticks are runs that were cut off, and thin curves are fitted
    shifted exponentials. Each instance has a panel.
    """
    looks = looks or palette(runs["algorithm"])
    groups = list(runs.dropna(subset="budget").groupby("instance", observed=True, sort=False))
    figure, axes = panels(len(groups))
    scale = common_scale(own["budget"] for _, own in groups)
    for ax, (_, own) in zip(axes, groups, strict=True):
        number_axis(ax, "x", own["budget"], scale, ticks=6 if len(groups) == 1 else 3)
        share_axis(ax)
        for name, tried in own.groupby("algorithm", observed=True):
            _draw_hits(ax, tried["budget"].to_numpy(float), tried["reached"].to_numpy(bool), looks[str(name)])
    legend = [*entries(looks, runs["algorithm"].unique()), key("shifted exponential", linewidth=0.6)]
    if not runs["reached"].all():
        legend.append(key("cut off", marker="|", markersize=7, linestyle="none"))
    titles = panel_titles(name for name, _ in groups)
    data = runs[["instance", "algorithm", "budget", "reached"]]
    return arrange(
        figure, xlabel=label, ylabel="chance of reaching the target", titles=titles, legend=legend, data=data
    )


def _draw_hits(ax: Axes, times: np.ndarray, reached: np.ndarray, line_style: LineStyle) -> None:
    curve = kaplan_meier(times, reached)
    x = np.concatenate([ax.get_xlim()[:1], curve.time, [times.max()]])
    y = np.append(0, 1 - np.asarray(curve.survival))
    y = np.append(y, y[-1])
    ax.plot(x, y, drawstyle="steps-post", label=line_style.label, **line_style.line())
    if not line_style.highlighted:
        return
    if reached.any():
        ax.plot(x[-2], y[-2], **line_style.points(4))
    cut = np.unique(times[~reached])
    ax.plot(
        cut, y[np.searchsorted(curve.time, cut, side="right")], "|", color=line_style.colour, markersize=7
    )
    if fit := shifted_exponential(times, reached):
        shift, scale = fit
        smooth = shift + (times.max() - shift) * np.linspace(0, 1, 60) ** 3
        ax.plot(
            smooth, -np.expm1((shift - smooth) / scale), color=line_style.colour, linewidth=0.6, alpha=0.75
        )
