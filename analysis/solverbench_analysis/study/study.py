"""Everything that a report is made from, whether it came from a store, a bundle or a user's table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from solverbench_analysis.protocol import Protocol
from solverbench_analysis.study.provenance import Provenance
from solverbench_analysis.study.task_record import TaskRecord

# The first columns of a run table. Only algorithm, instance and the metric's column are required.
RUN_COLUMNS = (
    "algorithm", "instance", "seed", "phase", "status", "objective",
    "wall_time", "cpu_time", "peak_memory", "params", "worker", "used",
)  # fmt: skip
# What runs.csv says of its campaign, where that applies; see `carried`.
CARRIED_COLUMNS = ("validated", "sense", "exploratory")
# A run's own limits, each where the campaign sets it. The first is on wall time, or else on CPU time.
LIMIT_COLUMNS = ("time_limit", "cpu_time_limit", "evaluation_limit", "memory_limit", "thread_limit")
# What our own runs add, before one column for each parsed measure.
RECORD_COLUMNS = (
    "variant", "run", "answer", "detail", "exit_code", "disturbed", "wait_time", "steal_time", "swapped",
    "finished_at", "cell", "code_hash", "git_commit", "hardware", "solver_seed", *LIMIT_COLUMNS,
    *CARRIED_COLUMNS,
)  # fmt: skip

# Run ids -> a row for each improvement: run, time, evaluations, objective. Ask for a few thousand at a time.
Trajectories = Callable[[Sequence[int]], pd.DataFrame]
# Run ids -> rows of run, task (its place), kind, evaluations, time, feasible (a count), violation, f1, f2, ...
# Of the kind "trail" are the evaluations that were ever on the run's front; "population" is what it held.
Fronts = Callable[[Sequence[int]], pd.DataFrame]
# The tests over which +/=/- marks are corrected: those of one instance, or those of the whole table.
MarkFamily = Literal["instance", "table"]


@dataclass(frozen=True)
class Style:
    """How results are shown. It changes no score and no verdict."""

    order: tuple[str, ...] = ()
    names: Mapping[str, str] = field(default_factory=dict)  # algorithm -> display name
    marks: MarkFamily = "instance"
    single_task: str | Mapping[str, str] | None = None  # the control without transfer: of all, or of each
    measures: tuple[str, ...] = ()  # metrics or columns to describe side by side


@dataclass(frozen=True)
class Study:
    runs: pd.DataFrame  # tuning and test runs; the tests use rows whose phase is test and that are used
    protocol: Protocol
    record: Provenance | None = None  # None for a user's table
    trajectories: Trajectories | None = None
    style: Style = field(default_factory=Style)
    notes: tuple[str, ...] = ()  # how a user's table was read
    # Each instance's tasks. Empty unless the runs were on function problems or gave fronts.
    problems: Mapping[str, Sequence[TaskRecord]] = field(default_factory=dict)
    fronts: Fronts | None = None
    file: str | None = None  # the name of a user's table
