"""The CSV of BenchExec's table-generator: tabs, and rows for the tool and the run set above the header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.remarks import without_remarks
from solverbench_analysis.tables.sheets import Sheet
from solverbench_analysis.tables.table import RawTable

_ANSWER = re.compile(r"(true|false|sat|unsat)(?:\((.*)\))?|done|witness confirmed", re.IGNORECASE)
_MEMORY_SAFETY = ("valid-deref", "valid-free", "valid-memtrack")
_PROPERTIES = (
    *_MEMORY_SAFETY,
    "valid-memsafety", "valid-memcleanup", "unreach-call", "unreach-label", "termination", "no-overflow",
    "no-deadlock", "no-data-race", "assert", "sat",
)  # fmt: skip
Verdict = tuple[bool, str]  # whether the property holds, and the part of it that is violated


def header_position(top: Sequence[Sequence[str]]) -> int | None:
    filled = [position for position, row in enumerate(top) if any(row)]
    for tool, run_set, header in zip(filled, filled[1:], filled[2:], strict=False):
        if top[tool][0].casefold() == "tool" and top[run_set][0].casefold() == "run set":
            return header
    return None


def read_results(sheet: Sheet, verdict_in_name: bool) -> RawTable:
    last = (header_position(sheet.top) or 0) + 1
    *_, tools, run_sets, header = [row for row in map(sheet.row, range(1, last + 1)) if any(row)]
    table = RawTable(
        sheet.source,
        sheet.rows(last + 1, sheet.height),
        "a BenchExec table",
        sheet.separator,
        knows_failures=True,
    )
    table = without_remarks(table, ["task", *header[1:]])[0]
    if not len(table):
        raise InputError(f"{table.source}: there is no row below the header in row {last}")
    header = [name.casefold() if name.casefold() in ("status", "category") else name for name in header]
    groups = _run_sets(tools, run_sets, header)
    if not groups:
        raise InputError(f'{table.source}: the row that starts with "tool" names no tool')
    leading = range(1, min(positions[0] for positions in groups.values()))
    keys = {0: "task"} | {position: f"task {position + 1}" for position in leading}
    blocks = []
    for algorithm, positions in groups.items():
        names = keys | {position: header[position] for position in positions}
        blocks.append(
            pd.DataFrame({"algorithm": algorithm, **{name: table.cells[at] for at, name in names.items()}})
        )
    table = replace(table, cells=pd.concat(blocks).sort_index(kind="stable"))
    if "status" not in table.columns:
        raise InputError(f"{table.source}: without a status column, failed runs cannot be told apart")

    parts = [table.labels(key).each(str) for key in keys.values()]
    tasks = [[part for part in row if part] for row in zip(*parts, strict=True)]
    plain = len({task[0] for task in tasks if task}) == len(set(map(tuple, tasks)))
    answers = table.labels("status")
    statuses = answers.each(_status)
    table, faults = _judged(table, tasks, verdict_in_name)
    statuses = np.where((statuses == "ok") & (faults != ""), faults, statuses)
    cells = table.cells.drop(columns=[*keys.values(), "category"], errors="ignore").assign(status=statuses)
    cells["instance"] = [" ".join(task[:1] if plain else task) for task in tasks]
    times = [name for name in cells.columns if vocabulary.is_time(name)]
    for name in times:  # older versions write 12.3s
        cells[name] = [cell.removesuffix("s") if isinstance(cell, str) else cell for cell in cells[name]]

    never_run = statuses == ""
    table = replace(table, cells=cells, default_metric=next(iter(times), None))
    if never_run.any():
        table = table.noting(
            f"A blank status means that the task was not run: {table.first(never_run, 'status')}."
        )
    return table.take(~never_run)


def _run_sets(tools: Sequence[str], run_sets: Sequence[str], header: Sequence[str]) -> dict[str, list[int]]:
    """Name -> columns. The name is whichever of tool and run set tells them apart."""
    blocks: list[tuple[tuple[str, str], list[int]]] = []
    for position in range(1, len(header)):
        owner = (tools[position], run_sets[position])
        if not any(owner):
            continue
        if not blocks or blocks[-1][0] != owner or header[position] in [header[at] for at in blocks[-1][1]]:
            blocks.append((owner, []))
        blocks[-1][1].append(position)
    for parts in (slice(0, 1), slice(1, 2), slice(0, 2)):
        names = [" ".join(owner[parts]).strip() for owner, _ in blocks]
        if len(set(names)) == len(names):
            break
    counts = Counter(names)
    return {
        name if counts[name] == 1 else f"{name} ({names[: at + 1].count(name)})": blocks[at][1]
        for at, name in enumerate(names)
    }


def _status(answer: str) -> str:
    if not answer:
        return ""
    if _ANSWER.fullmatch(answer):
        return "ok"
    for start, status in (("timeout", "timeout"), ("out of", "memout"), ("unknown", "no_result")):
        if answer.casefold().startswith(start):
            return status
    return "crash"  # BenchExec too counts any other text as an error


def _judged(
    table: RawTable, tasks: Sequence[Sequence[str]], verdict_in_name: bool
) -> tuple[RawTable, np.ndarray]:
    """For each row, the status of an answer that does not count, or else ""."""
    given = table.labels("status").each(str)

    def faults(expected: Sequence[Verdict | None]) -> np.ndarray:
        return np.array(
            [_fault(*pair) for pair in zip(map(_verdict, given), expected, strict=True)], dtype=object
        )

    expected = [next(filter(None, map(_expected, task[1:])), None) for task in tasks]
    found, judged = faults(expected), np.array([verdict is not None for verdict in expected])
    if "category" in table.columns:
        categories = table.labels("category").each(str.casefold)
        for category, status in (("wrong", "invalid"), ("unknown", "no_result"), ("error", "crash")):
            found[categories == category] = status
        judged |= ~np.isin(categories, ("", "missing"))
    if (wrong := found == "invalid").any():
        table = table.noting(f"Wrong answers are failures: {table.first(wrong, 'status')}.")
    by_name = faults([_verdict_in_name(task) for task in tasks])
    by_name[judged | (not verdict_in_name)] = ""
    if (by_name != "").any():
        table = table.noting(
            f"Answers that contradict the verdict in the task's name are failures: "
            f"{table.first(by_name != '', 'status')}. If the names are wrong, add --no-verdict-in-name."
        )
    return table, found + by_name


def _fault(given: Verdict | None, expected: Verdict | None) -> str:
    """As BenchExec judges: where a violated part is expected, the answer must name that part."""
    if given is None or expected is None:
        return ""
    if given[0] != expected[0]:
        return "invalid"
    if expected[1] and given[1] != expected[1]:
        return "invalid" if given[1] in _MEMORY_SAFETY else "no_result"
    return ""


def _verdict(text: str) -> Verdict | None:
    answer = _ANSWER.fullmatch(text)
    if answer is None or not answer[1]:
        return None
    return answer[1].casefold() in ("true", "sat"), (answer[2] or "").casefold()


def _expected(text: str) -> Verdict | None:
    return None if text in _PROPERTIES else _verdict(text)  # "sat" is a property too


def _verdict_in_name(task: Sequence[str]) -> Verdict | None:
    """Older benchmark sets name a task like driver_true-unreach-call_false-termination.c."""

    def whole(name: str) -> str:
        return "valid-memsafety" if name in _MEMORY_SAFETY else name

    name = task[0] if task else ""
    words = [word for part in task[1:] for word in part.split()]
    checked = {whole(word) for word in words if word in _PROPERTIES or f"-{word}" in name}
    verdicts = set()
    for holds, subject in re.findall(r"_(true|false)[-_]([a-z]+(?:-[a-z]+)*)", name.lower()):
        subject = next((known for known in _PROPERTIES if subject.startswith(known)), subject)
        if whole(subject) in checked or not checked:
            verdicts.add((holds == "true", subject if holds == "false" and subject in _MEMORY_SAFETY else ""))
    if "sat" in checked and ("_sat" in name or "_unsat" in name):
        verdicts.add(("_sat" in name, ""))
    return verdicts.pop() if len(verdicts) == 1 else None
