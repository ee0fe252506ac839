"""The files of perprof-py: one solver's problems, exit flags and times, below optional settings."""

import math
import re
from pathlib import Path

import pandas as pd

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables.formats.settings import setting
from solverbench_analysis.tables.outcomes import failure_in
from solverbench_analysis.tables.rows import open_text
from solverbench_analysis.tables.spelling import Notation
from solverbench_analysis.tables.table import RawTable

_FENCED = re.compile(r"\s*^---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)


def is_perprof(path: Path, encoding: str) -> bool:
    """By its first lines: R and others also write files called .table, and perprof's may have any name."""
    with open_text(path, encoding) as stream:
        text = stream.read(4096)
    fenced = _FENCED.match(text)
    if fenced:
        return re.search(r"^(algname|success|free_format|col_\w+):", fenced[1], re.MULTILINE) is not None
    return (
        re.match(r"\s*(#Name\s+\S+\s+)?\S+[ \t]+(c[ \t]+[\d.]|d([ \t]+[\d.]|[ \t]*$))", text, re.M)
        is not None
    )


def read_results(path: Path, name: str, encoding: str) -> RawTable:
    """`name` is the solver's, unless the file gives one."""
    with open_text(path, encoding) as stream:
        text = stream.read()
    fenced = _FENCED.match(text)
    head, skipped = (fenced[1], fenced[0].count("\n") + 1) if fenced else ("", 0)

    def number(key: str, default: float) -> float:
        given = "".join(setting(head, key))
        value = Notation().number(given) if given else default
        if value is None or (key.startswith("col_") and not 1 <= value < 1000):
            raise InputError(f'{path}: {key}: "{given}" is not a fitting number')
        return value

    subset = setting(head, "subset")
    name = ", ".join(setting(head, "algname")) or name
    successes = setting(head, "success") or ["c"]
    free_format = "".join(setting(head, "free_format")).casefold() in ("true", "yes")
    positions = [int(number(f"col_{key}", at)) - 1 for at, key in enumerate(("name", "exit", "time"), 1)]
    shortest, cutoff = number("mintime", 0), number("maxtime", math.inf)

    rows = {}
    for line, words in enumerate(map(str.split, text.splitlines()), 1):
        if line > skipped and words[:1] == ["#Name"] and len(words) > 1:
            name = words[1]
        if line <= skipped or not words or words[0].startswith("#"):
            continue
        problem, flag, time = (words[at] if at < len(words) else "" for at in positions)
        if subset and problem not in subset:
            continue
        if not flag or not (flag in successes or flag == "d" or free_format):
            raise InputError(
                f'{path}: line {line}: the exit flag "{flag}" is none of {", ".join(successes)} and d, '
                "and free_format is not set"
            )
        status = "ok" if flag in successes else failure_in(flag) or "no_result"
        seconds = Notation().number(time)
        if status == "ok" and seconds is not None and max(seconds, shortest) >= cutoff:
            status = "timeout"
        rows[line] = (
            problem,
            status,
            (time if status == "ok" else "") if seconds is None else max(seconds, shortest),
        )
    cells = pd.DataFrame(list(rows.values()), list(rows), ["instance", "status", "time"], dtype=object)
    cells.insert(0, "algorithm", name)
    limit = cutoff if math.isfinite(cutoff) else None
    return RawTable(
        str(path), cells, "perprof's results", ",", row_noun="line", default_metric="time", cutoff=limit
    )
