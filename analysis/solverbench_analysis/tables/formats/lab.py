"""The `properties` file of Downward Lab: a JSON object with an object for each run."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables.rows import open_text
from solverbench_analysis.tables.table import RawTable
from solverbench_analysis.wording import comma_list


def read_properties(path: Path, encoding: str) -> RawTable:
    with open_text(path, encoding) as stream:
        try:
            runs = json.load(stream)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}: line {error.lineno}, column {error.colno}: {error.msg}") from None
    if not (isinstance(runs, dict) and runs and all(isinstance(run, dict) for run in runs.values())):
        raise InputError(f"{path}: this is not Lab's properties file, which holds an object for each run")
    rows = [_row(run, f"{path}: run {name}") for name, run in runs.items()]
    cells = pd.DataFrame(rows, index=list(runs))
    if "status" in cells:
        cells["status"] = cells["status"].fillna("no_result")  # not even parsed
    whole = tuple(name for name in cells if name in ("coverage", "unsolvable") or name.startswith("score_"))
    table = RawTable(
        str(path),
        cells,
        "Lab's properties",
        row_noun="run",
        unconditional=whole,
        knows_failures="status" in cells,
    )
    # Lab's own reports list these, but for output on Slurm's stderr, and still count the runs.
    odd = [
        name
        for name, run in runs.items()
        if run.get("unexplained_errors") not in (None, [], ["output-to-slurm.err"])
    ]
    return table.noting(f"Lab found unexplained errors in {comma_list(odd, 5)}.") if odd else table


def _row(run: Mapping[str, Any], place: str) -> dict[str, Any]:
    identity = run["id"] if isinstance(run.get("id"), list) else []
    algorithm = run.get("algorithm", identity[0] if identity else None)
    task = [run[key] for key in ("domain", "problem") if key in run] if "problem" in run else identity[1:]
    if algorithm is None or not task:
        raise InputError(f'{place}: needs "algorithm" and "problem", or an "id" that lists them')
    row = {
        key: int(value) if isinstance(value, bool) else value
        for key, value in run.items()
        if not isinstance(value, list | dict) and key != "problem"
    }
    row |= {"algorithm": algorithm, "instance": "/".join(map(str, task))}
    if "coverage" in run:
        row["status"] = "ok" if run["coverage"] in (1, "1") else _failure(str(run.get("error", "")))
    return row


def _failure(error: str) -> str:
    if "time" in error:
        return "timeout"
    if "memory" in error:
        return "memout"
    return "no_result" if error in ("", "success") or "unsolv" in error or "incomplete" in error else "crash"
