"""Metrics of how good a run's result is."""

from __future__ import annotations

from typing import TYPE_CHECKING

from solverbench_analysis.metrics.metric import Curve, Metric

if TYPE_CHECKING:
    from solverbench_analysis.metrics.formulas import Batch, RunScores
    from solverbench_analysis.stats.ties import Floats


class Objective(Metric):
    needs_sense = True
    is_objective = True


class FromObjective(Metric):
    """Worked out from the objective."""

    needs_sense = True
    derived = True


class Gap(FromObjective):
    percent_of_best_known = True

    def score(self, runs: Batch) -> RunScores:
        return runs.gap_to(runs.costs(), runs.best_known())

    def curve(self, runs: Batch, objectives: Floats) -> Curve | None:
        if self.column != "objective":
            return None
        return Curve(runs.gap_of(objectives), "gap to the best known (%)")


class AbsoluteGap(FromObjective):
    is_error = True

    def score(self, runs: Batch) -> RunScores:
        origin = abs(runs.best_known())
        return runs.scored(runs.error_of(runs.values()), origin)

    def curve(self, runs: Batch, objectives: Floats) -> Curve:
        return Curve(runs.error_of(objectives), self.run_label)

    @property
    def target_sentence(self) -> str:
        return "A run that passed its target scores the target's error."


class VirtualBest(FromObjective):
    relative = True
    percent_of_virtual_best = True

    def score(self, runs: Batch) -> RunScores:
        cost = runs.costs()
        return runs.gap_to(cost, runs.on_instance(cost, "min"))


class Zemel(FromObjective):
    """Zemel's error, which no shift or rescaling of the objective changes: 0 is best, 1 worst."""

    relative = True
    scale_free = True

    def score(self, runs: Batch) -> RunScores:
        import numpy as np

        cost = runs.costs()
        best = np.fmin(runs.best_known(), runs.on_instance(cost, "min"))
        return runs.rescaled(cost, best, runs.on_instance(cost, "max") - best)


class StandardScore(FromObjective):
    relative = True
    scale_free = True

    def score(self, runs: Batch) -> RunScores:
        cost = runs.costs()
        return runs.rescaled(cost, runs.on_instance(cost, "mean"), runs.on_instance(cost, "std"))


class Rank(FromObjective):
    relative = True
    scale_free = True

    def score(self, runs: Batch) -> RunScores:
        beaten_by, _ = runs.beaten_by()
        return runs.scored(1 + beaten_by)


class Wins(FromObjective):
    relative = True
    scale_free = True

    def score(self, runs: Batch) -> RunScores:
        beaten_by, rivals = runs.beaten_by()
        return runs.scored(100 - 100 * beaten_by / rivals.clip(min=1), 100.0)


METRICS = (
    Objective("objective", "objective value"),
    Gap("gap", "gap to the best known", "%", needs_best_known=True),
    AbsoluteGap("absolute_gap", "error from the best known", needs_best_known=True),
    Zemel("zemel", "Zemel's invariant error", needs_best_known=True),
    VirtualBest("virtual_best", "gap to the virtual best", "%"),
    StandardScore("standard_score", "standard score"),
    Rank("rank", "rank"),
    Wins("wins", "share of wins", "%", "maximize"),
)
