"""Starting a command so that its measurements are its own."""

import errno
import os
import signal
from collections.abc import Callable
from typing import Any

from solverbench_worker.errors import SetupError
from solverbench_worker.supervisor import clock, proc
from solverbench_worker.supervisor.attempt import Started
from solverbench_worker.supervisor.capture import Capture
from solverbench_worker.supervisor.tracing.handle import TracedThread, Tracer
from solverbench_worker.supervisor.tree import OTHER_THREADS, Spawned, Tree

_PID_LIMIT = 1 << 22
_SIGNALS = tuple(map(int, signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}))


class Command(Started):
    def __init__(self, pid: int, start: float, watcher: Callable[[bytearray, bytearray], str | None] | None):
        self.pid, self.start, self._watcher = pid, start, watcher

    def goal(self, stdout: bytearray, stderr: bytearray) -> str | None:
        return self._watcher(stdout, stderr) if self._watcher else None


class CommandLauncher:
    """The kernel's peak memory of a process starts at the size of the one that spawned it.

    A tracer can read the true peak. Without one, a command is spawned by `setsid`, which is tiny. As the
    leader of a process group it forks and exits, leaving the command to us, in a session of its own.
    """

    def __init__(self, stdout: Capture, stderr: Capture, tracer: Tracer | None) -> None:
        self._redirect = [(os.POSIX_SPAWN_DUP2, stdout.writer, 1), (os.POSIX_SPAWN_DUP2, stderr.writer, 2)]
        self._setsid = _find("setsid", f"{os.defpath}:{os.environ.get('PATH', '')}")[0]
        self._thread = TracedThread(tracer) if tracer else None
        self.refusal = self._thread.refusal if self._thread else None
        self._tracer = None if self.refusal else tracer
        self._own_peak = 0
        if self._thread:
            OTHER_THREADS.append(self._thread.id)

    def launch(self, request: dict[str, Any]) -> tuple[Started, Tree]:
        # The command inherits these cores. Watching it from them keeps our work off the other slots.
        os.sched_setaffinity(0, request["cpus"])
        os.chdir(request["folder"])
        name = request["words"][0]
        program, tried = _find(name, request["env"]["PATH"])
        if name.startswith("-") or program is None:
            raise SetupError(_not_runnable(name))
        watcher = None
        if "reading" in request:
            from solverbench_worker.supervisor.goals import GoalWatcher

            watcher = GoalWatcher(request["reading"], request["limits"])
        pid, start, tree = self._directly(program, tried, request) or self._through_setsid(request)
        os.chdir("/")
        return Command(pid, start, watcher), tree

    def _directly(
        self, program: str, tried: list[str], request: dict[str, Any]
    ) -> tuple[int, float, Tree] | None:
        if self._tracer is None:
            return None
        self._tracer.looked_for([path if path[0] == "/" else f"{request['folder']}/{path}" for path in tried])
        try:
            pid, start = self._spawn(program, request["words"], request, setsid=True)
        except OSError:  # `setsid` gives a script with no "#!" to the shell, and says what else is wrong
            return None
        except (
            NotImplementedError
        ):  # a Python built for old C libraries, as conda's is, cannot start a session
            return None
        return pid, start, Tree(spawned=Spawned(pid, self._true_peak))

    def _through_setsid(self, request: dict[str, Any]) -> tuple[int, float, Tree]:
        words = request["words"]
        if self._setsid is None:
            raise SetupError("the program `setsid` is missing; install util-linux")
        try:
            spawner, before = self._spawn(self._setsid, ["setsid", *words], request, setpgroup=0)
        except OSError as error:
            if error.errno == errno.E2BIG:
                raise SetupError(f"the command of {words[0]} is longer than the system allows") from None
            raise
        tree = Tree()
        usage = os.wait4(spawner, 0)[2]
        # The command may have left orphans of its own by now; it was the first to be given a number.
        pid = min(tree.roots(), key=lambda pid: (pid - spawner) % _PID_LIMIT)
        return pid, min(clock.now(), before + usage.ru_utime + usage.ru_stime), tree

    def _spawn(
        self, program: str, words: list[str], request: dict[str, Any], **group: Any
    ) -> tuple[int, float]:
        def spawn() -> tuple[int, float]:
            os.sched_setaffinity(0, request["cpus"])
            stdin = [(os.POSIX_SPAWN_OPEN, 0, request["stdin"], os.O_RDONLY, 0)] if "stdin" in request else []
            options = {
                "file_actions": self._redirect + stdin,
                "setsigdef": _SIGNALS,
                "setsigmask": (),
                **group,
            }
            before = clock.now()
            return os.posix_spawn(program, words, request["env"], **options), before

        return self._thread.call(spawn) if self._thread else spawn()

    def _true_peak(self, reported: int) -> int:
        """A figure well above our own peak is the command's. The kernel counts pages only roughly."""
        if reported > 2 * self._own_peak:
            self._own_peak = proc.size(os.getpid(), "status", b"VmHWM") or 0
        return self._tracer.peak_memory() if self._tracer and reported <= 2 * self._own_peak else reported


def _find(program: str, path: str) -> tuple[str | None, list[str]]:
    """The file, and the places that were tried before it."""
    places = [program] if "/" in program else [f"{folder or '.'}/{program}" for folder in path.split(":")]
    for index, place in enumerate(places):
        if os.access(place, os.X_OK) and os.path.isfile(place):
            return place, places[:index]
    return None, places


def _not_runnable(program: str) -> str:
    if not os.path.isfile(program):
        return f"{program}: no such program{'' if '/' in program else ' on the PATH'} of this machine"
    if "/" not in program:
        return f"{program}: not on the PATH; write ./{program} for the file beside the campaign"
    return f"{program}: not executable; run `chmod +x` on it, or name its interpreter first"
