"""The runs that a metric scores, and the steps that its formula is made of."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from solverbench_analysis.errors import InputError
from solverbench_analysis.metrics import anytime, outcomes
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.metrics.run_ranks import Duels
from solverbench_analysis.protocol import Direction, Protocol
from solverbench_analysis.stats.ties import Floats, size, slack
from solverbench_analysis.study.statuses import STOPPED
from solverbench_analysis.study.study import Trajectories

# A reference no larger than this cannot be divided by.
NEAR_ZERO = 1e-6


@dataclass(frozen=True)
class RunScores:
    score: Floats
    failed: NDArray[np.bool_]
    # What a formula subtracted, in the score's units. The tolerance is relative to the score plus this:
    # a gap of 1e-14 is a rounding error in the objective, not infinitely more than a gap of 0.
    origin: Floats | float = 0.0
    # What each run adds to a sum of effort, where that is less than its score. Runs are ranked by their
    # scores, so that one which gives up early beats no success.
    spent: Floats | None = None


def gap(values: ArrayLike, best_known: ArrayLike, sense: Direction = "minimize") -> Floats:
    """How much worse than the best known each value is, in percent. A reference near zero divides as 1."""
    reference = np.asarray(best_known, dtype=float)
    excess = np.asarray(values, dtype=float) - reference
    return 100 * (excess if sense == "minimize" else 0 - excess) / _divisor(reference)


def _divisor(reference: Floats) -> Floats:
    return np.where(np.abs(reference) > NEAR_ZERO, np.abs(reference), 1.0)


@dataclass(frozen=True)
class Batch:
    """Runs to be scored. Every array has an entry for each row of the table."""

    table: pd.DataFrame
    protocol: Protocol
    metric: Metric
    trajectories: Trajectories | None = None

    # What the runs gave

    def column(self) -> Floats:
        """The metric's column, however each run ended."""
        return outcomes.column(self.table, self.metric.column)

    def values(self) -> Floats:
        """The reported value behind a quality metric, at the declared budget; NaN for a failed run."""
        if self.metric.needs_trajectories:
            found = anytime.best_by(self.table, self.protocol, self.trajectories)
        else:
            found = outcomes.reported(self.table, self.metric.column)
        if self.metric.stopped_runs_fail:
            return np.where(outcomes.has_status(self.table, "ok"), found, np.nan)
        return found

    def undeclared(self) -> NDArray[np.bool_]:
        """The stopped runs that have a value, where nothing says whether it counts."""
        if self.metric.stopped_runs_fail is not None:
            return np.zeros(len(self.table), dtype=bool)
        return outcomes.has_status(self.table, *STOPPED) & np.isfinite(self.column())

    def costs(self) -> Floats:
        """The same, to be minimised."""
        return self.values() * self._sign

    def best_known(self) -> Floats:
        """As a cost."""
        return self._sign * outcomes.by_instance(self.table, self.protocol.best_known, "best known value")

    def solved(self) -> NDArray[np.bool_]:
        return outcomes.solved(self.table, self.metric.column, self.budgets() if self.metric.budget else None)

    def budgets(self) -> Floats:
        """Each run's own; 0 where there is none."""
        if not self.metric.budgets:
            return np.full(len(self.table), float(self.metric.budget or 0))
        return np.asarray(self.metric.budget_of(self.table["instance"]))

    def without_result(self) -> NDArray[np.bool_]:
        return ~np.isfinite(outcomes.reported(self.table, self.metric.column))

    def to_target(self) -> tuple[Floats, NDArray[np.bool_]]:
        """What each run had spent when it reached its target, and whether it did."""
        axis = self.metric.limit or "time"
        hits = anytime.time_to_target(self.table, self.protocol, self.trajectories, axis)
        return hits[axis].to_numpy(), hits["reached"].to_numpy()

    def evaluations_charged(self) -> Floats:
        return outcomes.evaluations_charged(self.table, self.budgets())

    def primal_integral(self, horizon: Floats) -> Floats:
        return anytime.primal_integral(self.table, self.protocol, self.trajectories, horizon)

    def with_capped_times(self, costs: Floats) -> Floats:
        """The costs, with the measured time of each run that a race capped."""
        spent = self.column()
        return np.where(outcomes.has_status(self.table, "capped") & np.isfinite(spent), spent, costs)

    # Against the best known, and against the other runs

    def gap_of(self, objectives: Floats) -> Floats:
        """In percent; NaN on an instance with no best known value."""
        known = self.table["instance"].map(dict(self.protocol.best_known))
        return gap(objectives, known, self.protocol.sense or "minimize")

    def error_of(self, objectives: Floats) -> Floats:
        """Results as close to the best known as its target is differ only by rounding, and score alike."""
        known, targets = (
            self._sign * self.table["instance"].map(dict(values)).to_numpy(float, na_value=np.nan)
            for values in (self.protocol.best_known, self.protocol.targets)
        )
        error, precision = self._sign * objectives - known, targets - known
        return np.where(np.abs(error) <= precision, precision, error)

    def on_instance(self, cost: Floats, statistic: str) -> Floats:
        """A statistic of the results on each run's instance. Quoted figures must not move a tested score."""
        tested = np.isfinite(cost) & ~self.table["algorithm"].isin(self.protocol.quoted).to_numpy()
        groups = pd.Series(np.where(tested, cost, np.nan)).groupby(pd.factorize(self.table["instance"])[0])
        return groups.transform(statistic).to_numpy()

    def beaten_by(self) -> tuple[Floats, Floats]:
        """How many rivals beat each run, which is NaN if it failed, and how many rivals there are.

        A rival counts by the share of its runs on the instance that are better, a tie being half.
        """
        cost = self.costs()
        cost[~np.isfinite(cost)] = np.inf
        algorithm, names = pd.factorize(self.table["algorithm"])
        duels = Duels.of(pd.factorize(self.table["instance"])[0], cost, slack(cost, self.protocol.tolerance))
        beaten, rivals = np.zeros(len(cost)), np.zeros(len(cost))
        for code in np.flatnonzero(~names.isin(self.protocol.quoted)):
            losses = np.where(algorithm == code, np.nan, 1 - duels.wins_against(algorithm == code))
            beaten += np.nan_to_num(losses)
            rivals += ~np.isnan(losses)
        return np.where(np.isinf(cost), np.nan, beaten), rivals

    # The last step of a formula

    def scored(
        self, score: Floats, origin: Floats | float = 0.0, failed: NDArray[np.bool_] | None = None
    ) -> RunScores:
        """Unless `failed` says otherwise, the runs that failed are those with no finite score."""
        return RunScores(score, ~np.isfinite(score) if failed is None else failed, origin)

    def gap_to(self, cost: Floats, reference: Floats) -> RunScores:
        return self.scored(gap(cost, reference), 100 * size(reference) / _divisor(reference))

    def rescaled(self, cost: Floats, zero: Floats, unit: Floats) -> RunScores:
        """(cost - zero) / unit, and 0 where all the results are tied, so that the unit is a rounding error."""
        unit = np.where(unit > slack(self.on_instance(cost, "min"), self.protocol.tolerance), unit, np.inf)
        return self.scored(np.where(np.isfinite(cost), cost - zero, np.nan) / unit, size(zero) / unit)

    def charged(self, spent: Floats, success: NDArray[np.bool_]) -> RunScores:
        """What each success spent, and the metric's penalty for each failure."""
        if self.metric.budget is None and not success.all():
            raise InputError(
                f"{outcomes.describe(self.table, int(success.argmin()))}: this run failed, "
                "and scoring it needs the time limit; give the cutoff in seconds"
            )
        return RunScores(np.where(success, spent, self.metric.failure_factor * self.budgets()), ~success)

    @property
    def _sign(self) -> int:
        return -1 if self.protocol.sense == "maximize" else 1
