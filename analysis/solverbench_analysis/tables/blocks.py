"""The ranges that a layout gives, cut from their sheets and joined into one table."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.layout import (
    FILE,
    FILE_NUMBER,
    FILE_STEM,
    ROW,
    SHEET,
    TITLE,
    CellRange,
    Layout,
)
from solverbench_analysis.tables.remarks import without_remarks
from solverbench_analysis.tables.rows import extent
from solverbench_analysis.tables.sheets import Sheet
from solverbench_analysis.tables.spelling import find_name, names_in
from solverbench_analysis.tables.table import RawTable
from solverbench_analysis.wording import comma_list

ABSENT = "\0"  # fills a column that only other tables have; as text, it is empty


@dataclass(frozen=True)
class Block:
    """One table of one file or sheet."""

    table: RawTable
    file: str
    sheet: str = ""
    area: CellRange | None = None  # None where the format settles it
    header_rows: int = 1
    titles: str | pd.Series = ""  # one for all rows, or one for each


def cut(sheet: Sheet, file: str, area: CellRange, header_rows: int, layout: Layout) -> Block:
    first = area.top + header_rows
    positions = [at for at in sheet.cells.columns if area.left <= at <= area.right]
    body = sheet.rows(first, area.bottom)[positions]
    rows = [sheet.row(number) for number in range(area.top, first)]
    header = [[row[at] for at in positions] for row in rows] or [[""] * len(positions)]
    if not positions or not len(body):
        raise InputError(f"{sheet.source}: there is no row below the header in row {first - 1}")
    header[0][0] = re.sub(r"^#\s*(?=\w)", "", header[0][0])
    table = RawTable(sheet.source, body.set_axis(range(len(positions)), axis=1), sheet.kind, sheet.separator)
    table, sections = without_remarks(table, header[-1])
    if not len(table):
        raise InputError(f"{sheet.source}: there is no row below the header in row {first - 1}")

    used = [at for at, column in table.cells.items() if column.head(50).notna().any() or column.notna().any()]
    if header_rows == 1 and sheet.separator:
        header = [_aligned(table, header[0], max(used), area, layout)]
    kept = [at for at in table.cells.columns if at in used or header[-1][at]]
    headings = {positions[at] - area.left: tuple(row[at] for row in header) for at in kept}
    names = column_names(headings, f"{sheet.source}: row {first - 1}", layout.ignore)
    levels = dict(zip(names, headings.values(), strict=True)) if header_rows > 1 else {}
    table = replace(table, cells=table.cells[kept].set_axis(names, axis=1), levels=levels)

    title = _title(sheet, area)
    titles = sections.reindex(table.cells.index, method="ffill").fillna(title) if len(sections) else title
    return Block(table, file, sheet.name or "", area, header_rows, titles)


def _aligned(table: RawTable, header: list[str], last: int, area: CellRange, layout: Layout) -> list[str]:
    """The header of a text file. A longer row is broken, as by a decimal comma, unless all are, as R's."""
    if last < extent(header) or names_in([*layout.ignore, *layout.labels], [f"column {last + 1}"]):
        return header
    filled = table.cells[last].notna().to_numpy()
    if table.separator in (" ", "\t") and last == extent(header) and filled.all():
        return ["", *header[:-1]]
    raise InputError(
        f"{table.source}: {table.row(int(filled.argmax()))} has {last + 1} cells, but the header in row "
        f"{area.top} has {extent(header)}; a cell that holds the separator may lack its quotes"
    )


def _title(sheet: Sheet, area: CellRange) -> str:
    for number in range(area.top - 1, max(0, area.top - 5), -1):
        if (cells := [cell for cell in sheet.row(number)[area.left : area.right + 1] if cell]) and not cells[
            0
        ].startswith("# "):
            return " ".join(cells) if len(cells) == 1 or sheet.separator == " " else ""
    return ""


def column_names(headings: Mapping[int, tuple[str, ...]], place: str, ignored: Sequence[str]) -> list[str]:
    """A column's lowest heading; all of its headings where that is not enough; or else its number."""
    lowest = [next(filter(None, reversed(texts)), "") for texts in headings.values()]
    counts = Counter(lowest)
    names = []
    for position, own, texts in zip(headings, lowest, filled_across(list(headings.values())), strict=True):
        number = f"column {position + 1}"
        name = own if counts[own] == 1 else " ".join(filter(None, texts))
        names.append(name if own and not names_in(ignored, [number]) else number)
    for name, count in Counter(names).items():
        if count > 1:
            twins = [position + 1 for position, other in zip(headings, names, strict=True) if other == name]
            raise InputError(
                f'{place}: columns {comma_list(twins)} are all headed "{name}"; '
                f'leave one out, as with --ignore "column {twins[-1]}", or give --header-rows'
            )
    return names


def filled_across(headings: Sequence[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """A heading above others spans the empty cells to its right, as a merged cell does."""
    filled: list[tuple[str, ...]] = []
    for texts in headings:
        own = next((level for level, text in enumerate(texts) if text), 0)
        filled.append((*filled[-1][:own], *texts[own:]) if filled else texts)
    return filled


def joined(blocks: Sequence[Block], layout: Layout) -> RawTable:
    """One below the other, with a column for each place that tells them apart or that the layout names."""
    first = blocks[0].table
    named = names_in(
        [*layout.labels, *(re.split("!?=", entry)[0] for entry in layout.where)],
        [FILE, SHEET, TITLE],
        exact=True,
    )
    if len(blocks) == 1 and not named and isinstance(blocks[0].titles, str):
        return replace(first, cells=first.cells.assign(**{ROW: np.arange(1, len(first) + 1)}))
    columns: list[str] = []
    frames = []
    levels: dict[str, tuple[str, ...]] = {}
    for block in blocks:
        spelt = {name: find_name(name, columns, loosely=False) or name for name in block.table.columns}
        spelt = spelt if len(set(spelt.values())) == len(spelt) else {name: name for name in spelt}
        columns += [name for name in spelt.values() if name not in columns]
        levels |= {spelt[name]: texts for name, texts in block.table.levels.items()}
        frames.append(block.table.cells.rename(columns=spelt))
    apart = len({(block.file, block.sheet) for block in blocks}) > 1
    numbered = _numbered_files([block.file for block in blocks])
    for at, block in enumerate(blocks):
        places = {FILE: block.file, SHEET: block.sheet, TITLE: _telling_titles(block, blocks)}
        places |= numbered.get(block.file, {})
        frame = frames[at].reindex(columns=columns, fill_value=ABSENT)
        frames[at] = frame.assign(**places, **{ROW: np.arange(1, len(frame) + 1)})
        if apart:
            frames[at].index = frame.index.astype(str) + f" of {block.sheet or block.file}"
    cells = pd.concat(frames)
    alike = [place for place in (FILE, SHEET, TITLE) if place not in named and cells[place].nunique() == 1]
    paths = dict.fromkeys(block.table.source.split(', sheet "')[0] for block in blocks)
    return replace(
        first,
        source=comma_list(paths, 4) if apart else first.source,
        cells=cells.drop(columns=alike),
        levels=levels,
        cutoff=next((block.table.cutoff for block in blocks if block.table.cutoff), None),
        notes=tuple(dict.fromkeys(note for block in blocks for note in block.table.notes)),
    )


def _numbered_files(files: Sequence[str]) -> dict[str, dict[str, str]]:
    """File -> the two parts of a name such as de_seed1, if all files have such names."""
    parts = {}
    for file in files:
        found = re.fullmatch(r"(.*?[^\W_])[\W_]*(?<!\d)(\d+)", file)
        if found is None:
            return {}
        worded = re.fullmatch(r"(.*[^\W_])[\W_]+([^\W_]+)", found[1])
        stem = worded[1] if worded and vocabulary.named([worded[2]], vocabulary.SEED) else found[1]
        parts[file] = {FILE_STEM: stem, FILE_NUMBER: found[2]}
    return parts


def _telling_titles(block: Block, blocks: Sequence[Block]) -> str | pd.Series:
    """A table without a title, or with that of all others on its sheet, goes by its range."""
    if not isinstance(block.titles, str):
        return block.titles
    beside = [other.titles for other in blocks if (other.file, other.sheet) == (block.file, block.sheet)]
    is_common = len(beside) > 1 and all(isinstance(title, str) and title == block.titles for title in beside)
    return str(block.area or "") if is_common or not block.titles else block.titles
