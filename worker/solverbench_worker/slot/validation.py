"""What a validator is given, and what its verdict does to a result."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from solverbench_worker.errors import SetupError
from solverbench_worker.machine import scratch
from solverbench_worker.reading import presets, reports, trajectory
from solverbench_worker.reading.parsing import clean, compile_pattern
from solverbench_worker.reading.reader import read
from solverbench_worker.reading.result import Result, Status, lacking, progress
from solverbench_worker.reading.trajectory import Point, agree, better
from solverbench_worker.records.execution import Execution
from solverbench_worker.records.job import Job, Limits, Program, Reading
from solverbench_worker.slot.validator_faults import require_a_verdict

ARGUMENTS = ("instance", "solution", "solution_file", "stdout", "seed")
MINIMUM_SECONDS = 600.0

_NO_SOLUTION_EXISTS = ("UNSAT", "UNSATISFIABLE", "INFEASIBLE", "UNBOUNDED", "INFEASIBLE_OR_UNBOUNDED")


@dataclass(frozen=True)
class Check:
    """One run of a validator."""

    job: Job
    solution: bytes
    is_json: bool
    claim: float | None  # the objective that was reported together with the solution
    stdout: bytes

    def write_files(self, folder: str) -> dict[str, Any]:
        """Put the files in the validator's scratch folder, and give the values of its arguments."""
        solution = os.path.join(folder, scratch.SOLUTION)
        stdout = os.path.join(folder, "solverbench-stdout.txt")
        for path, content in ((solution, self.solution), (stdout, self.stdout)):
            with open(path, "wb") as file:
                file.write(content)
        value = (solution, self.is_json) if self.job.program.python else solution
        return {"solution": value, "solution_file": solution, "stdout": stdout}


def prepare(
    validator: Program, names: set[str], job: Job, execution: Execution, result: Result
) -> Check | Result:
    """The check to run, or the final result where there is nothing to check."""
    if result.status == "cancelled" or (result.answer or "").upper() in _NO_SOLUTION_EXISTS:
        return result
    solution, is_json, claim = solution_of(execution, job.reading, job.limits)
    if not solution:
        if "stdout" not in names and names & {"solution", "solution_file"}:
            return _unproven(result)
        if result.objective is None and result.answer is None and result.status not in ("ok", "no_result"):
            return result
    limits = Limits(time=max(MINIMUM_SECONDS, 10 * (job.limits.time or 0)), threads=job.limits.threads)
    stdout = clean(execution.stdout).data if "stdout" in names else b""
    return Check(
        Job(
            validator,
            job.instance,
            job.seed,
            limits,
            features=job.validator_features,
            companions=job.companions,
        ),
        solution,
        is_json,
        claim,
        stdout,
    )


def check_arguments(validator: Program, required: list[str], further: Iterable[str] = ()) -> None:
    offered = [*ARGUMENTS, *further]
    if unknown := [name for name in required if name not in offered]:
        raise SetupError(
            f"{validator.python}: a validator can be given {', '.join(offered)}, not {unknown[0]}"
        )


def conclude(check: Check, verdict: Execution, job: Job, execution: Execution, result: Result) -> Result:
    if verdict.ended == "cancelled":
        return Result("cancelled", detail="cancelled while it was validated")
    said = read(verdict, Reading(), check.job.limits)
    require_a_verdict(verdict, said, job, execution, check.solution)
    measures = dict(said.measures)
    if said.status != "ok" or not measures.pop("feasible", True):
        reason = "" if said.status == "ok" else f": {said.detail}"
        return _invalid(result, f"the validator rejected the solution{reason}")
    points = result.trajectory
    if said.objective is not None:
        proven = _proven(said.objective, check.claim, job, execution, points)
        if proven is None:
            claim = result.objective if check.claim is None else check.claim
            return _invalid(result, f"it claimed {claim:.15g}, but its solution has {said.objective:.15g}")
        points = proven
    measures = _apart_from_progress(result.measures | measures) | progress(points, execution, job.reading)
    result = replace(
        result, objective=points[-1][2] if points else None, measures=measures, trajectory=points
    )
    supplied = said.objective is not None or said.measures.keys() & set(job.reading.required)
    if result.status == "no_result" and supplied and not lacking(result, execution, job.reading):
        if problem := reports.collect(execution, job.reading, job.limits).problem:
            return _without_objective(result, "no_result", problem)
        return replace(result, status="ok", detail="the validator gave the result")
    return result


def solution_of(execution: Execution, reading: Reading, limits: Limits) -> tuple[bytes, bool, float | None]:
    """The file, or else a reported solution, or else one that a preset finds in the output.

    With it come whether it is JSON, and the objective that was reported together with it.
    """
    if execution.solution:
        return execution.solution, False, None
    report = reports.collect(execution, reading, limits).with_solution
    if report is not None and report.solution is not None:
        is_text = report.solution.startswith('"')
        text = json.loads(report.solution) if is_text else report.solution
        return text.encode(errors="replace"), not is_text, report.objective
    if pattern := presets.get(reading.preset).solution:
        return (
            b"\n".join(compile_pattern("solution", pattern).findall(clean(execution.stdout).data)),
            False,
            None,
        )
    return b"", False, None


def _proven(
    actual: float, claim: float | None, job: Job, execution: Execution, points: list[Point]
) -> list[Point] | None:
    """The trajectory, ending at the solution's true value; None if the claim was false."""
    sense = job.reading.sense
    if claim is not None:
        honest = agree(claim, actual)
    elif not points or execution.ended == "exit":
        honest = not points or agree(points[-1][2], actual)
    elif any(agree(value, actual) for _, _, value in points):
        honest = True  # we stopped it between reporting a value and saving the solution
    else:
        honest = sense is not None and better(actual, points[-1][2], sense)  # or the other way round
        if honest and execution.ended == "evaluations":
            return points  # what it saved after its last evaluation does not count
    return trajectory.ending_at(points, (execution.wall_time, None, actual), sense) if honest else None


def _unproven(result: Result) -> Result:
    claims = result.objective is not None or result.answer is not None
    if result.status == "ok" and claims:
        return _invalid(result, "it claimed a result, but gave no solution to validate")
    if result.status == "ok":
        return _without_objective(result, "no_result", "it gave no solution")
    return _without_objective(
        result, result.status, result.detail + ", with no solution to validate" * claims
    )


def _invalid(result: Result, detail: str) -> Result:
    if result.status in ("crash", "memout"):  # it had no chance to finish writing
        return _without_objective(result, result.status, f"{result.detail}; {detail}")
    return _without_objective(result, "invalid", detail)


def _without_objective(result: Result, status: Status, detail: str) -> Result:
    return Result(status, None, _apart_from_progress(result.measures), [], None, detail)


def _apart_from_progress(measures: dict[str, float]) -> dict[str, float]:
    return {name: value for name, value in measures.items() if name not in trajectory.MEASURES}
