"""The style and layout of every figure.

Margins come from measuring the labels, because Matplotlib's layout engines draw a figure twice more.
"""

import io
import math
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from solverbench_analysis.figures.line_styles import GREY, Palette, printable

WIDTH = 6.5  # inches: the text width of a one-column page
FONT = 8.0
SMALL = 7.0
GAP = "\N{NO-BREAK SPACE}" * 2  # SVG drops plain spaces
INK = "#22262B"
MUTED = "#6A717A"
SHADE = "#F0F1F3"

# Embedding the whole of DejaVu Sans in a PDF takes as long as drawing the figure in all three formats.
# Characters that the subset lacks still come from the whole font.
fontManager.addfont(Path(__file__).parent / "font" / "DejaVuSansSubset.ttf")
_FAMILIES = ["DejaVu Sans Subset", "DejaVu Sans"]

_STYLE: dict[Any, Any] = {
    "font.family": [*_FAMILIES, "sans-serif"],
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": FONT,
    "text.parse_math": False,  # a name with two dollar signs is not a formula
    "text.usetex": False,
    "text.hinting": "no_hinting",
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.labelsize": FONT,
    "axes.titlesize": FONT,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.titlepad": 4,
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E6E8EB",
    "grid.linewidth": 0.5,
    **{
        f"{axis}tick.{key}": value
        for axis in "xy"
        for key, value in {
            "color": MUTED,
            "labelcolor": INK,
            "labelsize": FONT,
            "major.size": 2.5,
            "major.width": 0.6,
        }.items()
    },
    "legend.fontsize": FONT,
    "legend.frameon": False,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "solverbench",
}
_UNDATED: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}
_settings = threading.RLock()  # Matplotlib's settings are global, and a web server draws from threads

Entry = tuple[Artist, str]


@contextmanager
def styled() -> Iterator[None]:
    """Our settings, for the time being. Also a decorator."""
    with _settings, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


class Plot(Figure):
    """A figure that keeps its style when saved, and shows itself in a notebook without pyplot."""

    data: pd.DataFrame | None = None  # the numbers that it shows; a report writes them as CSV

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with styled():
            super().savefig(*args, **kwargs)

    def to_bytes(self, kind: str) -> bytes:
        """The figure as pdf, svg or png; the same figure always gives the same bytes."""
        buffer = io.BytesIO()
        options = {"pil_kwargs": {"compress_level": 2}} if kind == "png" else {}
        self.savefig(buffer, format=kind, metadata=_UNDATED[kind], **options)
        return buffer.getvalue()

    def _repr_png_(self) -> bytes:
        return self.to_bytes("png")


@lru_cache(maxsize=4096)
def text_width(text: str, size: float = FONT) -> float:
    """In inches."""
    font = FontProperties(family=_FAMILIES, size=size)
    return max(text_to_path.get_text_width_height_descent(t, font, False)[0] for t in text.split("\n")) / 72


def fitted(text: str, inches: float, size: float = FONT) -> str:
    """The text, cut in the middle if it is wider than that."""
    text = printable(text)
    cut, keep = text, min(len(text), 160)
    while text_width(cut, size) > inches and keep > 4:
        keep -= 2
        cut = f"{text[: keep - keep // 2]}…{text[-(keep // 2) :]}"
    return cut


def wrapped(text: str, inches: float) -> str:
    """The text on one line or two, broken between words where it has any."""
    text = printable(text)
    if text_width(text) <= inches:
        return text
    breaks = [i for i in range(1, len(text)) if text[i - 1] in " _,/-" or text[i] == "["]
    halves = [
        (text[:i].rstrip(), text[i:])
        for i in [*sorted(breaks, key=lambda i: abs(2 * i - len(text)))[:3], len(text) // 2]
    ]
    lines = next((pair for pair in halves if max(map(text_width, pair)) <= inches), halves[-1])
    return "\n".join(fitted(line, inches) for line in lines)


def panels(count: int = 1) -> tuple[Plot, list[Axes]]:
    """A figure whose axes `arrange` will place."""
    figure = Plot(figsize=(WIDTH, 3))
    return figure, [figure.add_axes((0, 0, 1, 1)) for _ in range(count)]


def by_instance(table: pd.DataFrame) -> pd.DataFrame:
    """An instance x algorithm table as a figure's `data`, with the instances as its first column."""
    return table.rename_axis(index="instance", columns=None).reset_index(allow_duplicates=True)


def entries(looks: Palette, shown: Iterable[str], *, line: bool = True) -> list[Entry]:
    """A legend: the highlighted algorithms, then one entry for all the grey ones."""
    present = set(shown)
    found: list[Entry] = []
    grey = []
    for line_style in (line_style for name, line_style in looks.items() if name in present):
        if line_style.highlighted:
            found.append(
                (
                    Line2D([], [], **(line_style.points() | (line_style.line() if line else {}))),
                    line_style.label,
                )
            )
        else:
            grey.append(line_style.label)
    if grey:
        style: dict[str, Any] = {} if line else {"marker": "o", "markersize": 3, "linestyle": "none"}
        label = grey[0] if len(grey) == 1 else f"{len(grey)} others"
        found.append((Line2D([], [], color=GREY, linewidth=0.8, **style), label))
    return found


def key(label: str, **style: Any) -> Entry:
    """A legend entry for something other than an algorithm."""
    style = {"color": MUTED, "linewidth": 0.9, "markersize": 4.5, **style}
    return Line2D([], [], **style), label


def arrange(
    figure: Plot,
    *,
    height: float | None = None,
    xlabel: str = "",
    ylabel: str = "",
    titles: Sequence[str] = (),
    legend: Sequence[Entry] = (),
    top: float = 0.1,
    right: float = 0.25,
    bottom: float = 0.24,
    columns: int = 3,
    aspect: float | None = None,
    width: float = WIDTH,
    data: pd.DataFrame | None = None,
) -> Plot:
    """Size the figure and place its axes in a grid, with the legend below, where it covers nothing.

    Lengths are in inches. `height` is a panel's, and `aspect` fixes its width over its height.
    """
    figure.data = data
    axes = figure.axes
    columns = 2 if len(axes) == 4 else min(columns, len(axes))
    rows = math.ceil(len(axes) / columns)
    height = height or (2.5 if len(axes) == 1 else 1.75 if rows == 1 else 1.35)
    legend_columns, legend_height = _legend_shape(legend, width)
    xlabel, ylabel = wrapped(xlabel, width - 0.2), wrapped(ylabel, rows * (height + bottom) + top)
    ticks = [_tick_width(ax) for ax in axes]
    left = 0.06 + _depth(ylabel) + max(ticks[::columns])
    gap = 0.16 + max((t for i, t in enumerate(ticks) if i % columns), default=0.0)
    foot = legend_height + _depth(xlabel) + 0.04

    def panel_width() -> float:
        return (width - left - right - gap * (columns - 1)) / columns

    if aspect:
        height = min(height, panel_width() / aspect)
    titles = [wrapped(title, (height * aspect if aspect else panel_width()) + 0.15) for title in titles]
    head = max(map(_depth, titles), default=0.0)
    total = top + rows * (head + height + bottom) + foot
    width = max(width, total * 1.1)
    panel = height * aspect if aspect else panel_width()
    left += (panel_width() - panel) * columns / 2
    figure.set_size_inches(width, total)
    for i, ax in enumerate(axes):
        x = left + i % columns * (panel + gap)
        y = total - top - (i // columns + 1) * (head + height + bottom) + bottom
        ax.set_position((x / width, y / total, panel / width, height / total))
        # Fixed places spare Matplotlib from measuring every tick label at each drawing.
        ax.xaxis.set_label_coords(0.5, 0)
        ax.yaxis.set_label_coords(0, 0.5)
        if titles:
            ax.set_title(titles[i])
    if xlabel:
        x = min(left + (columns * (panel + gap) - gap) / 2, width - 0.1 - text_width(xlabel) / 2)
        figure.text(x / width, (foot - 0.02) / total, xlabel, ha="center", va="top")
    if ylabel:
        x = left - max(ticks[::columns]) - 0.03 - _depth(ylabel) / 2
        y = min((foot + bottom + total - top - head) / 2, total - 0.04 - text_width(ylabel) / 2)
        figure.text(x / width, y / total, ylabel, ha="center", va="center", rotation=90)
    if legend:
        figure.legend(
            *zip(*legend, strict=True),
            loc="lower center",
            ncols=legend_columns,
            handlelength=3,
            columnspacing=1.4,
            handletextpad=0.6,
            labelspacing=0.35,
            borderaxespad=0.2,
        )
    return figure


def _depth(text: str) -> float:
    return 0.2 + 0.135 * text.count("\n") if text else 0.0


def _tick_width(ax: Axes) -> float:
    if not ax.axison:
        return 0.0
    low, high = sorted(ax.get_ylim())
    places = [y for y in ax.yaxis.get_majorticklocs() if low <= y <= high]
    labels = ax.yaxis.get_major_formatter().format_ticks(places)
    return 0.1 + max((text_width(label) for label in labels if label), default=0.0)


def _legend_shape(legend: Sequence[Entry], width: float) -> tuple[int, float]:
    """The columns and height of the flattest legend that fits."""
    widths = [text_width(label) + 5 * FONT / 72 for _, label in legend]
    for rows in range(1, len(widths) + 1):
        columns = math.ceil(len(widths) / rows)
        size, longer = divmod(len(widths), columns)
        starts = [c * size + min(c, longer) for c in range(columns + 1)]
        if sum(max(widths[a:b]) for a, b in zip(starts, starts[1:], strict=False)) <= width or columns == 1:
            return columns, 0.1 + 0.165 * rows
    return 1, 0.0
