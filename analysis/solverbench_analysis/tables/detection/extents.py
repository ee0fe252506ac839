"""Where a sheet's tables begin and end, and how many rows their headers have. Only shapes decide."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.blocks import filled_across
from solverbench_analysis.tables.detection.header import header_position
from solverbench_analysis.tables.layout import CellRange
from solverbench_analysis.tables.outcomes import is_result
from solverbench_analysis.tables.sheets import Sheet
from solverbench_analysis.tables.spelling import is_blank, is_number

MOST_HEADER_ROWS = 5
MOST_TABLES = 200  # more headers than this are left by joining files, and divide nothing


def find_tables(sheet: Sheet, header_rows: int | None) -> tuple[list[CellRange], int]:
    """The ranges, and the number of header rows in each."""
    rows = [sheet.row(number) for number in range(1, len(sheet.top) + 1)]
    if header_rows == 0:
        top = next(number for number, row in enumerate(rows, 1) if sum(map(bool, row)) > 1)
        return [CellRange(top, sheet.height, 0, sheet.width - 1)], 0
    main = header_position(rows)
    if main is None:
        raise InputError(f"{sheet.source}: there is no table here: no row has two cells")
    numbers = [cell for cell in rows[main] if is_number(cell)]
    naming = vocabulary.named(
        rows[main], vocabulary.ALGORITHM + vocabulary.INSTANCE + vocabulary.ROW_NAME + vocabulary.SEED
    )
    if numbers and rows[main][0] and not naming and header_rows is None:
        raise InputError(
            f"{sheet.source}: row {main + 1} holds the number {numbers[0]} where a header is expected; "
            "add --header-rows 1 if it is the header, or --header-rows 0 if there is none"
        )
    areas = []
    for left, right in pairwise([0, *_beginnings_across(rows[main], rows[main + 1 :]), sheet.width]):
        first, last = header_span([row[left:right] for row in rows], main, header_rows)
        whole = CellRange(first + 1, sheet.height, left, right - 1)
        header_rows = last - first + 1
        areas += _divided_down(sheet, whole, header_rows)
    return areas, header_rows or 1


def _beginnings_across(header: Sequence[str], body: Sequence[Sequence[str]]) -> list[int]:
    """Another table begins with the first one's names again, or with distinct names after an empty column."""
    columns = [[row[at] for row in body if row[at]] for at in range(len(header))]
    numeric = [any(map(is_result, cells)) for cells in columns]
    lead = next((at for at, cells in enumerate(columns) if cells), 0)
    beginnings = []
    for at in range(lead + 2, len(header) - 1):
        again = header[at] == header[lead] and (columns[at] == columns[lead] or not numeric[at])
        apart = not (header[at - 1] or columns[at - 1] or numeric[at]) and len(set(columns[at])) == len(
            columns[at]
        )
        if columns[at] and (again or apart) and any(numeric[lead + 1 : at]) and any(numeric[at + 1 :]):
            beginnings.append(at)
    return beginnings


def header_span(rows: Sequence[Sequence[str]], main: int, stated: int | None = None) -> tuple[int, int]:
    """The header's first and last row: the fewest around the main one that tell the columns apart."""

    def can_head(at: int) -> bool:
        if not 0 <= at < len(rows) or not any(rows[at]):
            return False
        return at < main or not rows[at][0] or not any(map(is_result, rows[at]))

    used = [at for at in range(len(rows[main])) if any(row[at] for row in rows[main + 1 :])]

    def tells_apart(first: int, last: int) -> bool:
        headings = [tuple(row[at] for row in rows[first : last + 1]) for at in used]
        return all(map(any, headings[1:])) and len(set(filled_across(headings))) == len(headings)

    for size in [stated] if stated else range(1, MOST_HEADER_ROWS + 1):
        for first in range(main, main - size, -1):
            last = first + size - 1
            if all(can_head(at) for at in range(first, last + 1) if at != main) and (
                stated or tells_apart(first, last)
            ):
                # Below several header rows, pandas gives the headings of the leading columns a row of their own.
                leading = (
                    can_head(last + 1) and not rows[last + 1][used[-1]] and rows[last + 1][0]
                    if used
                    else False
                )
                return first, last + bool(size > 1 and not stated and leading)
    return main, main + (stated or 1) - 1


def _divided_down(sheet: Sheet, whole: CellRange, header_rows: int) -> list[CellRange]:
    """Another table begins where a heading comes again in its own column, or a title stands over a row of words."""
    start = whole.top + header_rows
    body = sheet.rows(start, whole.bottom).loc[:, whole.left : whole.right]
    header = sheet.row(start - 1)
    filled = sum((column.notna().to_numpy() for _, column in body.items()), np.zeros(len(body), dtype=int))
    repeated = np.zeros(len(body), dtype=bool)
    for at in body.columns:
        if body[at].dtype == object and header[at] and not is_number(header[at]):
            repeated |= body[at].to_numpy() == header[at]
    after_gap = np.append(False, filled[:-1] < 2)
    candidates = np.flatnonzero((repeated | after_gap) & (filled > 1))

    def heads(number: int) -> bool:
        row = sheet.row(number)[whole.left : whole.right + 1]
        words = [cell for cell in row if cell and not is_blank(cell) and not is_result(cell)]
        if any(map(is_result, row)):
            return row == header[whole.left : whole.right + 1]
        return len(words) == sum(map(bool, row)) and bool(
            repeated[number - start] or len(words) > len(row) / 2
        )

    found = [number for number in (start + int(at) for at in candidates[: MOST_TABLES + 1]) if heads(number)]
    tops = [whole.top]
    for number in found if len(found) <= MOST_TABLES else []:
        has_body = any(map(is_result, sheet.row(min(number + 1, whole.bottom)))) and number < whole.bottom
        if has_body and number - header_rows + 1 > tops[-1] + header_rows:
            tops.append(number - header_rows + 1)
    areas = []
    for top, following in pairwise(tops):
        rows = np.flatnonzero(filled[: following - start] > 1)
        areas.append(replace(whole, top=top, bottom=start + int(rows[-1]) if len(rows) else following - 1))
    return [*areas, replace(whole, top=tops[-1])]
