"""A node's Celery worker: one prefork child for each slot, and the one task."""

import functools
import gc
import logging
import os
import signal
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from billiard import current_process
from celery import platforms, signals
from celery.exceptions import SecurityWarning
from redis.exceptions import RedisError

from solverbench.dispatch.cache import FileCache
from solverbench.dispatch.celery.broker import TASK, CeleryQueues, make_app, queue_name
from solverbench.dispatch.coordinator import QueueDown
from solverbench.dispatch.jobs import Jobs
from solverbench.dispatch.runner import Runner, SlotTerms
from solverbench.settings.cluster_file import Cluster
from solverbench.store import files
from solverbench.store.database import Database
from solverbench_worker.slot.slot import Slot


def serve_slots(
    cluster: Cluster, terms: SlotTerms, slots: Sequence[tuple[int, ...]], cache: Path, cap: int, node: int
) -> None:
    """Runs until it is signalled. It dies with the node, and its children with it."""
    platforms.set_pdeathsig(signal.SIGKILL)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)  # until Celery sets its own
    if os.getppid() != node:
        return
    # Celery warns of root because of pickle, which is never accepted here.
    warnings.filterwarnings("ignore", category=SecurityWarning)

    queues = functools.cache(lambda: CeleryQueues(cluster))

    def pass_on(cell: int) -> None:
        with suppress(QueueDown):  # the coordinator sends it again
            queues().publish(terms.hardware_class, [cell])

    @functools.cache
    def runner() -> Runner:
        db = Database.of_cluster(cluster)
        cpus = slots[current_process().index]
        jobs = Jobs(FileCache(cache, functools.partial(files.download, db), cap), in_place=False, cpus=cpus)
        return Runner(db, terms, Slot(cpus), jobs, pass_on)

    app = make_app(cluster)

    @app.task(name=TASK)
    def run_cell(cell: int) -> None:
        runner().run(int(cell))

    signals.worker_process_init.connect(lambda **_: runner().warm_up(), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # keeps the node's own logging
    for handler in logging.root.handlers:
        handler.addFilter(_without_needless_traceback)
    gc.freeze()  # or each child's collector would copy the pages that they share
    app.Worker(
        hostname=f"worker{terms.worker_id}@solverbench",
        pool_cls="prefork",
        concurrency=len(slots),
        queues=[queue_name(terms.hardware_class)],
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        quiet=True,
    ).start()


def _without_needless_traceback(record: logging.LogRecord) -> bool:
    """A killed child and a Redis that is away are in a day's work, and one line says it."""
    if record.exc_info and (
        isinstance(record.exc_info[1], RedisError) or "WorkerLostError" in record.getMessage()
    ):
        record.exc_info = None
    return True
