"""A table's columns as a spreadsheet wants them, so that numbers stay numbers."""

import math
from collections.abc import Iterator, Sequence

from solverbench_analysis.report.tables.table import Entry

Value = float | str  # empty for no value


def split_column(title: str, cells: Sequence[Entry]) -> Iterator[tuple[str, list[Value]]]:
    """First the column itself, unless it holds only intervals; then its spreads or ends, then its notes."""
    names = dict.fromkeys(name for cell in cells for name, _ in cell.parts)
    values = [
        cell.value if cell.value is not None and math.isfinite(cell.value) else cell.text for cell in cells
    ]
    if not names or not all(isinstance(value, str) for value in values):
        yield title, values
    for name in names:
        parts = (dict(cell.parts).get(name, "") for cell in cells)
        yield f"{title}: {name}", [p if isinstance(p, str) or math.isfinite(p) else str(p) for p in parts]
    notes: list[Value] = [_note(cell, value) for cell, value in zip(cells, values, strict=True)]
    if any(notes):
        yield f"{title}: note", notes


def _note(cell: Entry, value: Value) -> str:
    if cell.text == "failed" and not isinstance(value, str):
        return f"failed {cell.mark}".strip()
    aside = cell.aside.partition(" ")[2] if cell.parts else cell.aside  # less the spread, which comes first
    return f"{aside} {cell.mark}".strip()
