"""A worker node: it holds the cores, keeps its pools alive, and hands back what they leave.

node -- pool, for 16 slots or so -- each slot's guardian and supervisor -- solver
"""

import fcntl
import logging
import os
import signal
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from solverbench.campaign.file.needs import spelled
from solverbench.dispatch.celery.heartbeat import check_version
from solverbench.dispatch.celery.pool import PoolTerms, SharedFlag
from solverbench.dispatch.celery.pools import Pools, await_end, pool_count
from solverbench.dispatch.open_files import allow_open_files
from solverbench.dispatch.registration import enrol
from solverbench.dispatch.runner import SlotTerms
from solverbench.dispatch.stay import Departure, Stay
from solverbench.dispatch.worker_folders import worker_folder
from solverbench.errors import InputError, argument
from solverbench.settings.cluster_file import Cluster
from solverbench.store import leases, room, seats, workers
from solverbench.store.connections import await_turn
from solverbench.store.database import Database, Outage
from solverbench.store.records import WorkerState
from solverbench.store.waiting import await_database
from solverbench_worker.machine import job_signals
from solverbench_worker.machine.cores import Reservation
from solverbench_worker.machine.devices import Devices

log = logging.getLogger(__name__)

FILES_A_SLOT = 24
TICK = 0.5


def run_node(
    db: Database,
    cluster: Cluster,
    reservation: Reservation,
    threads: int,
    name: str | None,
    cache: Path,
    cap: int,
    stay: Stay,
    connections: int | None = None,
) -> None:
    """Work until drained, interrupted, idle or out of time. On the way out, running cells are handed back at once."""
    _check_cache(cache)
    await_database(db, check_version)
    await_turn(db, stay.patience)
    allow_open_files(FILES_A_SLOT * len(reservation.slots))
    worker_id, hardware_class = await_database(
        db, lambda db: enrol(db, reservation, threads, name or stay.name)
    )
    beat = min(workers.HEARTBEAT, cluster.lease / 4)
    slot_terms = SlotTerms(
        worker_id, hardware_class, cluster.lease, beat, cluster.max_attempts, reservation.devices
    )
    terms = PoolTerms(cluster, slot_terms, cache, cap, os.getpid(), SharedFlag(), stay)
    pools = Pools(terms, reservation.slots, pool_count(len(reservation.slots), connections))
    folders, departure = ExitStack(), None
    try:
        # A killed pool leaves things behind.
        tempfile.tempdir = str(folders.enter_context(worker_folder("solverbench-worker-")))
        log.info(
            "worker %d joined with %d slots of class %s", worker_id, len(reservation.slots), hardware_class
        )
        _log_devices(reservation.devices)
        await_database(db, lambda db: stay.begin(db, worker_id))
        db.close()
        for number in range(pools.count):
            pools.start(number)
        while pools.running and not (departure := stay.departure()):
            for number, status in pools.ended(TICK).items():
                _follow_up(db, pools, number, status)
            if stay.is_suspended:
                _sit_out_suspension(db, pools)
            stay.follow_job(db, worker_id)
    finally:
        for stop in job_signals.ENDINGS:  # a batch system may signal more than once
            signal.signal(stop, signal.SIG_IGN)
        below = pools.kill()
        db.close()
        with suppress(Outage):
            if departure is Departure.TIME:
                room.note_cut_short(db, worker_id, stay.length)
            leases.release(db, worker_id, None, cluster.max_attempts)
            workers.set_state(db, worker_id, WorkerState.LEFT)
        if await_end(below):  # neither cores nor seats are free until the solvers have gone
            with suppress(Outage):
                seats.release_worker(db, worker_id)
        folders.close()
        log.info("worker %d left%s", worker_id, f": {departure}" if departure else "")


def _sit_out_suspension(db: Database, pools: Pools) -> None:
    """The running cells' clocks would run on, and their leases run out."""
    terms = pools.terms.slot
    log.info("Slurm suspends the job; handing the running cells back")
    below = pools.kill()
    with suppress(Outage), db:
        leases.release(db, terms.worker_id, None, terms.max_attempts)
    if await_end(below):
        with suppress(Outage), db:
            seats.release_worker(db, terms.worker_id)
    pools.terms.stay.await_resumption(db, terms.worker_id)
    for number in range(pools.count):
        pools.start(number)


def _follow_up(db: Database, pools: Pools, number: int, status: int | None) -> None:
    """A pool has ended. The cells of the others run on."""
    terms, draining = pools.terms.slot, pools.terms.draining.is_set()
    if draining:
        pools.drain()
        if status == 0 or not pools.running:
            return
    else:
        with suppress(Outage):
            check_version(db)
        log.warning("a pool ended with status %s; starting it again", status)
    time.sleep(1)
    with suppress(Outage), db:
        fault = None if draining else "its worker's pool died"
        leases.release(db, terms.worker_id, fault, terms.max_attempts, group=number)
    if not draining:
        pools.start(number)


def _log_devices(devices: Devices) -> None:
    if devices.has:
        log.info("it has %s", spelled(devices.has))
    if devices.gpus:
        labels = ",".join(gpu.label for gpu in devices.gpus)
        log.info(
            "its GPUs are %s (%s)", labels, devices.gpu_model or "on trust, since there is no nvidia-smi"
        )


def _check_cache(cache: Path) -> None:
    """A worker that could fetch nothing would use up the attempts of every cell in turn."""
    try:
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=cache) as probe:
            fcntl.flock(probe, fcntl.LOCK_EX)
    except OSError as error:
        raise InputError(
            f"{cache}: cannot be written or locked: {error.strerror}; choose another {argument('cache')}"
        ) from None
