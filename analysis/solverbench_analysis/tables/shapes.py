"""What a column looks like, for when its heading does not say what it is."""

import re

import numpy as np

from solverbench_analysis.tables.outcomes import failure_in
from solverbench_analysis.tables.table import RawTable


def is_result(table: RawTable, column: str) -> bool:
    """Generous, so that a mistyped column of results is refused and not taken for a description."""
    texts = table.texts(column)
    numeric = re.compile(r"[^\w]*\d[\d.,]*(?:[eE][+-]?\d+)?\s*(?:[a-z]{0,3}|[±(+].*)")
    return table.holds_numbers(column) or (
        bool(texts) and all(failure_in(text) or numeric.fullmatch(text) for text in texts)
    )


def is_unique(table: RawTable, column: str) -> bool:
    return len(table.labels(column).names) == len(table)


def counts_rows(table: RawTable, column: str) -> bool:
    values = table.numbers(column, None)[0]
    return len(values) > 3 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def is_design(table: RawTable, column: str) -> bool:
    """Whether each of a few values comes equally often, as the sizes of generated instances do."""
    counts = np.bincount(table.labels(column).codes)
    return len(table) >= 12 and len(counts) > 1 and counts.min() == counts.max() >= 3
