"""The analysis as declared before any run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Direction = Literal["minimize", "maximize"]


@dataclass(frozen=True)
class Stop:
    """Where a sequential confirmation ended. The protocol's alpha is then that look's share."""

    instances: int
    looks: tuple[int, ...]  # the instances at each planned look; the last is all of them
    alpha: float  # of all the looks together

    @property
    def is_early(self) -> bool:
        return self.instances < self.looks[-1]


@dataclass(frozen=True)
class Protocol:
    metric: str = "objective"  # a built-in metric, or any column of the run table
    column: str | None = None  # what a built-in metric reads, if not objective, wall_time or cpu_time
    direction: Direction | None = None  # None: the metric's own
    sense: Direction | None = None  # of the problem's objective
    control: str | None = None
    claim: str | None = None
    over_seeds: Literal["mean", "median", "best"] = "mean"
    alpha: float = 0.05
    alternative: Literal["two-sided", "better", "worse"] = "two-sided"  # said of the control
    relevant: float | None = None  # the smallest difference that matters, in the metric's units
    mode: Literal["confirmatory", "exploratory"] = "confirmatory"
    changes: tuple[str, ...] = ()  # why a confirmatory plan now counts as exploratory
    tolerance: float = 1e-9  # relative; closer values are tied
    seed: int = 0
    anytime: bool | None = (
        None  # whether a run stopped at a limit scores what it had; None: the metric's rule
    )
    common_scale: bool = False  # a problem's tasks are on one scale, so that their values can be averaged

    cutoff: float | None = None  # seconds; with `cutoffs`, the largest
    cutoffs: Mapping[str, float] = field(default_factory=dict)  # by instance, where they differ
    par: float = 10  # a failed run's time is this many cutoffs
    shift: float = 10  # seconds, of the shifted geometric mean
    evaluations: int | None = None  # the evaluation budget; with `evaluation_limits`, the largest
    evaluation_limits: Mapping[str, int] = field(default_factory=dict)  # by instance, where they differ
    at_time: float | None = None  # score the best value reported by then, not the final one
    at_evaluations: int | None = None
    normalise: bool = True  # an indicator sees each objective on the scale from its ideal to its nadir
    points: Literal["archive", "population"] = (
        "archive"  # it measures all that was evaluated, or what was held
    )
    best_known: Mapping[str, float] = field(default_factory=dict)
    targets: Mapping[str, float] = field(default_factory=dict)  # objective values, for time to target
    features: Mapping[str, Mapping[str, float | str]] = field(
        default_factory=dict
    )  # instance -> name -> value

    # The grid that was planned. Empty: whatever the table holds. Planned cells without a row were never run.
    algorithms: tuple[str, ...] = ()
    instances: tuple[str, ...] = ()
    seeds: tuple[int, ...] = ()
    # The instances in the order of a sequential confirmation, which may end at a planned look. Empty: it may not.
    look_order: tuple[str, ...] = ()
    stop: Stop | None = None  # set by the analysis, in place of `look_order`
    quoted: tuple[str, ...] = ()  # figures copied from a paper: shown, never tested

    def __post_init__(self) -> None:
        if self.cutoffs and self.cutoff is None:
            object.__setattr__(self, "cutoff", max(self.cutoffs.values()))
        if self.evaluation_limits and self.evaluations is None:
            object.__setattr__(self, "evaluations", max(self.evaluation_limits.values()))
