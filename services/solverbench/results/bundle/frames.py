"""Tables as strict JSON, column by column, so that every value reads back exactly."""

import math
from typing import Any

import pandas as pd

DTYPES = {"float": "float64", "integer": "Int64", "boolean": "bool"}


def encode(table: pd.DataFrame) -> list[dict[str, Any]]:
    return [{"name": name, **_column(column)} for name, column in table.items()]


def _column(column: pd.Series) -> dict[str, Any]:
    types = pd.api.types
    if types.is_bool_dtype(column):
        return {"type": "boolean", "values": column.tolist()}
    if types.is_float_dtype(column):
        values = [x if math.isfinite(x) else None if math.isnan(x) else str(x) for x in column.tolist()]
        return {"type": "float", "values": values}
    kind = (
        "time"
        if types.is_datetime64_any_dtype(column)
        else "integer"
        if types.is_integer_dtype(column)
        else "text"
    )
    shown = column.dt.strftime("%Y-%m-%dT%H:%M:%S.%fZ") if kind == "time" else column
    return {"type": kind, "values": shown.astype(object).where(column.notna(), None).tolist()}


def decode(columns: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame({column["name"]: _series(column["type"], column["values"]) for column in columns})


def _series(kind: str, values: list[Any]) -> pd.Series:
    if kind == "time":
        return pd.to_datetime(pd.Series(values, dtype=object), format="ISO8601", utc=True)
    if kind == "text":
        return pd.Series(values, dtype=None if values else object)
    return pd.Series(values, dtype="int64" if kind == "integer" and None not in values else DTYPES[kind])
