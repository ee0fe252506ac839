"""One finding of the diagnosis."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

PATIENCE = 30.0  # seconds for which work may stand still before that is news


class Cause(StrEnum):
    DATABASE = "database"
    REDIS = "redis"
    NO_COORDINATOR = "no_coordinator"
    NO_REFEREE = "no_referee"
    NO_RUN = "no_run"  # nothing attends to a local store
    LOST_WORKER = "lost_worker"
    FULL_DISK = "full_disk"
    IDLE_WORKER = "idle_worker"
    NO_WORKER = "no_worker"
    NO_CLASS = "no_class"  # one of a mixed campaign's
    NO_ROOM = "no_room"  # in any worker's time or memory
    NEED_UNMET = "need_unmet"
    NEED_TAKEN = "need_taken"
    SLURM_FAILS = "slurm_fails"
    SLURM_QUEUE = "slurm_queue"
    NO_SCALER = "no_scaler"
    NO_JOB = "no_job"
    STEPPED_ASIDE = "stepped_aside"
    NO_SLOT = "no_slot"
    STALLED = "stalled"
    OVERDUE = "overdue"
    LOST_CELLS = "lost_cells"
    PAUSED = "paused"
    STOPPED = "stopped"
    NO_REPORT = "no_report"


class Severity(StrEnum):
    FAULT = "fault"  # somebody has to act
    NOTICE = "notice"  # it was asked for, or may pass by itself


@dataclass(frozen=True)
class Trouble:
    """Its texts are sentences. They may hold users' names and solvers' output, and are never markup."""

    cause: Cause
    severity: Severity
    what: str
    remedy: str
    command: str | None = None  # which the remedy leads up to
    detail: str | None = None  # a server's or a solver's own words
    campaign: int | None = None  # None: it concerns the whole cluster
    subject: str = ""  # tells apart those of one cause
    waiting_for: str | None = None  # if it holds up the campaign: the words that follow "waiting for"

    @property
    def key(self) -> tuple[Cause, Severity, int | None, str]:
        """The same for as long as it lasts, while its durations grow."""
        return self.cause, self.severity, self.campaign, self.subject

    @property
    def advice(self) -> str:
        return f"{self.remedy} `{self.command}`" if self.command else self.remedy

    def __str__(self) -> str:
        return f"{self.what} {self.advice}"


def worst_first(troubles: Iterable[Trouble]) -> list[Trouble]:
    """Each once, and otherwise in the order given."""
    distinct = {trouble.key: trouble for trouble in troubles}
    return sorted(distinct.values(), key=lambda trouble: trouble.severity != Severity.FAULT)
