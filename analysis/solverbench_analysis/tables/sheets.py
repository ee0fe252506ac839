"""Delimited text and workbooks as plain grids of cells, before anything is known of their layout."""

import csv
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from solverbench_analysis.errors import InputError
from solverbench_analysis.study.study import RUN_COLUMNS
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.rows import (
    SAMPLE,
    SEPARATORS,
    not_text,
    open_text,
    separator_of,
    split_lines,
    workbook_sheets,
)
from solverbench_analysis.tables.spelling import is_number, key_of, text_of

_NAMING = vocabulary.ALGORITHM + vocabulary.INSTANCE + vocabulary.ROW_NAME
# Of our own runs.csv. No analysis needs them, and being different in every row they would double the memory.
_UNREAD = ("cell", "finished_at")


@dataclass(frozen=True)
class Sheet:
    path: Path
    name: str | None  # None for a text file
    top: list[list[str]]  # the first rows, as text
    cells: pd.DataFrame  # by row number and position. In a long file, they begin below the header
    separator: str | None = None

    @property
    def source(self) -> str:
        return str(self.path) if self.name is None else f'{self.path}, sheet "{self.name}"'

    @property
    def kind(self) -> str:
        return f"text separated by {SEPARATORS[self.separator]}" if self.separator else "a workbook"

    @property
    def height(self) -> int:
        return int(self.cells.index[-1]) if len(self.cells) else 0

    @property
    def width(self) -> int:
        return int(self.cells.columns[-1]) + 1 if self.cells.shape[1] else 0

    def row(self, number: int) -> list[str]:
        if number <= len(self.top):
            row = self.top[number - 1]
        else:
            row = [text_of(cell) for cell in self.rows(number, number).to_numpy(dtype=object).ravel()]
        return (row + [""] * self.width)[: self.width]

    def rows(self, first: int, last: int) -> pd.DataFrame:
        above = range(first, min(last + 1, self.cells.index[0]))
        if not above:
            return self.cells.loc[first:last]
        texts = [[cell or None for cell in self.row(number)] for number in above]
        head = pd.DataFrame(texts, index=above, dtype=object)[self.cells.columns]
        return pd.concat([head, self.cells.loc[:last].astype(object)])


def read_delimited(path: Path, options: TableOptions) -> Sheet:
    encoding = options.encoding_of(path)
    with open_text(path, encoding) as stream:
        lines = list(islice(stream, SAMPLE))
        if sum(line.count("\0") for line in lines) > sum(map(len, lines)) / 4:
            raise not_text(path, encoding)
        separator = separator_of(lines)
        top = split_lines(lines, separator)
        if not any(sum(map(bool, row)) > 1 for row in top):
            raise InputError(f"{path}: there is no table here: no row has two cells")
        skipped, parsed = (
            _plain_numbers(top, options) if len(lines) == SAMPLE and separator != ";" else (0, [])
        )
        width = max(map(len, top))
        is_ours = skipped == 1 and set(RUN_COLUMNS) <= set(top[0])
        kept = [at for at, name in enumerate(top[0]) if name not in _UNREAD] if is_ours else None
        try:
            try:
                cells = _parse(stream, separator, width, skipped, parsed, kept)
            except pd.errors.ParserError:  # a row further down is wider
                stream.seek(0)
                width = max(map(len, csv.reader(stream, delimiter=separator, skipinitialspace=True)))
                cells = _parse(stream, separator, width, skipped, parsed, kept)
        except pd.errors.ParserError as error:
            unclosed = re.search(r"inside string starting at row (\d+)", str(error))
            cause = f"row {int(unclosed[1]) + 1} opens a quote that is never closed" if unclosed else error
            raise InputError(f"{path}: {cause}".strip()) from None
    cells.index = pd.RangeIndex(skipped + 1, skipped + 1 + len(cells))
    return Sheet(path, None, top, cells, separator)


def _parse(
    stream: TextIO, separator: str, width: int, skipped: int, parsed: Sequence[int], kept: list[int] | None
) -> pd.DataFrame:
    stream.seek(0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # text among numbers is reported later
        return pd.read_csv(
            stream,
            sep=r"\s+" if separator == " " else separator,
            header=None,
            names=range(width),
            usecols=kept,
            skiprows=skipped,
            dtype={position: object for position in range(width) if position not in parsed},
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
            skipinitialspace=True,
        )


def _plain_numbers(top: Sequence[Sequence[str]], options: TableOptions) -> tuple[int, list[int]]:
    """The rows above the first number, and the columns that pandas may parse, which saves time and memory.

    Names stay text: 4.10 is not 4.1.
    """
    numbers = [[at for at, cell in enumerate(row) if is_number(cell)] for row in top]
    commas = any("," in row[at] for row, positions in zip(top, numbers, strict=True) for at in positions)
    start = next((number for number, positions in enumerate(numbers) if positions), 0)
    if options.decimal == "," or commas or not start:
        return 0, []
    chosen = key_of("".join(options.algorithm + options.instance + options.where))
    names = {0}
    for row in top[:start]:
        naming = vocabulary.named(row, _NAMING) + vocabulary.named(row, vocabulary.SEED)[:1]
        names |= {at for at, name in enumerate(row) if name in naming or (name and key_of(name) in chosen)}
    return start, sorted({at for positions in numbers for at in positions} - names)


def read_workbook(path: Path, options: TableOptions) -> list[Sheet]:
    sheets = workbook_sheets(path, options.sheet, options.metric)
    return [_sheet(path, name, rows) for name, rows in sheets.items()]


def _sheet(path: Path, name: str, rows: list[list[Any]]) -> Sheet:
    top = [[text_of(cell) for cell in row] for row in rows[:SAMPLE]]
    # As a Python value, TRUE would equal the number 1.
    body = [
        [None if cell == "" else str(cell) if isinstance(cell, bool) else cell for cell in row]
        for row in rows
    ]
    return Sheet(path, name, top, pd.DataFrame(body, dtype=object, index=range(1, len(rows) + 1)))
