"""Rows and columns that sum up the others. A name raises the question, and the numbers answer it."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.detection.proposal import Proposal
from solverbench_analysis.tables.layout import ROW, is_place
from solverbench_analysis.tables.spelling import is_blank, is_number, key_of, names_in, text_of
from solverbench_analysis.tables.table import Labels, RawTable

_TALLY = re.compile(r"\d+ ?/ ?\d+( ?/ ?\d+)?")
_SAMPLE = 2000
_MOST_FOOTERS = 12
_TELLING_DIGITS = 3
_SHIFTS = (0, 1, 10, 100, 1000)
_NAMED = "is named like a summary"


def first_numbers(table: RawTable, columns: list[str]) -> NDArray[np.float64]:
    head = replace(table, cells=table.cells.head(_SAMPLE + 1))
    return np.column_stack([head.numbers(column, None)[0] for column in columns])


def _decimals(values: NDArray[np.float64]) -> int:
    return next((d for d in range(12) if np.allclose(values, values.round(d), rtol=1e-12, atol=0)), 12)


def _agrees(own: NDArray[np.float64], worked_out: NDArray[np.float64]) -> bool:
    """To within the rounding of what is written."""
    return bool(np.allclose(own, worked_out, rtol=1e-9, atol=0.51 * 10.0 ** -_decimals(own)))


def sums_up(table: RawTable, column: str, others: list[str]) -> bool:
    """Whether the column is worked out from the others, row by row."""
    values = first_numbers(table, [column, *others])
    values = values[np.isfinite(values).all(axis=1)]
    own, rest = values[:, 0], values[:, 1:]
    if not len(own) or len(others) < 2:
        return False
    ways = [way(rest, axis=1) for way in (np.mean, np.median, np.sum, np.min, np.max, np.ptp, np.std)]
    return any(_agrees(np.abs(own), np.abs(way)) for way in [*ways, rest.std(axis=1, ddof=1)])


def without_summary_rows(
    table: RawTable, proposal: Proposal, results: list[str], stated_range: bool, unlike: Collection[str]
) -> Proposal:
    """The proposal, with a condition that leaves out each. Within a stated range, a name is not enough.

    `unlike` are the names of rows whose cells have another form than the rest.
    """
    options = proposal.options
    naming = [name for name in (*options.instance[:1], *options.seed_column) if not is_place(name)]
    columns = names_in(naming, table.shown)
    algorithm = names_in([name for name in options.algorithm[:1] if not is_place(name)], table.shown)
    ends = np.flatnonzero(np.append(np.diff(table.cells[ROW].to_numpy()) <= 0, True))
    for column in (column for column in columns + algorithm if not table.is_parsed(column)):
        labels = table.labels(column)
        found = {name: "" for name in labels.names if name.isalpha() and key_of(name) in vocabulary.AVERAGE}
        found = {} if stated_range or len(found) == len(labels.names) or column in algorithm else found
        for end in map(int, ends):
            for at in range(end, max(end - _MOST_FOOTERS, end - int(table.cells[ROW].iloc[end]) + 1), -1):
                if column in algorithm and columns and table.labels(columns[0])[at]:
                    break  # it names an instance, as "Total,,2002.75" does not
                doubt = _why_a_footer(table, labels, at, results, by_name=not stated_range)
                if doubt is None and labels[at] and not stated_range and column not in algorithm:
                    is_unlike = labels[at] in unlike or _is_unnumbered(
                        labels, at, int(table.cells[ROW].iloc[at]) - 1
                    )
                    doubt = "is unlike the rows above it" if is_unlike else None
                if doubt is None:
                    break
                is_sure = column not in algorithm or key_of(labels[at]) in vocabulary.SUMMARY or bool(columns)
                found.setdefault(labels[at], doubt if is_sure else _NAMED)
        for name, doubt in found.items():
            doubt = doubt and f'row "{name}" {doubt} (to keep it, give --range)'
            proposal = proposal.adding(doubt, where=(f"{column}!={name}",))
    return proposal


def _why_a_footer(table: RawTable, labels: Labels, at: int, results: list[str], by_name: bool) -> str | None:
    """None for a row of results, "" for one that surely sums up those above, and else the doubt."""
    name = labels[at]
    texts = [text for text in map(text_of, table.cells[results].iloc[at]) if not is_blank(text)]
    if texts and all(map(_TALLY.fullmatch, texts)):
        return ""
    named = vocabulary.is_footer(name)
    if named and by_name:
        return ""
    if name and not any(map(str.isdigit, name)) and _is_average(table, at, results):
        if named or all(is_number(other) for other in labels.names[:_SAMPLE] if other != name):
            return ""
        return "equals the mean or the sum of the rows above it" if by_name else None
    if name and by_name and _is_geometric_mean(table, at, results):
        return "equals a geometric mean of the rows above it"
    return _NAMED if by_name and vocabulary.may_be_footer(name) else None


def _down_to(table: RawTable, at: int, results: list[str]) -> NDArray[np.float64]:
    """The numbers of this row's table, with the row itself last. Empty if too few or too many are above it."""
    above = int(table.cells[ROW].iloc[at]) - 1
    if not 2 <= above <= min(at, _SAMPLE) or not results:
        return np.empty((0, 0))
    return first_numbers(replace(table, cells=table.cells.iloc[at - above : at + 1]), results)


def _is_geometric_mean(table: RawTable, at: int, results: list[str]) -> bool:
    """With any usual shift. A column with failures says nothing, as their price is unknown."""
    values = _down_to(table, at, results)
    values = values[:, (np.isfinite(values) & (values >= 0)).all(axis=0)]
    if len(values) < 4 or not values.size:
        return False
    own, above = values[-1], values[:-1]
    # Where a row can be written in only a few ways, it may equal a mean by chance.
    middle = np.ptp(np.quantile(above, [0.25, 0.75], axis=0), axis=0)
    if np.log10(np.maximum(middle * 10.0 ** _decimals(own), 1)).sum() < _TELLING_DIGITS:
        return False
    shifts = [shift for shift in _SHIFTS if above.min() + shift > 0]
    return any(_agrees(own, np.exp(np.log(above + shift).mean(axis=0)) - shift) for shift in shifts)


def _is_average(table: RawTable, at: int, results: list[str]) -> bool:
    values = _down_to(table, at, results)
    above = len(values) - 1
    if above < 2 or not np.isfinite(values).all() or not np.ptp(values, axis=0).any():
        return False
    is_sum = above > 2 and _agrees(values[-1], values[:-1].sum(axis=0))
    return is_sum or _agrees(values[-1], values[:-1].mean(axis=0))


def _is_unnumbered(labels: Labels, at: int, above: int) -> bool:
    """Whether most rows above are numbered, as F1, F2, F3 are, and none from there down to this one is."""
    names = dict.fromkeys(labels[row] for row in range(max(0, at - min(above, _SAMPLE)), at + 1))
    stems = [re.sub(r"\d+", "#", name) for name in names]
    numbered = stems.count(stems[0]) if "#" in stems[0] else 0
    return numbered > max(3, len(stems) / 2) and len(set(stems[:numbered])) == 1 and numbered < len(stems)
