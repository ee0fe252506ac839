"""Describing this machine to the store."""

import socket

from solverbench.store import workers
from solverbench.store.database import Database
from solverbench.store.records import NewWorker
from solverbench_worker.machine import hardware
from solverbench_worker.machine.cores import Reservation


def enrol(db: Database, reservation: Reservation, threads: int, name: str | None = None) -> tuple[int, str]:
    """Returns the worker's id and its hardware class."""
    description, devices = hardware.describe(), reservation.devices
    if devices.gpus:
        description = description | {"gpus": len(devices.gpus), "gpu_model": devices.gpu_model}
    hardware_class = hardware.hardware_class(description, threads)
    worker = NewWorker(
        name=name or socket.gethostname(),
        hardware_class=hardware_class,
        slots=len(reservation.slots),
        threads=threads,
        oversubscribed=reservation.oversubscribed,
        speed=hardware.calibrate(reservation.slots[0]),
        hardware=description | {"slot_cpus": reservation.slots},
        has=devices.has or None,
    )
    return workers.register(db, worker), hardware_class
