"""Rows below a header that hold no results."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.rows import extent
from solverbench_analysis.tables.spelling import text_of
from solverbench_analysis.tables.table import RawTable
from solverbench_analysis.wording import comma_list, count


def without_remarks(table: RawTable, header: Sequence[str]) -> tuple[RawTable, pd.Series]:
    """Without empty rows, and with a note of any other that is left out; and the titles among those.

    The columns are positions.
    """
    cells = table.cells
    counts = np.zeros(len(cells), dtype=int)
    for _, column in cells.items():
        counts += column.notna().to_numpy()
    if not counts.any():
        return table.take(counts > 0), pd.Series()
    lead = next((position for position, name in enumerate(header) if name), 0)
    codes, distinct = pd.factorize(cells[lead], use_na_sentinel=False)
    texts = [text_of(cell) for cell in distinct.tolist()]

    # A file made by joining others repeats its header.
    copy = np.array([bool(text) and text == header[lead] for text in texts])[codes]
    named = [name for name in header if name]
    for position in np.flatnonzero(copy):
        copy[position] = [text for text in map(text_of, cells.iloc[position]) if text] == named
    comment = np.array([re.match(r"#(?!\d)", text) is not None for text in texts])[codes]
    lone = (counts == 1) & (extent(header) > 2) & cells[[0, lead]].notna().any(axis=1).to_numpy()
    blank = lone & np.array([not text for text in texts])[codes] & (lead == 0)
    units = np.zeros(len(cells), dtype=bool)
    first = int((counts > 0).argmax())
    units[first] = not texts[codes[first]] and _holds_units([text_of(cell) for cell in cells.iloc[first]])

    left_out = (counts == 0) | blank
    for what, rows in (
        ("the header again", copy),
        ("only a name or a remark", comment | lone),
        ("units", units),
    ):
        if (rows := rows & ~left_out).any():
            numbers = comma_list((_shown(cells, position) for position in np.flatnonzero(rows)[:6]), 6)
            table = table.noting(f"Left out {count(int(rows.sum()), 'row')} with {what}: {numbers}.")
            left_out |= rows
    titles = {cells.index[at]: _first_text(cells, at) for at in map(int, np.flatnonzero(lone & ~blank))}
    return table.take(~left_out), pd.Series(titles, dtype=object)


def _first_text(cells: pd.DataFrame, position: int) -> str:
    return next(filter(None, map(text_of, cells.iloc[position])), "")


def _shown(cells: pd.DataFrame, position: int) -> str:
    return f'row {cells.index[position]} ("{_first_text(cells, position)[:30]}")'


def _holds_units(row: Sequence[str]) -> bool:
    """Whether these are units that change nothing. Milliseconds would, and have to be in the heading."""
    units = [cell for cell in row if cell]
    shaped = all(re.fullmatch(r"[(\[].{1,12}[)\]]|[-%$€]|s|sec|seconds|[kKMG]i?B", unit) for unit in units)
    return shaped and all(vocabulary.seconds_per_unit(f"time {unit}") == 1 for unit in units)
