"""Run times in seconds, with every timeout at the cutoff, however the table stored it."""

from dataclasses import replace

import numpy as np

from solverbench_analysis.study.statuses import ABSENT
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.measure import Measure, par_of
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.outcomes import Outcomes
from solverbench_analysis.tables.table import RawTable


def within_cutoff(
    table: RawTable, options: TableOptions, measure: Measure, outcomes: Outcomes, has_status: bool
) -> tuple[RawTable, Outcomes, float | None]:
    column = measure.column
    times, statuses = outcomes.values * _seconds_per_unit(table, column, options), outcomes.statuses.copy()
    table.refuse(
        (times < 0) & (statuses == "ok"),
        column,
        "{} is not a time; if it stands for a failed run, add --failed={}",
    )
    statuses[np.isinf(times) & (statuses == "ok")] = "timeout"
    stopped = times[(statuses == "timeout") & np.isfinite(times)]
    table, cutoff = _cutoff(table, options, column, stopped)
    if cutoff is None:
        failed = ~np.isin(statuses, ("ok", *ABSENT)) & outcomes.present & (not measure.counts_successes)
        hint = f" (the shortest timeout is stored as {stopped.min():g})" if len(stopped) else ""
        table.refuse(failed, column, f"a failed run's cost depends on the time limit; give --cutoff{hint}")
        return _noting_plateau(table, times), replace(outcomes, values=times, statuses=statuses), None
    late = (statuses == "ok") & ((times > cutoff) if has_status else (times >= cutoff))
    if (times[statuses == "ok"] > cutoff).all():
        table.refuse(
            late,
            column,
            f"{{}} is beyond the cutoff of {cutoff:g} s, as is every run; give their unit with --time-unit, "
            "or leave out --cutoff if these are not times",
        )
    statuses[late] = "timeout"
    times = np.where(statuses == "timeout", cutoff, np.minimum(times, cutoff))
    return table, replace(outcomes, values=times, statuses=statuses), cutoff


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


def _cutoff(
    table: RawTable, options: TableOptions, column: str, stopped: np.ndarray
) -> tuple[RawTable, float | None]:
    if options.cutoff is not None:
        return table, options.cutoff
    if table.cutoff is not None:
        return table.noting("The cutoff is the one that the files state."), table.cutoff
    for source in vocabulary.named(table.columns, vocabulary.CUTOFF):
        limits = table.numbers(source, options.decimal)[0] * vocabulary.seconds_per_unit(source)
        stated = np.isfinite(limits) & (limits > 0)
        if stated.any():
            cutoff = float(limits[stated][0])
            table.refuse(
                stated & (limits != cutoff), source, "the time limits differ; choose one with --cutoff"
            )
            return table.noting(f'The cutoff is from "{source}".'), cutoff
    k = par_of(column)
    if k and len(stopped) and stopped.min() == stopped.max() > 0:
        note = f'"{column}" stores a timeout as {stopped[0]:g}, which is {k} cutoffs.'
        return table.noting(note), float(stopped[0]) / k
    return table, None


def _noting_plateau(table: RawTable, times: np.ndarray) -> RawTable:
    longest = np.nanmax(times, initial=0)
    if (count := int((times == longest).sum())) < 3:
        return table
    return table.noting(
        f"{count:,} runs took exactly the longest time, {longest:g} s. If they timed out, add --cutoff."
    )
