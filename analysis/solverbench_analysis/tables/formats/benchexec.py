"""The CSV of BenchExec's table-generator: tabs, and rows for the tool and the run set above the header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.formats.stacking import stack
from solverbench_analysis.tables.table import Mask, RawTable

_ANSWER = re.compile(r"(true|false)(\(.*\))?|done|sat|unsat", re.IGNORECASE)


def header_position(top: Sequence[Sequence[str]]) -> int | None:
    filled = [position for position, row in enumerate(top) if any(row)]
    for tool, run_set, header in zip(filled, filled[1:], filled[2:], strict=False):
        if top[tool][0].casefold() == "tool" and top[run_set][0].casefold() == "run set":
            return header
    return None


def read_results(table: RawTable, top: Sequence[Sequence[str]], verdict_in_name: bool) -> RawTable:
    *_, tools, run_sets, header = [[*row, *[""] * len(top[-1])][: len(top[-1])] for row in top if any(row)]
    header = [name.casefold() if name.casefold() in ("status", "category") else name for name in header]
    groups = _run_sets(tools, run_sets, header)
    if not groups:
        raise InputError(f'{table.source}: the row that starts with "tool" names no tool')
    leading = range(1, min(positions[0] for positions in groups.values()))
    keys = {0: "task"} | {position: f"task {position + 1}" for position in leading}
    table = stack(table, keys, groups, header)
    if "status" not in table.columns:
        raise InputError(f"{table.source}: without a status column, failed runs cannot be told apart")

    parts = [table.labels(key).each(str) for key in keys.values()]
    tasks = [[part for part in row if part] for row in zip(*parts, strict=True)]
    plain = len({task[0] for task in tasks if task}) == len(set(map(tuple, tasks)))
    answers = table.labels("status")
    statuses = answers.each(_status)
    table, wrong = _wrong_answers(table, tasks, verdict_in_name)
    statuses[wrong] = "invalid"
    cells = table.cells.drop(columns=list(keys.values())).assign(status=statuses)
    cells["instance"] = [" ".join(task[:1] if plain else task) for task in tasks]
    times = [name for name in cells.columns if vocabulary.is_time(name)]
    for name in times:  # older versions write 12.3s
        cells[name] = [cell.removesuffix("s") if isinstance(cell, str) else cell for cell in cells[name]]

    never_run = statuses == ""
    table = replace(table, cells=cells, kind="a BenchExec table", default_metric=next(iter(times), None))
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


def _wrong_answers(
    table: RawTable, tasks: Sequence[Sequence[str]], verdict_in_name: bool
) -> tuple[RawTable, Mask]:
    given = table.labels("status").each(_verdict)

    def contradicted(expected: Sequence[str]) -> Mask:
        return np.array([bool(a and b and a != b) for a, b in zip(given, expected, strict=True)])

    expected = [next(filter(None, map(_verdict, task[1:])), "") for task in tasks]
    wrong, judged = contradicted(expected), np.array(expected) != ""
    if "category" in table.columns:
        categories = table.labels("category").each(str.casefold)
        wrong |= categories == "wrong"
        judged |= np.isin(categories, ("wrong", "correct"))
    if wrong.any():
        table = table.noting(f"Wrong answers are failures: {table.first(wrong, 'status')}.")
    by_name = contradicted([_verdict_in_name(task) for task in tasks]) & ~judged & verdict_in_name
    if by_name.any():
        table = table.noting(
            f"Answers that contradict the verdict in the task's name are failures: "
            f"{table.first(by_name, 'status')}. If the names are wrong, add --no-verdict-in-name."
        )
    return table, wrong | by_name


def _verdict(text: str) -> str:
    answer = _ANSWER.fullmatch(text)
    return (answer[1] or "").casefold() if answer else ""


def _verdict_in_name(task: Sequence[str]) -> str:
    """Older benchmark sets name a task like driver_true-unreach-call_false-termination.c."""
    verdicts = re.findall(r"_(true|false)-([a-z-]+)", task[0]) if task else []
    fitting = [verdict for verdict, checked in verdicts if checked in task[1:] or len(task) == 1]
    return fitting[0] if len(set(fitting)) == 1 else ""
