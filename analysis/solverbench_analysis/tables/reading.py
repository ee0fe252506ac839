"""The steps from a user's table to a Study."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from solverbench_analysis.errors import InputError
from solverbench_analysis.metrics.catalogue import REPORTED
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.study.study import RECORD_COLUMNS, Study, Style
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.arrangement import Reading
from solverbench_analysis.tables.detection.readings import choose_reading
from solverbench_analysis.tables.detection.statuses import (
    refuse_unread_failures,
    status_candidates,
    with_status,
)
from solverbench_analysis.tables.formats import Source, files_in, read_files
from solverbench_analysis.tables.formats.frames import from_frame
from solverbench_analysis.tables.instance_facts import with_facts
from solverbench_analysis.tables.measure import Measure, built_in, choose_measure, par_of
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.outcomes import Outcomes, read_outcomes, tally
from solverbench_analysis.tables.row_labels import RowLabels
from solverbench_analysis.tables.run_table import OUR_TEXTS, run_table
from solverbench_analysis.tables.spelling import choose_names, find_name
from solverbench_analysis.tables.table import RawTable
from solverbench_analysis.tables.times import within_cutoff
from solverbench_analysis.wording import comma_list, count

FIXED_NAMES = ("algorithm_runs.arff", "properties", "runs.csv")


def read_study(
    source: str | Path | Sequence[str | Path] | pd.DataFrame,
    options: TableOptions | None = None,
    protocol: Protocol | None = None,
    style: Style | None = None,
) -> Study:
    """Read a file, several files, a folder or a DataFrame. The study's notes say how.

    `protocol` declares the rest of the analysis; its metric, direction, cutoff and grid are replaced.
    A table that can be read in several ways raises `LayoutNeeded`, whose `choices` are the options for each.
    """
    options, protocol, style = options or TableOptions(), protocol or Protocol(), style or Style()
    if isinstance(source, pd.DataFrame):
        return _study([("", from_frame(source, "the DataFrame", "it is"))], options, protocol, style)
    paths = list(dict.fromkeys(map(Path, [source] if isinstance(source, str | os.PathLike) else source)))
    if not paths:
        raise InputError("no file was given")
    kinds = [files_in(path, options) for path in paths]
    choices = [[file for files in choice for file in files] for choice in product(*kinds)]
    patterns = (str(files[0].with_name(f"*{files[0].suffix}")) for files in max(kinds, key=len))
    refusal = InputError(
        f"{comma_list(paths)}: holds tables of several kinds; give the files themselves, as in "
        + " or ".join(patterns)
    )
    try:
        first, *others = (_study(read_files(files, options), options, protocol, style) for files in choices)
    except InputError as error:
        raise (refusal if len(choices) > 1 else error) from None
    if not all(other.runs.equals(first.runs) for other in others):
        raise refusal
    return replace(first, file=comma_list(map(_file_name, paths), 3))


def _study(sources: Sequence[Source], options: TableOptions, protocol: Protocol, style: Style) -> Study:
    insisted = [*options.only, protocol.control or "", *protocol.quoted, *style.order, *style.names]
    own_cutoffs = {part.cutoff for _, part in sources if isinstance(part, RawTable) and part.cutoff}
    if len(own_cutoffs) > 1 and options.cutoff is None:
        stated = comma_list(f"{limit:g} s" for limit in sorted(own_cutoffs))
        files = comma_list((file for file, _ in sources), 4)
        raise InputError(f"{files}: the files state different time limits ({stated}); give --cutoff")
    reading = choose_reading(sources, options, insisted)
    table, who, layout = reading.table, reading.who, reading.options
    options = _for_the_long_table(reading)
    if table.is_ours:
        table = replace(table, default_metric="objective" if table.holds_numbers("objective") else None)
    algorithms, instances = who.algorithm.take(who.tested).names, who.instance.take(who.tested).names

    features = table.choose(options.feature, "--feature")
    own_reference = (
        [options.best_known_column] if options.best_known_column and not options.best_known else []
    )
    references = table.choose(own_reference, "--best-known-column")
    free = _free_columns(table, [*who.columns, *features, *references])
    statuses = (
        table.choose([options.status], "--status") if options.status else status_candidates(table, free)
    )
    measure = choose_measure(table, options, [column for column in free if column not in statuses])
    status = with_status(
        table, options, measure, status_candidates(table, [c for c in free if c != measure.column])
    ).status
    status_from = [
        column for column in table.choose([status] if status else [], "--status") if column != measure.column
    ]
    table, outcomes = read_outcomes(table, options, measure, status_from, who.tested)
    unread = [column for column in free if column not in (measure.column, *status_from)]
    if not (options.status or table.knows_failures or table.trajectories):
        refuse_unread_failures(table, unread, status_from, measure, outcomes, who.instance)
    if unread and not table.is_ours:
        table = table.noting(f"Columns that are not compared: {comma_list(unread, 30)}.")
    cutoff, cutoffs = options.cutoff, dict[str, float]()
    if measure.timed:
        table, outcomes, limits = within_cutoff(
            table, options, measure, outcomes, bool(status_from), who.instance
        )
        cutoff, cutoffs = limits

    stored_par = par_of(measure.column) if protocol.par == Protocol.par else None
    protocol = replace(
        protocol,
        metric=measure.metric,
        direction=None if measure.derived else measure.direction,
        sense=None if measure.timed else measure.direction,
        column=measure.stored_as if measure.stored_as.startswith(REPORTED) else None,
        cutoff=cutoff,
        cutoffs=cutoffs,
        par=options.par or par_of(options.metric or "") or stored_par or protocol.par,
        evaluations=protocol.evaluations or table.evaluations,
        algorithms=tuple(algorithms),
        instances=tuple(instances),
    )
    table, protocol = with_facts(table, options, protocol, who.instance, features, references)
    protocol, style = _with_known_names(protocol, style, table.source)
    notes = (
        f"Read {table.source} as {'a solverbench run table' if table.is_ours else table.kind}.",
        f"Layout: {replace(layout, status=status).command_line()}",
        *table.notes,
        _measure_note(table, measure, protocol),
        f"{count(len(algorithms), 'algorithm')} ({comma_list(algorithms, 8)}), "
        f"{count(len(instances), 'instance')}, {tally(outcomes.statuses[who.tested & outcomes.present])}.",
        *_never_run(who, outcomes, protocol.quoted),
    )
    runs = run_table(table, who, measure, outcomes, free, options.decimal)
    return Study(runs, protocol, trajectories=table.trajectories, style=style, notes=notes)


def _file_name(path: Path) -> str:
    """With its folder, where a format gives all its files one name."""
    path = path.resolve()
    return f"{path.parent.name}/{path.name}" if path.name in FIXED_NAMES else path.name


def _for_the_long_table(reading: Reading) -> TableOptions:
    options = reading.options
    if reading.table.is_ours:
        # One of our runs that did not report the measure has failed.
        return replace(options, status=options.status or "status", missing=options.missing or "failed")
    if reading.measure is None:
        return options
    # The values are now headed by their measure's name. A built-in metric may be worked out from them.
    if built_in(options.metric) is not None and not find_name(options.metric or "", [reading.measure]):
        return replace(options, value=reading.measure)
    return replace(options, metric=reading.measure, value=None)


def _free_columns(table: RawTable, taken: Sequence[str]) -> list[str]:
    """Those that may hold a measure or a status."""
    taken = [*taken, *vocabulary.named(table.shown, vocabulary.CUTOFF + vocabulary.ROW_NAME)]
    taken += RECORD_COLUMNS + OUR_TEXTS if table.is_ours else ()
    return [column for column in table.shown if column not in taken and not _numbers_rows(table, column)]


def _numbers_rows(table: RawTable, column: str) -> bool:
    return vocabulary.is_unnamed(column) and column == table.shown[0] and column != table.default_metric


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
    if protocol.cutoffs:
        note += f" They are times, cut off at each instance's limit, of at most {protocol.cutoff:g} s."
    elif measure.timed and protocol.cutoff is not None:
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
