"""The columns that are neither names nor results: features, best known values, statuses and summaries."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.detection.labels import counts_rows, holds_results
from solverbench_analysis.tables.detection.proposal import Proposal
from solverbench_analysis.tables.detection.summaries import sums_up
from solverbench_analysis.tables.layout import HEADER, is_place
from solverbench_analysis.tables.measure import Measure
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.outcomes import FAILURE_FLAGS, status_in
from solverbench_analysis.tables.spelling import key_of, names_in
from solverbench_analysis.tables.table import Labels, RawTable, combined, repeated, varies_within
from solverbench_analysis.wording import comma_list

_ENDED_BY_FORCE = {"124", "134", "137", "139", "255", "-6", "-9", "-11"}


def _with_reference(proposal: Proposal, columns: Sequence[str]) -> Proposal:
    is_open = columns and not proposal.options.best_known_column and not proposal.options.best_known
    return proposal.setting(best_known_column=columns[0]) if is_open else proposal


def with_long_facts(table: RawTable, proposal: Proposal, free: Sequence[str]) -> Proposal:
    """In a long table, the columns with a usual name that say something of the instance."""
    instances = combined(
        np.zeros(len(table), int), *map(table.codes, names_in(proposal.options.instance, table.columns))
    )
    free = [column for column in free if column != table.default_metric and table.texts(column)]
    features = [
        c for c in vocabulary.named(free, vocabulary.FEATURE) if not varies_within(instances, table.codes(c))
    ]
    # A column called "optimal" may instead say, in zeros and ones, whether a run was.
    references = [
        column
        for column in filter(vocabulary.is_best_known, free)
        if table.holds_numbers(column) and not {"0", "1"}.issuperset(table.texts(column))
    ]
    return _with_reference(proposal.adding(feature=tuple(features)), references)


def described(
    table: RawTable, proposal: Proposal, rest: list[str], grouped: list[str], insisted: list[str]
) -> Proposal:
    """Where the header names what was run: a part for each column that holds no such results."""
    loose = [column for column in rest if column not in grouped + insisted]
    proposal = _with_reference(
        proposal, [c for c in loose if vocabulary.is_best_known(c) and table.holds_numbers(c)]
    )
    letters = sum(len(column) == 1 for column in rest) > len(rest) / 2  # algorithms called A, B, C, D
    results: list[str] = []
    for column in (column for column in loose if column != proposal.options.best_known_column):
        # A letter is a size only before the results, and only if its numbers are whole.
        is_whole = len(column) == 1 and not (np.modf(table.numbers(column, None)[0])[0] > 0).any()
        is_letter = (
            len(column) == 1 and not grouped and (results or not is_whole or (letters and column.isupper()))
        )
        is_setting = (
            vocabulary.named([column], vocabulary.SETTING) and repeated(table.codes(column)).mean() >= 0.5
        )
        counts = key_of(column) in vocabulary.ROW_NAME or (
            vocabulary.is_unnamed(column) and counts_rows(table, column)
        )
        holds_none = not (holds_results(table, column) or table.holds_numbers(column))
        if vocabulary.named([column], vocabulary.FEATURE) and not is_letter:
            proposal = proposal.adding(feature=(column,))
        elif counts or is_setting or holds_none or vocabulary.is_best_known(column):
            proposal = proposal.adding(ignore=(column,))
        elif grouped:
            proposal = proposal.adding(
                f'column "{column}" is unlike the results beside it (if it is an algorithm, use --only)',
                ignore=(column,),
            )
        else:
            results.append(column)
    if proposal.options.only:
        return proposal
    strangers = [column for column in results if _is_stranger(column, results)]
    others = [column for column in results if column not in strangers] + insisted
    for column in [] if len(others) < 2 and HEADER in proposal.options.labels else strangers:
        doubt = f'column "{column}" is not named like an algorithm or an instance (if it is one, list them with --only)'
        is_explained = not vocabulary.is_measure(column) and sums_up(table, column, others)
        proposal = proposal.adding("" if is_explained else doubt, ignore=(column,))
    if len(results) > 2 and _is_design(table, results[0]) and not _is_design(table, results[-1]):
        doubt = f'column "{results[0]}" repeats a few values evenly, as a feature would (if not, use --only)'
        proposal = proposal.adding(doubt, feature=(results[0],))
    return proposal


def _is_stranger(column: str, results: Sequence[str]) -> bool:
    if len(column) < 4 and (
        column.isupper() or column[-1].isdigit()
    ):  # SD, GD, ERT and f1 name other things too
        return False
    *first, last = re.split(r"[ _.]", column)
    describes = " ".join(first) in results and vocabulary.is_statistic(last)
    is_derived = key_of([*first, last][0]) in (*vocabulary.DERIVED, "gap")
    return vocabulary.is_statistic(column) or vocabulary.is_unnamed(column) or describes or is_derived


def _is_design(table: RawTable, column: str) -> bool:
    """Whether each of a few values comes equally often, as the sizes of generated instances do."""
    counts = np.bincount(table.codes(column))
    return len(table) >= 12 and len(counts) > 1 and counts.min() == counts.max() >= 3


def status_candidates(table: RawTable, free: Sequence[str]) -> list[str]:
    """By their names, or by words such as "timeout": failures that went unread would count as fast."""
    free = [column for column in free if table.texts(column)]
    worded = [column for column in free if not table.holds_numbers(column)]
    flags = [
        column
        for column in vocabulary.named(
            free, vocabulary.HAS_RESULT + vocabulary.SUCCEEDED + tuple(FAILURE_FLAGS)
        )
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
    table: RawTable, options: TableOptions, measure: Measure, free: Sequence[str], instance: Labels
) -> TableOptions:
    """The options with the status columns. One that may or may not tell of failures is asked about."""
    if options.status or measure.column in table.unconditional:
        return options
    free = [column for column in free if column != measure.column and not is_place(column)]
    columns = status_candidates(table, free)
    timed = measure.timed or measure.counts_successes
    for column in [] if timed or options.solved else vocabulary.named(columns, vocabulary.SUCCEEDED):
        denied = table.labels(column).where(lambda text: vocabulary.TRUTH.get(text.casefold()) is False)
        table.refuse(
            denied & ~np.isnan(table.numbers(measure.column, options.decimal)[0]),
            column,
            f'the run has a value, yet "{column}" is {{}}; add --status "{column}" if such runs failed, '
            f'or --ignore "{column}" if their values count',
        )
    for column in [] if columns or table.trajectories else free:
        if _may_tell_of_failures(table, column, measure, instance):
            raise InputError(
                f'{table.source}: column "{column}" holds only {comma_list(table.texts(column))}, and may say '
                f'which runs failed; if so, add --status "{column}" and list the successes with --solved, '
                f'and otherwise add --ignore "{column}"'
            )
    return replace(options, status=",".join(columns) or None)


def _may_tell_of_failures(table: RawTable, column: str, measure: Measure, instance: Labels) -> bool:
    """Whether its few values look like exit codes or flags, or one of them goes with far shorter times."""
    values = {text.casefold() for text in table.texts(column)}
    if not 0 < len(values) <= 6 or vocabulary.is_measure(column):
        return False
    codes = table.codes(column)
    if not varies_within(instance.codes, codes):
        return False
    if not (measure.timed or measure.counts_successes):
        return "0" in values and bool(values & _ENDED_BY_FORCE)
    if "0" in values or values & _ENDED_BY_FORCE or values <= set(vocabulary.TRUTH):
        return all(re.fullmatch(r"-?\d{1,3}|\D+", value) for value in values)
    medians = pd.Series(table.numbers(measure.column, None)[0]).groupby(codes).median()
    return len(values) <= len(table) / 2 and bool(10 * medians.min() <= medians.max())
