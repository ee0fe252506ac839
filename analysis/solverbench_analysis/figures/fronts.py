"""Fronts beside their reference, attainment surfaces, and indicators against evaluations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import moocore
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from solverbench_analysis.figures.anytime import band_table, with_curves
from solverbench_analysis.figures.canvas import (
    MUTED,
    SMALL,
    WIDTH,
    Plot,
    arrange,
    entries,
    fitted,
    key,
    panels,
    styled,
)
from solverbench_analysis.figures.line_styles import GREY, Palette, panel_titles
from solverbench_analysis.figures.scales import common_scale, number_axis
from solverbench_analysis.figures.traces import quantiles

MOST_POINTS = 300  # of one set; more would only blot each other out
MOST_LINES = 100


@dataclass(frozen=True)
class Panel:
    """One task. Points are in the objectives' own signs."""

    title: str
    signs: np.ndarray  # -1 where an objective is maximised
    reference: np.ndarray
    runs: Mapping[str, Sequence[np.ndarray]]  # algorithm -> each run's front, from the best run to the worst

    def median(self, algorithm: str) -> np.ndarray:
        fronts = self.runs[algorithm]
        return fronts[len(fronts) // 2] if len(fronts) else self.reference[:0]

    @property
    def drawn(self) -> np.ndarray:
        return np.vstack([self.reference, *map(self.median, self.runs)])


def _points(tasks: Sequence[Panel], every_run: bool = False) -> pd.DataFrame:
    """The points of each algorithm's median run, or of all its runs, as a figure's `data`."""
    parts = []
    for task in tasks:
        objectives = [f"f{number}" for number in range(1, len(task.signs) + 1)]
        for name, fronts in task.runs.items():
            for rank, front in enumerate(fronts, 1):
                if every_run or rank == len(fronts) // 2 + 1:
                    labels = {"task": task.title, "algorithm": name, "rank_of_run": rank}
                    parts.append(pd.DataFrame(labels | dict(zip(objectives, front.T, strict=True))))
    return pd.concat(parts or [pd.DataFrame()], ignore_index=True)


def thinned(points: np.ndarray, most: int = MOST_POINTS) -> np.ndarray:
    """Each point in turn is the one farthest from those already taken, so outliers and gaps stay in sight."""
    if len(points) <= most:
        return points
    unit = points / np.where((span := np.ptp(points, axis=0)) > 0, span, 1)
    taken, distance = [int(points[:, 0].argmin())], np.full(len(points), np.inf)
    while len(taken) < most:
        distance = np.minimum(distance, ((unit - unit[taken[-1]]) ** 2).sum(axis=1))
        taken.append(int(distance.argmax()))
    return points[sorted(set(taken))]


def _reference_key(label: str) -> Any:
    return key(label, color=GREY, marker="o", markersize=3, linestyle="none")


def _flat_axes(ax: Axes, points: np.ndarray, single: bool) -> None:
    for which, values in zip("xy", points.T, strict=True):
        number_axis(ax, which, values, "linear", ticks=6 if single else 3)


@styled()
def fronts_2d(tasks: Sequence[Panel], looks: Palette, reference: str = "reference front") -> Plot:
    """Each algorithm's median run, over the reference front."""
    figure, axes = panels(len(tasks))
    for ax, task in zip(axes, tasks, strict=True):
        _flat_axes(ax, task.drawn, len(tasks) == 1)
        ax.plot(*thinned(task.reference).T, "o", color=GREY, markersize=2, markeredgewidth=0, zorder=2)
        for name in task.runs:
            ax.plot(*thinned(task.median(name), MOST_POINTS // 3).T, alpha=0.85, **looks[name].points(2.8))
    legend = [*entries(looks, tasks[0].runs, line=False), _reference_key(reference)]
    titles = panel_titles(task.title for task in tasks)
    return arrange(figure, xlabel="f1", ylabel="f2", titles=titles, legend=legend, data=_points(tasks))


def attained(fronts: Sequence[np.ndarray], count: int) -> np.ndarray:
    """The corners, from left to right, of the region that at least `count` of these fronts of costs reach."""
    found = [front for front in fronts if len(front)]
    if len(found) < count:
        return np.empty((0, 2))
    sets = np.repeat(np.arange(len(found)), [len(front) for front in found])
    corners = moocore.eaf(np.vstack(found), sets, percentiles=[100 * (count - 0.5) / len(found)])[:, :2]
    return corners[corners[:, 0].argsort()]


@styled()
def attainment(tasks: Sequence[Panel], looks: Palette, reference: str = "reference front") -> Plot:
    """What half of an algorithm's runs reach, in a band from what any run reaches to what all do."""
    figure, axes = panels(len(tasks))
    for ax, task in zip(axes, tasks, strict=True):
        surfaces = {
            name: [
                attained([task.signs * one for one in fronts], n)
                for n in (1, len(fronts) // 2 + 1, len(fronts))
            ]
            for name, fronts in task.runs.items()
            if len(fronts)
        }
        shown = [task.signs * corners for levels in surfaces.values() for corners in levels[:2]]
        _flat_axes(ax, np.vstack([task.reference, *shown]), len(tasks) == 1)
        limits = np.array([ax.get_xlim(), ax.get_ylim()]) * task.signs[:, None]
        steps, worst = np.linspace(limits[0].min(), limits[0].max(), 400), limits[1].max() + np.ptp(limits[1])
        ax.plot(*thinned(task.reference).T, "o", color=GREY, markersize=2, markeredgewidth=0, zorder=2)
        for name, levels in surfaces.items():
            best, median, last = (
                task.signs[1]
                * np.append(worst, corners[:, 1])[np.searchsorted(corners[:, 0], steps, "right")]
                for corners in levels
            )
            across = task.signs[0] * steps
            ax.fill_between(
                across, best, last, step="post", color=looks[name].colour, alpha=0.13, linewidth=0
            )
            ax.plot(across, median, drawstyle="steps-post", **looks[name].line(1.0))
    legend = [*entries(looks, tasks[0].runs), _reference_key(reference)]
    titles = panel_titles(task.title for task in tasks)
    return arrange(
        figure, xlabel="f1", ylabel="f2", titles=titles, legend=legend, data=_points(tasks, every_run=True)
    )


def space_axes(ax: Any, points: np.ndarray, letter: str, flipped: bool = False) -> None:
    """Three axes that hold these points, seen from the side that a front faces away from."""
    ax.view_init(elev=24, azim=225 if flipped else 45)
    for number, (axis, limit) in enumerate(zip((ax.xaxis, ax.yaxis, ax.zaxis), "xyz", strict=True)):
        low, high = (points[:, number].min(), points[:, number].max()) if len(points) else (0, 1)
        room = 0.03 * (high - low) or 0.5
        getattr(ax, f"set_{limit}lim")(low - room, high + room)
        axis.set_major_locator(MaxNLocator(3))
        axis.set_pane_color((1, 1, 1, 0))
        axis.set_label_text(f"{letter}{number + 1}", size=SMALL, color=MUTED)
        axis.labelpad = -8
    ax.tick_params(labelsize=SMALL - 1, pad=-3)


@styled()
def fronts_3d(tasks: Sequence[Panel], looks: Palette) -> Plot:
    """A row for each task and a column for each algorithm, with the reference front in grey."""
    names = list(tasks[0].runs)
    side = min(WIDTH / len(names), 2.4)
    height, left = len(tasks) * (side + 0.1), (WIDTH - side * len(names)) / 2
    figure = Plot(figsize=(WIDTH, height))
    figure.data = _points(tasks)
    for row, task in enumerate(tasks):
        for column, name in enumerate(names):
            x, y = left + column * side, height - (row + 1) * (side + 0.1)
            box = (
                (x + 0.14 * side) / WIDTH,
                (y + 0.1 * side) / height,
                0.82 * side / WIDTH,
                0.82 * side / height,
            )
            ax: Any = figure.add_axes(box, projection="3d", computed_zorder=False)
            space_axes(ax, task.drawn, "f", flipped=bool((task.signs < 0).all()))
            ax.plot(*thinned(task.reference).T, "o", color=GREY, markersize=1.5, markeredgewidth=0)
            ax.plot(*thinned(task.median(name)).T, **looks[name].points(2.2))
            title = fitted(f"{looks[name].label} on {task.title}", side - 0.1)
            figure.text((x + side / 2) / WIDTH, (y + side + 0.05) / height, title, ha="center", va="top")
    return figure


def polylines(points: np.ndarray) -> np.ndarray:
    """Each point as a line across the axes 1, 2, 3 and so on."""
    places = np.broadcast_to(np.arange(1.0, points.shape[1] + 1), points.shape)
    return np.stack([places, points], axis=-1)


def parallel_axes(ax: Axes, points: np.ndarray, letter: str) -> None:
    count = points.shape[1]
    number_axis(ax, "y", points, "linear", ticks=3)
    places = range(1, count + 1, -(-count // 8))
    ax.set_xticks(places, [f"{letter}{place}" for place in places])
    ax.set_xlim(0.9, count + 0.1)


@styled()
def parallel_coordinates(tasks: Sequence[Panel], looks: Palette, reference: str = "reference front") -> Plot:
    """A row for each task and a column for each algorithm. A line is a point."""
    names = list(tasks[0].runs)
    cells = [(task, name) for task in tasks for name in names]
    figure, axes = panels(len(cells))
    for ax, (task, name) in zip(axes, cells, strict=True):
        parallel_axes(ax, task.drawn, "f")
        if len(task.reference):  # its lines are often hidden, and its extent should not be
            places = np.arange(1, len(task.signs) + 1)
            ax.fill_between(
                places, task.reference.min(axis=0), task.reference.max(axis=0), color=GREY, alpha=0.3, lw=0
            )
        for points, colour, alpha in (
            (task.reference, GREY, 0.7),
            (task.median(name), looks[name].colour, 0.5),
        ):
            lines = list(polylines(thinned(points, MOST_LINES)))
            ax.add_collection(
                LineCollection(lines, colors=colour, linewidths=0.4, alpha=alpha), autolim=False
            )
    titles = [f"{looks[name].label} on {task.title}" for task, name in cells]
    legend = [key(reference, color=GREY)]
    return arrange(
        figure,
        ylabel="objective value",
        titles=titles,
        legend=legend,
        columns=len(names),
        height=1.2,
        data=_points(tasks),
    )


@styled()
def indicator_curves(
    curves: Mapping[str, Mapping[str, np.ndarray]], budgets: np.ndarray, looks: Palette, label: str, sign: int
) -> Plot:
    """From title -> algorithm -> run x budget, where NaN is worst: the median in a band between the quartiles.

    An indicator may get worse as a run goes on, so these are no curves of the best so far.
    """
    bands = {
        title: {
            name: sign * quantiles(np.where(np.isnan(runs), np.inf, sign * runs), (0.25, 0.5, 0.75))
            for name, runs in own.items()
            if len(runs)
        }
        for title, own in curves.items()
    }
    values = [np.array(list(own.values())) for own in bands.values()]
    scale = common_scale(values) if sign > 0 else "linear"
    figure, axes = panels(len(bands))
    for ax, own, every in zip(axes, bands.values(), values, strict=True):
        ticks = 6 if len(bands) == 1 else 3
        number_axis(ax, "x", np.append(0, budgets), "linear", ticks=ticks)
        number_axis(ax, "y", every, scale, ticks=ticks + 1)
        for name, band in own.items():
            low, median, high = np.where(np.isfinite(band), band, np.nan)
            ax.plot(budgets, median, **looks[name].line())
            ax.fill_between(budgets, low, high, color=looks[name].colour, alpha=0.15, linewidth=0)
            ax.plot(budgets[-1], median[-1], **looks[name].points(4))
    data = pd.concat(
        band_table(title, name, budgets, band) for title, own in bands.items() for name, band in own.items()
    )
    legend = entries(looks, with_curves(data))
    return arrange(
        figure, xlabel="evaluations", ylabel=label, titles=panel_titles(curves), legend=legend, data=data
    )
