"""All tables as one xlsx workbook, with numbers in full and text that is never a formula."""

import datetime
import io
import math
from collections.abc import Iterator, Sequence
from typing import Any

import xlsxwriter

from solverbench_analysis.report.tables.table import Entry, Table

MOST_ROWS = 1_000_000  # a sheet holds 1,048,576; a longer table goes on in the next
HEADER = 2  # the row below the caption and a blank one


def workbook(tables: Sequence[Table]) -> bytes:
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # the same results, the same bytes
        styles = {
            "bold": book.add_format({"bold": True}),
            "head": book.add_format({"bold": True, "bottom": 1}),
        }
        for table in tables:
            for part, start in enumerate(range(0, max(len(table.rows), 1), MOST_ROWS), 1):
                _fill(book.add_worksheet(table.title + f" {part}" * (part > 1)), table, start, styles)
    return buffer.getvalue()


def _fill(sheet: Any, table: Table, start: int, styles: dict[str, Any]) -> None:
    rows = [*table.rows[start : start + MOST_ROWS], *table.footer]
    sheet.write_string(0, 0, table.caption)
    sheet.freeze_panes(HEADER + 1, table.labels)
    x = 0
    for i, (own_title, width) in enumerate(zip(table.header, table.widths(), strict=True)):
        for title, cells in _columns(own_title, [row[i] for row in rows]):
            sheet.write_string(HEADER, x, title, styles["head"])
            sheet.set_column(x, x, min(max(width, len(title), 10) + 2, 70))
            for y, cell in enumerate(cells, HEADER + 1):
                style = styles["bold"] if cell.bold else None
                if _is_number(cell):
                    sheet.write_number(y, x, cell.value, style)
                elif cell.text:
                    sheet.write_string(y, x, cell.text, style)
            x += 1


def _columns(title: str, cells: Sequence[Entry]) -> Iterator[tuple[str, Sequence[Entry]]]:
    """Spreads, the ends of intervals and marks get columns of their own, so that numbers stay numbers."""
    names = dict.fromkeys(name for cell in cells for name, _ in cell.parts)
    if not names or any(map(_is_number, cells)):
        yield title, cells
    for name in names:
        values = (dict(cell.parts).get(name) for cell in cells)
        yield f"{title}: {name}", [Entry("" if value is None else str(value), value) for value in values]
    notes = [Entry(_note(cell)) for cell in cells]
    if any(note.text for note in notes):
        yield f"{title}: note", notes


def _is_number(cell: Entry) -> bool:
    return cell.value is not None and math.isfinite(cell.value)


def _note(cell: Entry) -> str:
    if cell.text == "failed" and _is_number(cell):
        return f"failed {cell.mark}".strip()
    aside = cell.aside.partition(" ")[2] if cell.parts else cell.aside  # less the spread, which comes first
    return f"{aside} {cell.mark}".strip()
