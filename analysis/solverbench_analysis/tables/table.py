"""Cells under headings, each row knowing its place in the file. Every format is read into this."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from solverbench_analysis.errors import InputError
from solverbench_analysis.protocol import Direction
from solverbench_analysis.study.study import RUN_COLUMNS, Trajectories
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.layout import is_place
from solverbench_analysis.tables.spelling import (
    Notation,
    choose_names,
    is_blank,
    is_number,
    notation_of,
    text_of,
)
from solverbench_analysis.wording import count

Mask = NDArray[np.bool_]
DISTINCT = 500  # cells that show what a column holds


@dataclass(frozen=True)
class Labels:
    """A column as text. Each distinct text is held, and looked at, once."""

    codes: NDArray[np.intp]
    names: list[str]  # in order of appearance

    def __getitem__(self, position: int) -> str:
        return self.names[self.codes[position]]

    def each(self, function: Callable[[str], Any], dtype: type = object) -> NDArray[Any]:
        return np.array([function(name) for name in self.names], dtype=dtype)[self.codes]

    def where(self, test: Callable[[str], bool]) -> Mask:
        return self.each(test, bool)

    def renamed(self, names: Sequence[str]) -> "Labels":
        codes, distinct = pd.factorize(np.array(names, dtype=object))
        return Labels(codes[self.codes], distinct.tolist())

    def take(self, rows: Mask) -> "Labels":
        codes, kept = pd.factorize(self.codes[rows])
        return Labels(codes, [self.names[code] for code in kept])


@dataclass(frozen=True)
class RawTable:
    source: str
    cells: pd.DataFrame  # text or numbers, indexed by the row's number in the file
    kind: str
    separator: str | None = None
    notes: tuple[str, ...] = ()
    row_noun: str = "row"
    headings: str | None = None  # the column that holds the heading under which a row's cells stood
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # column -> its several headings

    # What the format itself settles.
    default_metric: str | None = None
    cutoff: float | None = None
    knows_failures: bool = False  # so that no other column need be suspected of telling them
    run_times: tuple[str, ...] = ()  # measures that are times, whatever their names
    evaluations: int | None = None
    directions: Mapping[str, Direction] = field(default_factory=dict)
    unconditional: tuple[str, ...] = ()  # measures that failed runs have too, such as coverage
    trajectories: Trajectories | None = None
    # By run id, where the format tells what a run was made on.
    optima: Mapping[int, float] = field(default_factory=dict)
    features: Mapping[int, Mapping[str, float | str]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    @property
    def shown(self) -> list[str]:
        """The columns that the file itself has."""
        return [column for column in self.cells.columns if not is_place(column)]

    @property
    def is_ours(self) -> bool:
        """Whether it is a runs.csv that solverbench wrote."""
        return set(RUN_COLUMNS) <= set(self.columns)

    def choose(self, wanted: Sequence[str], option: str) -> list[str]:
        names = self.columns if any(map(is_place, wanted)) else self.shown
        return choose_names(wanted, names, f"{self.source}: {option}", "column")

    def take(self, rows: Mask) -> "RawTable":
        return self if rows.all() else replace(self, cells=self.cells[rows])

    def without(self, columns: Sequence[str]) -> "RawTable":
        return replace(self, cells=self.cells.drop(columns=list(columns)))

    def noting(self, *notes: str) -> "RawTable":
        return replace(self, notes=self.notes + notes)

    def row(self, position: int) -> str:
        return f"{self.row_noun} {self.cells.index[position]}"

    def place(self, position: int, column: str) -> str:
        if self.headings and (heading := self.cells[self.headings].iloc[position]):
            return f'{self.row(position)}, column "{heading}"'
        return f'{self.row(position)}, column "{column}"'

    def first(self, rows: Mask, column: str) -> str:
        """Where the first of these rows is, and how many others there are."""
        others = int(rows.sum()) - 1
        return self.place(int(rows.argmax()), column) + (f" (and {count(others, 'other')})" if others else "")

    def refuse(self, rows: Mask, column: str, cause: str) -> None:
        """Raise if there is any such row. In the cause, {} is the first one's cell."""
        if rows.any():
            cell = text_of(self.cells[column].iloc[int(rows.argmax())])[:60]
            raise InputError(f"{self.source}: {self.first(rows, column)}: {cause.replace('{}', cell)}")

    def is_parsed(self, column: str) -> bool:
        return self.cells[column].dtype.kind in "iuf"

    def labels(self, column: str) -> Labels:
        if column not in self._labels:
            codes, distinct = pd.factorize(self.cells[column], use_na_sentinel=False)
            self._labels[column] = Labels(codes, []).renamed([text_of(cell) for cell in distinct.tolist()])
        return self._labels[column]

    @cached_property
    def _labels(self) -> dict[str, Labels]:
        return {}

    @cached_property
    def _distinct(self) -> dict[str, list[str]]:
        return {}

    def codes(self, column: str) -> NDArray[np.intp]:
        """Equal for equal cells."""
        if self.is_parsed(column):
            return pd.factorize(self.cells[column], use_na_sentinel=False)[0]
        return self.labels(column).codes

    def texts(self, column: str, limit: int = DISTINCT) -> list[str]:
        """The first distinct cells that are not blank."""
        if column not in self._distinct:
            cells = self.cells[column].unique()[:DISTINCT].tolist()
            self._distinct[column] = [text for text in map(text_of, cells) if not is_blank(text)]
        return self._distinct[column][:limit]

    def holds_numbers(self, column: str) -> bool:
        return any(map(is_number, self.texts(column)))

    def _sample(self) -> list[str]:
        """Cells that may show how the table writes numbers. A name such as 4.10 shows nothing."""
        naming = vocabulary.named(self.shown, vocabulary.ALGORITHM + vocabulary.INSTANCE)
        columns = [
            column for column in self.shown[:50] if column not in naming and not self.is_parsed(column)
        ]
        return [text for column in columns for text in self.texts(column, 50)]

    def numbers(self, column: str, decimal: str | None) -> tuple[NDArray[np.float64], Notation]:
        """The column's values, NaN wherever a cell is no number, and the notation they were read in."""
        cells = self.cells[column]
        if self.is_parsed(column):
            return cells.to_numpy(dtype=float, na_value=np.nan, copy=True), Notation()
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        values = distinct.tolist()
        texts = [text_of(cell) for cell in values if not isinstance(cell, float)]
        if "%" in column:  # under "gap (%)", 5% is 5
            texts = [text.rstrip("% ") for text in texts]
        notation = (
            Notation(decimal, grouped=True) if decimal else notation_of(texts, self.separator, self._sample())
        )
        parsed: Iterator[float | None] = map(notation.number, texts)
        numbers = [cell if isinstance(cell, float) else next(parsed) for cell in values]
        return np.array(numbers, dtype=float)[codes], notation


def combined(*codes: NDArray[Any]) -> NDArray[np.intp]:
    """One code for each combination that occurs, in order of appearance."""
    key = np.zeros(len(codes[0]), dtype=np.intp)
    for part in codes:
        dense, distinct = pd.factorize(part)
        key = pd.factorize(key * len(distinct) + dense)[0]
    return key


def varies_within(groups: NDArray[np.intp], codes: NDArray[Any]) -> bool:
    return bool(combined(groups, codes).max() > combined(groups).max())


def repeated(key: NDArray[np.intp]) -> Mask:
    return pd.Series(key).duplicated().to_numpy()
