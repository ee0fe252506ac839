"""Metrics of whether a run succeeded, and of the time, evaluations or memory that it took."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from solverbench_analysis.metrics.metric import Bounds, Metric

if TYPE_CHECKING:
    import pandas as pd

    from solverbench_analysis.metrics.formulas import Batch, RunScores
    from solverbench_analysis.metrics.seeds import Seeds
    from solverbench_analysis.stats.ties import Floats


class Time(Metric):
    """The time in the metric's column. A failed run is charged the limit."""

    penalised = True
    is_time = True

    def score(self, runs: Batch) -> RunScores:
        success = runs.solved()
        return runs.charged(runs.column(), success)

    def race_costs(self, runs: Batch) -> Floats:
        return runs.with_capped_times(self.score(runs).score)

    @property
    def run_label(self) -> str:
        return "CPU time (s)" if self.column == "cpu_time" else "time (s)"


class ParTime(Time):
    charges_par = True
    can_cap = True


class ShiftedGeometricMean(Time):
    derived = True
    aggregate_is_mean = False
    aggregate_heading = "SGM"

    def collapse(self, seeds: Seeds) -> Floats:
        return seeds.shifted_geometric_mean(self.shift) if self.pools_seeds else super().collapse(seeds)

    def aggregate(self, instances: Floats) -> float:
        from solverbench_analysis.metrics.means import shifted_geometric_mean

        return shifted_geometric_mean(instances, self.shift)

    @property
    def pools_seeds(self) -> bool:
        return self.over_seeds == "mean"

    @property
    def instance_label(self) -> str:
        return "time"

    @property
    def aggregate_label(self) -> str:
        return self.label

    @property
    def lead_label(self) -> str:
        return "lead in shifted geometric mean"

    @property
    def settings_sentence(self) -> str:
        return f"The shift is {self.shift:.12g} s."

    def seeds_sentence(self, runs: str) -> str:
        if not self.pools_seeds:
            return super().seeds_sentence(runs)
        return f"An instance's score is the shifted geometric mean of its {runs}."


class Solved(Metric):
    derived = True
    penalised = True
    counts_successes = True
    needs_limit = False

    def score(self, runs: Batch) -> RunScores:
        success = runs.solved()
        return runs.scored(100.0 * success, failed=~success)

    def bounds(self, instances: pd.Series | pd.Index) -> Bounds:
        return Bounds(0.0, 100.0)


@dataclass(frozen=True)
class Anytime(Metric):
    """Worked out from the improvements that a run reported."""

    needs_best_known: bool = True
    needs_trajectories: bool = True

    needs_sense = True
    derived = True
    penalised = True


class PrimalIntegral(Anytime):
    def score(self, runs: Batch) -> RunScores:
        horizon = runs.budgets()
        return runs.scored(runs.primal_integral(horizon), horizon, failed=runs.without_result())


class ToTarget(Anytime):
    is_time = True
    uses_targets = True
    charges_par = True

    def score(self, runs: Batch) -> RunScores:
        spent, reached = runs.to_target()
        return runs.charged(spent, reached)

    @property
    def run_label(self) -> str:
        return "time to target (s)" if self.limit == "time" else "evaluations to target"


class ExpectedRunningTime(ToTarget):
    """A run that missed the target is charged its whole budget, or an early crash would look cheap."""

    charges_par = False
    always_pools_seeds = True
    unscored = "instances on which no run reached the target"

    def collapse(self, seeds: Seeds) -> Floats:
        return seeds.total_per_success()

    def seeds_sentence(self, runs: str) -> str:
        return f"An instance's score is the effort of its {runs} divided by their successes."

    @property
    def failure_sentence(self) -> str:
        return "A failed run is charged the whole limit, and an instance with no success ranks last."


class ExpectedEvaluations(ExpectedRunningTime):
    """COCO's ERT: a run that ended by itself short of the target is charged the evaluations that it used."""

    pools_instances = True

    def score(self, runs: Batch) -> RunScores:
        scores = super().score(runs)
        spent = runs.evaluations_charged()
        spent[~scores.failed] = scores.score[~scores.failed]
        return replace(scores, spent=spent)

    @property
    def failure_sentence(self) -> str:
        return (
            "A run that misses the target is charged the evaluations that it used, or the whole limit if it"
            " crashed or was stopped. An instance with no success ranks last."
        )


METRICS = (
    ParTime("time", "time", "s", column="wall_time", limit="time"),
    ParTime("cpu_time", "CPU time", "s", column="cpu_time", limit="time"),
    ParTime("reported_time", "reported time", "s", column="reported_time", limit="time"),
    ShiftedGeometricMean("sgm", "shifted geometric mean of time", "s", column="wall_time", limit="time"),
    Solved("solved", "share solved", "%", "maximize", column="wall_time", limit="time"),
    Metric("peak_memory", "peak memory", "bytes", column="peak_memory", stopped_runs_fail=True),
    PrimalIntegral("primal_integral", "primal integral", "s", limit="time"),
    ToTarget("time_to_target", "time to target", "s", limit="time"),
    ToTarget("evaluations_to_target", "evaluations to target", "evaluations", limit="evaluations"),
    ExpectedEvaluations("ert", "expected running time", "evaluations", limit="evaluations"),
    ExpectedRunningTime("ert_time", "expected running time", "s", limit="time"),
)
