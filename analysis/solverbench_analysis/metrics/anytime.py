"""Metrics of a whole run, from the improvements that it reported."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from solverbench_analysis.errors import InputError
from solverbench_analysis.metrics import outcomes
from solverbench_analysis.metrics.limits import limits_on
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.stats.ties import Floats, slack
from solverbench_analysis.study.statuses import STOPPED
from solverbench_analysis.study.study import Trajectories

_RUNS_AT_ONCE = 2_000


def best_by(runs: pd.DataFrame, protocol: Protocol, trajectories: Trajectories | None) -> Floats:
    """The best objective that each run had reported at the protocol's smaller budget, or NaN."""
    axis = "time" if protocol.at_time is not None else "evaluations"
    best = np.full(len(runs), np.nan)
    for reports in _reports(runs, protocol, trajectories, axis):
        early = reports[reports[axis] <= (protocol.at_time or protocol.at_evaluations)]
        np.fmin.at(best, early["row"].to_numpy(), early["cost"].to_numpy())
    return _sign(protocol) * best


def time_to_target(
    runs: pd.DataFrame, protocol: Protocol, trajectories: Trajectories | None, axis: str = "time"
) -> pd.DataFrame:
    """When each run first reached its instance's target, which is the best known unless one is given.

    The columns are time, evaluations and reached. A run that did not is shown at the limits.
    `axis` is the column that every report must have.
    """
    targets = outcomes.by_instance(runs, {**protocol.best_known, **protocol.targets}, "target or best known")
    enough = _sign(protocol) * targets + slack(targets, protocol.tolerance)
    first = {name: np.full(len(runs), np.nan) for name in ("time", "evaluations")}
    for reports in _reports(runs, protocol, trajectories, axis):
        hits = reports[reports["cost"].to_numpy() <= enough[reports["row"].to_numpy()]]
        for name, values in first.items():
            np.fmin.at(values, hits["row"].to_numpy(), hits[name].to_numpy())
    limits: dict[str, Any] = {
        "time": protocol.at_time or limits_on(runs["instance"], protocol.cutoff or np.nan, protocol.cutoffs),
        "evaluations": protocol.at_evaluations
        or limits_on(runs["instance"], protocol.evaluations or np.nan, protocol.evaluation_limits),
    }
    reached = ~np.isnan(first[axis])
    for name, limit in limits.items():
        reached &= ~(first[name] > limit)
    shown = {name: np.where(reached, first[name], limit) for name, limit in limits.items()}
    return pd.DataFrame({**shown, "reached": reached}, index=runs.index)


def primal_integral(
    runs: pd.DataFrame, protocol: Protocol, trajectories: Trajectories | None, horizon: float | Floats
) -> Floats:
    """Berthold's (2013) integral of the primal gap up to the horizon; the gap is 1 before any solution.

    A result better than the best known has a gap of 0.
    """
    known = _sign(protocol) * outcomes.by_instance(runs, protocol.best_known, "best known value")
    saved, horizon = np.zeros(len(runs)), np.broadcast_to(horizon, len(runs))
    for reports in _reports(runs, protocol, trajectories, "time"):
        early = reports[reports["time"] < horizon[reports["row"].to_numpy()]].sort_values(["row", "time"])
        rows = early["row"].to_numpy()
        cost, best = early.groupby("row")["cost"].cummin().to_numpy(), known[rows]
        scale = np.maximum(np.abs(cost), np.abs(best))
        excess = np.where(cost - best > slack(scale, protocol.tolerance), cost - best, 0.0)
        gap = np.minimum(np.divide(excess, scale, out=np.zeros_like(excess), where=scale > 0), 1.0)
        until = early.groupby("row")["time"].shift(-1).fillna(pd.Series(horizon[rows], early.index))
        np.add.at(saved, rows, (1 - gap) * (until - early["time"]).to_numpy())
    return np.maximum(horizon - saved, 0.0)


def _sign(protocol: Protocol) -> float:
    return -1.0 if (protocol.sense or protocol.direction) == "maximize" else 1.0


def _reports(
    runs: pd.DataFrame, protocol: Protocol, trajectories: Trajectories | None, axis: str
) -> Iterator[pd.DataFrame]:
    """The reports that stand, a batch of whole runs at a time: row (a position), time, evaluations, cost."""
    if trajectories is None or "run" not in runs:
        raise InputError(
            f'analysis.metric: "{protocol.metric}" at this budget needs the improvements that each run '
            "reported, and these results hold only final values"
        )
    ends = pd.DataFrame(
        {
            "row": np.arange(len(runs)),
            "run": runs["run"].to_numpy(),
            "time": outcomes.column(runs, "wall_time"),
            "evaluations": outcomes.column(runs, "evaluations"),
            "objective": outcomes.column(runs, protocol.column or "objective"),
        }
    )[outcomes.has_status(runs, "ok", *STOPPED)]
    for start in range(0, len(ends), _RUNS_AT_ONCE):
        batch = ends.iloc[start : start + _RUNS_AT_ONCE]
        fetched = trajectories([int(run) for run in batch["run"].unique()])
        fetched = fetched.reindex(columns=["run", "time", "evaluations", "objective"]).astype(float)
        reports = fetched.merge(batch[["row", "run"]].astype({"run": float}), on="run")
        # A run that only returned its result reported it at its end.
        reports = pd.concat([reports, batch[~batch["row"].isin(reports["row"])]], ignore_index=True)
        reports = reports[np.isfinite(reports["objective"])]
        if len(blind := np.setdiff1d(reports["row"], reports["row"][reports[axis].notna()])):
            raise InputError(f"{outcomes.describe(runs, int(blind[0]))}: its reports do not give the {axis}")
        yield reports.assign(cost=_sign(protocol) * reports["objective"])
