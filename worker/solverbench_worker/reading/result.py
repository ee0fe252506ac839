"""A result, and the parts of one that commands and function problems have in common."""

from dataclasses import dataclass, field
from typing import Literal

from solverbench_worker.reading import presets, trajectory
from solverbench_worker.reading.parsing import clean, printable
from solverbench_worker.reading.trajectory import Point
from solverbench_worker.records.execution import Execution, Output
from solverbench_worker.records.job import Reading

Status = Literal["ok", "timeout", "memout", "crash", "no_result", "invalid", "capped", "cancelled"]


@dataclass(frozen=True)
class Result:
    status: Status
    objective: float | None = None
    measures: dict[str, float] = field(default_factory=dict)
    trajectory: list[Point] = field(default_factory=list)  # time, evaluations, objective of each improvement
    answer: str | None = None
    detail: str = ""  # one line that says why


def progress(points: list[Point], execution: Execution, reading: Reading) -> dict[str, float]:
    return trajectory.measures(points, execution.target, reading.sense)


def lacking(result: Result, execution: Execution, reading: Reading) -> str | None:
    """What a run that ended well has failed to give."""
    solved = presets.get(reading.preset).solved
    # Where the objective is what counts, a solution without a proof is a result.
    enough = result.objective is not None and ("objective" in reading.required or execution.ended == "target")
    if solved and result.answer not in solved and not enough:
        return "it gave no answer" if result.answer is None else f"its answer is only {result.answer}"
    given = {**result.measures, "objective": result.objective, "answer": result.answer}
    missing = [name for name in reading.required if given.get(name) is None]
    return f"it reported no {' and no '.join(missing)}" if missing else None


def last_words(execution: Execution) -> str:
    """The last line of error output, or else of output, to follow a detail."""
    for output in (execution.stderr, execution.stdout):
        if lines := clean(Output(output.data[-2000:])).data.decode(errors="replace").strip().splitlines():
            return ": " + printable(lines[-1].strip())
    return ""
