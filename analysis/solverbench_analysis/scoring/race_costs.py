"""The cost of each run, as a race compares it."""

import numpy as np
import pandas as pd

from solverbench_analysis.metrics.catalogue import resolve
from solverbench_analysis.metrics.formulas import Batch
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.study.study import Trajectories


def run_costs(runs: pd.DataFrame, protocol: Protocol, trajectories: Trajectories | None = None) -> pd.Series:
    """One cost for each run, to be minimised, that depends on no other run: what a race compares.

    A failed run is NaN, or PAR-k under a time metric, where a `capped` run costs its measured time.
    Infinity is a cost that the solver itself reported. A relative metric gives the underlying value.
    """
    metric = resolve(protocol, runs.columns)
    cost = metric.race_costs(Batch(runs, protocol, metric, trajectories))
    return pd.Series(np.where(cost == -np.inf, np.nan, cost), index=runs.index, name="cost")
