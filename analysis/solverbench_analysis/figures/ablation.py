"""The path of an ablation, and what each of its steps is worth."""

from typing import Any

import numpy as np
import pandas as pd

from solverbench_analysis.figures.canvas import (
    MUTED,
    SMALL,
    Plot,
    arrange,
    fitted,
    key,
    panels,
    styled,
    wrapped,
)
from solverbench_analysis.figures.line_styles import COLOURS
from solverbench_analysis.figures.scales import number_axis, row_axis

LABEL_WIDTH = 2.2
# By finding: the colour, the marker and its filling. The last is for all other findings.
STYLES = {
    "better": (COLOURS[0], "o", COLOURS[0]),
    "maybe better": (COLOURS[0], "o", "white"),
    "worse": (COLOURS[1], "s", COLOURS[1]),
    "maybe worse": (COLOURS[1], "s", "white"),
    "": (MUTED, "D", "white"),
}


@styled()
def ablation_path(table: pd.DataFrame, label: str) -> Plot:
    """A row for each configuration, from the start at the top to the winner.

    The table has the columns change (a text), finding, failed, effect and total, and each of the last two again
    with _low and _high.
    """
    figure, (left, right) = panels(2)
    rows = np.arange(len(table))
    labels = [_label(text) for text in table["change"]]
    height = max(row_axis(left, labels), 0.3 * len(rows) * any("\n" in text for text in labels))
    row_axis(right, [""] * len(rows))
    for ax, column in ((left, "total"), (right, "effect")):
        ends = table[[column, f"{column}_low", f"{column}_high"]].to_numpy().ravel()
        number_axis(ax, "x", np.append(ends, 0.0), "linear", ticks=5, margin=0.06)
        ax.axvline(0, color=MUTED, linewidth=0.6)
    left.hlines(rows, table["total_low"], table["total_high"], color=COLOURS[0], linewidth=1.4)
    left.plot(table["total"], rows, color=COLOURS[0], marker="o", markersize=3.5, linewidth=0.6)
    for row, failed in zip(rows, table["failed"], strict=True):
        if failed:
            place: dict[str, Any] = {"transform": left.get_yaxis_transform(), "ha": "left", "va": "bottom"}
            left.text(0.02, row - 0.1, f"{failed} failed", size=SMALL, color=COLOURS[1], **place)
    legend = []
    findings = table["finding"].where(table["finding"].isin(STYLES), "")
    for finding, (colour, marker, filling) in STYLES.items():
        own = ((findings == finding) & table["effect"].notna()).to_numpy()
        if own.any():
            style: dict[str, Any] = {"color": colour, "marker": marker, "markerfacecolor": filling}
            right.hlines(
                rows[own], table["effect_low"][own], table["effect_high"][own], colour, linewidth=1.4
            )
            right.plot(table["effect"][own], rows[own], linestyle="none", markersize=4, **style)
            legend.append(key(finding or "neither", linewidth=1.4, **style))
    titles = ["Against the start", "Against the step before"]
    return arrange(figure, height=height, xlabel=label, titles=titles, legend=legend, data=table)


def _label(change: str) -> str:
    """The parameters that come along go on a line of their own."""
    first, _, along = change.partition(", with ")
    if along:
        return f"{fitted(first, LABEL_WIDTH)},\n{fitted(f'with {along}', LABEL_WIDTH)}"
    return wrapped(change, LABEL_WIDTH)
