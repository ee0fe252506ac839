"""A campaign on this machine: the cluster's parts in one process, with a queue in memory."""

import fcntl
import functools
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from solverbench.dispatch.cache import FileCache
from solverbench.dispatch.coordinator import Coordinator
from solverbench.dispatch.disk_space import Crowded, TooLarge
from solverbench.dispatch.jobs import Jobs
from solverbench.dispatch.open_files import allow_open_files
from solverbench.dispatch.queues import goes_first
from solverbench.dispatch.registration import enrol
from solverbench.dispatch.runner import Runner, SlotTerms
from solverbench.dispatch.slot_group import SlotGroup
from solverbench.errors import SolverbenchError, argument
from solverbench.lifecycle.states import UNFINISHED
from solverbench.referee.referee import Referee
from solverbench.settings.cluster_file import Cluster
from solverbench.store import campaigns, cells, files, space, workers
from solverbench.store.database import Database
from solverbench.store.records import CampaignState, WorkerState
from solverbench_worker.machine.cores import Reservation
from solverbench_worker.slot.slot import Slot

if TYPE_CHECKING:
    from solverbench_analysis.analysis.result import Analysis

LEASE = 1e9  # the slots die with this process, so no lease needs to run out, even if the laptop sleeps
FILES_A_SLOT = 24
TICK = 1.0  # this process shares the solvers' cores, so it sleeps unless the queue runs low
BRIEF_TICK = 0.005
WAKE_UP = 0  # no cell has this id


class MemoryQueue:
    def __init__(self) -> None:
        self.cells: queue.SimpleQueue[int | None] = queue.SimpleQueue()
        self._first: deque[int] = deque()  # cells that have been promised a seat

    def publish(self, name: str, ids: Sequence[int]) -> None:
        if goes_first(name):
            self._first.extend(ids)
            ids = [WAKE_UP] * len(ids)
        for cell in ids:
            self.cells.put(cell)

    def depth(self, name: str) -> int:
        return len(self._first) if goes_first(name) else self.cells.qsize()

    def get(self) -> int | None:
        while True:
            if self._first:
                with suppress(IndexError):
                    return self._first.popleft()
            if (cell := self.cells.get()) != WAKE_UP:
                return cell


class SlotThreads:
    """One thread for each slot. The work itself is done in the slots' own processes."""

    def __init__(self, db: Database, post: SlotTerms, claim: Reservation, cache: Path) -> None:
        allow_open_files(FILES_A_SLOT * len(claim.slots))
        self.queue = MemoryQueue()
        self.hungry = threading.Event()
        self.low_water = 0
        self.error: BaseException | None = None
        group = SlotGroup(db, post)
        self.runners = [
            Runner(
                db,
                post,
                Slot(cpus, hides_gpus=bool(claim.devices.gpus)),
                Jobs(FileCache(cache, functools.partial(files.download, db)), in_place=True, cpus=cpus),
                group=group,
            )
            for cpus in claim.slots
        ]
        self.threads = [threading.Thread(target=self._work, args=(one,), daemon=True) for one in self.runners]
        for thread in self.threads:
            thread.start()

    def _work(self, runner: Runner) -> None:
        try:
            runner.granter.on_freed = self.hungry.set
            with runner.slot:
                while (cell := self.queue.get()) is not None and not runner.stopping.is_set():
                    runner.run(cell)
                    if self.queue.cells.qsize() <= self.low_water:
                        self.hungry.set()
        except BaseException as error:
            self.error = error
            self.hungry.set()

    def wait(self, more_to_come: bool) -> None:
        """Until half of what is queued has been taken. With nothing under way, no slot would wake us."""
        self.low_water = self.queue.cells.qsize() // 2
        idle = self.queue.cells.empty() and not any(runner.busy for runner in self.runners)
        self.hungry.wait(BRIEF_TICK if idle and more_to_come else TICK)

    def close(self) -> None:
        for runner in self.runners:
            runner.stop()
            self.queue.cells.put(None)
        for thread in self.threads:
            thread.join()


def run_here(
    db: Database,
    folder: Path,
    claim: Reservation,
    threads: int,
    enter: Callable[[str], int],
    watch: Callable[[int], None],
) -> "tuple[int, Analysis | None]":
    """Run or resume a campaign until it is no longer active.

    `enter` puts it in the store, given the hardware class, and returns its id. `watch` is called at each tick.
    Returns its id, and its analysis if it was concluded just now.
    """
    with ExitStack() as stack:
        stack.enter_context(_sole_run(folder))
        # Whatever is under way was left by a run that was killed.
        workers.retire_all(db)
        for row in campaigns.every(db):
            cells.recall(db, row.id, cells.UNDER_WAY)
        worker_id, hardware_class = enrol(db, claim, threads)
        stack.callback(workers.set_state, db, worker_id, WorkerState.LEFT)
        campaign_id = enter(hardware_class)
        stack.callback(cells.recall, db, campaign_id, cells.UNDER_WAY)
        post = SlotTerms(
            worker_id,
            hardware_class,
            LEASE,
            renew_every=0.25,
            max_attempts=Cluster.max_attempts,
            devices=claim.devices,
        )
        slots = SlotThreads(db, post, claim, folder / "files")
        stack.callback(slots.close)
        coordinator = Coordinator(db, slots.queue, LEASE, grace=1.0, max_attempts=Cluster.max_attempts)
        referee, online = Referee(db), {hardware_class: len(claim.slots)}
        beaten, analysis = time.monotonic(), None
        while (row := campaigns.get(db, campaign_id)).state in UNFINISHED:
            slots.hungry.clear()
            watch(campaign_id)
            if slots.error:
                raise _with_way_out(slots.error)
            if row.state == CampaignState.ACTIVE:
                if referee.advance(row, len(claim.slots)):
                    analysis = referee.conclude(campaign_id)
                    continue
                coordinator.deliver([row], online)
            if time.monotonic() - beaten > workers.HEARTBEAT:
                workers.heartbeat(db, worker_id)
                beaten = time.monotonic()
            slots.wait(more_to_come=row.state == CampaignState.ACTIVE)
    space.catch_up(db)
    return campaign_id, analysis


def _with_way_out(error: BaseException) -> BaseException:
    if not isinstance(error, TooLarge | Crowded):
        return error
    return SolverbenchError(
        f"{error}; free some space, or keep the store on a larger disk with {argument('store')}. "
        "This counts against no algorithm, and the finished runs are kept"
    )


@contextmanager
def _sole_run(folder: Path) -> Iterator[None]:
    with ExitStack() as held:
        # flock also keeps out other threads. lockf is the kind that the store has seen to reach other machines.
        for name, lock in (("run.lock", fcntl.flock), ("run.lockf", fcntl.lockf)):
            try:
                lock(held.enter_context((folder / name).open("wb")), fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise SolverbenchError(
                    f"another `solverbench run` is using {folder}; "
                    f"wait for it, or choose another with {argument('store')}"
                ) from None
        yield
