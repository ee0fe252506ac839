"""One process of a node: a Celery worker with a thread for each of its slots, and one connection for them all.

The threads mostly wait. Solvers are started, timed and stopped by each slot's own supervisor process.
"""

import functools
import logging
import mmap
import os
import queue
import signal
import threading
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from celery import platforms, signals
from celery.concurrency.thread import TaskPool
from celery.exceptions import SecurityWarning
from redis.exceptions import RedisError

from solverbench.dispatch.admission import Admission
from solverbench.dispatch.cache import FileCache
from solverbench.dispatch.celery.answering import Answering
from solverbench.dispatch.celery.broker import TASK, CeleryQueues, make_app, queue_name
from solverbench.dispatch.celery.heartbeat import Heartbeat
from solverbench.dispatch.jobs import Jobs
from solverbench.dispatch.queues import QueueDown, of_worker
from solverbench.dispatch.runner import Runner, SlotTerms
from solverbench.dispatch.slot_group import SlotGroup
from solverbench.dispatch.stay import Stay
from solverbench.settings.cluster_file import Cluster
from solverbench.store import files
from solverbench.store.connections import await_turn
from solverbench.store.database import Database
from solverbench_worker.machine.job_signals import ENDINGS
from solverbench_worker.slot.slot import Slot

log = logging.getLogger(__name__)


class SharedFlag:
    """Seen by a node and all its pools. It has no lock that a killed process could keep."""

    def __init__(self) -> None:
        self._byte = mmap.mmap(-1, 1)

    def set(self) -> None:
        self._byte[0] = 1

    def is_set(self) -> bool:
        return bool(self._byte[0])


@dataclass(frozen=True)
class PoolTerms:
    """What a node gives each of its pools."""

    cluster: Cluster
    slot: SlotTerms
    cache: Path
    cap: int
    node: int  # its process id
    draining: SharedFlag
    stay: Stay


class WakingThreads(TaskPool):
    """Celery asks Redis for a message only while a thread is free, and would notice that up to a second late."""

    def register_with_event_loop(self, loop: Any) -> None:
        self._loop = loop

    def on_apply(self, *arguments: Any, **options: Any) -> Any:
        result = super().on_apply(*arguments, **options)
        result.f.add_done_callback(lambda _: self._loop.call_soon(lambda: None))
        return result


def serve_slots(terms: PoolTerms, number: int, slots: Mapping[int, tuple[int, ...]]) -> None:
    """Runs until it is signalled, or dies with the node. `slots` has their CPUs, by their places in the node."""
    platforms.set_pdeathsig(signal.SIGKILL)
    for stop in ENDINGS:
        if callable(signal.getsignal(stop)):
            signal.signal(stop, signal.SIG_DFL)  # until Celery sets its own
    signal.pthread_sigmask(signal.SIG_UNBLOCK, ENDINGS)
    if os.getppid() != terms.node:
        return
    db = Database.of_cluster(terms.cluster)
    await_turn(db)
    answering = Answering(db, terms.slot, terms.cache, terms.cap) if number == 0 else None
    heartbeat = Heartbeat(db, terms.slot, functools.partial(_drain, terms.draining), answering)
    threading.Thread(target=heartbeat.keep_going, name="heartbeat", daemon=True).start()
    runners: list[Runner] = []
    ready = threading.Event()
    signals.worker_ready.connect(lambda **_: ready.set(), weak=False)
    terms.stay.keep_noting(ready.is_set, lambda: any(runner.busy for runner in runners))
    runners += _runners(terms, SlotGroup(db, terms.slot, number), slots)
    _consume(terms, number, runners)


def _drain(draining: SharedFlag) -> None:
    if not draining.is_set():
        draining.set()
        log.info("draining: finishing the running cells")
    os.kill(os.getpid(), signal.SIGTERM)  # Celery's warm shutdown


def _runners(terms: PoolTerms, group: SlotGroup, slots: Mapping[int, tuple[int, ...]]) -> list[Runner]:
    queues, publishing = functools.cache(lambda: CeleryQueues(terms.cluster)), threading.Lock()

    def pass_on(cell: int) -> None:
        with suppress(QueueDown), publishing:  # the coordinator sends it again
            queues().publish(terms.slot.hardware_class, [cell])

    runners = []
    for place, cpus in slots.items():
        cache = FileCache(terms.cache, functools.partial(files.download, group.db), terms.cap)
        jobs = Jobs(cache, in_place=False, cpus=cpus)
        runners.append(
            Runner(
                group.db,
                terms.slot,
                Slot(cpus, hides_gpus=bool(terms.slot.devices.gpus)),
                jobs,
                pass_on,
                group,
            )
        )
        runners[-1].admission = Admission(
            group, terms.stay, place, terms.slot.worker_id, terms.slot.hardware_class
        )
        runners[-1].warm_up()
    return runners


def _consume(terms: PoolTerms, number: int, runners: list[Runner]) -> None:
    # Celery warns of root because of pickle, which is never accepted here.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    idle: queue.SimpleQueue[Runner] = queue.SimpleQueue()
    for runner in runners:
        idle.put(runner)
    app = make_app(terms.cluster)

    @app.task(name=TASK)
    def run_cell(cell: int) -> None:
        runner = idle.get()
        try:
            runner.run(int(cell))
        finally:
            idle.put(runner)

    signals.setup_logging.connect(lambda **_: None, weak=False)  # keeps the node's own logging
    for handler in logging.root.handlers:
        handler.addFilter(_without_needless_traceback)
    served = of_worker(terms.slot.worker_id, terms.slot.hardware_class, bool(terms.slot.devices.has))
    app.Worker(
        hostname=f"worker{terms.slot.worker_id}.{number}@solverbench",
        pool_cls=WakingThreads,
        concurrency=len(runners),
        queues=[queue_name(name) for name in served],
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        quiet=True,
    ).start()


def _without_needless_traceback(record: logging.LogRecord) -> bool:
    """A Redis that is away is in a day's work, and one line says it."""
    if record.exc_info and isinstance(record.exc_info[1], RedisError):
        record.exc_info = None
    return True
