"""Jobs that come to nothing: saying why, and waiting longer each time before the next."""

import logging
import time
from pathlib import Path

from solverbench.campaign.file.quantities import format_duration
from solverbench.hosting.scaling.slurm import Job
from solverbench.store.room import AllocationRecord

log = logging.getLogger(__name__)

FIRST_WAIT, LONGEST_WAIT = 10.0, 600.0
LOG_LINES, LOG_BYTES = 3, 4000
# In these states Slurm, or whoever told it to, has taken the node away. The cells there are not to blame.
TAKEN_AWAY = ("CANCELLED", "PREEMPTED", "TIMEOUT", "SUSPENDED")
CRASHED = ("FAILED", "OUT_OF_MEMORY")


class Backoff:
    def __init__(self) -> None:
        self.reason: str | None = None
        self._wait = self._until = 0.0

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._until - time.monotonic())

    def fail(self, reason: str) -> None:
        """Jobs that were submitted together and fail together count once."""
        if not self.seconds_left:
            self._wait = min(2 * self._wait or FIRST_WAIT, LONGEST_WAIT)
            self._until = time.monotonic() + self._wait
            log.warning("%s\nTrying one job again in %s.", reason, format_duration(self._wait))
        self.reason = reason

    def clear(self) -> None:
        self.reason, self._wait, self._until = None, 0.0, 0.0


def why_in_vain(job: Job, worker: AllocationRecord | None) -> str | None:
    """For a job that has ended while cells wait. None if it did its work, or was pre-empted."""
    worked = worker is not None and worker.working
    if job.state == "PREEMPTED" or (worked and job.state not in CRASHED):
        return None
    when = "" if worked else " before it ran a cell" if worker else " before its worker joined"
    if not (lines := _last_lines(job.log)):
        return f"job {job.id} ended as {job.state}{when}, and left no log\nCan its node write to {job.log.parent}?"
    said = [f"job {job.id} ended as {job.state}{when}: {lines[-1]}", f"The end of {job.log}:", *lines]
    if worker and not worked:
        said.append(
            f"Its node is of class {worker.hardware_class}. To choose another, give sbatch --constraint."
        )
    return "\n".join(said)


def _last_lines(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - LOG_BYTES))
            text = file.read(LOG_BYTES).decode(errors="replace")
    except OSError:
        return []
    return [line.strip()[:400] for line in text.splitlines() if line.strip()][-LOG_LINES:]
