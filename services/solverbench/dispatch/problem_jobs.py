"""What a job on a function problem needs, beside its algorithm."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_code import Code
from solverbench.campaign.planned_instance import Instance
from solverbench.errors import InputError
from solverbench_worker.errors import SlotError
from solverbench_worker.problems import catalogue
from solverbench_worker.records.job import Job

CELL = "solverbench_worker.supervisor.problem_call"


def with_factories(plan: Plan, code: Code) -> Code:
    if not plan.factories or not code.python:
        return code
    return code.model_copy(update={"files": plan.files_of(code)})


def other_arguments(code: Code, names: list[str], required: list[str]) -> tuple[list[str], list[str]]:
    """A function's arguments and those that it requires, less the one that receives the problem."""
    own = {"problem", "tasks"}.intersection(names)
    if len(own) != 1 or "instance" in names:
        raise InputError(
            f'{code.python} must take either "problem" (one task at a time) or "tasks" (all at once), '
            'and not "instance"'
        )
    return [name for name in names if name not in own], [name for name in required if name not in own]


@contextmanager
def description(instance: Instance) -> Iterator[Path]:
    """The file that a command gets as {instance}."""
    assert instance.problem is not None
    tasks = [
        task.model_dump(include={"name", "senses", "constraints", "variables"}) for task in instance.tasks
    ]
    with ExitStack() as stack:
        try:
            path = Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix="solverbench-")), "problem.json"
            )
            path.write_text(json.dumps({"arguments": instance.problem.arguments, "tasks": tasks}))
        except OSError as error:
            raise SlotError(f"the problem's description cannot be written: {error}") from error
        yield path


def on_problem(job: Job, plan: Plan, instance: Instance) -> Job:
    if instance.problem is None or (instance.is_plain and not job.program.python):
        return job
    job = replace(job, reading=replace(job.reading, tasks=tuple(task.shape for task in instance.tasks)))
    if not job.program.python:
        return job
    factories = (catalogue.factory_of(str(factory.python)) for factory in plan.factories.values())
    modules = sorted({factory.partition(":")[0] for factory in factories})
    frames = plan.populations.model_dump() if plan.populations else {"frames": 0, "points": 1}
    made = {"factory": instance.problem.factory, "arguments": instance.problem.arguments}
    return replace(
        job,
        program=replace(job.program, preload=(CELL, *modules)),
        problem={**made, **frames, "pooled": bool(plan.limits.pooled)},
    )
