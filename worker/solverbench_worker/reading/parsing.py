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
from solverbench_worker.reading import ambiguity, presets
from solverbench_worker.reading.presets.preset import MINIMISED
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
        preset = presets.get(reading.preset)
        patterns = {**preset.parse, **reading.parse}
        if "objective" in reading.parse:
            patterns.pop(MINIMISED, None)
        self._patterns = {name: compile_pattern(name, pattern) for name, pattern in patterns.items()}
        self._own_patterns = list(reading.parse)  # the user's, which alone are tried on stderr too
        self._plain_lines = "objective" not in patterns and not reading.preset
        self._maximising = preset.maximising and compile_pattern("maximising", f"({preset.maximising})")
        self._sign = 1
        self._sense, self._seconds = reading.sense, seconds
        self.doubts: dict[str, str] = {}  # for a value's name: why the reports so far can be read in two ways

    def reports(self, stdout: Output, stderr: Output, plain_lines: bool = True) -> Iterator[SolverReport]:
        """In order of arrival. What patterns find on one line is one report."""
        stdout = clean(stdout)
        if self._maximising and self._maximising.search(stdout.data):
            self._sign = -1
        printed = [self._by_pattern(list(self._patterns), stdout)] if self._patterns else []
        if plain_lines and self._plain_lines:
            printed.append(self._plain_reports(stdout))
        reports = map(_SECOND, printed[0] if len(printed) == 1 else heapq.merge(*printed, key=_FIRST))
        if not self._own_patterns:
            return reports
        others = map(_SECOND, self._by_pattern(self._own_patterns, clean(stderr)))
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
            group = next((n for n, text in enumerate(match.groups(), 1) if text is not None), None)
            text = b"" if group is None else match[group]
            if name == "answer":
                yield line_end, name, text.decode(errors="replace").strip()
            elif group and name in self._own_patterns and (cause := ambiguity.of_match(name, match, group)):
                self._doubt(name, data, match.start(group), cause)
            elif (number := _number(text)) is not None:
                negated = name == MINIMISED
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

    def _plain_reports(self, output: Output) -> Iterator[tuple[int, SolverReport]]:
        order = ambiguity.ObjectiveOrder(self._sense)
        for match in _REPORT_LINE.finditer(output.data):
            time = _arrival(output, match.end())
            if match[1]:
                report = SolverReport(time, float(match[1]), None, {})
            elif (fields := _json_object(match[2])) is None:
                continue
            elif doubt := ambiguity.of_json(fields, match[2]):
                self._doubt(doubt[0], output.data, match.start(), doubt[1])
                continue
            else:
                report = _json_report(time, fields)
            if cause := order.doubt(report.objective, is_bare=bool(match[1])):
                self._doubt("objective", output.data, match.start(), cause)
            yield match.end(), report

    def _doubt(self, name: str, data: bytes, position: int, cause: str) -> None:
        if name not in self.doubts:
            start, number = data.rfind(b"\n", 0, position) + 1, data.count(b"\n", 0, position) + 1
            line = data[start : start + 300].partition(b"\n")[0].decode(errors="replace")
            self.doubts[name] = f"line {number}, `{printable(line.strip())}`, {cause}"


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


def _json_object(line: bytes) -> dict[str, Any] | None:
    try:
        fields: dict[str, Any] = json.loads(line, parse_int=_whole_number)
    except (ValueError, RecursionError):
        return None
    return fields


def _json_report(time: float, fields: dict[str, Any]) -> SolverReport:
    solution = None if fields.get("solution") is None else json.dumps(fields.pop("solution"))
    if isinstance(fields.get("objective"), str):  # JSON itself has no way to write inf
        fields["objective"] = _number(fields["objective"].encode(errors="replace"))
    return _report(time, fields, solution)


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
