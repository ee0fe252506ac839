"""All that a run rests on besides its cell's key. Many runs share one such record."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from solverbench.campaign import digests
from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_code import Code, Known
from solverbench.campaign.planned_instance import Instance
from solverbench.campaign.programs.launch import program_of
from solverbench.campaign.programs.naming import relative_path
from solverbench_worker.records.execution import Execution
from solverbench_worker.records.read_set import STEM, Entry, Kind, ReadSet, Root
from solverbench_worker.slot.observing import values
from solverbench_worker.slot.observing.places import Places

STORED_BY_0_1 = "they were stored by solverbench 0.1.0"
SMALLEST_NEED = 1024  # bytes
REPORT_BYTES = 100  # about what one of a function's reports takes, without its solution


@dataclass(frozen=True)
class Reads:
    program: str  # Code.program_id
    read_set: ReadSet
    instance: str | None = None  # the hash of the instance, if it holds for that one alone
    description: str | None = None  # a hash of what a command was told of its function problem
    output_needed: int = 0  # under a lower limit on output, the run might have ended otherwise
    output_hit: bool = False  # that was its limit, and it was stopped for passing it
    campaign: int | None = None  # that made it, if no later look can tell whether it holds
    ignore: tuple[str, ...] = ()  # the patterns under which it was recorded
    known: Known | None = None  # if 0.1.0 made it

    @property
    def terms(self) -> dict[str, Any]:
        """Its plain fields, as they are stored."""
        names = ("instance", "description", "output_needed", "output_hit", "campaign", "ignore")
        return {name: getattr(self, name) for name in names}

    @cached_property
    def id(self) -> int:
        """From its content, so that a slot need not ask the store."""
        content = [self.program, self.read_set.digest, self.terms, self.known and self.known.model_dump()]
        return int(digests.of_value(content)[:16], 16) >> 1

    def fits(self, output_limit: int) -> bool:
        return output_limit == self.output_needed if self.output_hit else output_limit >= self.output_needed


def output_needed(execution: Execution, limit: int) -> int:
    """Rounded up to a power of 4, so that runs share their records."""
    if execution.ended == "output":
        return limit
    size = len(execution.stdout.data) + len(execution.stderr.data) + len(execution.solution or b"")
    size += sum(REPORT_BYTES + len(report.solution or "") for report in execution.reports)
    needed = SMALLEST_NEED
    while needed < size:
        needed *= 4
    return min(needed, limit)


def description_of(instance: Instance) -> str:
    """A factory's data can change a problem's bounds, and a command sees those without running the factory."""
    fields = {"name", "senses", "constraints", "variables"}
    return digests.of_value([task.model_dump(include=fields) for task in instance.tasks])[:16]


def shipped_path(name: str) -> str:
    return f"{Root.SHIPPED}/{relative_path(name)}"


def located(logical: str, instance: str) -> str:
    """With the instance's path, folder and stem filled in."""
    if logical.startswith(Root.BESIDE):
        return os.path.dirname(instance) + logical.removeprefix(Root.BESIDE).replace(
            STEM, Path(instance).stem
        )
    return instance + logical.removeprefix(Root.INSTANCE) if logical.startswith(Root.INSTANCE) else logical


def real_path(logical: str, places: Places) -> str | None:
    """Where a path of a read set leads on this machine."""
    if not logical.startswith(Root.VARIABLE):
        return places.real(logical)
    variable, _, name = logical[1:].partition("/")
    return values.resolve(variable, name, places) if name else None


def as_if_all_were_read(code: Code, factory: Code | None, salt: str | None) -> list[Entry]:
    """What stands for the reads of a run that was not observed. With a salt, the inherited variables are too."""
    files = (factory.files if factory else {}) | code.files
    entries = [Entry(shipped_path(name), Kind.READ, file.sha256) for name, file in files.items()]
    if salt is not None:
        places = Places(program_of(code, Path("/"), salt))
        for path in (Root.VARIABLE + name for name in code.inherit_env):
            entries.append(Entry(path, Kind.VARIABLE, values.current(Kind.VARIABLE, path, places)))
    return entries


def of_released(plan: Plan, code: Code, factory: Code | None = None, output_hit: bool = False) -> Reads:
    """What stands for the read set of runs that 0.1.0 stored."""
    entries = as_if_all_were_read(code, factory if code.python else None, salt=None)
    known = (code.known or Known()).joined((factory and factory.known) or Known())
    return Reads(
        code.program_id,
        ReadSet(tuple(sorted(entries)), unobserved=STORED_BY_0_1),
        output_needed=0 if code is plan.validator else plan.limits.output,
        output_hit=output_hit,
        known=known,
    )
