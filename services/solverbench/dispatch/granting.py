"""A slot's hold on what a run needs: devices of its worker, and seats of the cluster's pools.

A worker that is cut off cannot be told from one that has died. So a seat has a term, which the slot renews, and a run
is ended well before its term is over, by its own machine and with no word from the database.
"""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

from solverbench.store import seats
from solverbench.store.database import Database, Outage
from solverbench_worker.machine.devices import Devices
from solverbench_worker.records.execution import Execution
from solverbench_worker.records.job import Job
from solverbench_worker.slot.grant import Deadline, Grant
from solverbench_worker.slot.slot import Slot
from solverbench_worker.supervisor.deadline import now

log = logging.getLogger(__name__)

# In leases, from the last renewal.
RENEW_EVERY, RUN_ENDS, SEAT_IS_FREE = 0.25, 2, 3
PAUSE_WITHOUT_SEAT = 0.2
LONGEST_PAUSE, PAUSE_SHARE = 0.15, 0.02  # after a run


class NoSeat(Exception):
    """What the run needs is taken, or was taken from it. That is nobody's fault, and it waits its turn again."""


class Granter:
    def __init__(self, db: Database, slot: Slot, devices: Devices, worker_id: int, lease: float) -> None:
        self.db, self.slot, self.devices, self.worker_id, self.lease = db, slot, devices, worker_id, lease
        self.on_freed: Callable[[], None] = lambda: None
        self.pause = 0.0  # due before the slot's next cell

    def execute(
        self, job: Job, needs: Mapping[str, int] | None, cell: int | None, cancel: threading.Event
    ) -> Execution:
        """Run the job with what it needs. It waits for nothing, and so holds nothing while it waits."""
        if not needs:
            return self.slot.execute(job, cancel)
        self.pause = PAUSE_WITHOUT_SEAT
        sizes = seats.sizes(self.db)
        pooled = {name: count for name, count in needs.items() if name in sizes}
        own = {name: count for name, count in needs.items() if name not in sizes}
        with ExitStack() as stack:
            if (gpus := stack.enter_context(self.devices.lend(own))) is None:
                raise NoSeat
            deadline = stack.enter_context(self._seated(pooled, sizes, cell)) if pooled else None
            began = time.monotonic()
            execution = self.slot.execute(job, cancel, Grant(gpus, deadline))
        self.pause = min(LONGEST_PAUSE, PAUSE_SHARE * (time.monotonic() - began))
        if execution.ended == "cancelled" and not cancel.is_set():
            log.warning("a run was ended, since its seat of %s could not be renewed", " and ".join(pooled))
            raise NoSeat
        return execution

    def make_way(self, stopping: threading.Event) -> None:
        """Give the coordinator a moment to offer what was freed, or it would idle while we ran a long plain cell."""
        self.on_freed()
        stopping.wait(self.pause)
        self.pause = 0.0

    @contextmanager
    def _seated(
        self, wanted: Mapping[str, int], sizes: Mapping[str, int], cell: int | None
    ) -> Iterator[Deadline]:
        holder, done = seats.Holder(secrets.randbits(62), cell, self.worker_id), threading.Event()
        deadline = Deadline(now() + RUN_ENDS * self.lease)
        try:
            if not seats.take(self.db, holder, wanted, sizes, SEAT_IS_FREE * self.lease):
                raise NoSeat
            terms = (holder.token, sum(wanted.values()), deadline, done)
            threading.Thread(target=self._renew, args=terms, name="seats", daemon=True).start()
            yield deadline
        finally:
            done.set()
            with suppress(Outage):  # then its term runs out
                seats.release(self.db, holder.token)

    def _renew(self, token: int, count: int, deadline: Deadline, done: threading.Event) -> None:
        """Apart from the cell's lease, which a cancelled solver outlives."""
        while not done.wait(RENEW_EVERY * self.lease) and not deadline.has_passed:
            asked_at = now()
            with suppress(Outage):
                is_ours = seats.renew(self.db, token, SEAT_IS_FREE * self.lease) == count
                deadline.move(asked_at + RUN_ENDS * self.lease if is_ours else asked_at)
