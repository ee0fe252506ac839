"""Starting a command so that its measurements are its own."""

import errno
import os
import signal
from collections.abc import Callable
from functools import partial
from typing import Any

from solverbench_worker.errors import SetupError
from solverbench_worker.supervisor import clock
from solverbench_worker.supervisor.attempt import Started
from solverbench_worker.supervisor.capture import Capture
from solverbench_worker.supervisor.tracing.handle import TracedThread, Tracer
from solverbench_worker.supervisor.tree import Tree

_PID_LIMIT = 1 << 22
_SIGNALS = tuple(map(int, signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}))


class Command(Started):
    def __init__(self, pid: int, start: float, watcher: Callable[[bytearray, bytearray], str | None] | None):
        self.pid, self.start, self._watcher = pid, start, watcher

    def goal(self, stdout: bytearray, stderr: bytearray) -> str | None:
        return self._watcher(stdout, stderr) if self._watcher else None


class CommandLauncher:
    """The kernel's peak memory of a process starts at the size of the one that spawned it.

    So a command is spawned by `setsid`, which is tiny. As the leader of a process group it forks and exits,
    leaving the command to us, in a session of its own.
    """

    def __init__(self, stdout: Capture, stderr: Capture, tracer: Tracer | None) -> None:
        self._redirect = [(os.POSIX_SPAWN_DUP2, stdout.writer, 1), (os.POSIX_SPAWN_DUP2, stderr.writer, 2)]
        self._setsid = _find("setsid", f"{os.defpath}:{os.environ.get('PATH', '')}")
        self._thread = TracedThread(tracer) if tracer else None
        self.refusal = self._thread.refusal if self._thread else None

    def launch(self, request: dict[str, Any]) -> tuple[Started, Tree]:
        # The command inherits these cores. Watching it from them keeps our work off the other slots.
        os.sched_setaffinity(0, request["cpus"])
        os.chdir(request["folder"])
        words, env = request["words"], request["env"]
        if self._setsid is None:
            raise SetupError("the program `setsid` is missing; install util-linux")
        if words[0].startswith("-") or _find(words[0], env["PATH"]) is None:
            raise SetupError(_not_runnable(words[0]))
        watcher = None
        if "reading" in request:
            from solverbench_worker.supervisor.goals import GoalWatcher

            watcher = GoalWatcher(request["reading"], request["limits"])
        spawn = partial(self._spawn, self._setsid, request)
        try:
            spawner, before = self._thread.call(spawn) if self._thread else spawn()
        except OSError as error:
            if error.errno == errno.E2BIG:
                raise SetupError(f"the command of {words[0]} is longer than the system allows") from None
            raise
        os.chdir("/")
        tree = Tree()
        usage = os.wait4(spawner, 0)[2]
        # The command may have left orphans of its own by now; it was the first to be given a number.
        pid = min(tree.roots(), key=lambda pid: (pid - spawner) % _PID_LIMIT)
        return Command(pid, min(clock.now(), before + usage.ru_utime + usage.ru_stime), watcher), tree

    def _spawn(self, setsid: str, request: dict[str, Any]) -> tuple[int, float]:
        os.sched_setaffinity(0, request["cpus"])
        before = clock.now()
        pid = os.posix_spawn(
            setsid,
            ["setsid", *request["words"]],
            request["env"],
            file_actions=self._redirect,
            setpgroup=0,
            setsigdef=_SIGNALS,
            setsigmask=(),
        )
        return pid, before


def _find(program: str, path: str) -> str | None:
    places = [program] if "/" in program else [os.path.join(folder, program) for folder in path.split(":")]
    return next((place for place in places if os.access(place, os.X_OK) and os.path.isfile(place)), None)


def _not_runnable(program: str) -> str:
    if not os.path.isfile(program):
        return f"{program}: no such program{'' if '/' in program else ' on the PATH'} of this machine"
    if "/" not in program:
        return f"{program}: not on the PATH; write ./{program} for the file beside the campaign"
    return f"{program}: not executable; run `chmod +x` on it, or name its interpreter first"
