"""DataFrames and Parquet files."""

from pathlib import Path

import numpy as np
import pandas as pd

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables.blocks import column_names
from solverbench_analysis.tables.spelling import text_of
from solverbench_analysis.tables.table import RawTable


def read_parquet(path: Path) -> RawTable:
    try:
        frame = pd.read_parquet(path)
    except ImportError:
        raise InputError(f"{path}: reading Parquet needs pip install 'solverbench[parquet]'") from None
    except (ValueError, OSError) as error:
        raise InputError(f"{path}: cannot be read as Parquet: {error}") from None
    return from_frame(frame, str(path), "Parquet")


def from_frame(frame: pd.DataFrame, source: str, kind: str) -> RawTable:
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    levels = range(frame.columns.nlevels)
    header = [[text_of(name) for name in frame.columns.get_level_values(level)] for level in levels]
    headings = dict(enumerate(zip(*header, strict=True)))
    names = column_names(headings, source, ())
    columns = {}
    for name, (_, column) in zip(names, frame.items(), strict=True):
        if column.dtype.kind == "m":
            column = column.dt.total_seconds()
        if not (isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf"):
            column = column.astype(object).map(str).where(column.notna(), None)
        columns[name] = column.to_numpy()
    cells = pd.DataFrame(columns, index=range(1, len(frame) + 1))
    stacked = dict(zip(names, headings.values(), strict=True)) if len(header) > 1 else {}
    return RawTable(source, cells, kind, levels=stacked)
