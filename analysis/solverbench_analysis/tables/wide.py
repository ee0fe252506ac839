"""A table with a column for each algorithm (or for each instance) -> one row for each run."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.formats.remarks import without_summaries
from solverbench_analysis.tables.formats.stacking import by_prefix
from solverbench_analysis.tables.measure import built_in
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.outcomes import failure_in
from solverbench_analysis.tables.shapes import counts_rows, is_design, is_result, is_unique
from solverbench_analysis.tables.spelling import find_name, is_number, key_of
from solverbench_analysis.tables.table import RawTable
from solverbench_analysis.wording import comma_list

_HEADING = "the header"
_NOT_ALGORITHMS = vocabulary.SUMMARY + vocabulary.ROW_NAME + vocabulary.DERIVED


def lengthened(table: RawTable, options: TableOptions) -> tuple[RawTable, TableOptions]:
    """The table in long form, and the options that then apply to it."""
    algorithms = table.choose(options.algorithm, "--algorithm")
    algorithms = algorithms or [
        column
        for column in vocabulary.named(table.columns, vocabulary.ALGORITHM)
        if _names_rows(table, column)
    ]
    if not algorithms:
        stacked = None if options.only else by_prefix(table)
        return _by_algorithm(table, options) if stacked is None else (stacked, options)
    if options.instance or vocabulary.named(table.columns, vocabulary.INSTANCE):
        return table, options
    described = algorithms + vocabulary.named(table.columns, vocabulary.SEED + vocabulary.SUMMARY)
    instances = [column for column in table.columns if column not in described]
    asked = options.value or options.metric or ""
    if len(instances) < 2 or find_name(asked, instances) or not all(is_result(table, c) for c in instances):
        return table, options
    if any(map(vocabulary.is_measure, instances)):
        return table, options
    table = table.noting("Wide: a row for each algorithm and a column for each instance.")
    return _melted(table, instances, replace(options, instance=(_HEADING,)))


def _names_rows(table: RawTable, column: str) -> bool:
    """A column headed Heuristic may name the algorithms, or hold the results of one."""
    if not table.texts(column) or not all(
        is_number(text) or failure_in(text) for text in table.texts(column)
    ):
        return True
    instances = vocabulary.named(table.columns, vocabulary.INSTANCE)
    if instances and is_unique(table, instances[0]):
        return False
    if not instances and column == table.columns[0]:
        return key_of(column) in vocabulary.SETTING or not is_unique(table, column)
    return 2 * len(table.labels(column).names) <= len(table)


def _results(
    table: RawTable, options: TableOptions, columns: list[str]
) -> tuple[list[str], list[str], list[str]]:
    """The columns that are algorithms, those that are features, and those that are neither."""
    insisted = {find_name(name, columns) for entry in options.only for name in (entry, *entry.split(","))}
    shared = vocabulary.named(
        columns, vocabulary.BEST_KNOWN + vocabulary.MEASURE + vocabulary.CUTOFF + ("phase",)
    )
    shared += table.choose([options.measure_column] if options.measure_column else [], "--measure-column")
    letters = sum(len(column) == 1 for column in columns) > len(columns) / 2  # algorithms called A, B, C, D
    algorithms: list[str] = []
    features, unread = [], []
    for column in columns:
        if column in insisted:
            algorithms.append(column)
        elif column in shared:
            continue
        elif vocabulary.named([column], vocabulary.FEATURE) and (
            len(column) > 1 or not (algorithms or (letters and column.isupper()))
        ):
            features.append(column)
        elif key_of(column) in _NOT_ALGORITHMS or not is_result(table, column):
            unread.append(column)
        elif not vocabulary.is_unnamed(column):
            algorithms.append(column)
        elif counts_rows(table, column):
            unread.append(column)
        else:
            raise InputError(f'{table.source}: {column} has no heading; name it, or add --ignore "{column}"')

    # GD and ERT are names of algorithms too.
    measures = [c for c in algorithms if vocabulary.is_statistic(c) and not (c.isupper() and len(c) < 4)]
    if len(algorithms) < 2 or find_name(options.metric or "", algorithms) or measures == algorithms:
        raise InputError(
            f"{table.source}: no column has a usual name for the algorithm, and the columns are not two or "
            f"more algorithms either; choose --algorithm and --instance from {comma_list(table.columns)}"
            + (f" (no results were found in {comma_list(unread)})" if unread else "")
        )
    if not options.only:
        _refuse_strangers(table, algorithms, measures)
    return algorithms, features, unread


def _refuse_strangers(table: RawTable, algorithms: list[str], measures: list[str]) -> None:
    if measures:
        raise InputError(
            f'{table.source}: column "{measures[0]}" is named like a measure, not like an algorithm; add '
            f'--ignore "{measures[0]}", list the algorithms with --only, or give their column as --algorithm'
        )
    if is_design(table, algorithms[0]) and not is_design(table, algorithms[-1]):
        raise InputError(
            f'{table.source}: column "{algorithms[0]}" repeats a few values evenly, as a feature would; '
            f'add --feature "{algorithms[0]}", or list the algorithms with --only'
        )


def _by_algorithm(table: RawTable, options: TableOptions) -> tuple[RawTable, TableOptions]:
    seeds = table.choose(options.seed_column, "--seed-column") or vocabulary.named(
        table.columns, vocabulary.SEED
    )
    features = table.choose(options.feature, "--feature")
    instance = table.choose(options.instance, "--instance") or _instance_column(table, seeds + features)
    rest = [column for column in table.columns if column not in instance + seeds + features]
    algorithms, found, unread = _results(table, options, rest)
    features += found

    table = table.without(unread).noting("Wide: a row for each instance and a column for each algorithm.")
    if unread:
        table = table.noting(f"Left out, as empty or not an algorithm's results: {comma_list(unread)}.")
    if instance:
        footer = table.labels(instance[0]).where(vocabulary.is_footer)
        table = without_summaries(table, instance[0], np.logical_and.accumulate(footer[::-1])[::-1])
    elif seeds:
        if not features:
            raise InputError(
                f"{table.source}: no column names the instance; add one, or choose it with --instance"
            )
        instance = features
    else:
        instance = ["row number"]
        table = replace(table, cells=table.cells.assign(**{instance[0]: np.arange(1, len(table) + 1)}))
        table = table.noting("No column names the instances, so each row is one.")
    pinned = options.instance or len(instance) > 1 or not vocabulary.named(instance, vocabulary.INSTANCE)
    options = replace(
        options, algorithm=(_HEADING,), instance=tuple(instance) if pinned else (), feature=tuple(features)
    )
    return _melted(table, algorithms, options)


def _instance_column(table: RawTable, taken: list[str]) -> list[str]:
    free = [column for column in table.columns if column not in taken]
    usual = vocabulary.named(free, vocabulary.INSTANCE) or vocabulary.named(free, vocabulary.ROW_NAME)
    if usual or not free:
        return usual[:1]
    words = [column for column in free[:2] if table.texts(column) and not is_result(table, column)]
    if words and (words[0] == free[0] or counts_rows(table, free[0])):
        return (
            words[:1]
            if not vocabulary.named(words[:1], vocabulary.FEATURE) or is_unique(table, words[0])
            else []
        )
    names = table.texts(free[0])
    mostly_words = 2 * sum(bool(re.search(r"[^\d\W]{2}|^[^\d\W]", name)) for name in names) > len(names)
    named_rows = mostly_words and not any(map(failure_in, names))
    return free[:1] if vocabulary.is_unnamed(free[0]) or named_rows or counts_rows(table, free[0]) else []


def _name_of_cells(shared: pd.DataFrame, options: TableOptions) -> str:
    """--metric says what the cells are, unless it is a measure to work out from them."""
    metric = built_in(options.metric)
    if metric is not None and metric.percent_of_best_known:
        has_reference = options.best_known or vocabulary.named(shared.columns, vocabulary.BEST_KNOWN)
        return "value" if has_reference else metric.name
    derived = metric is not None and metric.derived
    by_row = options.measure_column or vocabulary.named(shared.columns, vocabulary.MEASURE)
    return "value" if derived or by_row else options.metric or "value"


def _melted(table: RawTable, columns: list[str], options: TableOptions) -> tuple[RawTable, TableOptions]:
    """Row by row, so that the table's order is kept. The values are named as the user named them."""
    shared = table.cells.drop(columns=columns)
    cells = shared.iloc[np.repeat(np.arange(len(table)), len(columns))]
    name = options.value or _name_of_cells(shared, options)
    if name in cells.columns:
        raise InputError(f'{table.source}: "{name}" cannot name the values, as it heads another column')
    heading = pd.Categorical.from_codes(np.tile(np.arange(len(columns)), len(table)), columns)
    cells = cells.assign(**{_HEADING: heading, name: table.cells[columns].to_numpy().ravel()})
    return replace(table, cells=cells, headings=_HEADING, default_metric=name), options
