"""A worker node: it holds the cores, keeps the Celery pool alive, and answers for it to the store."""

import logging
import multiprocessing
import multiprocessing.connection
import os
import shutil
import signal
import tempfile
import time
from contextlib import suppress
from multiprocessing.process import BaseProcess
from pathlib import Path

import psutil

from solverbench import __version__
from solverbench.dispatch.celery.answering import Answering
from solverbench.dispatch.celery.pool import serve_slots
from solverbench.dispatch.open_files import allow_open_files
from solverbench.dispatch.registration import enrol
from solverbench.dispatch.runner import SlotTerms
from solverbench.errors import InputError, SolverbenchError, argument
from solverbench.settings.cluster_file import Cluster
from solverbench.store import leaders, leases, workers
from solverbench.store.database import Database, Outage
from solverbench.store.records import WorkerState
from solverbench.store.waiting import await_database
from solverbench_worker.machine.cores import Reservation

log = logging.getLogger(__name__)

EXIT_PATIENCE = 5.0
FILES_A_SLOT = 8  # the pool's pipes to each child


def run_node(
    db: Database,
    cluster: Cluster,
    reservation: Reservation,
    threads: int,
    name: str | None,
    cache: Path,
    cap: int,
) -> None:
    """Work until drained or interrupted. On the way out, running cells are handed back at once."""
    _check_cache(cache)
    await_database(db, _check_version)
    worker_id, hardware_class = await_database(db, lambda db: enrol(db, reservation, threads, name))
    beat = min(workers.HEARTBEAT, cluster.lease / 4)
    terms = SlotTerms(worker_id, hardware_class, cluster.lease, beat, cluster.max_attempts)
    answering = Answering(cluster, terms, cache, cap)
    pool: BaseProcess | None = None
    allow_open_files(FILES_A_SLOT * len(reservation.slots))
    tempfile.tempdir = temporary = tempfile.mkdtemp(
        prefix="solverbench-worker-"
    )  # a killed pool leaves things
    try:
        log.info(
            "worker %d joined with %d slots of class %s", worker_id, len(reservation.slots), hardware_class
        )
        while True:
            db.close()  # a forked process must not share the connection
            pool = multiprocessing.get_context("fork").Process(
                target=serve_slots, args=(cluster, terms, reservation.slots, cache, cap, os.getpid())
            )
            pool.start()
            if _watch(db, terms, pool, answering):
                return
            log.warning("the pool ended with status %s; starting it again", pool.exitcode)
            time.sleep(1)
            with suppress(Outage):
                leases.release(db, worker_id, "its worker's pool died", cluster.max_attempts)
    finally:
        for number in (signal.SIGINT, signal.SIGTERM):  # a batch system may signal more than once
            signal.signal(number, signal.SIG_IGN)
        below = _end(pool) if pool is not None and pool.pid else []
        db.close()
        with suppress(Outage):
            leases.release(db, worker_id, None, cluster.max_attempts)
            workers.set_state(db, worker_id, WorkerState.LEFT)
        _await(below)  # the cores are not free until the solvers have gone
        shutil.rmtree(temporary, ignore_errors=True)
        log.info("worker %d left", worker_id)


def _watch(db: Database, terms: SlotTerms, pool: BaseProcess, answering: Answering) -> bool:
    """Send heartbeats until the pool ends. Returns whether it was drained."""
    draining, sound_at = False, time.monotonic()
    while not multiprocessing.connection.wait([pool.sentinel], terms.renew_every) and pool.is_alive():
        with suppress(Outage):
            _check_version(db)
            answering.attend(db)
            # It is "left" if it was drained while out of touch.
            if (state := workers.heartbeat(db, terms.worker_id)) not in workers.STAYING and pool.pid:
                if not draining:
                    log.info("draining: finishing the running cells")
                os.kill(pool.pid, signal.SIGTERM)  # Celery's warm shutdown
                draining = True
            # Should the slot that said so have died. One that is still waiting says it again.
            if state != WorkerState.FULL:
                sound_at = time.monotonic()
            elif time.monotonic() > sound_at + 4 * terms.lease:
                workers.set_full(db, terms.worker_id, False)
                sound_at = time.monotonic()
    pool.join()
    return draining


def _end(pool: BaseProcess) -> list[psutil.Process]:
    """Return once no slot can claim or commit. Gives the processes that will follow them."""
    slots, below = [], []
    if pool.is_alive():
        with suppress(psutil.Error):
            process = psutil.Process(pool.pid)
            slots, below = process.children(), process.children(recursive=True)
    pool.kill()
    pool.join()
    _await(slots)
    return below


def _await(processes: list[psutil.Process]) -> None:
    deadline = time.monotonic() + EXIT_PATIENCE
    for process in processes:
        with suppress(psutil.Error):
            while (
                process.is_running()
                and process.status() != psutil.STATUS_ZOMBIE
                and time.monotonic() < deadline
            ):
                time.sleep(0.01)


def _check_cache(cache: Path) -> None:
    """A worker that could fetch nothing would use up the attempts of every cell in turn."""
    try:
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache).close()
    except OSError as error:
        raise InputError(
            f"{cache}: cannot be written: {error.strerror}; choose another {argument('cache')}"
        ) from None


def _check_version(db: Database) -> None:
    leader = leaders.current_leaders(db).get("coordinator")
    if leader and leader.alive and leader.version.split(".")[:2] != __version__.split(".")[:2]:
        raise SolverbenchError(
            f"this worker is solverbench {__version__} and the cluster runs {leader.version}; "
            "install the cluster's version here"
        )
