"""Histograms with density curves, in a row for each algorithm."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba

from solverbench_analysis.figures.canvas import SMALL, Plot, arrange, panels, styled
from solverbench_analysis.figures.distributions import Samples, panel_layout, samples_by_panel
from solverbench_analysis.figures.line_styles import Palette, palette, panel_titles
from solverbench_analysis.figures.scales import (
    Scale,
    failure_margin,
    finite,
    number_axis,
    row_axis,
)
from solverbench_analysis.protocol import Direction

FEWEST_BINS, MOST_BINS = 14, 30
FEWEST_FOR_DENSITY = 5  # distinct values
ROW = 0.85  # the share of its row that the tallest bar or curve takes


def density(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """A Gaussian kernel estimate, with Scott's bandwidth."""
    bandwidth = values.std(ddof=1) * values.size**-0.2
    kernels = np.exp(-0.5 * ((places[:, None] - values) / bandwidth) ** 2)
    return kernels.mean(axis=1) / (bandwidth * np.sqrt(2 * np.pi))


@styled()
def histogram(
    table: pd.DataFrame,
    *,
    per_instance: bool = False,
    direction: Direction = "minimize",
    label: str = "score",
    scale: Scale = "auto",
    looks: Palette | None = None,
) -> Plot:
    """Of the same tables as `box_plot`. The rows of a panel share their bins and their scale of heights."""
    groups = samples_by_panel(table, per_instance)
    looks = looks or palette(table["algorithm"] if per_instance else table.columns)
    rows, scale, columns = panel_layout(groups, looks, scale)
    figure, axes = panels(len(groups))
    alone, bins = len(axes) == 1, []
    for place, (ax, (instance, samples)) in enumerate(zip(axes, groups.items(), strict=True)):
        row_axis(ax, [looks[name].label for name in rows])
        if place % columns:
            ax.set_yticks([])
        every = np.concatenate(list(samples.values()))
        number_axis(ax, "x", every, scale, ticks=6 if alone else 3)
        bins.append(
            _draw_rows(ax, rows, samples, looks).assign(**{"instance": instance} if per_instance else {})
        )
        if not np.isfinite(every).all():
            share, words = (0.09, "failed") if alone else (0.2, "")
            middle = failure_margin(ax, "x", low=direction == "maximize", share=share, label=words)
            for y, name in enumerate(rows):
                if failed := np.count_nonzero(~np.isfinite(samples.get(name, []))):
                    ax.text(middle, y, f"{failed:,}", size=SMALL, ha="center", va="center")
    return arrange(
        figure,
        height=max(1.6, 0.45 * len(rows)) if alone else max(0.9, 0.22 * len(rows)),
        xlabel=label,
        titles=panel_titles(groups) if per_instance else [],
        columns=columns,
        top=0.1 if per_instance else 0.2,
        data=pd.concat(bins),
    )


def _draw_rows(ax: Axes, rows: list[str], samples: Samples, looks: Palette) -> pd.DataFrame:
    """Bins are equally wide on the axis, also on a logarithmic one. Returns their edges and counts."""
    onto = ax.xaxis.get_transform()
    along = {name: onto.transform(finite(values)) for name, values in samples.items()}
    number = int(np.clip(2 * np.sqrt(max(map(len, along.values()))), FEWEST_BINS, MOST_BINS))
    first, last = onto.transform(np.array(ax.get_xlim()))
    edges = np.linspace(first, last, number + 1)
    places = np.linspace(edges[0], edges[-1], 100)
    counts = {name: np.histogram(values, edges)[0] for name, values in along.items()}
    expected = {
        name: density(values, places) * values.size * (edges[1] - edges[0])
        for name, values in along.items()
        if np.unique(values).size >= FEWEST_FOR_DENSITY
    }
    # Heights are shares of an algorithm's values, failures included, since algorithms may differ in their runs.
    tallest = max(own.max() / samples[name].size for name, own in counts.items()) or 1.0
    ends, x = onto.inverted().transform(edges), onto.inverted().transform(places)
    bars, colours, curves, curve_colours = [], [], [], []
    for name, own in counts.items():
        base, unit = rows.index(name) + ROW / 2, ROW / tallest / samples[name].size
        for low, high, top in zip(
            ends[:-1][own > 0], ends[1:][own > 0], base - unit * own[own > 0], strict=True
        ):
            bars.append([(low, base), (high, base), (high, top), (low, top)])
            colours.append(to_rgba(looks[name].colour, 0.35))
        if name in expected and unit * expected[name].max() < 1.3:  # a taller one would cross the next row
            curves.append(np.column_stack([x, base - unit * expected[name]]))
            curve_colours.append(looks[name].colour)
    ax.add_collection(
        PolyCollection(bars, facecolors=colours, edgecolors="white", linewidths=0.4), autolim=False
    )
    ax.add_collection(LineCollection(curves, colors=curve_colours, linewidths=1.0), autolim=False)
    return pd.concat(
        pd.DataFrame({"algorithm": name, "from": ends[:-1], "to": ends[1:], "count": own})
        for name, own in counts.items()
    )
