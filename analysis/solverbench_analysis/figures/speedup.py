"""Speed-up and efficiency against the number of threads."""

import numpy as np
import pandas as pd

from solverbench_analysis.figures.canvas import MUTED, Plot, arrange, key, panels, styled
from solverbench_analysis.figures.line_styles import COLOURS
from solverbench_analysis.figures.scales import number_axis


@styled()
def against_threads(table: pd.DataFrame) -> Plot:
    """The table has the columns threads, speedup, low, high and efficiency, from the fewest threads up."""
    figure, axes = panels(2)
    threads = table["threads"].to_numpy()
    ideal = threads / threads[0]
    for ax, scale in zip(axes, (np.ones(len(ideal)), 100 / ideal), strict=True):
        value, low, high = (scale * table[column].to_numpy() for column in ("speedup", "low", "high"))
        ax.plot(threads, scale * ideal, color=MUTED, linewidth=0.9, linestyle=":")
        ax.vlines(threads, low, high, color=COLOURS[0], linewidth=1.0)
        ax.plot(threads, value, color=COLOURS[0], marker="o", markersize=3.5, linewidth=1.4)
        number_axis(ax, "y", np.concatenate([[0], scale * ideal, value, high]), "linear")
        # Counts that would crowd each other on a linear axis keep their points, and lose their labels.
        apart = np.diff(threads, prepend=-np.inf) >= np.ptp(threads) / 20
        ax.set_xticks(threads[apart], [str(count) for count in threads[apart]])
    legend = [key("Measured", color=COLOURS[0], marker="o", markersize=3.5), key("Ideal", linestyle=":")]
    return arrange(figure, xlabel="Threads", titles=["Speed-up", "Efficiency (%)"], legend=legend, data=table)
