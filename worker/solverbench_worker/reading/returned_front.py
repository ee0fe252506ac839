"""A front that a program worked out itself, and returned as its solution."""

import json
import math
import re
from array import array
from collections.abc import Mapping, Sequence
from typing import Any

from solverbench_worker.records import evaluation_log
from solverbench_worker.records.evaluation_log import Block
from solverbench_worker.records.execution import Execution

Shape = Mapping[str, Any]  # of a task: name, senses, constrained
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]).*")  # but not a spreadsheet's error


def blocks_of(execution: Execution, tasks: Sequence[Shape]) -> list[Block]:
    """What a run left, as a record. A returned front is a population, and a malformed one a fault."""
    if execution.python and evaluation_log.is_record(execution.solution):
        return evaluation_log.joined(execution.solution or b"")
    given = [report.solution for report in execution.reports if report.solution is not None]
    content = given[-1].encode() if given else execution.solution or b""
    try:
        text = content.decode("utf-8-sig").strip()
        if not given and not 0 <= execution.exit_code < 128 and not text.endswith(("]", "}")):
            text = content.decode("utf-8-sig").rpartition("\n")[0]  # it was killed, perhaps within a number
        fronts = _by_task(text, [task["name"] for task in tasks])
        return [
            _population(number, task, rows, execution.wall_time)
            for number, (task, rows) in enumerate(zip(tasks, fronts, strict=True))
            if rows
        ]
    except ValueError as error:
        return [Block(evaluation_log.FAULT, 0, 0, f"its solution is not a front: {error}".encode())]


def table_rows(text: str) -> list[list[float]]:
    """Rows of numbers, parted by commas, semicolons or spaces. Comments, a title and a header are skipped."""
    rows: list[list[float]] = []
    header: list[str] = []
    for number, line in enumerate(text.splitlines(), start=1):
        line = _COMMENT.sub("", line).replace('"', "").strip()
        if ";" in line or ("\t" in line and not re.search(r",\s", line)):
            line = line.replace(",", ".")  # beside these separators, a comma is a decimal one
        if not (line := line.rstrip(",; \t")):
            continue
        words = re.split(r"\s*[,;]\s*|\s+", line)
        try:
            rows.append([float(word) for word in words])
        except ValueError:
            # A first row that is damaged must not pass for a title, which may well end in a whole number.
            telling = [words[0], *re.split(r"\s*[,;\t]\s*", line), words[-1] * ("." in words[-1])]
            if rows or any(map(_is_number, telling)):
                raise ValueError(f"line {number}: {line[:60]!r} is not a row of numbers") from None
            header = [word.lower() for word in words]
    names = [f"f{place + 1}" for place in range(len(header))]
    if header != names and set(header) == set(names) and all(len(row) == len(names) for row in rows):
        return [[row[header.index(name)] for name in names] for row in rows]
    return rows


def _is_number(word: str) -> bool:
    return re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", word) is not None


def _by_task(text: str, names: list[str]) -> list[Any]:
    value = json.loads(text) if text.startswith(("[", "{")) else table_rows(text)
    if isinstance(value, dict):
        if unknown := value.keys() - set(names):
            raise ValueError(f'"{min(unknown)}" is not a task; the tasks are {", ".join(names)}')
        return [value.get(name, []) for name in names]
    if value and len(names) > 1:
        raise ValueError(f"give a JSON object with the rows of each task: {', '.join(names)}")
    return [value] * len(names)


def _population(number: int, task: Shape, rows: Any, time: float) -> Block:
    signs = [-1.0 if sense == "maximize" else 1.0 for sense in task["senses"]]
    width = len(signs) + task["constrained"]
    values = array("d")
    for place, row in enumerate(rows if isinstance(rows, list) else [rows], start=1):
        if not isinstance(row, list) or not all(isinstance(value, int | float) for value in row):
            raise ValueError(f"point {place} is not a list of numbers")
        if len(row) != width:
            extra = " and the violation of the constraints" * task["constrained"]
            raise ValueError(f"point {place} has {len(row)} values, for {len(signs)} objectives{extra}")
        violation = max(row[-1], 0.0) if task["constrained"] else 0.0
        if math.isnan(violation) or (violation == 0 and not all(map(math.isfinite, row))):
            raise ValueError(f"point {place} holds nan or infinity")
        values.extend([math.nan, time, math.nan, violation])
        values.extend(sign * value for sign, value in zip(signs, row, strict=False))
    return Block(evaluation_log.POPULATION, number, evaluation_log.COSTS + len(signs), values.tobytes())
