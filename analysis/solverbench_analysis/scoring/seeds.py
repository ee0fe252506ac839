"""From the scores of runs to one for each algorithm on each instance, and from those to one overall."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from solverbench_analysis.metrics import formulas
from solverbench_analysis.metrics.catalogue import Metric
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.stats.ties import Floats


def collapse(
    score: Floats,
    failed: NDArray[np.bool_],
    cell: NDArray[np.intp],
    cells: int,
    protocol: Protocol,
    metric: Metric,
) -> Floats:
    """One score from the seeds of each of `cells` cells; NaN for a cell with none.

    This is the only place where seeds are collapsed.
    """
    if metric.formula == "ert":
        successes = np.bincount(cell, ~failed, cells)
        return np.bincount(cell, score, cells) / np.where(successes > 0, successes, np.nan)
    geometric = metric.formula == "sgm" and protocol.over_seeds == "mean"
    best = "min" if metric.direction == "minimize" else "max"
    groups = pd.Series(np.log1p(score / protocol.shift) if geometric else score).groupby(cell)
    result = groups.agg(best if protocol.over_seeds == "best" else protocol.over_seeds)
    collapsed = result.reindex(range(cells)).to_numpy(dtype=float)
    return protocol.shift * np.expm1(collapsed) if geometric else collapsed


def aggregate(scores: Floats, protocol: Protocol, metric: Metric) -> float:
    """One score from those of many instances: their mean, unless the metric is another kind of mean."""
    if metric.formula == "sgm":
        return formulas.shifted_geometric_mean(scores, protocol.shift)
    return float(scores.mean())
