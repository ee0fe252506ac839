"""The formula of each metric: runs in, one score each out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from solverbench_analysis.errors import InputError
from solverbench_analysis.metrics import anytime, outcomes
from solverbench_analysis.metrics.catalogue import Metric, penalty
from solverbench_analysis.metrics.run_ranks import Duels
from solverbench_analysis.protocol import Direction, Protocol
from solverbench_analysis.stats.ties import Floats, size, slack
from solverbench_analysis.study.study import Trajectories

# A reference no larger than this cannot be divided by.
NEAR_ZERO = 1e-6


@dataclass(frozen=True)
class Batch:
    runs: pd.DataFrame
    protocol: Protocol
    metric: Metric
    trajectories: Trajectories | None


@dataclass(frozen=True)
class RunScores:
    score: Floats
    failed: NDArray[np.bool_]
    # What a formula subtracted, in the score's units. The tolerance is relative to the score plus this:
    # a gap of 1e-14 is a rounding error in the objective, not infinitely more than a gap of 0.
    origin: Floats | float = 0.0


def gap(values: ArrayLike, best_known: ArrayLike, sense: Direction = "minimize") -> Floats:
    """How much worse than the best known each value is, in percent. A reference near zero divides as 1."""
    reference = np.asarray(best_known, dtype=float)
    excess = np.asarray(values, dtype=float) - reference
    return 100 * (excess if sense == "minimize" else 0 - excess) / _divisor(reference)


def shifted_geometric_mean(values: ArrayLike, shift: float = 10) -> float:
    return float(shift * np.expm1(np.mean(np.log1p(np.asarray(values, dtype=float) / shift))))


def values(batch: Batch) -> Floats:
    """The reported value behind a quality metric, at the declared budget."""
    if batch.metric.needs_trajectories:
        return anytime.best_by(batch.runs, batch.protocol, batch.trajectories)
    found = outcomes.reported(batch.runs, batch.metric.column)
    return (
        np.where(outcomes.has_status(batch.runs, "ok"), found, np.nan)
        if batch.metric.counts_effort
        else found
    )


def costs(batch: Batch) -> Floats:
    """The same, to be minimised."""
    return values(batch) * (-1 if batch.protocol.sense == "maximize" else 1)


def _divisor(reference: Floats) -> Floats:
    return np.where(np.abs(reference) > NEAR_ZERO, np.abs(reference), 1.0)


def _quality(score: Floats, origin: Floats | float = 0.0) -> RunScores:
    return RunScores(score, ~np.isfinite(score), origin)


def _value(batch: Batch) -> RunScores:
    return _quality(values(batch))


def _best_known(batch: Batch) -> Floats:
    known = outcomes.by_instance(batch.runs, batch.protocol.best_known, "best known value")
    return -known if batch.protocol.sense == "maximize" else known


def _gap_to(cost: Floats, reference: Floats) -> RunScores:
    return _quality(gap(cost, reference), 100 * size(reference) / _divisor(reference))


def _gap(batch: Batch) -> RunScores:
    return _gap_to(costs(batch), _best_known(batch))


def absolute_gap(objectives: ArrayLike, instances: pd.Series, protocol: Protocol) -> Floats:
    """Results that are as close to the best known as its target is differ only by rounding, and score alike."""
    sign = -1 if protocol.sense == "maximize" else 1
    known, targets = (
        sign * instances.map(dict(values)).to_numpy(float, na_value=np.nan)
        for values in (protocol.best_known, protocol.targets)
    )
    error, precision = sign * np.asarray(objectives, dtype=float) - known, targets - known
    return np.where(np.abs(error) <= precision, precision, error)


def _absolute_gap(batch: Batch) -> RunScores:
    origin = size(_best_known(batch))
    return _quality(absolute_gap(values(batch), batch.runs["instance"], batch.protocol), origin)


def _field(batch: Batch, cost: Floats, statistic: str) -> Floats:
    """A statistic of the results on each run's instance. Quoted figures must not move a tested score."""
    tested = np.isfinite(cost) & ~batch.runs["algorithm"].isin(batch.protocol.quoted).to_numpy()
    groups = pd.Series(np.where(tested, cost, np.nan)).groupby(pd.factorize(batch.runs["instance"])[0])
    return groups.transform(statistic).to_numpy()


def _rescaled(batch: Batch, cost: Floats, zero: Floats, unit: Floats) -> RunScores:
    """(cost - zero) / unit, and 0 where all the results are tied, so that the unit is a rounding error."""
    unit = np.where(unit > slack(_field(batch, cost, "min"), batch.protocol.tolerance), unit, np.inf)
    return _quality(np.where(np.isfinite(cost), cost - zero, np.nan) / unit, size(zero) / unit)


def _virtual_best(batch: Batch) -> RunScores:
    cost = costs(batch)
    return _gap_to(cost, _field(batch, cost, "min"))


def _zemel(batch: Batch) -> RunScores:
    """Zemel's error, which no shift or rescaling of the objective changes: 0 is best, 1 worst."""
    cost = costs(batch)
    best = np.fmin(_best_known(batch), _field(batch, cost, "min"))
    return _rescaled(batch, cost, best, _field(batch, cost, "max") - best)


def _standard_score(batch: Batch) -> RunScores:
    cost = costs(batch)
    return _rescaled(batch, cost, _field(batch, cost, "mean"), _field(batch, cost, "std"))


def _beaten_by(batch: Batch) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """For each run: how many rivals beat it, how many there are, and whether it failed.

    A rival counts by the share of its runs on the instance that are better, a tie being half.
    """
    cost = costs(batch)
    cost[~np.isfinite(cost)] = np.inf
    algorithm, names = pd.factorize(batch.runs["algorithm"])
    duels = Duels.of(pd.factorize(batch.runs["instance"])[0], cost, slack(cost, batch.protocol.tolerance))
    beaten, rivals = np.zeros(len(cost)), np.zeros(len(cost))
    for code in np.flatnonzero(~names.isin(batch.protocol.quoted)):
        losses = np.where(algorithm == code, np.nan, 1 - duels.wins_against(algorithm == code))
        beaten += np.nan_to_num(losses)
        rivals += ~np.isnan(losses)
    return beaten, rivals, np.isinf(cost)


def _rank(batch: Batch) -> RunScores:
    beaten, _, failed = _beaten_by(batch)
    return _quality(np.where(failed, np.nan, 1 + beaten))


def _wins(batch: Batch) -> RunScores:
    beaten, rivals, failed = _beaten_by(batch)
    return _quality(np.where(failed, np.nan, 100 - 100 * beaten / np.maximum(rivals, 1)), 100.0)


def _charged(batch: Batch, spent: Floats, success: NDArray[np.bool_], factor: float) -> RunScores:
    budget = batch.metric.budget
    if budget is None and not success.all():
        raise InputError(
            f"{outcomes.describe(batch.runs, int(success.argmin()))}: this run failed, "
            "and scoring it needs the time limit; give the cutoff in seconds"
        )
    return RunScores(np.where(success, spent, factor * (budget or 0)), ~success)


def _time(batch: Batch, factor: float) -> RunScores:
    name = batch.metric.column
    success = outcomes.solved(batch.runs, name, batch.metric.budget)
    return _charged(batch, outcomes.column(batch.runs, name), success, factor)


def _solved(batch: Batch) -> RunScores:
    success = outcomes.solved(batch.runs, batch.metric.column, batch.metric.budget)
    return RunScores(100.0 * success, ~success)


def _to_target(batch: Batch, factor: float) -> RunScores:
    axis = batch.metric.limit or "time"
    hits = anytime.time_to_target(batch.runs, batch.protocol, batch.trajectories, axis)
    return _charged(batch, hits[axis].to_numpy(), hits["reached"].to_numpy(), factor)


def _primal_integral(batch: Batch) -> RunScores:
    horizon = batch.metric.budget or 0.0
    score = anytime.primal_integral(batch.runs, batch.protocol, batch.trajectories, horizon)
    return RunScores(score, ~np.isfinite(outcomes.reported(batch.runs, batch.metric.column)), horizon)


FORMULAS: Mapping[str, Callable[[Batch], RunScores]] = {
    "value": _value,
    "gap": _gap,
    "absolute_gap": _absolute_gap,
    "virtual_best": _virtual_best,
    "zemel": _zemel,
    "standard_score": _standard_score,
    "rank": _rank,
    "wins": _wins,
    "par": lambda batch: _time(batch, penalty(batch.protocol)),
    "sgm": lambda batch: _time(batch, 1),
    "solved": _solved,
    "to_target": lambda batch: _to_target(batch, penalty(batch.protocol)),
    # A run that missed the target is charged its whole budget, or an early crash would look cheap.
    "ert": lambda batch: _to_target(batch, 1),
    "primal_integral": _primal_integral,
}
