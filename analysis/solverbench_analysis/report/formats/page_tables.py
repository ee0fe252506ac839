"""A table as the page holds it: the first rows as HTML, and any others as JSON for the script to show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from solverbench_analysis.report.formats.csv_files import csv_name
from solverbench_analysis.report.tables.table import Entry, Table

MOST_ROWS = 500
MOST_CELLS = 12_000
MOST_EMBEDDED_CELLS = 250_000
MOST_OPEN_ROWS = 30  # a longer table starts folded
PRINTED_CHARACTERS = {"portrait": 120, "landscape": 172}  # that fit across A4 or Letter


@dataclass(frozen=True)
class PageTable:
    table: Table

    @cached_property
    def words(self) -> list[bool]:
        """For each column, whether it holds words rather than numbers."""
        return [not self.table.is_numeric(column) for column in range(len(self.table.header))]

    @property
    def first_rows(self) -> Sequence[Sequence[Entry]]:
        return self.table.rows[: max(10, min(MOST_ROWS, MOST_CELLS // len(self.table.header)))]

    @cached_property
    def later_rows(self) -> list[list[object]]:
        """A cell is its text, or text, key, aside, mark and boldness, less those at the end that are empty."""
        rows = self.table.rows[len(self.first_rows) : MOST_EMBEDDED_CELLS // len(self.table.header)]
        return [
            [c.text if words else _packed(c) for c, words in zip(row, self.words, strict=True)]
            for row in rows
        ]

    @property
    def starts_folded(self) -> bool:
        return len(self.table.rows) > MOST_OPEN_ROWS

    @property
    def files(self) -> dict[str, str]:
        name = self.table.name
        return {
            "LaTeX": f"tables/{name}.tex",
            "CSV": f"tables/{csv_name(self.table)}",
            "Markdown": f"tables/{name}.md",
        }

    @property
    def print_layout(self) -> tuple[str, float]:
        """The paper's orientation, and how much the table must shrink to fit."""
        width = sum(min(max(w, 6), 30) + 2.5 for w in self.table.widths())
        way = "landscape" if width > 1.3 * PRINTED_CHARACTERS["portrait"] else "portrait"
        return way, round(min(1, PRINTED_CHARACTERS[way] / width), 2)


def sort_key(cell: Entry) -> str:
    key = cell.value if cell.order is None else cell.order
    if key is None or math.isnan(key):
        return ""
    return f"{key:.15g}" if math.isfinite(key) else "Infinity" if key > 0 else "-Infinity"


def _packed(cell: Entry) -> list[object]:
    parts: list[object] = [cell.text, sort_key(cell), cell.aside, cell.mark, int(cell.bold)]
    while len(parts) > 2 and not parts[-1]:
        parts.pop()
    return parts
