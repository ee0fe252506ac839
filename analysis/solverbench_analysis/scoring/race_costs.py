"""The cost of each run, as a race compares it."""

import numpy as np
import pandas as pd

from solverbench_analysis.metrics import formulas, outcomes
from solverbench_analysis.metrics.catalogue import resolve
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.study.study import Trajectories


def run_costs(runs: pd.DataFrame, protocol: Protocol, trajectories: Trajectories | None = None) -> pd.Series:
    """One cost for each run, to be minimised, that depends on no other run: what a race compares.

    A failed run is NaN, or PAR-k under a time metric, where a `capped` run costs its measured time.
    Infinity is a cost that the solver itself reported. A relative metric gives the underlying value.
    """
    metric = resolve(protocol, runs.columns)
    batch = formulas.Batch(runs, protocol, metric, trajectories)
    formula = formulas.FORMULAS[metric.formula]
    cost = formulas.costs(batch) if metric.relative else metric.sign * formula(batch).score
    if metric.formula in ("par", "sgm"):
        spent = outcomes.column(runs, metric.column)
        cost = np.where(outcomes.has_status(runs, "capped") & np.isfinite(spent), spent, cost)
    return pd.Series(np.where(cost == -np.inf, np.nan, cost), index=runs.index, name="cost")
