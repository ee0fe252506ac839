"""The memory peak of a command that the supervisor spawned itself.

The kernel's figure for such a process starts at the supervisor's size. The figure in /proc does not, but
is gone once the process has ended, so its threads are stopped once more, as they exit.
"""

import os

from solverbench_worker.supervisor import proc
from solverbench_worker.supervisor.tracing import kernel
from solverbench_worker.supervisor.tracing.log import PEAK, Log


class Peak:
    """Lives for one run."""

    def __init__(self, log: Log) -> None:
        self._numbers = log.numbers
        self._first = 0
        self._others: set[int] = set()  # all but the threads of the first process

    def started(self, pid: int) -> None:
        self._first = self._first or pid
        of_the_first = pid == self._first or os.access(f"/proc/{self._first}/task/{pid}", os.F_OK)
        if not of_the_first:
            self._others.add(pid)
        kernel.stop_at_exit(pid, of_the_first)

    def exiting(self, pid: int) -> None:
        self._take(proc.size(pid, "status", b"VmHWM") or 0)

    def ended(self, pid: int, peak: int) -> None:
        if pid in self._others:
            self._take(peak)
        self._others.discard(pid)

    def _take(self, size: int) -> None:
        self._numbers[PEAK] = max(self._numbers[PEAK], size)
