"""All tables as one xlsx workbook, with numbers in full and text that is never a formula."""

import datetime
import io
from collections.abc import Sequence
from typing import Any

import xlsxwriter

from solverbench_analysis.report.tables.columns import Value, split_column
from solverbench_analysis.report.tables.table import Table

MOST_ROWS = 1_000_000  # a sheet holds 1,048,576; a longer table goes on in the next
HEADER = 2  # the row below the caption and a blank one


def workbook(tables: Sequence[Table]) -> bytes:
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"constant_memory": True}) as book:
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
    columns: list[tuple[list[Value], list[bool]]] = []
    for i, (own_title, width) in enumerate(zip(table.header, table.widths(), strict=True)):
        cells = [row[i] for row in rows]
        for title, values in split_column(own_title, cells):
            sheet.write_string(HEADER, len(columns), title, styles["head"])
            sheet.set_column(len(columns), len(columns), min(max(width, len(title), 10) + 2, 70))
            columns.append((values, [cell.bold and title == own_title for cell in cells]))
    for row in range(len(rows)):  # in order, since a row leaves memory when the next begins
        for x, (values, bold) in enumerate(columns):
            value, style = values[row], styles["bold"] if bold[row] else None
            if not isinstance(value, str):
                sheet.write_number(HEADER + 1 + row, x, value, style)
            elif value:
                sheet.write_string(HEADER + 1 + row, x, value, style)
