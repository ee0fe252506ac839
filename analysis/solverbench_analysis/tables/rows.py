"""A text file or a sheet -> rows of cells."""

import bz2
import codecs
import csv
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables.spelling import choose_names, find_name, is_number, leading_number, text_of
from solverbench_analysis.wording import comma_list

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
SAMPLE = 200  # lines that decide the separator and the header
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}


def suffix_of(path: Path) -> str:
    """The extension that tells the format, also under that of a compression."""
    return (Path(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[TextIO]:
    """`encoding` is what --encoding gives, or None where there is no such option. The default is UTF-8."""
    opener = _OPENERS.get(path.suffix.lower(), open)
    codec = "utf-8-sig" if codecs.lookup(encoding or "utf-8").name == "utf-8" else encoding
    try:
        with opener(path, "rt", encoding=codec) as stream:
            yield stream
    except UnicodeError as error:
        raise not_text(path, encoding, _before(error)) from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error, csv.Error) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None


def not_text(path: Path, encoding: str | None, where: str = "") -> InputError:
    message = f"{path}: this is not {encoding or 'UTF-8'} text{where}"
    if encoding is None:
        return InputError(message)
    return InputError(
        f"{message}; give its encoding, as in --encoding cp1252 or --encoding utf-16, "
        f'or for this file alone --encoding "{path.name}=cp1252"'
    )


def _before(error: UnicodeError) -> str:
    """The last characters that could be read."""
    read = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
    line = text_of(read.decode("ascii", "ignore").rpartition("\n")[2][-30:])
    return f', after "{line}"' if line else ""


def split_lines(lines: Sequence[str], separator: str) -> list[list[str]]:
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    return [
        [text_of(cell) for cell in row]
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)
    ]


def separator_of(lines: Sequence[str]) -> str:
    """The separator that sets numbers apart. A comma or a space may be part of a cell, so they come last."""
    if lines and (declared := re.fullmatch(r'"?sep=([\t;|,])"?\s*', lines[0])):
        return declared[1]
    splits = {mark: [row for row in split_lines(lines, mark) if len(row) > 1] for mark in SEPARATORS}
    scores = {mark: sum(any(map(is_number, row)) for row in rows) for mark, rows in splits.items()}
    if 3 * max(scores.values()) < max(len(rows) for mark, rows in splits.items() if mark != " "):
        scores = {mark: len(rows) for mark, rows in splits.items() if mark != " "} | {" ": 0}
    filled = sum(bool(line.strip()) for line in lines)
    if any(
        len(rows) == filled and len(set(map(len, rows))) == 1 for mark, rows in splits.items() if mark != " "
    ):
        scores[" "] = 0  # every line fits another mark, so spaces are within cells, as in 10.5 ± 0.3
        scores = (
            scores if any(scores.values()) else {mark: len(splits[mark]) * (mark != " ") for mark in scores}
        )
    return next(mark for mark, score in scores.items() if 2 * score > max(scores.values()) or mark == " ")


def extent(row: Sequence[str]) -> int:
    """How many cells there are, up to the last that is filled."""
    return max((position + 1 for position, cell in enumerate(row) if cell), default=0)


def workbook_sheets(path: Path, sheet: str | None, metric: str | None = None) -> dict[str, list[list[Any]]]:
    """The cells of the chosen sheets, of the one named after the metric, or of all that hold results."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if sheet is not None:
                names = choose_names([sheet], names, str(path), "sheet")
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in names
            }
    except (CalamineError, OSError) as error:
        raise InputError(f"{path}: cannot be read as a workbook: {error}") from None
    tables = [
        name
        for name, rows in sheets.items()
        if sum(sum(cell != "" for cell in row) > 1 for row in rows[:SAMPLE]) > 1
    ]
    if empty := [name for name in names if name not in tables and (sheet is not None or not tables)]:
        raise InputError(f"{path}: there is no table in {comma_list(empty)}")
    if sheet is not None:
        return sheets
    if metric and (named := find_name(metric, tables)):
        tables = [named]

    def has_numbers(rows: list[list[Any]]) -> bool:
        return any(is_number(text_of(leading_number(cell))) for row in rows[:SAMPLE] for cell in row)

    return {name: sheets[name] for name in [name for name in tables if has_numbers(sheets[name])] or tables}
