"""Which row is the header. Files about instances need this too, so it imports no pandas."""

from collections import Counter
from collections.abc import Sequence

from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.rows import extent
from solverbench_analysis.tables.spelling import is_number


def header_position(rows: Sequence[Sequence[str]]) -> int | None:
    """The first row that spans the table. Titles and remarks above it are narrower, or name no column."""
    filled = [sum(map(bool, row)) for row in rows]
    shapes = Counter((extent(row), count) for row, count in zip(rows, filled, strict=True) if count > 1)
    if not shapes:
        return None
    width, usual = max(shapes, key=lambda shape: (shapes[shape] * shape[1], shape))
    keys = vocabulary.ALGORITHM + vocabulary.INSTANCE
    first = None
    for position, row in enumerate(rows):
        if filled[position] < 2:
            continue
        spans = extent(row) >= width and filled[position] >= 0.6 * usual
        numbers = any(map(is_number, row))
        if next(filter(None, row)).endswith(":"):  # "Machine:" begins a remark, unless results follow
            below = next(filter(any, rows[position + 1 :]), ())
            if numbers or not spans or not any(map(is_number, below)):
                continue
        known = len(vocabulary.named(row, keys))
        if spans and numbers and not known and first is None and _heads_next(rows[position + 1 :], keys):
            continue
        if spans and numbers:
            # R writes no heading over row names, so its header is one cell short.
            short = position and filled[position - 1] == width - 1 > 1
            if first is None and short and not known and not any(map(is_number, rows[position - 1])):
                return position - 1
            return position if first is None else first
        if (spans and known) or known > 1:
            return position
        if first is None and spans:
            first = position
    return first


def _heads_next(rows: Sequence[Sequence[str]], keys: Sequence[str]) -> bool:
    """Whether the next row that is filled is plainly a header."""
    row = next(filter(any, rows), ())
    return bool(vocabulary.named(row, keys)) and not any(map(is_number, row))
