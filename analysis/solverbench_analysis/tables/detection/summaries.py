"""Rows and columns that sum up the others. A name raises the question, and the numbers answer it."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.detection.proposal import Proposal
from solverbench_analysis.tables.layout import ROW, is_place
from solverbench_analysis.tables.spelling import is_number, key_of, names_in, text_of
from solverbench_analysis.tables.table import Labels, RawTable

_TALLY = re.compile(r"\d+ ?/ ?\d+( ?/ ?\d+)?")
_SAMPLE = 2000
_MOST_FOOTERS = 12
_NAMED = "is named like a summary"


def _values(table: RawTable, columns: list[str]) -> NDArray[np.float64]:
    return np.column_stack([table.numbers(column, None)[0] for column in columns])


def _agrees(own: NDArray[np.float64], worked_out: NDArray[np.float64]) -> bool:
    """To within the rounding of what is written."""
    digits = next((d for d in range(12) if np.allclose(own, own.round(d), rtol=1e-12, atol=0)), 12)
    return bool(np.allclose(own, worked_out, rtol=1e-9, atol=0.51 * 10.0**-digits))


def sums_up(table: RawTable, column: str, others: list[str]) -> bool:
    """Whether the column is worked out from the others, row by row."""
    head = replace(table, cells=table.cells.head(_SAMPLE))
    values = _values(head, [column, *others])
    values = values[np.isfinite(values).all(axis=1)]
    own, rest = values[:, 0], values[:, 1:]
    if not len(own) or len(others) < 2:
        return False
    ways = [way(rest, axis=1) for way in (np.mean, np.median, np.sum, np.min, np.max, np.ptp, np.std)]
    return any(_agrees(np.abs(own), np.abs(way)) for way in [*ways, rest.std(axis=1, ddof=1)])


def without_summary_rows(
    table: RawTable, proposal: Proposal, results: list[str], stated_range: bool
) -> Proposal:
    """The proposal, with a condition that leaves out each. Within a stated range, a name is not enough."""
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
    texts = [text for text in map(text_of, table.cells[results].iloc[at]) if text]
    if texts and all(map(_TALLY.fullmatch, texts)):
        return ""
    named = vocabulary.is_footer(name)
    if named and by_name:
        return ""
    if not any(map(str.isdigit, name)) and _is_average(table, at, results):
        if named or all(is_number(other) for other in labels.names[:_SAMPLE] if other != name):
            return ""
        return "equals the mean of the rows above it" if by_name else None
    return _NAMED if by_name and vocabulary.may_be_footer(name) else None


def _is_average(table: RawTable, at: int, results: list[str]) -> bool:
    above = int(table.cells[ROW].iloc[at]) - 1
    if not 2 <= above <= min(at, _SAMPLE) or not results:
        return False
    values = _values(replace(table, cells=table.cells.iloc[at - above : at + 1]), results)
    if not np.isfinite(values).all() or not np.ptp(values, axis=0).any():
        return False
    return _agrees(values[-1], values[:-1].mean(axis=0))
