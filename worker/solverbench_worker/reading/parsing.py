"""A command's output as reports: by patterns, or else each line that is a number or a JSON object."""

import bisect
import heapq
import itertools
import json
import math
import re
from collections.abc import Iterator, Mapping
from operator import itemgetter
from time import thread_time
from typing import Any

from solverbench_worker.errors import SetupError
from solverbench_worker.reading import presets
from solverbench_worker.records.execution import Output, SolverReport
from solverbench_worker.records.job import Reading

PATTERN_SECONDS = 60.0

_NUMBER = rb"[-+]?+(?:(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+|(?i:inf(?:inity)?+|nan))"
_REPORT_LINE = re.compile(rb"^[ \t]*+(?:(%s)[ \t]*+|(\{.*+))$" % _NUMBER, re.MULTILINE)
_TERMINAL_CODE = re.compile(rb"\x1b\[[0-9;?]*+[A-Za-z]")

_FIRST, _SECOND = itemgetter(0), itemgetter(1)


def compile_pattern(name: str, pattern: str) -> Any:
    """The `regex` package, unlike `re`, can give up on a pattern that backtracks without end."""
    import regex

    try:
        compiled = regex.compile(pattern.encode(), regex.MULTILINE)
    except regex.error as error:
        raise SetupError(f"parse.{name}: {pattern!r} is not a regular expression: {error}") from None
    if not compiled.groups:
        raise SetupError(f"parse.{name}: {pattern!r} has no group; put brackets around the value")
    return compiled


class Parser:
    def __init__(self, reading: Reading, seconds: float = PATTERN_SECONDS) -> None:
        patterns = {**presets.get(reading.preset).parse, **reading.parse}
        if "objective" in reading.parse:
            patterns.pop(presets.MINIMISED, None)
        self._patterns = {name: compile_pattern(name, pattern) for name, pattern in patterns.items()}
        self._on_stderr = list(reading.parse)  # a preset knows where its solver prints
        self._plain_lines = "objective" not in patterns and not reading.preset
        self._sign = -1 if reading.sense == "maximize" else 1
        self._seconds = seconds

    def reports(self, stdout: Output, stderr: Output, plain_lines: bool = True) -> Iterator[SolverReport]:
        """In order of arrival. What patterns find on one line is one report."""
        stdout = clean(stdout)
        printed = [self._by_pattern(list(self._patterns), stdout)] if self._patterns else []
        if plain_lines and self._plain_lines:
            printed.append(_plain_reports(stdout))
        reports = map(_SECOND, printed[0] if len(printed) == 1 else heapq.merge(*printed, key=_FIRST))
        if not self._on_stderr:
            return reports
        others = map(_SECOND, self._by_pattern(self._on_stderr, clean(stderr)))
        return heapq.merge(reports, others, key=lambda report: report.time)

    def _by_pattern(self, names: list[str], output: Output) -> Iterator[tuple[int, SolverReport]]:
        found = heapq.merge(*(self._values(name, output.data) for name in names), key=_FIRST)
        for line_end, line in itertools.groupby(found, key=_FIRST):
            time = _arrival(output, line_end)
            values: dict[str, Any] = {}
            for _, name, value in line:
                if name in values:
                    yield line_end, _report(time, values)
                    values = {}
                values[name] = value
            yield line_end, _report(time, values)

    def _values(self, name: str, data: bytes) -> Iterator[tuple[int, str, Any]]:
        """For each match: where its line ends, the name and the value."""
        line_end = -1
        for match in self._matches(name, data):
            if match.end() > line_end + 1:
                line_end = data.find(b"\n", match.end() - 1) % (len(data) + 1)
            text = next((group for group in match.groups() if group is not None), b"")
            if name == "answer":
                yield line_end, name, text.decode(errors="replace").strip()
            elif (number := _number(text)) is not None:
                negated = name == presets.MINIMISED
                yield line_end, "objective" if negated else name, self._sign * number if negated else number

    def _matches(self, name: str, data: bytes) -> Iterator[Any]:
        """Not `finditer`, whose timeout would also count the time that its caller spends between matches."""
        position, left = 0, self._seconds
        while position < len(data):
            start = thread_time()
            try:
                match = self._patterns[name].search(data, position, timeout=max(left, 0))
            except TimeoutError:
                raise SetupError(
                    f"parse.{name}: the pattern took more than {self._seconds:g} s on one run's output; "
                    "start it with ^ or with fixed text, and do not nest repetitions"
                ) from None
            left -= thread_time() - start
            if match is None:
                return
            position = max(match.end(), match.start() + 1)
            yield match


def clean(output: Output) -> Output:
    """Without colours, and with a carriage return as the end of a line."""
    data = output.data
    if b"\x1b" not in data and b"\r" not in data:
        return output
    parts, marks, start, size = [], [], 0, 0
    for end, time in (*output.marks, (None, output.marks[-1][1] if output.marks else 0.0)):
        end = (
            len(data)
            if end is None
            else max(data.rfind(b"\n", start, end), data.rfind(b"\r", start, end)) + 1
        )
        if end > start:
            parts.append(
                _TERMINAL_CODE.sub(b"", data[start:end]).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            )
            start, size = end, size + len(parts[-1])
            marks.append((size, time))
    return Output(b"".join(parts), tuple(marks))


def printable(text: str) -> str:
    """Short, on one line, and safe for a terminal and a database."""
    return "".join(character if character.isprintable() else " " for character in text[:300])


def _arrival(output: Output, position: int) -> float:
    if not output.marks:
        return 0.0
    return output.marks[min(bisect.bisect(output.marks, (position, math.inf)), len(output.marks) - 1)][1]


def _number(text: bytes) -> float | None:
    """`best (\\S+)` on "best 12, after" takes the comma too."""
    try:
        return float(text.rstrip(b",;:)]"))
    except ValueError:
        return None


def _plain_reports(output: Output) -> Iterator[tuple[int, SolverReport]]:
    for match in _REPORT_LINE.finditer(output.data):
        time = _arrival(output, match.end())
        if match[1]:
            yield match.end(), SolverReport(time, float(match[1]), None, {})
            continue
        try:
            fields = json.loads(match[2], parse_int=_whole_number)
            solution = None if fields.get("solution") is None else json.dumps(fields.pop("solution"))
        except (ValueError, RecursionError):
            continue
        if isinstance(fields.get("objective"), str):  # JSON itself has no way to write inf
            fields["objective"] = _number(fields["objective"].encode(errors="replace"))
        yield match.end(), _report(time, fields, solution)


def _whole_number(text: str) -> float:
    return int(text) if len(text) < 300 else float(text)


def _report(time: float, values: Mapping[str, Any], solution: str | None = None) -> SolverReport:
    measures: dict[str, Any] = {
        name: float(value) for name, value in values.items() if isinstance(value, int | float)
    }
    objective, evaluations = measures.pop("objective", None), measures.pop("evaluations", math.nan)
    if isinstance(values.get("answer"), str):
        measures["answer"] = values["answer"]
    return SolverReport(
        time, objective, int(evaluations) if math.isfinite(evaluations) else None, measures, solution
    )
