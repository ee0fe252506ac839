"""The steps from a user's table to a Study."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from solverbench_analysis.errors import InputError
from solverbench_analysis.metrics.catalogue import REPORTED
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.study.study import RECORD_COLUMNS, Study, Style
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.formats import read_table
from solverbench_analysis.tables.formats.grid import from_frame
from solverbench_analysis.tables.instance_facts import describing_columns, with_facts
from solverbench_analysis.tables.measure import Measure, choose_measure, par_of
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.outcomes import Outcomes, read_outcomes, status_columns, tally
from solverbench_analysis.tables.row_labels import RowLabels, identify
from solverbench_analysis.tables.run_table import OUR_TEXTS, run_table
from solverbench_analysis.tables.selection import filtered, one_measure
from solverbench_analysis.tables.spelling import choose_names
from solverbench_analysis.tables.table import RawTable
from solverbench_analysis.tables.times import within_cutoff
from solverbench_analysis.tables.wide import lengthened
from solverbench_analysis.wording import comma_list, count

FIXED_NAMES = ("algorithm_runs.arff", "properties", "runs.csv")


def read_study(
    source: str | Path | pd.DataFrame,
    options: TableOptions | None = None,
    protocol: Protocol | None = None,
    style: Style | None = None,
) -> Study:
    """Read a file, a folder or a DataFrame. The study's notes say how.

    `protocol` declares the rest of the analysis; its metric, direction, cutoff and grid are replaced.
    """
    table, options = _long_table(source, options or TableOptions())
    table, who = identify(table, options)
    algorithms, instances = who.algorithm.take(who.tested).names, who.instance.take(who.tested).names

    features, references = describing_columns(table, options, who.instance)
    free = _free_columns(table, [*who.columns, *features, *references])
    status_from = status_columns(table, options, free)
    measure = choose_measure(table, options, [column for column in free if column not in status_from])
    if measure.column in table.unconditional and not options.status:
        status_from = []
    status_from = [column for column in status_from if column != measure.column]
    table, outcomes = read_outcomes(table, options, measure, status_from, who.tested)
    cutoff = options.cutoff
    if measure.timed:
        table, outcomes, cutoff = within_cutoff(table, options, measure, outcomes, bool(status_from))

    protocol = protocol or Protocol()
    stored_par = par_of(measure.column) if protocol.par == Protocol.par else None
    protocol = replace(
        protocol,
        metric=measure.metric,
        direction=None if measure.derived else measure.direction,
        sense=None if measure.timed else measure.direction,
        column=measure.stored_as if measure.stored_as.startswith(REPORTED) else None,
        cutoff=cutoff,
        par=par_of(options.metric or "") or stored_par or protocol.par,
        evaluations=protocol.evaluations or table.evaluations,
        algorithms=tuple(algorithms),
        instances=tuple(instances),
    )
    table, protocol = with_facts(table, options, protocol, who.instance, features, references)
    protocol, style = _with_known_names(protocol, style or Style(), table.source)
    notes = (
        f"Read {table.source} as {'a solverbench run table' if table.is_ours else table.kind}.",
        *table.notes,
        _measure_note(table, measure, protocol),
        f"{count(len(algorithms), 'algorithm')} ({comma_list(algorithms, 8)}), "
        f"{count(len(instances), 'instance')}, {tally(outcomes.statuses[who.tested & outcomes.present])}.",
        *_never_run(who, outcomes, protocol.quoted),
    )
    runs = run_table(table, who, measure, outcomes, free, options.decimal)
    return Study(
        runs, protocol, trajectories=table.trajectories, style=style, notes=notes, file=_file_name(source)
    )


def _file_name(source: str | Path | pd.DataFrame) -> str | None:
    """With its folder, where a format gives all its files one name."""
    if isinstance(source, pd.DataFrame):
        return None
    path = Path(source).resolve()
    return f"{path.parent.name}/{path.name}" if path.name in FIXED_NAMES else path.name


def _long_table(source: str | Path | pd.DataFrame, options: TableOptions) -> tuple[RawTable, TableOptions]:
    """The rows and columns that were asked for, one row for each run."""
    if isinstance(source, pd.DataFrame):
        table = from_frame(source, "the DataFrame", "it is")
    else:
        table = read_table(Path(source), options)
    if not len(table) or not table.columns:
        raise InputError(f"{table.source}: there are no runs in it")
    for condition in options.where:
        table = filtered(table, condition)
    if table.is_ours:
        table = replace(table, default_metric="objective" if table.holds_numbers("objective") else None)
        # One of our runs that did not report the measure has failed.
        return table, replace(options, status=options.status or "status", missing=options.missing or "failed")
    return one_measure(*lengthened(table.without(table.choose(options.ignore, "--ignore")), options))


def _free_columns(table: RawTable, taken: Sequence[str]) -> list[str]:
    """Those that may hold a measure or a status."""
    taken = [*taken, *vocabulary.named(table.columns, vocabulary.CUTOFF + vocabulary.ROW_NAME)]
    taken += RECORD_COLUMNS + OUR_TEXTS if table.is_ours else ()
    return [column for column in table.columns if column not in taken and not vocabulary.is_unnamed(column)]


def _with_known_names(protocol: Protocol, style: Style, source: str) -> tuple[Protocol, Style]:
    """With every algorithm that an option names spelt as the table spells it."""

    def known(names: Iterable[str], option: str) -> tuple[str, ...]:
        return tuple(choose_names(list(names), protocol.algorithms, f"{source}: {option}", "algorithm"))

    controls = known(filter(None, [protocol.control]), "--control")
    if len(controls) > 1:
        raise InputError(f"{source}: --control takes one algorithm, not {comma_list(controls)}")
    names = {known([name], "--name")[0]: shown for name, shown in style.names.items()}
    return (
        replace(protocol, control=next(iter(controls), None), quoted=known(protocol.quoted, "--quoted")),
        replace(style, order=known(style.order, "--order"), names=names),
    )


def _measure_note(table: RawTable, measure: Measure, protocol: Protocol) -> str:
    source = "the cells" if table.headings else f'"{measure.column}"'
    if measure.counts_successes and not measure.timed:
        return "The metric is the share of runs that ended well."
    better = "lower" if measure.direction == "minimize" else "higher"
    note = f"Values from {source}: {better} is better, {measure.reason}."
    if measure.timed and protocol.cutoff is not None:
        note += f" They are times, cut off at {protocol.cutoff:g} s."
    elif protocol.cutoff is not None and not measure.derived:
        note += " They are not taken for times, so the cutoff changes none of them."
    if measure.derived:
        return f"{note} The metric, {measure.metric}, is worked out from them."
    return (
        f"{note} A failed run costs {protocol.par:g} cutoffs." if measure.timed and protocol.cutoff else note
    )


def _never_run(who: RowLabels, outcomes: Outcomes, quoted: Sequence[str]) -> list[str]:
    algorithm, instance = who.algorithm.take(who.tested), who.instance.take(who.tested)
    ran = np.zeros((len(algorithm.names), len(instance.names)), dtype=bool)
    present = outcomes.present[who.tested]
    ran[algorithm.codes[present], instance.codes[present]] = True
    gaps = [
        f"{name} lacks {comma_list((instance.names[at] for at in np.flatnonzero(~row)), 2)}"
        for name, row in zip(algorithm.names, ran, strict=True)
        if not row.all() and name not in quoted
    ]
    more = f"; and so do {len(gaps) - 5} more" if len(gaps) > 5 else ""
    return [f"Missing, and taken as never run: {'; '.join(gaps[:5])}{more}."] if gaps else []
