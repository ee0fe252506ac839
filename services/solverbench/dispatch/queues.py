"""The queues, as the coordinator sees them. That of plain cells is named after their hardware class."""

from collections.abc import Sequence
from typing import Protocol

from solverbench.errors import SolverbenchError

_APART = ":"  # no hardware class has it in its name


class QueueDown(SolverbenchError):
    """Cells that were marked as queued may not have been published. They are sent again later."""


class Queues(Protocol):
    def publish(self, name: str, ids: Sequence[int]) -> None: ...

    def depth(self, name: str) -> int: ...


def for_seats(hardware_class: str) -> str:
    """Of cells that need only seats of pools."""
    return f"seats{_APART}{hardware_class}"


def for_worker(worker_id: int) -> str:
    """Of cells that need this worker's devices."""
    return f"worker{_APART}{worker_id}"


def goes_first(name: str) -> bool:
    return _APART in name


def of_worker(worker_id: int, hardware_class: str, has_devices: bool) -> list[str]:
    """In the order in which it serves them: what is scarce is not to idle."""
    return [*[for_worker(worker_id)] * has_devices, for_seats(hardware_class), hardware_class]
