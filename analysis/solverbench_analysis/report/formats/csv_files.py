"""Tables as CSV that a spreadsheet opens without running anything."""

import itertools
import json
import operator
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from solverbench_analysis.report.tables.columns import split_column
from solverbench_analysis.report.tables.table import Table
from solverbench_analysis.study.study import RUN_COLUMNS

# A spreadsheet skips a leading tab or carriage return before it looks for a formula.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
ROWS_A_PART = 10_000
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')


def _field(value: object) -> str:
    """Floats read back exactly, and booleans are true and false."""
    if isinstance(value, str):
        text = f"'{value}" if value.startswith(FORMULA_STARTS) else value
    elif isinstance(value, float):
        return "" if value != value else str(value)
    elif isinstance(value, bool | np.bool_):
        return str(value).lower()
    elif value is None or value is pd.NA or value is pd.NaT:
        return ""
    else:
        text = json.dumps(dict(value), sort_keys=True) if isinstance(value, Mapping) else str(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _fields(column: pd.Series) -> list[str] | str:
    """One text stands for a column whose values are all the same.

    Each distinct value is written once, which makes this several times as fast as pandas's own writer.
    """
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        return list(map(_field, column.tolist()))
    is_text = pd.api.types.is_string_dtype(column)
    values = np.asarray(column.array) if is_text else column
    if is_text and all(map(operator.is_, values.tolist(), itertools.repeat(column.iloc[0]))):
        return _field(column.iloc[0])
    codes, distinct = pd.factorize(values)
    if isinstance(distinct, pd.DatetimeIndex) and str(distinct.tz) == "UTC":
        texts = _moments(distinct)
    elif is_text and "".join(distinct.tolist()).isalnum():
        texts = distinct.tolist()
    else:
        texts = list(map(repr if distinct.dtype.kind in "fiu" else _field, distinct.tolist()))
    if len(texts) == len(codes):
        return texts
    texts.append("")  # a missing value has the code -1
    return texts[codes[0]] if (codes == codes[0]).all() else np.array(texts, dtype=object)[codes].tolist()


def _moments(moments: pd.DatetimeIndex) -> list[str]:
    """As `str` writes each."""
    texts = moments.tz_localize(None).to_numpy().astype("datetime64[us]").astype("S26").tolist()
    lines = b"+00:00\n".join([*texts, b""]).decode()
    return lines.replace("T", " ").replace(".000000+", "+").splitlines()


def _lines(columns: Iterable[Sequence[str]]) -> str:
    return "\r\n".join([*map(",".join, zip(*columns, strict=True)), ""])


def _columns(table: pd.DataFrame) -> Iterator[list[str]]:
    """Neighbours that never vary come as one column."""
    each = (_fields(column) for _, column in table.items())
    for constant, neighbours in itertools.groupby(each, key=lambda fields: isinstance(fields, str)):
        if constant:
            yield [",".join(map(str, neighbours))] * len(table)
        else:
            yield from map(list, neighbours)


def _parts(table: pd.DataFrame) -> Iterator[str]:
    yield _lines([_field(name)] for name in table.columns)
    for start in range(0, len(table), ROWS_A_PART):
        yield _lines(_columns(table.iloc[start : start + ROWS_A_PART]))


def to_csv(table: pd.DataFrame) -> str:
    return "".join(_parts(table))


def csv_name(table: Table) -> str:
    """instances.csv is the long table of every statistic over seeds."""
    return "instances-wide.csv" if table.name == "instances" else f"{table.name}.csv"


def table_csv(table: Table) -> str:
    """A report's table with its numbers in full, less any totals at its foot."""
    columns = [
        [title, *values]
        for place, heading in enumerate(table.header)
        for title, values in split_column(heading, [row[place] for row in table.rows])
    ]
    return _lines(list(map(_field, column)) for column in columns)


def runs_csv_parts(runs: pd.DataFrame) -> Iterator[str]:
    """Every run, with the standard columns first, a few thousand rows at a time."""
    implied = {name: value for name, value in {"phase": "test", "used": True}.items() if name not in runs}
    return _parts(
        runs.assign(**implied).reindex(columns=[*RUN_COLUMNS, *(c for c in runs if c not in RUN_COLUMNS)])
    )


def runs_csv(runs: pd.DataFrame) -> str:
    return "".join(runs_csv_parts(runs))
