"""Wins, ties and losses as shares of the instances."""

import numpy as np
import pandas as pd
from matplotlib.patches import Patch

from solverbench_analysis.figures.canvas import Plot, arrange, fitted, panels, styled
from solverbench_analysis.figures.line_styles import COLOURS
from solverbench_analysis.figures.scales import row_axis

OUTCOMES = {"wins": (COLOURS[0], "white"), "ties": ("#d9d9d9", "black"), "losses": (COLOURS[1], "black")}
NARROWEST_LABELLED = 5  # percent


@styled()
def record_bars(table: pd.DataFrame) -> Plot:
    """A bar for each row. The table has the columns pair, class, wins, ties and losses."""
    figure, (ax,) = panels()
    labels = [
        f"{fitted(pair, 1.4)}, {fitted(name, 2.4)}" for pair, name in table[["pair", "class"]].to_numpy()
    ]
    height = row_axis(ax, labels)
    rows, left = np.arange(len(table)), np.zeros(len(table))
    total = table[list(OUTCOMES)].sum(axis=1).to_numpy()
    for outcome, (colour, ink) in OUTCOMES.items():
        shares = 100 * table[outcome].to_numpy() / total
        bars = ax.barh(rows, shares, left=left, color=colour, height=0.7)
        counts = np.where(shares >= NARROWEST_LABELLED, table[outcome].astype(str), "")
        ax.bar_label(bars, list(counts), label_type="center", color=ink, fontsize="small")
        left = left + shares
    ax.set_xlim(0, 100)
    handles = [(Patch(color=colour), outcome) for outcome, (colour, _) in OUTCOMES.items()]
    return arrange(figure, height=height, xlabel="Instances (%)", legend=handles, data=table)
