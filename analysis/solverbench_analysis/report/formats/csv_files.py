"""Tables as CSV that a spreadsheet opens without running anything."""

import csv
import io
import json
from collections.abc import Mapping

import pandas as pd

from solverbench_analysis.report.tables.columns import split_column
from solverbench_analysis.report.tables.table import Table
from solverbench_analysis.study.study import RUN_COLUMNS

# A spreadsheet skips a leading tab or carriage return before it looks for a formula.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _cell(value: object) -> object:
    if isinstance(value, Mapping):
        return json.dumps(dict(value), sort_keys=True)
    return _text(value)


def _text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def to_csv(table: pd.DataFrame) -> str:
    """Floats are written so that they read back exactly, and booleans as true and false."""
    table = table.copy()
    for name, column in table.items():
        if pd.api.types.infer_dtype(column) == "boolean":
            table[name] = column.map({True: "true", False: "false"})
        elif not pd.api.types.is_numeric_dtype(column):
            table[name] = pd.Series([_cell(v) for v in column.tolist()], index=column.index, dtype=object)
    # With this line ending, the csv module also quotes a lone carriage return.
    return table.rename(columns=_cell).to_csv(index=False, lineterminator="\r\n")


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
    text = io.StringIO()
    csv.writer(text).writerows(zip(*(map(_text, column) for column in columns), strict=True))
    return text.getvalue()


def runs_csv(runs: pd.DataFrame) -> str:
    """Every run, with the standard columns first."""
    implied = {name: value for name, value in {"phase": "test", "used": True}.items() if name not in runs}
    table = runs.assign(**implied).reindex(columns=[*RUN_COLUMNS, *(c for c in runs if c not in RUN_COLUMNS)])
    return to_csv(table.reset_index(drop=True))
