"""Keeping the values of inherited variables out of all that is stored or shown.

A value becomes as many asterisks, so that the times of the output still fit. Masking changes no result.
"""

import contextlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from urllib.parse import quote, quote_plus

from solverbench_worker.reading.reader import read
from solverbench_worker.records import evaluation_log
from solverbench_worker.records.execution import Execution, Output, SolverReport
from solverbench_worker.records.job import Job, Program
from solverbench_worker.slot.environment import INHERITED

SHORTEST = 4  # a shorter value, such as "1", is no secret, and occurs everywhere by chance
SHORTEST_IN_DATA = 6  # in the standard output and solutions, which may be read again in another way
_MOST_LINES_TRIED = 32
_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?", re.IGNORECASE)


def inherited_values(*programs: Program) -> list[str]:
    names = [name for program in programs for name in program.inherit_env if name not in INHERITED]
    return [value for name in names if len(value := os.environ.get(name, "").strip()) >= SHORTEST]


@contextlib.contextmanager
def in_errors(*programs: Program) -> Iterator[list[str]]:
    """Mask the programs' values in our own errors, which may quote what they printed."""
    values = inherited_values(*programs)
    try:
        yield values
    except Exception as error:
        if values:
            error.args = tuple(
                mask_text(part, values) if isinstance(part, str) else part for part in error.args
            )
        raise


def mask_text(text: str, values: Iterable[str]) -> str:
    """For a message, which may have been cut off within a value."""
    values = list(values)
    text = _Mask(values).text(text)
    for value in values:
        lengths = range(len(value) - 1, SHORTEST_IN_DATA - 1, -1)
        if length := next((length for length in lengths if text.endswith(value[:length])), 0):
            text = text[:-length] + "*" * length
    return text


def mask(execution: Execution, job: Job, values: list[str]) -> Execution:
    everywhere = _Mask(values)
    in_output = _Mask(value for value in values if len(value) >= SHORTEST_IN_DATA)
    in_solutions = _Mask(value for value in in_output.values if not _NUMBER.fullmatch(value))
    solution = execution.solution
    if solution and not evaluation_log.is_record(solution):
        solution = in_solutions.data(solution)
    execution = replace(
        execution,
        command=tuple(map(everywhere.text, execution.command)),
        error=execution.error and mask_text(execution.error, values),
        solution=solution,
        reports=tuple(_mask_report(report, in_solutions) for report in execution.reports),
    )
    execution = _mask_stream(execution, "stderr", everywhere, job)
    return _mask_stream(execution, "stdout", in_output, job)


class _Mask:
    def __init__(self, values: Iterable[str]) -> None:
        self.values = list(values)
        forms: set[str] = set()
        for value in self.values:
            forms |= {value, " ".join(value.split()), json.dumps(value)[1:-1], repr(value)[1:-1]}
            raw = os.fsencode(value)
            forms |= {quote(raw), quote(raw, safe=""), quote_plus(raw)}  # as in the URL of a failed request
            forms |= {line for line in value.splitlines() if len(line) >= SHORTEST_IN_DATA}
        patterns = [_pattern(form) for form in sorted(forms, key=len, reverse=True)]
        source = "|".join(patterns) or "(?!)"
        self._in_text, self._in_data = re.compile(source), re.compile(os.fsencode(source))

    def text(self, text: str) -> str:
        return self._in_text.sub(lambda match: "*" * len(match[0]), text)

    def data(self, data: bytes) -> bytes:
        return self._in_data.sub(lambda match: re.sub(rb"[^\n]", b"*", match[0]), data)


def _pattern(value: str) -> str:
    """A number is not masked within a longer one."""
    return rf"(?<![\d.]){re.escape(value)}(?!\.?\d)" if _NUMBER.fullmatch(value) else re.escape(value)


def _mask_report(report: SolverReport, masks: _Mask) -> SolverReport:
    measures = {
        masks.text(name): masks.text(value) if isinstance(value, str) else value
        for name, value in report.measures.items()
    }
    return report._replace(measures=measures, solution=report.solution and masks.text(report.solution))


def _mask_stream(execution: Execution, stream: str, masks: _Mask, job: Job) -> Execution:
    """A line from which the result is read stays as it is, if masking it would change that result."""
    output: Output = getattr(execution, stream)
    masked = masks.data(output.data)
    if masked == output.data:
        return execution

    def holding(data: bytes) -> Execution:
        return replace(execution, **{stream: replace(output, data=data)})  # type: ignore[arg-type]

    def outcome(data: bytes) -> object:
        result = read(holding(data), job.reading, job.limits)
        return repr(replace(result, detail=""))  # as text, so that NaN equals itself

    wanted = outcome(output.data)
    if outcome(masked) == wanted:
        return holding(masked)
    lines, masked_lines = output.data.split(b"\n"), masked.split(b"\n")
    pending = [[index for index, line in enumerate(lines) if line != masked_lines[index]]]
    for tried, group in enumerate(pending):  # halve each group of lines that cannot be masked as a whole
        trial = list(lines)
        for index in group:
            trial[index] = masked_lines[index]
        if outcome(b"\n".join(trial)) == wanted:
            lines = trial
        elif len(group) > 1 and tried < _MOST_LINES_TRIED:
            pending += [group[: len(group) // 2], group[len(group) // 2 :]]
    return holding(b"\n".join(lines))
