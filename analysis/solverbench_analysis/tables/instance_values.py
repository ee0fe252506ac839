"""Small files that say something about each instance: its best known value, its target, its features."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.detection.header import header_position
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.rows import (
    SAMPLE,
    WORKBOOKS,
    extent,
    open_text,
    separator_of,
    split_lines,
    suffix_of,
    workbook_sheets,
)
from solverbench_analysis.tables.spelling import (
    Notation,
    choose_names,
    is_blank,
    is_doubtful,
    is_number,
    key_of,
    notation_of,
    text_of,
)
from solverbench_analysis.wording import comma_list

T = TypeVar("T")

_TSPLIB = re.compile(r"\s*([^\s,;:]+)\s*:\s*([^\s;:]+)\s*(?:\(.*\))?\s*")
_MIPLIB = re.compile(r"\s*=(?:opt|best|feas)=\s+(\S+)\s*(\S*)\s*|\s*=\w+=\s+\S+.*\s*")  # not =bestdual=
_COST = re.compile(r"^\s*cost[\s:=]+(\S+)\s*$", re.IGNORECASE | re.MULTILINE)
_EXTENSIONS = re.compile(r"(?<=.)(?:\.[A-Za-z][A-Za-z0-9]{0,7}(?:-[a-z])?)+$")
_VALUE = vocabulary.BEST_KNOWN + ("target", "best", "ub", "upperbound") + vocabulary.OBJECTIVE


@dataclass(frozen=True)
class Listing:
    path: Path
    header: list[str] | None
    rows: dict[int, list[str]]  # by row number, all of one length
    separator: str | None
    options: TableOptions | None  # None in a campaign, which has no such options

    @property
    def name_position(self) -> int:
        header = self.header or []
        names = vocabulary.named(header, vocabulary.INSTANCE + ("name",))
        return header.index(names[0]) if names else 0

    def place(self, row: int, position: int) -> str:
        column = f'"{self.header[position]}"' if self.header else position + 1
        return f"{self.path}: row {row}, column {column}"

    def notation(self, position: int) -> Notation:
        texts = [cells[position] for cells in self.rows.values()]
        others = [cell for cells in self.rows.values() for cell in cells[self.name_position + 1 :]]
        notation = notation_of(texts, self.separator, others)
        marked = [text for text in texts if "." in text]
        unproved = all(is_doubtful(text) for text in marked + others if "." in text) and not notation.grouped
        if self.separator == ";" and marked and unproved:
            return Notation(",")  # so that 7.542 is questioned
        return notation

    def number(self, row: int, position: int, notation: Notation) -> float:
        text = self.rows[row][position]
        value = notation.number(text)
        if value is None and is_doubtful(text):
            if not (self.options and self.options.decimal):
                whole, rest = re.split("[.,]", text)
                way_out = "; give the decimal mark with --decimal" if self.options else ""
                raise InputError(
                    f'{self.place(row, position)}: "{text}" could be {whole}{rest} or {whole}.{rest}0{way_out}'
                )
            value = Notation(self.options.decimal, grouped=True).number(text)
        if value is None or math.isinf(value):
            raise InputError(f'{self.place(row, position)}: "{text}" is not a finite number')
        return value

    def by_name(self, values: Mapping[int, T]) -> dict[str, T]:
        """Row -> value becomes name -> value. A name may be repeated only with the same value."""
        first: dict[str, int] = {}
        position = self.name_position
        for row, value in values.items():
            name = self.rows[row][position]
            if not name:
                raise InputError(f"{self.place(row, position)}: the name is missing")
            if values[first.setdefault(name, row)] != value:
                raise InputError(f'{self.path}: rows {first[name]} and {row} disagree about "{name}"')
        return {name: values[row] for name, row in first.items()}


def read_listing(path: Path, has_header: bool | None, options: TableOptions | None) -> Listing:
    rows, separator = _read_rows(path, options)
    start = header_position(rows[:SAMPLE])
    if start is None:
        raise InputError(f"{path}: there is no row with a name and a value, such as berlin52,7542")
    first = rows[start]
    if has_header is None:
        names_columns = vocabulary.named(first, vocabulary.INSTANCE + vocabulary.ROW_NAME + _VALUE)
        could_be_data = any(re.search(r"\d", cell) or (cell and is_blank(cell)) for cell in first)
        has_header = not any(map(is_number, first[1:])) and (bool(names_columns) or not could_be_data)
    width = extent(first)
    body = {}
    for number, row in enumerate(rows[start + has_header :], start + has_header + 1):
        if not any(row) or row[0].startswith("#") or (has_header and row == first):
            continue
        if key_of(row[0]) in vocabulary.SUMMARY:
            continue
        if extent(row) > width:
            raise InputError(
                f"{path}: row {number} has {extent(row)} cells, but row {start + 1} has {width}; "
                "a cell that holds the separator may lack its quotes"
            )
        body[number] = (row + [""] * width)[:width]
    return Listing(path, first[:width] if has_header else None, body, separator, options)


def _read_rows(path: Path, options: TableOptions | None) -> tuple[list[list[str]], str | None]:
    if suffix_of(path) in WORKBOOKS:
        sheets = workbook_sheets(path, None)
        if len(sheets) > 1:
            raise InputError(f"{path}: only one sheet may hold a table, but {comma_list(sheets)} do")
        return [[text_of(cell) for cell in row] for rows in sheets.values() for row in rows], None
    with open_text(path, options.encoding_of(path) if options else None) as stream:
        lines = stream.readlines()
        filled = sum(bool(line.strip()) and not line.startswith("#") for line in lines)
        for pattern in (_TSPLIB, _MIPLIB):
            matches = [pattern.fullmatch(line) for line in lines]
            if 2 * sum(map(bool, matches)) > filled:
                return [
                    list(match.groups("")) if match else [text_of(cell) for cell in line.split(":", 1)]
                    for match, line in zip(matches, lines, strict=True)
                ], None
        separator = separator_of(lines[:SAMPLE])
        return split_lines(lines, separator), separator


def read_instance_values(
    path: Path, column: str | None = None, options: TableOptions | None = None
) -> dict[str, float]:
    """Instance -> value. Blank is unknown.

    `path` is a table, TSPLIB's `name : value` lines, MIPLIB's .solu, or CVRPLIB's .sol files or their folder.
    """
    path = Path(path)
    if path.is_dir() or suffix_of(path) == ".sol":
        return _solution_costs(path, options)
    table = read_listing(path, has_header=True if column else None, options=options)
    position = _value_position(table, column)
    notation = table.notation(position)
    known = [row for row, cells in table.rows.items() if not is_blank(cells[position])]
    if not known:
        raise InputError(f"{path}: there is no row with a name and a value, such as berlin52,7542")
    return table.by_name({row: table.number(row, position, notation) for row in known})


def solution_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("[!.]*") if suffix_of(file) == ".sol" and file.is_file())


def _solution_costs(path: Path, options: TableOptions | None) -> dict[str, float]:
    files = solution_files(path) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path}: holds no .sol file")
    costs = {}
    for file in files:
        with open_text(file, options.encoding_of(file) if options else None) as stream:
            found = _COST.findall(stream.read())
        cost = Notation().number(found[0]) if len(set(found)) == 1 else None
        if cost is None or math.isinf(cost):
            has = comma_list(found) or "none"
            raise InputError(f'{file}: a solution needs one line such as "Cost 27591", and this has {has}')
        name = file.relative_to(path).as_posix() if path.is_dir() else file.name
        costs[name[: name.lower().rindex(".sol")]] = cost
    return costs


def _value_position(table: Listing, column: str | None) -> int:
    header = table.header or []
    if column:
        return header.index(choose_names([column], header, f"{table.path}: --best-known-column", "column")[0])
    columns = list(zip(*table.rows.values(), strict=True))
    others = [at for at, cells in enumerate(columns) if at != table.name_position and any(cells)]
    headings = [name for at, name in enumerate(header) if at != table.name_position]
    if usual := vocabulary.named(headings, vocabulary.BEST_KNOWN) or (
        [name for name in headings if vocabulary.is_best_known(name)] or vocabulary.named(headings, _VALUE)
    ):
        return header.index(usual[0])
    numeric = [
        at for at in others if any(map(is_number, columns[at])) and (not table.header or table.header[at])
    ]
    if len(numeric) > 1:
        names = comma_list(header[at] if header else at + 1 for at in numeric)
        raise InputError(
            f"{table.path}: columns {names} all hold numbers, and none is headed best_known or target; "
            "for --best-known, choose one with --best-known-column"
        )
    position = (numeric or others or [1])[0]
    if header[position:] and vocabulary.named([header[position].rpartition(".")[2]], vocabulary.FEATURE):
        raise InputError(
            f'{table.path}: "{header[position]}" is named like a feature; '
            "if it holds best known values, choose it with --best-known-column"
        )
    return position


def read_features(path: Path, options: TableOptions | None = None) -> dict[str, dict[str, float | str]]:
    """Instance -> feature -> value. A column holds either numbers or the names of classes."""
    table = read_listing(Path(path), has_header=True, options=options)
    header = table.header or []
    if any(map(is_number, header)) or not table.rows:
        raise InputError(f"{path}: features need a header, such as instance,size,class, and rows below it")
    features: dict[int, dict[str, float | str]] = {row: {} for row in table.rows}
    for position, name in enumerate(header):
        if position == table.name_position or not name:
            continue
        if header.count(name) > 1:
            raise InputError(f'{path}: two columns are headed "{name}"')
        texts = {row: cells[position] for row, cells in table.rows.items() if not is_blank(cells[position])}
        numeric = 2 * sum(map(is_number, texts.values())) > len(texts)
        notation = table.notation(position)
        for row, text in texts.items():
            features[row][name] = table.number(row, position, notation) if numeric else text
    return table.by_name({row: values for row, values in features.items() if values})


def match_instances(names: Iterable[str], values: Mapping[str, T]) -> dict[str, T]:
    """Name -> value, by exact name, else without folder or extensions, else ignoring case.

    Names that match no key are left out. Two keys that fit a name equally well, or two names that
    fit a key equally well, are refused.
    """
    names = list(dict.fromkeys(names))
    exact = {name for name in names if name in values}
    keys_by_stem = defaultdict(list)
    for key in values:
        if key not in exact:
            keys_by_stem[_stem(key).casefold()].append(key)

    claims: dict[str, dict[str, tuple[int, ...]]] = defaultdict(dict)
    for name in (name for name in names if name not in exact):
        fits = {key: _fit(name, key) for key in keys_by_stem.get(_stem(name).casefold(), ())}
        if best := _best(fits):
            if any(values[key] != values[best[0]] for key in best):
                raise InputError(f'instance "{name}" could be any of {comma_list(best)}, whose values differ')
            claims[best[0]][name] = fits[best[0]]

    chosen = {name: name for name in exact}
    for key, fits in claims.items():
        if len(best := _best(fits)) > 1:
            raise InputError(
                f'"{key}" could be any of the instances {comma_list(best)}, and only a full name tells them apart'
            )
        chosen[best[0]] = key
    return {name: values[chosen[name]] for name in names if name in chosen}


def _parts(name: str) -> list[str]:
    return re.split(r"[/\\]", name)


def _stem(name: str) -> str:
    return _EXTENSIONS.sub("", _parts(name)[-1])


def _fit(name: str, key: str) -> tuple[int, ...]:
    """How well two names with the same stem agree. More is better."""
    (*folders, file), (*key_folders, key_file) = _parts(name.casefold()), _parts(key.casefold())
    shared = 0
    while shared < min(len(folders), len(key_folders)) and folders[-1 - shared] == key_folders[-1 - shared]:
        shared += 1
    short, long = sorted((file, key_file), key=len)
    return shared, len(short) if f"{long}.".startswith(f"{short}.") else 0, _stem(name) == _stem(key)


def _best(fits: Mapping[str, tuple[int, ...]]) -> list[str]:
    top = max(fits.values(), default=())
    return [name for name, fit in fits.items() if fit == top]
