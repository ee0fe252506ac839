"""Describing this machine to the store."""

import socket

from solverbench.store import workers
from solverbench.store.database import Database
from solverbench_worker.machine import hardware
from solverbench_worker.machine.cores import Reservation


def enrol(db: Database, claim: Reservation, threads: int, name: str | None = None) -> tuple[int, str]:
    """Returns the worker's id and its hardware class."""
    description = hardware.describe()
    hardware_class = hardware.hardware_class(description, threads)
    worker_id = workers.register(
        db,
        name=name or socket.gethostname(),
        hardware_class=hardware_class,
        slots=len(claim.slots),
        threads=threads,
        oversubscribed=claim.oversubscribed,
        speed=hardware.calibrate(claim.slots[0]),
        hardware=description | {"slot_cpus": claim.slots},
    )
    return worker_id, hardware_class
