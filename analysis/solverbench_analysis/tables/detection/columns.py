"""The columns that are neither names nor results: features, best known values, statuses and summaries."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.detection.headings import is_surely_statistic
from solverbench_analysis.tables.detection.labels import counts_rows, holds_results
from solverbench_analysis.tables.detection.proposal import Proposal
from solverbench_analysis.tables.detection.summaries import first_numbers, sums_up
from solverbench_analysis.tables.layout import HEADER
from solverbench_analysis.tables.lengthening import take_turns
from solverbench_analysis.tables.measure import built_in
from solverbench_analysis.tables.spelling import key_of, names_in
from solverbench_analysis.tables.table import RawTable, combined, repeated, varies_within
from solverbench_analysis.wording import comma_list


def _with_reference(proposal: Proposal, columns: Sequence[str]) -> Proposal:
    options = proposal.options
    if not columns or options.best_known_column or options.best_known:
        return proposal
    doubt = (
        f"columns {comma_list(columns)} may each hold the best known values (choose with --best-known-column)"
    )
    is_used = (metric := built_in(options.metric)) is not None and metric.needs_best_known
    return proposal.adding(doubt if is_used and columns[1:] else "").setting(best_known_column=columns[0])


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
    if not (grouped or proposal.options.status) and (statuses := _own_statuses(table, rest)):
        doubt = (
            f"columns {comma_list(statuses)} may say how the runs to their left ended (if not, use --ignore)"
        )
        proposal = proposal.adding(doubt).setting(status=",".join(statuses))
        rest = [column for column in rest if column not in statuses]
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
    if len(results) > 2 and _is_out_of_scale(table, results[0], results[1:]):
        doubt = (
            f'column "{results[0]}" is on another scale than those after it (if it holds results, use --only)'
        )
        proposal = proposal.adding(doubt, feature=(results[0],))
    for column in rest[rest.index(results[0]) :] if results else []:
        is_between = rest.index(column) < rest.index(results[-1]) and not table.holds_numbers(column)
        is_all_gaps = not table.texts(column) and any(table.labels(column).names)
        if column in proposal.options.ignore and ((is_between and table.texts(column)) or is_all_gaps):
            proposal = proposal.adding(
                f'column "{column}" stands among the results, but holds none (if it is an algorithm, use --only)'
            )
    return proposal


def _own_statuses(table: RawTable, columns: list[str]) -> list[str]:
    """The columns of words, if one follows each column of results."""
    facts = vocabulary.named(columns, vocabulary.FEATURE) + list(filter(vocabulary.is_best_known, columns))
    numeric = [column for column in columns if table.holds_numbers(column)]
    following = dict(pairwise(columns))
    worded = [following[c] for c in numeric if c in following and following[c] not in numeric + facts]
    worded = [column for column in worded if table.texts(column)]
    results = [column for column in numeric if column not in facts or following.get(column) in worded]
    return worded if take_turns(table, results, worded) else []


def _is_stranger(column: str, results: Sequence[str]) -> bool:
    *first, last = re.split(r"[ _.]", column)
    describes = " ".join(first) in results and vocabulary.is_statistic(last)
    is_derived = key_of([*first, last][0]) in (*vocabulary.DERIVED, "gap") or key_of(column) == "pvalue"
    return is_surely_statistic(column) or vocabulary.is_unnamed(column) or describes or is_derived


def _is_out_of_scale(table: RawTable, column: str, others: list[str]) -> bool:
    """Whether it holds whole numbers that are far from the results beside them, as a count or a size does."""
    values = np.abs(first_numbers(table, [column, *others]))
    values = values[np.isfinite(values).all(axis=1)]
    own, low, high = values[:, 0], values[:, 1:].min(axis=1), values[:, 1:].max(axis=1)
    if len(own) < 4 or (own % 1).any():
        return False
    if (values % 1).any():
        return bool(np.mean((2 * own < low) | (own > 2 * high)) > 0.5)
    return bool(np.mean(((5 * own < low) | (own > 5 * high)) & (high <= 1.25 * low)) > 0.5)
