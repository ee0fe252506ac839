"""An ASlib scenario: algorithm_runs.arff, and description.txt if it is beside it."""

import csv
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from solverbench_analysis.errors import InputError
from solverbench_analysis.protocol import Direction
from solverbench_analysis.tables.formats.settings import setting
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.rows import open_text
from solverbench_analysis.tables.spelling import Notation
from solverbench_analysis.tables.table import RawTable

_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'([^']+)'|"([^"]+)"|(\S+))""", re.IGNORECASE)


def read_runs(path: Path, options: TableOptions) -> RawTable:
    # scipy.io.arff cannot read the STRING attributes that every scenario has.
    names: list[str] = []
    rows = {}
    with open_text(path, options.encoding_of(path)) as stream:
        lines = ((number, line.strip()) for number, line in enumerate(stream, 1))
        for _, line in lines:
            if attribute := _ATTRIBUTE.match(line):
                names.append(next(filter(None, attribute.groups())))
            elif line.casefold().startswith("@data"):
                break
        for number, line in lines:
            if not line or line.startswith("%"):
                continue
            quote = "'" if re.search(r"(?:^|,)\s*'", line) else '"'
            rows[number] = next(csv.reader([line], quotechar=quote, escapechar="\\", skipinitialspace=True))
            if len(rows[number]) != len(names):
                raise InputError(
                    f"{path}: line {number} has {len(rows[number])} values for {len(names)} attributes"
                )
    if not rows or len(set(names)) < len(names):
        raise InputError(f"{path}: ARFF needs @ATTRIBUTE lines with distinct names, then @DATA and rows")
    cells = pd.DataFrame(list(rows.values()), index=list(rows), columns=names, dtype=object)
    table = RawTable(str(path), cells, "an ASlib scenario", ",", row_noun="line", knows_failures=True)
    description = path.with_name("description.txt")
    return _described(table, description, options) if description.is_file() else table


def _described(table: RawTable, path: Path, options: TableOptions) -> RawTable:
    with open_text(path, options.encoding_of(path)) as stream:
        text = stream.read()

    measures = setting(text, "performance_measures")
    directions: dict[str, Direction] = {
        name: "maximize" if flag.casefold() in ("true", "yes") else "minimize"
        for name, flag in zip(measures, setting(text, "maximize"), strict=False)
    }
    types = dict(zip(measures, setting(text, "performance_type"), strict=False))
    primary = next((name for name in measures if name in table.columns), None)
    # ASlib's cutoff is a whole number, so our export gives any other beside it.
    stated = setting(text, "algorithm_cutoff_time_exact") or setting(text, "algorithm_cutoff_time")
    return replace(
        table,
        default_metric=primary,
        directions=directions,
        cutoff=Notation().number("".join(stated)) or None,
        run_times=tuple(name for name, kind in types.items() if kind == "runtime"),
    )
