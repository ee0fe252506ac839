"""A supervisor's handle on its tracer."""

import _thread
import ctypes
import os
import signal
import sys
from _queue import SimpleQueue  # `queue` would bring in `threading`, whose hook slows every fork
from collections.abc import Callable, Sequence
from typing import Any

from solverbench_worker.records import wire
from solverbench_worker.records.accesses import IMPORT_MARK, Trouble, Use, encode
from solverbench_worker.supervisor import clock
from solverbench_worker.supervisor.tracing import calls, kernel, log, tracer

_SECONDS_LEFT_BY_A_STOP = 4e-6  # spent by the stopped thread itself in the kernel; benchmarks/observing.py


class Tracer:
    """Make it in the guardian, before the supervisor is forked."""

    def __init__(self, *unneeded: int) -> None:
        self._log = log.Log()
        requests, self._requests = os.pipe()
        self._answers, answers = os.pipe()
        self._cpus: Sequence[int] = ()
        self._cpu_before = 0.0
        self._own_entries = b""
        self.pid = os.fork()
        if self.pid == 0:
            try:
                for descriptor in (*unneeded, self._requests, self._answers):
                    os.close(descriptor)
                tracer.serve(requests, answers, self._log)
            finally:
                os._exit(1)
        os.close(requests)
        os.close(answers)

    @staticmethod
    def knows_this_machine() -> bool:
        return kernel.MACHINE in calls.ARCHITECTURES and sys.maxsize > 2**32

    def attach(self, spawns: bool = False) -> str | None:
        """Have the calling thread traced, with all that it starts. Return the cause if that is refused."""
        kernel.allow_tracer(self.pid)
        probe = ctypes.c_char()
        wire.send(self._requests, (_thread.get_native_id(), ctypes.addressof(probe), spawns))
        if refusal := wire.receive(self._answers):
            return f"ptrace: {os.strerror(refusal)}"
        try:
            kernel.install_filter()
        except OSError as error:
            return f"seccomp: {error.strerror}"
        return None

    def share_cores(self, cpus: Sequence[int]) -> None:
        """On the run's own cores it disturbs no other slot, and a stop wakes no other core."""
        if cpus != self._cpus:
            self._cpus = cpus
            os.sched_setaffinity(self.pid, cpus)
            clock.leave_out(self.pid, len(cpus))

    def begin(self, instance: str) -> None:
        self._cpu_before = clock.left_out()
        self._log.begin(os.fsencode(instance))

    def ends_run(self) -> bool:
        return self._log.number(log.TROUBLE) >= Trouble.ALTERS_INSTANCE

    def cost(self) -> tuple[float, float]:
        """Seconds per core since `begin`: those kept off the run's clock, and an estimate of the rest."""
        rest = self._log.number(log.STOPS) * _SECONDS_LEFT_BY_A_STOP / len(self._cpus)
        return clock.left_out() - self._cpu_before, rest

    def peak_memory(self) -> int:
        return self._log.number(log.PEAK)

    def looked_for(self, paths: list[str]) -> None:
        """Add to the present run's log the places where the supervisor looked for its program in vain."""
        self._own_entries = b"".join(encode(Use.LOOK, os.fsencode(path), None) for path in paths)

    def seen(self) -> tuple[int, bytes, int]:
        """The fields of `accesses.Seen`."""
        entries = self._own_entries + self._log.entries()
        return self._log.number(log.TROUBLE), entries, self._log.number(log.WROTE)


class TracedThread:
    """Starts commands. A filter binds one thread, so the supervisor's own calls are never stopped."""

    def __init__(self, tracer: Tracer) -> None:
        self._work: SimpleQueue[Callable[[], Any]] = SimpleQueue()
        self._done: SimpleQueue[Any] = SimpleQueue()
        _thread.start_new_thread(self._serve, ())
        self.refusal: str | None = self.call(lambda: tracer.attach(spawns=True))
        self.id: int = self.call(_thread.get_native_id)

    def call(self, work: Callable[[], Any]) -> Any:
        self._work.put(work)
        if isinstance(outcome := self._done.get(), Exception):
            raise outcome
        return outcome

    def _serve(self) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        while True:
            try:
                self._done.put(self._work.get()())
            except Exception as error:
                self._done.put(error)


class ImportAnnouncer:
    """Tells the tracer each module that a template looks for: Python finds one missing with no system call."""

    def __init__(self) -> None:
        sys.meta_path.insert(0, self)
        sys.path_importer_cache.clear()  # so that each folder is listed again, in the tracer's sight

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if path is None:
            os.access(IMPORT_MARK + name, os.F_OK)
