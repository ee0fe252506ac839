"""Refusing a run in which the function problem itself failed, which must not make an algorithm look wrong."""

from solverbench_worker.errors import CampaignFault
from solverbench_worker.records import evaluation_log
from solverbench_worker.records.execution import Execution
from solverbench_worker.records.job import Job
from solverbench_worker.slot import masking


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
