"""The columns that say how a run ended. A failure that went unread would count as a fast run."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.measure import Measure
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.outcomes import EXITS, FLAGS, Outcomes, failure_in, status_in
from solverbench_analysis.tables.spelling import is_number
from solverbench_analysis.tables.table import Labels, RawTable, varies_within
from solverbench_analysis.wording import comma_list

MOST_CODES = 12  # a column with more distinct values than this holds no codes


def status_candidates(table: RawTable, free: Sequence[str]) -> list[str]:
    """By their names, or by words such as "timeout"."""
    free = [column for column in free if table.texts(column)]
    worded = [column for column in free if not table.holds_numbers(column)]
    flags = [
        column
        for column in vocabulary.named(free, FLAGS)
        if column in worded or all(text.casefold() in vocabulary.TRUTH for text in table.texts(column))
    ]
    telling = [
        column for column in worded if column not in flags and any(map(status_in, table.texts(column)))
    ]
    columns = (
        vocabulary.named(free, vocabulary.STATUS) or vocabulary.named(worded, vocabulary.ERROR) or telling
    )
    if not columns and not vocabulary.named(flags, vocabulary.HAS_RESULT + vocabulary.SUCCEEDED):
        columns = list(filter(vocabulary.is_exit_code, free))
    return columns[:1] + flags


def with_status(
    table: RawTable, options: TableOptions, measure: Measure, found: Sequence[str]
) -> TableOptions:
    """The options with the status columns that were `found`, unless they state their own."""
    if options.status or measure.column in table.unconditional:
        return options
    columns = [column for column in found if column != measure.column]
    timed = measure.timed or measure.counts_successes
    for column in [] if timed or options.solved else vocabulary.named(columns, vocabulary.SUCCEEDED):
        denied = table.labels(column).where(lambda text: vocabulary.TRUTH.get(text.casefold()) is False)
        table.refuse(
            denied & ~np.isnan(table.numbers(measure.column, options.decimal)[0]),
            column,
            f'the run has a value, yet "{column}" is {{}}; add --status "{column}" if such runs failed, '
            f'or --ignore "{column}" if their values count',
        )
    return replace(options, status=",".join(columns) or None)


def refuse_unread_failures(
    table: RawTable,
    unread: Sequence[str],
    status_from: Sequence[str],
    measure: Measure,
    outcomes: Outcomes,
    instance: Labels,
) -> None:
    """Ask about a column that looks like codes, and tells apart runs that would all count as successes."""
    good = outcomes.statuses == "ok"
    for column in unread if good.any() else []:
        if len(table.texts(column)) > MOST_CODES:
            continue
        labels = table.labels(column).take(good)
        if not varies_within(instance.codes[good], labels.codes):
            continue
        if _are_codes(column, labels, outcomes.values[good], measure.timed or measure.counts_successes):
            solved = (
                ""
                if "" in labels.names and not table.holds_numbers(column)
                else " and list the successes with --solved"
            )
            raise InputError(
                f'{table.source}: column "{column}" holds only {comma_list(filter(None, labels.names))}, and may '
                f'say which runs failed; if so, add --status "{",".join([*status_from, column])}"{solved}, '
                f'and otherwise add --ignore "{column}"'
            )


def _are_codes(column: str, labels: Labels, values: np.ndarray, timed: bool) -> bool:
    """Whether one value is the "nothing happened" of an exit code, a flag or a message, or goes with far less time."""
    texts = {text.casefold() for text in labels.names}
    if any(is_number(text) and not re.fullmatch(r"-?\d+", text) for text in texts):
        return False
    if all(status_in(text) == "ok" or EXITS.get(text) == "ok" for text in texts):
        return False
    if vocabulary.is_measure(column) and not vocabulary.named([column], vocabulary.ERROR):
        return False
    if any(map(failure_in, texts)) or ("0" in texts and 3 * np.bincount(labels.codes).max() >= len(values)):
        return True
    medians = pd.Series(values).groupby(labels.codes).median()
    is_telling = len(texts) <= len(values) / 2 and 10 * medians.min() <= medians.max()
    return timed and bool("" in texts or texts <= set(vocabulary.TRUTH) or is_telling)
