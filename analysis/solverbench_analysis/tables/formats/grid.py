"""Delimited text, sheets and Parquet -> cells under their headings."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from solverbench_analysis.errors import InputError
from solverbench_analysis.study.study import RUN_COLUMNS
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.formats import benchexec
from solverbench_analysis.tables.formats.remarks import without_remarks
from solverbench_analysis.tables.formats.stacking import stack
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.outcomes import failure_in
from solverbench_analysis.tables.rows import (
    SAMPLE,
    SEPARATORS,
    extent,
    header_position,
    open_text,
    separator_of,
    sheet_rows,
    split_lines,
)
from solverbench_analysis.tables.spelling import is_number, key_of, text_of
from solverbench_analysis.tables.table import RawTable
from solverbench_analysis.wording import comma_list

_NAMING = vocabulary.ALGORITHM + vocabulary.INSTANCE + vocabulary.ROW_NAME
# Of our own runs.csv. No analysis needs them, and being different in every row they would double the memory.
_UNREAD = ("cell", "finished_at")


def read_delimited(path: Path, options: TableOptions) -> RawTable:
    with open_text(path) as stream:
        lines = list(islice(stream, SAMPLE))
        if sum(line.count("\0") for line in lines) > sum(map(len, lines)) / 4:
            raise InputError(f'{path}: this is not UTF-8 text; save it as "CSV UTF-8" or as .xlsx')
        separator = separator_of(lines)
        top = split_lines(lines, separator)
        start = _header(top, str(path))
        width = max(map(len, top[start:]))
        parsed = _plain_numbers(top[start], top[start + 1 :], options) if separator != ";" else set()
        unread = _UNREAD if set(RUN_COLUMNS) <= set(top[start]) else ()
        kept = [at for at, name in enumerate(top[start]) if name not in unread]
        stream.seek(0)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter(
                    "ignore", pd.errors.DtypeWarning
                )  # text among numbers is reported later
                cells = pd.read_csv(
                    stream,
                    sep=r"\s+" if separator == " " else separator,
                    header=None,
                    names=range(width),
                    usecols=kept if len(kept) < len(top[start]) else None,
                    skiprows=start + 1,
                    dtype={position: object for position in range(width) if position not in parsed},
                    keep_default_na=False,
                    na_values=[""],
                    skip_blank_lines=False,
                    skipinitialspace=True,
                )
        except pd.errors.ParserError as error:
            raise InputError(f"{path}: {_parser_fault(str(error), start)}") from None
    cells.index = pd.RangeIndex(start + 2, start + 2 + len(cells))
    cells.columns = pd.RangeIndex(cells.shape[1])
    table = RawTable(str(path), cells, f"text separated by {SEPARATORS[separator]}", separator)
    return _headed(table, [*top[:start], [top[start][at] for at in kept]], options)


def _plain_numbers(header: Sequence[str], body: Sequence[Sequence[str]], options: TableOptions) -> set[int]:
    """Columns that pandas may parse, which saves time and memory. Names stay text: 4.10 is not 4.1."""
    if options.decimal == "," or any("," in cell and is_number(cell) for row in body for cell in row):
        return set()
    chosen = key_of("".join(options.algorithm + options.instance + options.where))
    naming = vocabulary.named(header, _NAMING) + vocabulary.named(header, vocabulary.SEED)[:1]
    return {
        position
        for position, name in enumerate(header)
        if position and name not in naming and key_of(name) not in chosen
        if any(is_number(row[position]) for row in body if len(row) > position)
    }


def _parser_fault(message: str, start: int) -> str:
    if ragged := re.search(r"in line (\d+), saw (\d+)", message):
        return (
            f"row {ragged[1]} has {ragged[2]} cells, more than the header in row {start + 1}; "
            "put quotes around a cell that holds the separator"
        )
    if unclosed := re.search(r"inside string starting at row (\d+)", message):
        return f"row {int(unclosed[1]) + 1} opens a quote that is never closed"
    return message.strip()


def read_workbook(path: Path, options: TableOptions) -> RawTable:
    sheet, rows = sheet_rows(path, options.sheet, options.metric)
    source = f'{path}, sheet "{sheet}"'
    top = [[text_of(cell) for cell in row] for row in rows[:SAMPLE]]
    start = _header(top, source)
    # As a Python value, TRUE would equal the number 1.
    body = [
        [None if cell == "" else str(cell) if isinstance(cell, bool) else cell for cell in row]
        for row in rows
    ]
    cells = pd.DataFrame(body, dtype=object, index=range(1, len(rows) + 1)).iloc[start + 1 :]
    return _headed(RawTable(source, cells, "a workbook"), top[: start + 1], options)


def read_parquet(path: Path) -> RawTable:
    try:
        frame = pd.read_parquet(path)
    except ImportError:
        raise InputError(f"{path}: reading Parquet needs pip install 'solverbench[parquet]'") from None
    except (ValueError, OSError) as error:
        raise InputError(f"{path}: cannot be read as Parquet: {error}") from None
    return from_frame(frame, str(path), "Parquet")


def from_frame(frame: pd.DataFrame, source: str, kind: str) -> RawTable:
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    header = [text_of(name) for name in frame.columns]
    _refuse_twins(header, source)
    columns = {}
    for name, (_, column) in zip(header, frame.items(), strict=True):
        if column.dtype.kind == "m":
            column = column.dt.total_seconds()
        if not (isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf"):
            column = column.astype(object).map(str).where(column.notna(), None)
        columns[name] = column.to_numpy()
    return RawTable(source, pd.DataFrame(columns, index=range(1, len(frame) + 1)), kind)


def _header(top: Sequence[Sequence[str]], source: str) -> int:
    start = benchexec.header_position(top)
    if start is None:
        start = header_position(top)
    if start is None:
        raise InputError(f"{source}: there is no table here: no row has two cells")
    header = top[start]
    below = top[start + 1] if start + 1 < len(top) else []
    if not any(is_number(cell) or failure_in(cell) for cell in below) and _groups(header, below):
        crowded = [name for name in header if name]
        if len(set(crowded)) < extent(below) and any(map(vocabulary.is_statistic, below)):
            return start + 1
    numbers = [cell for cell in header if is_number(cell)]
    if numbers and header[0] and not vocabulary.named(header, _NAMING):
        raise InputError(
            f"{source}: row {start + 1} holds the number {numbers[0]} where a header is expected; "
            'put one above it, such as "instance,A,B" or "algorithm,instance,cost"'
        )
    return start


def _headed(table: RawTable, top: Sequence[Sequence[str]], options: TableOptions) -> RawTable:
    """Name the columns. `top` is the header and every row above it."""
    header = [re.sub(r"^#\s*(?=\w)", "", top[-1][0]), *top[-1][1:]]
    table = without_remarks(table, header)
    if not len(table):
        raise InputError(f"{table.source}: there is no row below the header in row {len(top)}")
    used = [
        at for at in table.cells.columns if table.cells[at].head(50).notna().any() or _filled(table, at).any()
    ]
    if table.separator in (" ", "\t") and max(used) == len(header) and _filled(table, max(used)).all():
        header = ["", *header]  # R's write.table
    if table.separator and max(used) >= extent(header):
        position = int(_filled(table, max(used)).argmax())
        raise InputError(
            f"{table.source}: {table.row(position)} has {max(used) + 1} cells, but the header in "
            f"row {len(top)} has {extent(header)}; put quotes around a cell that holds the separator"
        )
    header = (header + [""] * table.cells.shape[1])[: table.cells.shape[1]]
    if benchexec.header_position(top) is not None:
        return benchexec.read_results(table, [*top[:-1], header], options.verdict_in_name)

    kept = [position for position, name in enumerate(header) if name or position in used]
    names = [header[position] or f"column {position + 1}" for position in kept]
    if len(set(names)) < len(names) and len(top) > 1 and (groups := _groups(top[-2], header)):
        leading = min(min(positions) for positions in groups.values())
        keys = {at: header[at] or top[-2][at] or "instance" for at in kept if at < leading}
        stacked = stack(table, keys, groups, header)
        return stacked.noting(f"Row {len(top) - 1} names the algorithms, and row {len(top)} their measures.")
    _refuse_twins(names, f"{table.source}: row {len(top)}")
    if any(map(any, top[:-1])):
        table = table.noting(f"The header is row {len(top)}; the rows above it are not read.")
    return replace(table, cells=table.cells[kept].set_axis(names, axis=1))


def _groups(above: Sequence[str], header: Sequence[str]) -> dict[str, list[int]]:
    """Algorithm -> its columns, where its name stands over repeated headings such as best, mean, time."""
    start = next((at for at, name in enumerate(header) if name and header.count(name) > 1), len(header))
    groups: dict[str, list[int]] = {}
    name = ""
    for position in range(start, extent(header)):
        name = (above[position] if position < len(above) else "") or name
        if header[position]:
            groups.setdefault(name, []).append(position)
    distinct = all(len({header[at] for at in group}) == len(group) for group in groups.values())
    return groups if distinct and len(groups) > 1 and "" not in groups else {}


def _refuse_twins(names: Sequence[str], place: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            positions = comma_list(at + 1 for at, other in enumerate(names) if other == name)
            raise InputError(f'{place}: columns {positions} are all headed "{name}"; rename or remove one')


def _filled(table: RawTable, position: int) -> np.ndarray:
    return table.cells[position].notna().to_numpy()
