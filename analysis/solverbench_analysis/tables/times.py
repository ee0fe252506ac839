"""Run times in seconds, with every timeout at the cutoff, however the table stored it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from solverbench_analysis.study.statuses import ABSENT
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.measure import Measure, par_of
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.outcomes import Outcomes
from solverbench_analysis.tables.table import Labels, RawTable


class Cutoffs(NamedTuple):
    largest: float | None
    by_instance: dict[str, float]  # empty if they are all the same


def within_cutoff(
    table: RawTable,
    options: TableOptions,
    measure: Measure,
    outcomes: Outcomes,
    has_status: bool,
    instance: Labels,
) -> tuple[RawTable, Outcomes, Cutoffs]:
    column = measure.column
    times, statuses = outcomes.values * _seconds_per_unit(table, column, options), outcomes.statuses.copy()
    table.refuse(
        (times < 0) & (statuses == "ok"),
        column,
        "{} is not a time; if it stands for a failed run, add --failed={}",
    )
    statuses[np.isinf(times) & (statuses == "ok")] = "timeout"
    stopped = times[(statuses == "timeout") & np.isfinite(times)]
    table, cutoffs = _cutoffs(table, options, column, stopped, instance)
    if (largest := cutoffs.largest) is None:
        failed = ~np.isin(statuses, ("ok", *ABSENT)) & outcomes.present & (not measure.counts_successes)
        hint = f" (the shortest timeout is stored as {stopped.min():g})" if len(stopped) else ""
        table.refuse(failed, column, f"a failed run's cost depends on the time limit; give --cutoff{hint}")
        return _noting_plateau(table, times), replace(outcomes, values=times, statuses=statuses), cutoffs
    cutoff = instance.each(lambda name: cutoffs.by_instance.get(name, largest), float)
    late = (statuses == "ok") & ((times > cutoff) if has_status else (times >= cutoff))
    if (times > cutoff)[statuses == "ok"].all():
        table.refuse(
            late,
            column,
            f"{{}} is beyond the cutoff of {cutoff[late.argmax()]:g} s, as is every run; "
            "give their unit with --time-unit, or leave out --cutoff if these are not times",
        )
    statuses[late] = "timeout"
    times = np.where(statuses == "timeout", cutoff, np.minimum(times, cutoff))
    return table, replace(outcomes, values=times, statuses=statuses), cutoffs


def _seconds_per_unit(table: RawTable, column: str, options: TableOptions) -> float | np.ndarray:
    """In a wide table, a heading such as "ILS (ms)" gives the unit of its own cells."""
    if options.time_unit:
        return vocabulary.seconds_per_unit(f"time {options.time_unit}")
    usual = vocabulary.seconds_per_unit(column)
    if not table.headings:
        return usual
    return table.labels(table.headings).each(
        lambda name: vocabulary.seconds_per_unit(name, usual) if name.endswith((")", "]")) else usual, float
    )


def _cutoffs(
    table: RawTable, options: TableOptions, column: str, stopped: np.ndarray, instance: Labels
) -> tuple[RawTable, Cutoffs]:
    if options.cutoff is not None:
        return table, Cutoffs(options.cutoff, {})
    if table.cutoff is not None:
        return table.noting("The cutoff is the one that the files state."), Cutoffs(table.cutoff, {})
    for source, limits in _stated_limits(table, options, column):
        if (stated := np.isfinite(limits) & (limits > 0)).any():
            cutoffs = _by_instance(table, source, limits, stated, instance)
            return table.noting(f'The cutoff is from "{source}".'), cutoffs
    k = par_of(column)
    if k and len(stopped) and stopped.min() == stopped.max() > 0:
        note = f'"{column}" stores a timeout as {stopped[0]:g}, which is {k} cutoffs.'
        return table.noting(note), Cutoffs(float(stopped[0]) / k, {})
    return table, Cutoffs(None, {})


def _stated_limits(table: RawTable, options: TableOptions, column: str) -> Iterator[tuple[str, np.ndarray]]:
    """The columns that may hold the limits. Our runs could use CPU time on each of their threads."""
    on_cpu = table.is_ours and column == "cpu_time"
    if on_cpu and "cpu_time_limit" in table.columns:
        yield "cpu_time_limit", table.numbers("cpu_time_limit", options.decimal)[0]
    threads = 1.0
    if on_cpu and "thread_limit" in table.columns:
        threads = np.nanmax(table.numbers("thread_limit", options.decimal)[0], initial=1)
    for source in vocabulary.named(table.columns, vocabulary.CUTOFF):
        yield (
            source,
            table.numbers(source, options.decimal)[0] * vocabulary.seconds_per_unit(source) * threads,
        )


def _by_instance(
    table: RawTable, source: str, limits: np.ndarray, stated: np.ndarray, instance: Labels
) -> Cutoffs:
    if limits[stated].min() == limits[stated].max():
        return Cutoffs(float(limits[stated][0]), {})
    own = np.full(len(instance.names), np.nan)
    own[instance.codes[stated][::-1]] = limits[stated][::-1]  # each instance's first
    differs = stated & (limits != own[instance.codes])
    table.refuse(differs, source, "the time limits differ on one instance; choose one with --cutoff")
    unknown = np.isnan(own[instance.codes])
    table.refuse(unknown, source, "the time limits differ, and this instance has none; give --cutoff")
    known = {name: float(limit) for name, limit in zip(instance.names, own, strict=True) if limit > 0}
    return Cutoffs(max(known.values()), known)


def _noting_plateau(table: RawTable, times: np.ndarray) -> RawTable:
    longest = np.nanmax(times, initial=0)
    if (count := int((times == longest).sum())) < 3:
        return table
    return table.noting(
        f"{count:,} runs took exactly the longest time, {longest:g} s. If they timed out, add --cutoff."
    )
