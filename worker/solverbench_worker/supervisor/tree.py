"""Every process below this one: what they use, and how they are ended."""

import contextlib
import os
import select
import signal
import time
from collections.abc import Callable
from typing import NamedTuple

from solverbench_worker.records import wire
from solverbench_worker.supervisor import proc
from solverbench_worker.supervisor.memory import Memory

_UNKILLABLE_SECONDS = 60
OTHER_THREADS: list[int] = []  # of this process; the kernel lists children by the thread that started them


class Parent(NamedTuple):
    """A template. The cell is its child, so it sends over `link` what `collect` gave it."""

    pid: int
    link: int
    spared: set[int]  # itself, and whatever the import started: these are part of no attempt


class Spawned(NamedTuple):
    """A command that we started ourselves."""

    pid: int
    true_peak: Callable[[int], int]  # from the kernel's figure, which may be our own


def collect(pid: int, with_delay: bool = True) -> tuple[int, int, float, int, float]:
    """Reap a child that has ended: its number, exit code, CPU time, peak memory and time without a core."""
    delay = proc.run_delay(pid, pid) if with_delay else 0.0
    _, status, usage = os.wait4(pid, 0)
    return (
        pid,
        os.waitstatus_to_exitcode(status),
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss * 1024,
        delay,
    )


class Tree:
    """We are a subreaper, so each process of an attempt is our descendant until we have reaped it."""

    def __init__(self, parent: Parent | None = None, spawned: Spawned | None = None) -> None:
        self.cpu_time = 0.0  # the most that sampling has seen
        self.memory = Memory()
        self.swapped = False
        self.reaped: dict[int, tuple[int, float]] = {}  # pid -> exit code, CPU time with its own reaped
        self.reaped_cpu = 0.0
        self.run_delays: dict[int, float] = {}
        self._own_cpu: dict[tuple[int, bytes], float] = {}
        self._spared = parent.spared if parent else set()
        self.awaited = parent  # until it has told us of the cell's end
        self._swap: bool | None = None
        self._spawned = spawned
        self._sampled: list[int] = []
        self._clocks: list[int] | None = None  # of those processes, just before they were sampled

    def roots(self) -> list[int]:
        pids = proc.children(os.getpid(), [os.getpid(), *OTHER_THREADS])
        if self.awaited:
            pids += proc.children(self.awaited.pid, [self.awaited.pid])
        return [pid for pid in pids if pid not in self._spared]

    def processes(self) -> list[proc.Process]:
        """Parents first, so that a child reaped meanwhile is missed once and never counted twice."""
        found, pids = {}, self.roots()
        for pid in pids:
            with contextlib.suppress(IndexError):
                found[pid] = process = proc.Process(pid)
                pids += proc.children(pid, process.threads)
        return list(found.values())

    def sample(self, memory_limit: float | None) -> float:
        """Return the CPU time that it took, less the part that keeps a schedule of its own."""
        before = time.process_time()
        clocks, processes = proc.cpu_clocks(self._sampled), self.processes()
        pids = [process.pid for process in processes]
        self._sampled, self._clocks = pids, clocks if pids == self._sampled else None
        if self._swap is None:
            self._swap = proc.has_swap()
        for process in processes:
            self._own_cpu[process.identity] = process.own_cpu
            for tid in process.threads:
                self.run_delays[tid] = proc.run_delay(process.pid, tid) or self.run_delays.get(tid, 0.0)
            if self._swap and proc.size(process.pid, "status", b"VmSwap"):
                self.swapped = True
        live = sum(process.own_cpu + process.reaped_cpu for process in processes)
        # The kernel credits nobody with the children of a parent that ignores SIGCHLD; the last term does.
        self.cpu_time = max(self.cpu_time, self.reaped_cpu + live, sum(self._own_cpu.values()))
        apart = self.memory.sample(processes, memory_limit)
        return time.process_time() - before - apart

    def is_asleep(self) -> bool:
        """Whether no process has run since the last sample, so that none can have grown or started another."""
        return (
            bool(self._clocks) and proc.cpu_clocks(self._sampled) == self._clocks and self.memory.is_settled
        )

    def reap(self) -> bool:
        """Collect the processes that have ended, and say whether any other is left."""
        if self.awaited and select.select([self.awaited.link], [], [], 0)[0]:
            try:
                self._count(self.awaited.pid, *wire.receive(self.awaited.link))
            except (EOFError, ConnectionError):
                raise ChildProcessError("the template of the Python program was killed") from None
            self.awaited = None
        try:
            while ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                usage = collect(ended.si_pid)
                if ended.si_pid not in self._spared:
                    self._count(ended.si_pid, *usage)
        except ChildProcessError:
            return bool(self.awaited)
        return bool(self.awaited or self.roots())

    def send(self, number: int, contained: bool = False) -> None:
        """`contained` spares a container's runtime, which would repeat the signal, or unmount the image."""
        processes = self.processes()
        if contained:
            processes = [process for process in processes if proc.has_other_root(process.pid)] or processes
        for process in processes:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(process.pid, number)

    def kill(self) -> None:
        """Return once nothing is left, however fast the tree forks."""
        deadline = time.monotonic() + _UNKILLABLE_SECONDS
        while self.reap():
            for pid in self.roots():
                # A whole group dies at once, which a loop over processes that keep forking might not achieve.
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    if (group := os.getpgid(pid)) != os.getpgrp():
                        os.killpg(group, signal.SIGKILL)
            self.send(signal.SIGKILL)
            if time.monotonic() > deadline:
                raise TimeoutError(f"processes {self.roots()} cannot be killed")
            time.sleep(0.001)

    def _count(self, key: int, pid: int, exit_code: int, cpu_time: float, memory: int, delay: float) -> None:
        self.reaped.setdefault(key, (exit_code, cpu_time))
        self.reaped_cpu += cpu_time
        if self._spawned and pid == self._spawned.pid:
            memory = self._spawned.true_peak(memory)
        self.memory.peak = max(self.memory.peak, memory)
        self.run_delays[pid] = delay
