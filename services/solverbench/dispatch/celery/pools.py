"""A node's pool processes: how its slots are dealt out to them, starting them, and ending them."""

import gc
import importlib
import multiprocessing
import multiprocessing.connection
import time
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.process import BaseProcess

import psutil

from solverbench.dispatch.celery.pool import PoolTerms, serve_slots
from solverbench.dispatch.interrupts import held_back
from solverbench.store.leases import MOST_GROUPS
from solverbench_worker.machine.job_signals import ENDINGS

SLOTS_A_POOL = 16  # at least; what is left over is spread among the pools
EXIT_PATIENCE = 5.0
# Celery loads these as it starts. Loaded before the fork, they take memory once, and not in each pool.
SHARED_MODULES = ("celery.apps.worker", "celery.app.amqp", "celery.worker.consumer", "kombu.transport.redis")


def pool_count(slots: int, connections: int | None = None) -> int:
    """Each pool holds one connection to Postgres."""
    return min(connections or max(1, slots // SLOTS_A_POOL), slots, MOST_GROUPS)


class Pools:
    def __init__(self, terms: PoolTerms, slots: Sequence[tuple[int, ...]], count: int) -> None:
        self.terms, self.slots, self.count = terms, slots, count
        self.running: dict[int, BaseProcess] = {}

    def start(self, number: int) -> None:
        """Close the node's connection first, since a forked process must not share it."""
        for module in SHARED_MODULES:
            importlib.import_module(module)
        its_slots = {place: self.slots[place] for place in range(number, len(self.slots), self.count)}
        pool = multiprocessing.get_context("fork").Process(
            target=serve_slots, args=(self.terms, number, its_slots)
        )
        self.running[number] = pool
        gc.freeze()  # or each pool's collector would copy the pages that they share
        with held_back(ENDINGS):  # until the node knows the pool's id, and the pool has its own handlers
            pool.start()

    def ended(self, patience: float) -> dict[int, int | None]:
        """The exit statuses of those that have ended since the last call, or do within `patience` seconds."""
        multiprocessing.connection.wait([pool.sentinel for pool in self.running.values()], patience)
        gone = [number for number, pool in self.running.items() if not pool.is_alive()]
        return {number: self.running.pop(number).exitcode for number in gone}

    def drain(self) -> None:
        for pool in self.running.values():
            pool.terminate()

    def kill(self) -> list[psutil.Process]:
        """Return once no slot can claim or commit. Gives the processes that will follow them."""
        started, below = [pool for pool in self.running.values() if pool.pid], []
        if started:
            with suppress(psutil.Error):
                below = psutil.Process().children(recursive=True)
        for pool in started:
            pool.kill()
        for pool in started:
            pool.join()
        self.running.clear()
        return below


def await_end(processes: list[psutil.Process]) -> bool:
    """Returns whether they all ended in time."""
    deadline = time.monotonic() + EXIT_PATIENCE
    for process in processes:
        with suppress(psutil.Error):
            while (
                process.is_running()
                and process.status() != psutil.STATUS_ZOMBIE
                and time.monotonic() < deadline
            ):
                time.sleep(0.01)
    return time.monotonic() < deadline
