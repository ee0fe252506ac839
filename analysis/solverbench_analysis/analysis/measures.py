"""Several measures of the same runs, for each instance and over instances. They are described, never tested."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from solverbench_analysis.analysis.withholding import mixes_scales
from solverbench_analysis.errors import InputError
from solverbench_analysis.metrics import outcomes
from solverbench_analysis.metrics.catalogue import reads_cpu_time
from solverbench_analysis.metrics.means import shifted_geometric_mean
from solverbench_analysis.metrics.measures import measure_protocol, resolve_measure
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.scoring.grid import Grid
from solverbench_analysis.scoring.scores import Scores
from solverbench_analysis.scoring.scoring import score
from solverbench_analysis.study.statuses import STOPPED
from solverbench_analysis.study.study import Study

COUNT_SHIFT = 100  # as is usual for branch-and-bound nodes


@dataclass(frozen=True)
class Measure:
    """Every table is of instances by algorithms."""

    metric: Metric
    scores: Scores
    has_direction: bool  # nobody has said which way a solver's own measure is better

    @cached_property
    def best(self) -> pd.DataFrame:
        """Over seeds."""
        return by_cell(self.scores, self.scores.runs["score"], "min" if self.metric.sign > 0 else "max")

    @cached_property
    def left_out(self) -> pd.DataFrame:
        """How many runs are in no statistic, for want of a value."""
        counts = by_cell(self.scores, self.scores.runs["score"].isna(), "sum").fillna(0)
        return counts.where(self.scores.matrix.notna(), self.scores.counts)

    @cached_property
    def cut_short(self) -> pd.DataFrame:
        """How many runs give the value that they had when a limit stopped them."""
        runs = self.scores.runs
        stopped = runs["score"].notna() & ~runs["failed"] & outcomes.has_status(runs, *STOPPED)
        return by_cell(self.scores, stopped, "sum").fillna(0)

    @cached_property
    def shift(self) -> float | None:
        """Of the geometric mean, which times and counts have."""
        metric, values = self.metric, self.scores.runs["score"].dropna()
        if not metric.aggregate_is_mean or metric.pools_seeds or values.empty or (values < 0).any():
            return None
        if metric.unit == "s" and (metric.is_time or not metric.derived):
            return metric.shift
        is_count = not metric.builtin and (values % 1 == 0).all()
        return COUNT_SHIFT if is_count else None

    @cached_property
    def geometric(self) -> pd.DataFrame:
        """Over seeds. By convention a failure enters at the limit, without a penalty."""
        assert self.shift
        runs = self.scores.runs
        values = runs["score"].clip(upper=self.metric.budget_of(runs["instance"]))
        return self.shift * np.expm1(by_cell(self.scores, np.log1p(values / self.shift), "mean"))

    def aggregate(self, table: pd.DataFrame) -> pd.Series:
        """For each algorithm, over the instances on which it has a value."""
        return table.apply(
            lambda own: self.metric.aggregate(own.dropna().to_numpy()) if own.count() else np.nan
        )

    def geometric_mean(self, table: pd.DataFrame) -> pd.Series:
        shift = self.shift
        assert shift
        return table.apply(lambda own: shifted_geometric_mean(own.dropna(), shift) if own.count() else np.nan)


@dataclass(frozen=True)
class Measures:
    shown: tuple[Measure, ...]
    missing: dict[str, str]  # name -> why these runs cannot give it


def by_cell(scores: Scores, values: pd.Series, statistic: str) -> pd.DataFrame:
    """A statistic of a value for each run, as a table like the scores' matrix."""
    cells = values.groupby([scores.runs["instance"], scores.runs["algorithm"]])
    return cells.agg(statistic).unstack().reindex_like(scores.matrix).astype(float)


def describe(study: Study, declared: Metric, grid: Grid, algorithms: list[str]) -> Measures:
    shown, missing = [], {}
    for name in study.style.measures:
        try:
            shown.append(_measure(name, study, declared, grid, algorithms))
        except InputError as error:
            missing[name] = str(error)
    return Measures(tuple(shown), missing)


def _measure(name: str, study: Study, declared: Metric, grid: Grid, algorithms: list[str]) -> Measure:
    protocol = measure_protocol(name, study.protocol)
    if reads_cpu_time(name) != reads_cpu_time(declared.name):
        protocol = _on_its_own_clock(protocol, grid.runs)
    metric = resolve_measure(protocol, declared, study.runs.columns)
    if metric.column not in grid.runs:
        raise InputError("no run reported it")
    own = replace(study, protocol=protocol)
    if mixes_scales(own, metric):
        raise InputError("it would average over tasks that are on different scales")
    scores = score(own, metric, grid).scores_of(algorithms)
    return Measure(metric, scores, has_direction=metric.builtin or name == declared.name)


def _on_its_own_clock(protocol: Protocol, runs: pd.DataFrame) -> Protocol:
    """The protocol's cutoffs are on the declared metric's clock, and the runs know their limits on both."""
    if "time_limit" not in runs:
        return protocol
    limits = runs["time_limit"].astype(float)
    if reads_cpu_time(protocol.metric):
        threads = np.nan_to_num(outcomes.column(runs, "thread_limit"), nan=1)
        limits = runs["cpu_time_limit"].astype(float) if "cpu_time_limit" in runs else limits * threads
    cutoffs = limits.groupby(runs["instance"]).max()
    return replace(
        protocol, cutoff=float(cutoffs.max()), cutoffs=cutoffs.to_dict() if cutoffs.nunique() > 1 else {}
    )
