"""Runs as an animation: their points in decision and objective space, as the evaluations go by."""

import bisect
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from subprocess import run
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from PIL import Image

from solverbench_analysis.errors import InputError
from solverbench_analysis.figures.canvas import Plot, entries, fitted, key, styled
from solverbench_analysis.figures.fronts import MOST_LINES, parallel_axes, polylines, space_axes, thinned
from solverbench_analysis.figures.line_styles import GREY, LineStyle, Palette
from solverbench_analysis.figures.scales import number_axis

PANEL = (3.6, 3.0)  # inches
DPI = 100
Update = Callable[[float], None]  # shows the state after so many evaluations


@dataclass(frozen=True)
class Frame:
    evaluations: float
    objectives: np.ndarray
    feasible: np.ndarray
    points: np.ndarray | None = None  # None where populations were not stored


@dataclass(frozen=True)
class AlgorithmFrames:
    """One run on one task."""

    frames: Sequence[Frame]
    best: np.ndarray  # with one objective: the evaluations and value of each improvement

    def at(self, evaluations: float) -> Frame | None:
        place = bisect.bisect_right(self.frames, evaluations, key=lambda frame: frame.evaluations)
        return self.frames[place - 1] if place else None


@dataclass(frozen=True)
class Animation:
    title: str
    algorithms: Mapping[str, AlgorithmFrames]  # by name
    looks: Palette
    moments: Sequence[float]  # evaluations
    bounds: np.ndarray  # two rows
    reference: np.ndarray
    optimum: float | None = None

    @property
    def has_points(self) -> bool:
        return any(
            frame.points is not None for algorithm in self.algorithms.values() for frame in algorithm.frames
        )


def ffmpeg() -> str:
    if program := shutil.which("ffmpeg"):
        return program
    raise InputError("an MP4 needs ffmpeg on PATH; install it, or write a .gif")


def write_animation(animation: Animation, path: Path, kind: str, fps: float, side_by_side: bool) -> None:
    """`kind` is gif or mp4. The last picture is held for a second."""
    images = list(_images(animation, side_by_side))
    if kind == "gif":
        durations = [round(1000 / fps)] * (len(images) - 1) + [1000]
        images[0].save(path, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0)
        return
    source = [
        "-f",
        "rawvideo",
        "-pix_fmt",
        "rgb24",
        "-s",
        "{}x{}".format(*images[0].size),
        "-r",
        str(fps),
        "-i",
        "-",
    ]
    even = "pad=ceil(iw/2)*2:ceil(ih/2)*2:color=white"
    target = ["-vf", even, "-pix_fmt", "yuv420p", "-f", "mp4", "-y", f"file:{path}"]
    content = b"".join(image.tobytes() for image in [*images, *images[-1:] * int(fps)])
    done = run([ffmpeg(), "-loglevel", "error", *source, *target], input=content, capture_output=True)
    if done.returncode:
        raise InputError(f"ffmpeg failed: {done.stderr.decode(errors='replace').strip()[-300:]}")


def _images(animation: Animation, side_by_side: bool) -> Iterator[Image.Image]:
    """Side by side, each algorithm has a column. Overlaid, the two spaces are side by side."""
    groups = [[name] for name in animation.algorithms] if side_by_side else [list(animation.algorithms)]
    spaces = [_decisions, _objectives] if animation.has_points else [_objectives]
    rows, columns = (len(spaces), len(groups)) if len(groups) > 1 else (1, len(spaces))
    width, height = max(PANEL[0] * columns, 4.8), PANEL[1] * rows + 0.7
    with styled():
        figure = Plot(figsize=(width, height), dpi=DPI)
        canvas = FigureCanvasAgg(figure)
        margins = {
            "left": 0.7 / width,
            "right": 1 - 0.2 / width,
            "top": 1 - 0.6 / height,
            "bottom": 0.8 / height,
        }
        grid = figure.add_gridspec(rows, columns, wspace=0.28, hspace=0.36, **margins)
        updates = []
        for place, (space, names) in enumerate((space, names) for space in spaces for names in groups):
            ax, own = space(figure, grid[place], animation, names)
            title = "decision space" if space is _decisions else "objective space"
            ax.set_title(
                f"{animation.looks[names[0]].label}: {title}" if len(groups) > 1 else title.capitalize()
            )
            updates += own
        legend = entries(animation.looks, animation.algorithms, line=False)
        if len(animation.reference):
            legend.append(key("reference front", color=GREY, marker="o", markersize=3, linestyle="none"))
        if not all(
            frame.feasible.all() for algorithm in animation.algorithms.values() for frame in algorithm.frames
        ):
            legend.append(key("infeasible", marker="x", markersize=4, linestyle="none"))
        figure.legend(*zip(*legend, strict=True), loc="lower center", ncols=min(len(legend), 5))
        figure.text(
            0.15 / width, 1 - 0.12 / height, fitted(animation.title, width - 1.9, 9), size=9, va="top"
        )
        counter = figure.text(1 - 0.15 / width, 1 - 0.12 / height, "", size=9, ha="right", va="top")
        for moment in animation.moments:
            counter.set_text(f"{moment:,.0f} evaluations")
            for update in updates:
                update(moment)
            canvas.draw()
            yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _decisions(figure: Plot, cell: Any, animation: Animation, names: list[str]) -> tuple[Any, list[Update]]:
    """Past three variables, each is drawn as a share of its range."""
    low, high = animation.bounds
    many = len(low) not in (2, 3)
    zero, unit = (low, np.where(high > low, high - low, 1)) if many else (0, 1)
    ax = _axes(figure, cell, (animation.bounds - zero) / unit, "x")
    if many:
        ax.set_ylabel("share of the range")

    def points(frame: Frame) -> np.ndarray:
        return np.empty((0, len(low))) if frame.points is None else (frame.points - zero) / unit

    return ax, [
        _cloud(ax, animation.algorithms[name], animation.looks[name], points, len(low)) for name in names
    ]


def _objectives(figure: Plot, cell: Any, animation: Animation, names: list[str]) -> tuple[Any, list[Update]]:
    count = animation.reference.shape[1]
    if count == 1:
        return _curves(figure.add_subplot(cell), animation, names)

    def extent(moment: float) -> np.ndarray:
        """All that is still to come, so that the view only ever closes in."""
        frames = [
            one
            for algorithm in animation.algorithms.values()
            for one in (algorithm.at(moment), *algorithm.frames)
            if one
        ]
        now = [algorithm.at(moment) for algorithm in animation.algorithms.values()]
        later = [one for one in frames if one.evaluations > moment or any(one is other for other in now)]
        points = np.vstack([animation.reference, *(frame.objectives for frame in later)])
        return points[np.isfinite(points).all(axis=1)]

    ax = _axes(figure, cell, extent(0), "f")
    if count > 3:
        ax.add_collection(
            LineCollection(list(polylines(thinned(animation.reference, MOST_LINES))), colors=GREY, lw=0.4)
        )
    else:
        ax.plot(*thinned(animation.reference).T, "o", color=GREY, markersize=2, markeredgewidth=0)
    clouds = [
        _cloud(ax, animation.algorithms[name], animation.looks[name], lambda one: one.objectives, count)
        for name in names
    ]
    return ax, [lambda moment: _fit(ax, extent(moment), "f"), *clouds]


def _axes(figure: Plot, cell: Any, points: np.ndarray, letter: str) -> Any:
    options: dict[str, Any] = {"projection": "3d", "computed_zorder": False} if points.shape[1] == 3 else {}
    ax = figure.add_subplot(cell, **options)
    _fit(ax, points, letter)
    return ax


def _fit(ax: Any, points: np.ndarray, letter: str) -> None:
    if points.shape[1] == 3:
        space_axes(ax, points, letter)
    elif points.shape[1] == 2:
        number_axis(ax, "x", points[:, 0], "linear", ticks=4)
        number_axis(ax, "y", points[:, 1], "linear", ticks=4)
        ax.set(xlabel=f"{letter}1", ylabel=f"{letter}2")
    else:
        parallel_axes(ax, points, letter)


def _cloud(
    ax: Any,
    algorithm: AlgorithmFrames,
    line_style: LineStyle,
    select: Callable[[Frame], np.ndarray],
    count: int,
) -> Update:
    if count > 3:
        lines = ax.add_collection(
            LineCollection([], colors=line_style.colour, linewidths=0.5, alpha=0.45), autolim=False
        )
    else:
        nothing: list[list[float]] = [[]] * max(count, 2)
        cross = {"marker": "x", "markeredgewidth": 0.6, "alpha": 0.6}
        marks = [ax.plot(*nothing, **line_style.points(3.5) | style)[0] for style in ({"alpha": 0.8}, cross)]

    def update(moment: float) -> None:
        frame = algorithm.at(moment)
        points = select(frame) if frame else np.empty((0, count))
        if count > 3:
            lines.set_segments(list(polylines(thinned(points, MOST_LINES))))
            return
        feasible = frame.feasible[: len(points)] if frame else np.empty(0, bool)
        points = polylines(points)[:, 0] if count == 1 else points
        for mark, own in zip(marks, (points[feasible], points[~feasible]), strict=True):
            (mark.set_data_3d if count == 3 else mark.set_data)(*own.T)

    return update


def _curves(ax: Any, animation: Animation, names: list[str]) -> tuple[Any, list[Update]]:
    def shown(values: np.ndarray) -> np.ndarray:
        return values if animation.optimum is None else abs(values - animation.optimum)

    values = np.concatenate([shown(algorithm.best[:, 1]) for algorithm in animation.algorithms.values()])
    number_axis(ax, "x", [0, animation.moments[-1]], "linear", ticks=4)
    number_axis(ax, "y", values, "auto" if animation.optimum is None else "log", ticks=5)
    ax.set(
        xlabel="evaluations",
        ylabel="best objective so far" if animation.optimum is None else "error from the optimum",
    )
    lines = {
        name: ax.plot([], [], drawstyle="steps-post", **animation.looks[name].line())[0] for name in names
    }

    def update(moment: float) -> None:
        for name, line in lines.items():
            best = animation.algorithms[name].best
            if len(best := best[best[:, 0] <= moment]):
                line.set_data(np.append(best[:, 0], moment), shown(np.append(best[:, 1], best[-1, 1])))

    return ax, [update]
