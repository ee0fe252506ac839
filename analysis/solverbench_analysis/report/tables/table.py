"""A table of results, before it becomes HTML, LaTeX, Markdown or a sheet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from solverbench_analysis.wording import NO_VALUE, p_text, significant


class Entry(NamedTuple):
    text: str
    value: float | None = None  # in full, for a spreadsheet; None for words
    bold: bool = False
    aside: str = ""  # such as the spread, set lighter
    mark: str = ""  # +, =, - or ?
    order: float | None = None  # what to sort by, where that is not the value
    parts: tuple[tuple[str, float], ...] = ()  # in full and by name, the numbers in the text or the aside

    @property
    def plain(self) -> str:
        return " ".join(filter(None, (self.text, self.aside, self.mark)))


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    title: str  # of its sheet: at most 28 characters
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Entry]]
    labels: int = 1  # leading columns that say what a row is about
    footer: Sequence[Sequence[Entry]] = ()

    def is_numeric(self, column: int) -> bool:
        return any(row[column].value is not None for row in self.rows)

    def widths(self, length: Callable[[str], int] = len) -> list[int]:
        """Of each column's longest cell, in characters."""
        rows = [*self.rows[:: 1 + len(self.rows) // 500], *self.footer]
        return [max((length(row[i].plain) for row in rows), default=0) for i in range(len(self.header))]


def figure(value: float | None, text: Callable[[float], str] = significant, *, bold: bool = False) -> Entry:
    if value is None or value != value:
        return Entry(NO_VALUE, float("nan"))
    return Entry(text(float(value)), float(value), bold)


def whole(value: float | None, *, bold: bool = False) -> Entry:
    return figure(value, lambda v: f"{v:.0f}" if v.is_integer() else f"{v:.1f}", bold=bold)


def fixed(value: float | None, *, bold: bool = False) -> Entry:
    return figure(value, lambda v: f"{v:.2f}".replace("-0.00", "0.00"), bold=bold)


def probability(value: float | None) -> Entry:
    return figure(value, lambda p: "<" * (p < 1e-300) + p_text(p))  # smaller values underflow


def interval(ends: Sequence[float] | None) -> Entry:
    if ends is None or all(end != end for end in ends):
        return Entry(NO_VALUE, float("nan"))
    return Entry(
        f"[{significant(ends[0])}, {significant(ends[1])}]",
        float("nan"),
        parts=(("low", ends[0]), ("high", ends[1])),
    )
