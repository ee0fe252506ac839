"""A metric along a range of commits."""

import numpy as np
import pandas as pd

from solverbench_analysis.figures.canvas import MUTED, Plot, arrange, fitted, panels, styled
from solverbench_analysis.figures.line_styles import COLOURS
from solverbench_analysis.figures.scales import row_axis


@styled()
def along_commits(table: pd.DataFrame, label: str) -> Plot:
    """A row for each commit, oldest at the top. The table has the columns commit, value, low and high."""
    figure, (ax,) = panels()
    height = row_axis(ax, [fitted(text, 2.6) for text in table["commit"]])
    rows = np.arange(len(table))
    ax.axvline(table["value"].iloc[0], color=MUTED, linewidth=0.6, linestyle=":")
    ax.hlines(rows, table["low"], table["high"], color=COLOURS[0], linewidth=1.4)
    ax.plot(table["value"], rows, color=COLOURS[0], marker="o", markersize=3.5, linewidth=0.5)
    ax.xaxis.grid(True)
    return arrange(figure, height=height, xlabel=label, data=table)
