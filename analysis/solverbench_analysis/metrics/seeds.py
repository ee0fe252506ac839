"""Scored runs in groups, one for each algorithm on each instance, as a metric collapses them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from solverbench_analysis.stats.ties import Floats


@dataclass(frozen=True)
class Seeds:
    """Each method gives a value for each cell, which is NaN where the cell has no score."""

    score: Floats
    failed: NDArray[np.bool_]
    cell: NDArray[np.intp]  # of each run
    cells: int
    spent: Floats  # see `RunScores`

    def statistic(self, name: str) -> Floats:
        """Any statistic that pandas knows by name."""
        by_cell = pd.Series(self.score).groupby(self.cell).agg(name)
        return by_cell.reindex(range(self.cells)).to_numpy(dtype=float)

    def shifted_geometric_mean(self, shift: float) -> Floats:
        logarithms = replace(self, score=np.log1p(self.score / shift))
        return shift * np.expm1(logarithms.statistic("mean"))

    def total_per_success(self) -> Floats:
        successes = np.bincount(self.cell, ~self.failed, self.cells)
        return np.bincount(self.cell, self.spent, self.cells) / np.where(successes > 0, successes, np.nan)
