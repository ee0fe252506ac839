"""Everything that a run reported, summed up by the rules of what counts."""

import heapq
import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from solverbench_worker.reading import presets, trajectory
from solverbench_worker.reading.parsing import Parser, printable
from solverbench_worker.reading.trajectory import Point, better
from solverbench_worker.records.execution import Execution, Output, SolverReport
from solverbench_worker.records.job import Limits, Reading, Sense
from solverbench_worker.records.wire import BOOLEAN_OBJECTIVE

MAX_REPORTS = 5_000_000
MAX_MEASURES = 1000
EXACT_POINTS = 100_000  # past these, improvements within 0.1% of each other in time are merged


@dataclass
class Findings:
    trajectory: list[Point] = field(default_factory=list)
    last: Point | None = None  # the last objective, whether or not it was an improvement
    measures: dict[str, float] = field(default_factory=dict)
    answer: str | None = None
    with_solution: SolverReport | None = None  # the best report that has one
    problem: str | None = None  # why something reported does not count
    doubts: dict[str, str] = field(default_factory=dict)  # by name: why a value can be read in two ways


def collect(execution: Execution, reading: Reading, limits: Limits) -> Findings:
    if execution.ended == "output":  # only the two ends of the output were kept
        return Findings()
    reports: Iterable[SolverReport] = execution.reports
    parser = None
    if not execution.python or reading.parse or reading.preset:
        stdout, stderr = (_whole_lines(output, execution) for output in (execution.stdout, execution.stderr))
        parser = Parser(reading)
        printed = parser.reports(stdout, stderr, plain_lines=not execution.python)
        reports = heapq.merge(printed, reports, key=lambda report: report.time) if reports else printed
    found = _sum_up(reports, reading.sense, limits.evaluations)
    found.doubts = parser.doubts if parser else {}
    if found.measures.pop(BOOLEAN_OBJECTIVE, None) and not found.trajectory:
        found.doubts["objective"] = (
            "the function returned True or False; return a number, or None if there is none"
        )
    if execution.evaluations is not None:
        counted = found.measures.get("evaluations", 0.0)
        found.measures["evaluations"] = max(float(execution.evaluations), counted)
    preset = presets.get(reading.preset)
    if found.answer is not None:
        found.answer = preset.answers.get(found.answer, found.answer)
        declared = {own.strip().casefold(): meant for own, meant in (reading.answers or {}).items()}
        found.answer = declared.get(found.answer.strip().casefold(), found.answer)
    if preset.solved and found.last is not None and "objective" not in reading.parse:
        # An exact solver's log is rounded, and its last word is what holds.
        found.trajectory = trajectory.ending_at(found.trajectory, found.last, reading.sense)
    return found


def _whole_lines(output: Output, execution: Execution) -> Output:
    """A killed solver may have printed "12" of "1234"."""
    if 0 <= execution.exit_code < 128:
        return output
    end = max(output.data.rfind(b"\n"), output.data.rfind(b"\r")) + 1
    return Output(output.data[:end], output.marks)


def _sum_up(reports: Iterable[SolverReport], sense: Sense | None, budget: int | None) -> Findings:
    found = Findings()
    points, merge_until, within_budget = found.trajectory, 0.0, 0
    for count, report in enumerate(reports):
        time, objective, evaluations, measures, solution = report
        if count == MAX_REPORTS:
            return Findings(problem=f"it made more than {MAX_REPORTS:,} reports; print only improvements")
        if evaluations is not None and budget is not None and evaluations > budget:
            found.problem = f"its result came after {evaluations} evaluations, past the limit of {budget}"
            if objective is None:  # a count on a line of its own may belong to the values before it
                del points[within_budget:]
            break
        if measures:
            _note(found, measures)
        if objective is not None and math.isnan(objective):
            found.problem = "its objective is nan"
            continue
        if objective is not None:
            found.last = (time, evaluations, objective)
            if not points or better(objective, points[-1][2], sense):
                if len(points) > EXACT_POINTS and time <= merge_until:
                    points.pop()
                else:
                    merge_until = time * 1.001
                points.append(found.last)
        if evaluations is not None:
            found.measures["evaluations"], within_budget = float(evaluations), len(points)
        if solution is not None:
            held = found.with_solution.objective if found.with_solution else None
            if held is None or objective is None or sense is None or not better(held, objective, sense):
                found.with_solution = report
    return found


def _note(found: Findings, measures: dict[str, float | str]) -> None:
    for name, value in measures.items():
        if isinstance(value, str):
            found.answer = printable(value)
        elif math.isnan(value):
            found.measures.pop(name, None)
        elif name.isprintable() and (name in found.measures or len(found.measures) < MAX_MEASURES):
            found.measures[name] = value
