"""Refusing a run in which the function problem itself failed, which must not make an algorithm look wrong."""

from pathlib import Path

from solverbench_worker.errors import CampaignFault
from solverbench_worker.machine import scratch
from solverbench_worker.records import evaluation_log
from solverbench_worker.records.execution import Execution
from solverbench_worker.records.job import Job
from solverbench_worker.slot import masking

# What runs below these is the problem's code, or ours.
_CALLERS_OF_A_PROBLEM = tuple(f"/solverbench_worker/problems/{name}.py" for name in ("harness", "factories"))


def of_fatal_signal(folder: str) -> bytes:
    """A block for the run's record, if the signal came while the problem was made or evaluated."""
    file = Path(folder, scratch.LAST_FRAMES)
    lines = file.read_text(encoding="utf-8", errors="replace").splitlines() if file.is_file() else []
    for number, line in enumerate(lines):
        if any(caller in line for caller in _CALLERS_OF_A_PROBLEM):
            own = [one for one in lines[:number] if one and "/solverbench_worker/" not in one]
            return evaluation_log.Block(
                evaluation_log.PROBLEM_FAULT, 0, 0, "\n  ".join(own).encode()
            ).to_bytes()
    return b""


def require_a_working_problem(job: Job, execution: Execution) -> None:
    if not job.problem or not evaluation_log.is_record(execution.solution):
        return
    for block in evaluation_log.blocks(execution.solution or b""):
        if block.kind == evaluation_log.PROBLEM_FAULT:
            arguments = ", ".join(f"{name}={value!r}" for name, value in job.problem["arguments"].items())
            with masking.in_errors(job.program):
                raise CampaignFault(
                    f"the problem {job.problem['factory']}({arguments}) is at fault: "
                    f"{block.data.decode(errors='replace')}\n"
                    f"  the run: {execution.command[0]}\n"
                    "This counts against no algorithm. Mend the problem and start it again."
                )
