"""How a run can end."""

from enum import StrEnum


class RunStatus(StrEnum):
    """The values of a run table's `status` column."""

    OK = "ok"
    TIMEOUT = "timeout"
    MEMOUT = "memout"
    CAPPED = "capped"
    CRASH = "crash"
    NO_RESULT = "no_result"
    INVALID = "invalid"
    CANCELLED = "cancelled"
    LOST = "lost"


# We ended these runs, so what they had reported stands. After a crash it cannot be trusted.
STOPPED = (RunStatus.TIMEOUT, RunStatus.MEMOUT, RunStatus.CAPPED)
BROKEN = (RunStatus.CRASH, RunStatus.NO_RESULT, RunStatus.INVALID)
# These say nothing about the algorithm.
ABSENT = (RunStatus.CANCELLED, RunStatus.LOST)
STATUSES = tuple(RunStatus)
