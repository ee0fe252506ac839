"""How long a worker stays, and how much memory its cells may have together. The node and its pools share one."""

import logging
import math
import mmap
import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from solverbench.campaign.file.quantities import format_duration
from solverbench.dispatch.interrupts import interrupt_on
from solverbench.store import room
from solverbench.store.database import Database, Outage
from solverbench_worker.machine import job_signals, slurm_job

log = logging.getLogger(__name__)

LEAVING = 10.0  # it sets out to leave this long before its job ends
WARNING_LEAD = 60.0  # Slurm sends the signal of sbatch --signal up to this much earlier than asked
ASK_EVERY = 300.0  # an administrator may change a running job's limit
NOTE_EVERY = 0.25
LEAST_PATIENCE = 15.0
LONGEST_START = 60.0  # a pool is not idle while it starts, unless it cannot reach Redis
OWN_MEMORY, OWN_MEMORY_A_SLOT = 200_000_000, 50_000_000  # kept back for the worker's own processes
_END, _BUSY_AT = 0, 1


class Departure(StrEnum):
    IDLE = "it has had no cell to run"
    TIME = "its time is up"


@dataclass(frozen=True)
class StayTerms:
    """All in seconds."""

    idle: float | None = None
    longest: float | None = None
    warning: float | None = None  # the time in the job's sbatch --signal


def usable_seconds(job_seconds: float, warning: float | None) -> float:
    """Of a job's, those before the worker must begin to leave."""
    return job_seconds - LEAVING - (0.0 if warning is None else warning + WARNING_LEAD)


class Stay:
    """Made before the pools are forked. It has no lock that a killed process could keep."""

    def __init__(self, terms: StayTerms, slots: int) -> None:
        self.terms, self.job = terms, slurm_job.current()
        self.memory: int | None = None
        self.length = math.inf  # from joining to the end
        self._times = memoryview(mmap.mmap(-1, 16)).cast("d")
        self._booked = memoryview(mmap.mmap(-1, 8 * slots)).cast("q")
        self._asked_at = time.monotonic()
        self._until = self._times[_END] = self._asked_at + (terms.longest or math.inf)
        self._end_is_unknown = False
        if self.job:
            _heed_slurms_signals()
            self._take_grant(self.job.grant())

    @property
    def seconds_left(self) -> float:
        return self._times[_END] - time.monotonic()

    @property
    def is_bounded(self) -> bool:
        return self.memory is not None or self._times[_END] < math.inf

    @property
    def patience(self) -> float:
        """How long it waits for a database that it cannot reach at the start."""
        return min(self.seconds_left, max(self.terms.idle or math.inf, LEAST_PATIENCE))

    @property
    def name(self) -> str | None:
        """For a worker that is given none. Several jobs may share a host."""
        return f"{socket.gethostname().partition('.')[0]}-{self.job.id}" if self.job else None

    @property
    def is_suspended(self) -> bool:
        """Slurm sends SIGTSTP about 2 s before it stops a job. The kernel withdraws it at SIGCONT."""
        return signal.SIGTSTP in signal.sigpending()

    def begin(self, db: Database, worker_id: int) -> None:
        """Tell the store what this worker has."""
        self.length = self.seconds_left
        self.note_busy()
        if self.job or self.is_bounded:
            name, job_id = (self.job.name, self.job.id) if self.job else (None, None)
            room.allocate(db, worker_id, name, job_id, _finite(self.length), self.memory)
        if self.length < math.inf:
            log.info("it stays for at most %s", format_duration(max(0.0, self.length)))
        elif self._end_is_unknown:
            log.warning(
                "squeue does not say when this job ends, so its last cells may be cut short and run again"
            )
        if self.memory is not None:
            log.info("its cells may have %.1f GB of memory together", self.memory / 1e9)

    def follow_job(self, db: Database, worker_id: int, at_once: bool = False) -> None:
        """Ask Slurm again, from time to time, when the job ends."""
        if self.job is None or not (at_once or time.monotonic() > self._asked_at + ASK_EVERY):
            return
        self._asked_at = time.monotonic()
        if (left := self.job.grant().seconds_left) is not None:
            self._end_with_job(left)
            with suppress(Outage), db:
                room.move_end(db, worker_id, _finite(self.seconds_left))

    def await_resumption(self, db: Database, worker_id: int) -> None:
        """Slurm adds the time of a suspension to the job's."""
        while self.is_suspended:
            time.sleep(NOTE_EVERY)
        self.follow_job(db, worker_id, at_once=True)
        self.note_busy()

    def departure(self) -> Departure | None:
        if self.seconds_left <= 0:
            return Departure.TIME
        if self.terms.idle is not None and time.monotonic() > self._times[_BUSY_AT] + self.terms.idle:
            return Departure.IDLE
        return None

    def note_busy(self) -> None:
        self._times[_BUSY_AT] = time.monotonic()

    def keep_noting(self, is_ready: Callable[[], bool], is_busy: Callable[[], bool]) -> None:
        """Starts a thread in the pool that calls it. What a pool notes ends with it, should it die."""
        starting_until = time.monotonic() + LONGEST_START

        def note(every: float) -> None:
            while True:
                if is_busy() or (not is_ready() and time.monotonic() < starting_until):
                    self.note_busy()
                time.sleep(every)

        if self.terms.idle is not None:
            threading.Thread(target=note, args=(min(NOTE_EVERY, self.terms.idle / 4),), daemon=True).start()

    def book(self, place: int, memory: int | None) -> bool:
        """For the slot at this place. A cell with no limit counts for an equal share.

        Of two slots that book at once, at least one sees the other's booking.
        """
        if self.memory is None:
            return True
        self._booked[place] = self.memory // len(self._booked) if memory is None else memory
        if sum(self._booked) > self.memory:
            self.release(place)
            return False
        return True

    def release(self, place: int) -> None:
        self._booked[place] = 0

    def _take_grant(self, grant: slurm_job.Grant) -> None:
        if grant.memory is not None:
            self.memory = max(0, grant.memory - OWN_MEMORY - OWN_MEMORY_A_SLOT * len(self._booked))
        self._end_is_unknown = grant.seconds_left is None
        if grant.seconds_left is not None:
            self._end_with_job(grant.seconds_left)

    def _end_with_job(self, seconds_left: float) -> None:
        self._times[_END] = min(
            self._until, self._asked_at + usable_seconds(seconds_left, self.terms.warning)
        )


def _heed_slurms_signals() -> None:
    for number in job_signals.WARNINGS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            interrupt_on(number)
    if not os.isatty(0):  # where it would be Ctrl-Z
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTSTP])


def _finite(seconds: float) -> float | None:
    return None if seconds == math.inf else seconds
