"""What a worker has besides its cores, lent to one run at a time."""

import fcntl
import os
import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from solverbench_worker.machine.gpus import GPU, Gpu, claim_gpus


class Devices:
    """Each unit is a locked byte of a file in memory.

    So threads and forked processes share them alike, and the kernel takes back those of a process that dies.
    """

    def __init__(self, has: Mapping[str, int] | None = None) -> None:
        self.has = dict(has or {})
        self._gpu_locks = claim_gpus(self.has[GPU]) if GPU in self.has else {}
        self.gpus: list[Gpu] = list(self._gpu_locks)
        self._file = os.memfd_create("solverbench-devices") if self.has else None

    @property
    def gpu_model(self) -> str | None:
        return self.gpus[0].model if self.gpus else None

    @contextmanager
    def lend(self, needs: Mapping[str, int]) -> Iterator[tuple[str, ...] | None]:
        """All or nothing, at once. Gives the labels of the GPUs among them, or None if any is lacking."""
        if not needs or any(self.has.get(name, 0) < count for name, count in needs.items()):
            yield None if needs else ()
            return
        holder = os.open(f"/proc/self/fd/{self._file}", os.O_RDWR)
        try:
            units = {name: self._lock(holder, name, count) for name, count in needs.items()}
            if all(len(units[name]) == count for name, count in needs.items()):
                yield tuple(self.gpus[unit].label for unit in units.get(GPU, ()))
                return
        finally:
            _set_lock(holder, fcntl.F_UNLCK, 0, 0)  # a child that is being started may hold a copy of it
            os.close(holder)
        yield None

    def close(self) -> None:
        while self._gpu_locks:
            os.close(self._gpu_locks.popitem()[1])
        if self._file is not None:
            os.close(self._file)
            self._file = None

    def _lock(self, holder: int, name: str, count: int) -> list[int]:
        start = list(self.has).index(name) << 32
        units: list[int] = []
        for unit in range(self.has[name]):
            try:
                _set_lock(holder, fcntl.F_WRLCK, start + unit, 1)
            except BlockingIOError:
                continue
            units.append(unit)
            if len(units) == count:
                break
        return units


def _set_lock(holder: int, kind: int, start: int, length: int) -> None:
    """Unlike lockf's, this lock belongs to the open file, and so keeps out other threads too."""
    fcntl.fcntl(holder, fcntl.F_OFD_SETLK, struct.pack("hhqqi4x", kind, os.SEEK_SET, start, length, 0))
