"""What a metric is: how it scores runs, combines the scores, and is spoken of."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

from solverbench_analysis.metrics.limits import limits_on
from solverbench_analysis.protocol import Direction, Protocol

if TYPE_CHECKING:
    import pandas as pd

    from solverbench_analysis.metrics.formulas import Batch, RunScores
    from solverbench_analysis.metrics.seeds import Seeds
    from solverbench_analysis.stats.ties import Floats


class Bounds(NamedTuple):
    worst: float | Floats  # the score of a run that fails
    best: float  # of one that succeeds at once


class Curve(NamedTuple):
    """Objective values on a metric's scale, where lower is better."""

    values: Floats
    label: str


@dataclass(frozen=True)
class Metric:
    """A column of the run table, compared as it stands. A subclass overrides what it does differently."""

    name: str
    label: str  # for a sentence: "A is better than B on ..."
    unit: str = ""
    direction: Direction = "minimize"
    column: str = "objective"  # of the run table
    builtin: bool = True
    needs_best_known: bool = False
    needs_trajectories: bool = False
    # Otherwise a run stopped at a limit scores what it had reported. So it does for None, which says that
    # nobody has declared whether it should; no claim may then rest on such a run.
    stopped_runs_fail: bool | None = False
    limit: Literal["time", "evaluations"] | None = None  # the budget that the formula reads

    # From the protocol; `catalogue.resolve` fills these in.
    budget: float | None = (
        None  # the size of the limit, or the smaller one asked for; with `budgets`, the largest
    )
    budgets: Mapping[str, float] = field(default_factory=dict, hash=False)  # by instance, where they differ
    par: float = 10
    shift: float = 10
    over_seeds: Literal["mean", "median", "best"] = "mean"

    needs_sense: ClassVar[bool] = False  # it must know which way the objective is better
    needs_limit: ClassVar[bool] = True  # where there is a `limit`, a failed run has no score without it
    derived: ClassVar[bool] = False  # the score is not the column's own value
    relative: ClassVar[bool] = False  # the score depends on the other runs on the instance
    scale_free: ClassVar[bool] = False  # no scaling of an instance's objective changes a score
    # The score already charges for a failed run, so the share of failures does not rank instances too.
    penalised: ClassVar[bool] = False
    charges_par: ClassVar[bool] = False  # a failed run scores `par` times the budget
    can_cap: ClassVar[bool] = False  # a race may stop a run once it has taken too long to win
    is_time: ClassVar[bool] = False  # the score is the time or effort to succeed
    is_objective: ClassVar[bool] = False  # the raw objective, whose size varies with the instance
    is_error: ClassVar[bool] = False  # the distance from the best known, in the objective's units
    percent_of_best_known: ClassVar[bool] = False
    percent_of_virtual_best: ClassVar[bool] = False
    counts_successes: ClassVar[bool] = False
    uses_targets: ClassVar[bool] = False
    always_pools_seeds: ClassVar[bool] = False  # `over_seeds` cannot be chosen
    pools_instances: ClassVar[bool] = False  # a function's shifted copies are one instance
    aggregate_is_mean: ClassVar[bool] = True
    aggregate_heading: ClassVar[str] = "Mean"  # of a table's column
    unscored: ClassVar[str] = "failed runs"  # what an aggregate leaves out, for want of a score

    # Numbers

    def score(self, runs: Batch) -> RunScores:
        """A score for each run, in the metric's own units and direction."""
        return runs.scored(runs.values())

    def race_costs(self, runs: Batch) -> Floats:
        """A cost for each run, to be minimised, that depends on no other run."""
        return runs.costs() if self.relative else self.sign * self.score(runs).score

    def collapse(self, seeds: Seeds) -> Floats:
        """One score from the runs of each algorithm on each instance; NaN where there is none."""
        if self.over_seeds == "best":
            return seeds.statistic("min" if self.direction == "minimize" else "max")
        return seeds.statistic(self.over_seeds)

    def aggregate(self, instances: Floats) -> float:
        """One score from those of many instances."""
        return float(instances.mean())

    def curve(self, runs: Batch, objectives: Floats) -> Curve | None:
        """What a convergence plot shows of an objective value for each row; None for the value itself."""
        return None

    def mixes_scales(self, protocol: Protocol) -> bool:
        """Whether scaling one task of a multitask problem could change who is ahead."""
        return self.needs_sense and (self.needs_trajectories or not self.scale_free)

    def budget_of(self, instances: pd.Series | pd.Index) -> float | Floats | None:
        """The budget on each of the instances, or one number if it is the same on all."""
        return limits_on(instances, self.budget, self.budgets)

    def bounds(self, instances: pd.Series | pd.Index) -> Bounds | None:
        """What a run on each instance could score; None if it could be anything."""
        if not self.penalised or (budget := self.budget_of(instances)) is None:
            return None
        return Bounds(budget * self.failure_factor, 0.0)

    @property
    def failure_factor(self) -> float:
        """How many budgets a penalised failure is charged."""
        return self.par if self.charges_par else 1

    @property
    def sign(self) -> float:
        """Turns a score into a cost."""
        return 1.0 if self.direction == "minimize" else -1.0

    @property
    def is_run_time(self) -> bool:
        """Whether a run that succeeds scores the time in its column."""
        return self.is_time and not self.derived

    @property
    def pools_seeds(self) -> bool:
        """Whether the metric has its own way to combine an instance's runs."""
        return self.always_pools_seeds

    @property
    def requires(self) -> tuple[str, ...]:
        """The values that each run must report."""
        return () if self.column in ("wall_time", "cpu_time", "peak_memory") else (self.column,)

    # Words. A sentence is empty where the metric has nothing to say.

    @property
    def axis_label(self) -> str:
        label = self.label[0].upper() + self.label[1:] if self.builtin else self.label
        return f"{label} ({self.unit})" if self.unit else label

    def with_unit(self, label: str) -> str:
        return f"{label} ({self.unit})" if self.unit else label

    @property
    def run_label(self) -> str:
        """What the score of one run that did not fail is."""
        return self.with_unit(self.label)

    @property
    def instance_label(self) -> str:
        """What the score of one instance is."""
        return self.label

    @property
    def aggregate_label(self) -> str:
        """What `aggregate` gives, for a sentence."""
        return f"mean {self.label}"

    @property
    def lead_label(self) -> str:
        """What a difference between two aggregates is called."""
        return "mean lead"

    @property
    def settings_sentence(self) -> str:
        return ""

    @property
    def target_sentence(self) -> str:
        """What a function problem's target does to a score."""
        return ""

    @property
    def failure_sentence(self) -> str:
        """What a failed run is charged."""
        if self.charges_par and self.budget:
            return f"A failed run scores {self.par:.12g} times {self._the_limit}."
        if self.is_time and self.budget:
            return "A failed run is charged the whole limit."
        return ""

    @property
    def _the_limit(self) -> str:
        return "its instance's limit" if self.budgets else "the limit"

    @property
    def stopped_sentence(self) -> str:
        """What a run scores that was stopped at a limit, where no penalty says it."""
        if self.penalised:
            return ""
        if self.stopped_runs_fail:
            return "A run that was stopped at a limit has failed."
        if self.needs_sense:
            return "A run that was stopped at a limit scores the best value that it had reported."
        return "A run that was stopped at a limit scores the value that it had then."

    def seeds_sentence(self, runs: str) -> str:
        """How an instance's score comes from its `runs`, such as "5 runs"."""
        return f"An instance's score is the {self.over_seeds} of its {runs}."
