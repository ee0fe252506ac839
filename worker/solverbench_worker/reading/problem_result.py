"""The result of a run on a problem. It comes from the harness's record, whatever the algorithm said."""

import math
from array import array
from dataclasses import dataclass, field, replace

from solverbench_worker.reading import trajectory
from solverbench_worker.reading.parsing import printable
from solverbench_worker.reading.reports import collect
from solverbench_worker.reading.result import Result, last_words
from solverbench_worker.reading.returned_front import blocks_of
from solverbench_worker.reading.trajectory import Point
from solverbench_worker.records import evaluation_log
from solverbench_worker.records.evaluation_log import Block
from solverbench_worker.records.execution import Execution
from solverbench_worker.records.job import Limits, Reading

# Measures that are present only if every task has one, so that a metric can require them.
POINTS, FEASIBLE_POINTS, POPULATION = "points", "feasible_points", "population"
OURS = ("objective", "evaluations", POINTS, FEASIBLE_POINTS, POPULATION, *trajectory.MEASURES)


@dataclass
class _Tally:
    measures: dict[str, float] = field(default_factory=dict)
    improvements: list[Point] = field(default_factory=list)  # of the cost, if there is one objective
    counts: evaluation_log.Counts | None = (
        None  # where the budget was not spent on this task's points one by one
    )

    @property
    def spent(self) -> float:
        return self.counts.spent if self.counts else self.measures.get(POINTS, 0.0)

    @property
    def charged(self) -> float:
        return self.counts.charged if self.counts else self.spent


def read_problem(execution: Execution, reading: Reading, limits: Limits, plain: Result) -> Result:
    """`plain` is the run as read with nothing required: how it ended, and the algorithm's own measures."""
    found = blocks_of(execution, reading.tasks)
    harnessed = execution.python and evaluation_log.is_record(execution.solution)
    tallies = [_tally(found, number, len(task["senses"])) for number, task in enumerate(reading.tasks)]
    measures = {
        name: value
        for name, value in plain.measures.items()
        if name.partition("[")[0] not in OURS or (name == "evaluations" and not harnessed)
    }
    for name in (POINTS, FEASIBLE_POINTS, POPULATION):
        if all(tally.measures.get(name) for tally in tallies):
            measures[name] = sum(tally.measures[name] for tally in tallies)
    counts = [tally.spent for tally in tallies]
    if harnessed:
        measures["evaluations"] = max(tally.charged for tally in tallies)
    if counted := [tally.counts for tally in tallies if tally.counts]:
        measures["objective_values"] = sum(one.objective_values for one in counted)
        measures["constraint_values"] = sum(one.constraint_values for one in counted)
    points = _mean_course(tallies, -1 if reading.tasks[0]["senses"][0] == "maximize" else 1)
    if len({tuple(task["senses"]) for task in reading.tasks}) > 1:
        points = []
    measures |= trajectory.measures(points, execution.target, reading.sense)
    for task, tally, count in zip(reading.tasks, tallies, counts, strict=True):
        if len(tallies) > 1 and harnessed:
            measures[f"evaluations[{task['name']}]"] = count
        if len(tallies) > 1 and tally.improvements:
            sign = -1 if task["senses"][0] == "maximize" else 1
            measures[f"objective[{task['name']}]"] = sign * tally.improvements[-1][2]

    result = Result(plain.status, points[-1][2] if points else None, measures, points, None, plain.detail)
    faults = [block.data.decode(errors="replace") for block in found if block.kind == evaluation_log.FAULT]
    if faults and plain.status != "cancelled" and (harnessed or plain.status != "crash"):
        return Result("invalid", detail=printable(faults[0]))
    if plain.status != "ok":
        return result
    pooled = measures.get("evaluations", 0.0) > max(counts)
    used = sum(counts) if pooled else min(counts)
    if harnessed and used == limits.evaluations and execution.ended == "exit":
        result = replace(result, detail="used up its evaluations")
    if not harnessed and limits.evaluations and _claimed(execution, reading) > limits.evaluations:
        return Result("invalid", detail=f"its front came after the limit of {limits.evaluations} evaluations")
    if lack := _lacking(result, reading, tallies, harnessed):
        detail = f"{result.detail}, but {lack}{last_words(execution)}"
        return replace(result, status="no_result", detail=detail)
    return result


def _claimed(execution: Execution, reading: Reading) -> float:
    """The most evaluations that a program owns up to."""
    return collect(execution, reading, Limits()).measures.get("evaluations", 0.0)


def _tally(found: list[Block], task: int, objectives: int) -> _Tally:
    tally, width = _Tally(), evaluation_log.COSTS + objectives
    own = {block.kind: array("d", block.data) for block in found if block.task == task and block.width}
    trail, held = own.get(evaluation_log.TRAIL, array("d")), own.get(evaluation_log.POPULATION, array("d"))
    violations = held[evaluation_log.VIOLATION :: width]
    if trail:
        tally.measures = {POINTS: trail[-width], FEASIBLE_POINTS: trail[evaluation_log.FEASIBLE - width]}
        counts = held[evaluation_log.EVALUATIONS :: width]
        violations = violations[counts.index(counts[-1]) :] if counts else violations
    else:
        tally.measures = {POINTS: float(len(violations)), FEASIBLE_POINTS: float(violations.count(0))}
    if evaluation_log.COUNTS in own:
        tally.counts = evaluation_log.Counts(*own[evaluation_log.COUNTS])
        tally.measures = {POINTS: tally.counts.points, FEASIBLE_POINTS: tally.counts.feasible_points}
    if not any(map(math.isnan, violations)):
        tally.measures[POPULATION] = float(len(violations))
    rows, best = trail or held, math.inf
    for start in range(0, len(rows) if objectives == 1 else 0, width):
        count, time, _, violation, cost = rows[start : start + width]
        if violation == 0 and cost < best:
            best = cost
            tally.improvements.append((time, None if math.isnan(count) else int(count), cost))
    return tally


def _mean_course(tallies: list[_Tally], sign: int) -> list[Point]:
    """The mean of the tasks' best values, against the evaluations that each task has had."""
    events = sorted(
        (count or 0, task, time, cost)
        for task, tally in enumerate(tallies)
        for time, count, cost in tally.improvements
    )
    best: dict[int, float] = {}
    points: list[Point] = []
    latest = 0.0
    for count, task, time, cost in events:
        best[task], latest = min(cost, best.get(task, cost)), max(latest, time)
        if len(best) == len(tallies):
            if points and points[-1][1] == (count or None):
                points.pop()
            points.append((latest, count or None, sign * math.fsum(best.values()) / len(best)))
    return points


def _lacking(result: Result, reading: Reading, tallies: list[_Tally], harnessed: bool) -> str | None:
    given = {**result.measures, "objective": result.objective}
    missing = [name for name in reading.required if given.get(name) is None]
    if not missing:
        return None
    complaints = {
        POINTS: "it evaluated no point" if harnessed else "its front is empty",
        FEASIBLE_POINTS: "it found no feasible point",
        POPULATION: "it gave no population of points that it had evaluated",
    }
    for name, complaint in complaints.items():
        wanted = name in missing or (name != POPULATION and missing[0] in ("objective", FEASIBLE_POINTS))
        for task, tally in zip(reading.tasks, tallies, strict=True):
            if wanted and not tally.measures.get(name):
                return complaint + f" for the task {task['name']}" * (len(tallies) > 1)
    return f"it reported no {missing[0]}"
