"""Tables as CSV that a spreadsheet opens without running anything."""

import json
from collections.abc import Mapping

import pandas as pd

from solverbench_analysis.study.study import RUN_COLUMNS

# A spreadsheet skips a leading tab or carriage return before it looks for a formula.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _cell(value: object) -> object:
    if isinstance(value, Mapping):
        return json.dumps(dict(value), sort_keys=True)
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


def runs_csv(runs: pd.DataFrame) -> str:
    """Every run, with the standard columns first."""
    implied = {name: value for name, value in {"phase": "test", "used": True}.items() if name not in runs}
    table = runs.assign(**implied).reindex(columns=[*RUN_COLUMNS, *(c for c in runs if c not in RUN_COLUMNS)])
    return to_csv(table.reset_index(drop=True))
