"""Two processes: a supervisor that serves a slot's requests, and above it a guardian.

Both adopt orphans. When the slot or the supervisor dies, the guardian ends whatever is left; when the
guardian has died, the supervisor does. The guardian also ends a run that passes the deadline of its seats.
"""

import contextlib
import ctypes
import os
import resource
import select
import signal
from typing import Any, NoReturn

from solverbench_worker.errors import SetupError
from solverbench_worker.records import wire
from solverbench_worker.supervisor import tree
from solverbench_worker.supervisor.attempt import Attempt, Launcher
from solverbench_worker.supervisor.capture import Capture
from solverbench_worker.supervisor.commands import CommandLauncher
from solverbench_worker.supervisor.deadline import DeadlineKeeper
from solverbench_worker.supervisor.tracing.handle import Tracer

_PR_SET_CHILD_SUBREAPER = 36
_LOOK_AT_OWNER_MS = 500


def main(folder: str, cpus: str, observe: str, deadlines: str) -> NoReturn:
    slot, owner = os.dup(0), os.getppid()
    keeper = DeadlineKeeper(int(deadlines))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # writing a core file would be timed as solving
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    _adopt_orphans()
    tracer = Tracer(slot) if observe and Tracer.knows_this_machine() else None
    if supervisor := os.fork():
        _guard(slot, owner, folder, (supervisor, tracer.pid) if tracer else (supervisor,), keeper)
    os.close(keeper.link)
    _adopt_orphans()
    try:
        cores = tuple(map(int, cpus.split(",")))
        os.sched_setaffinity(0, cores)
        if tracer:
            tracer.share_cores(cores)
        _serve(slot, tracer)
    except (EOFError, ConnectionError):
        pass
    except Exception as error:
        with contextlib.suppress(OSError):
            wire.send(
                slot, {"refused": str(error)} if isinstance(error, SetupError) else {"failed": repr(error)}
            )
    finally:
        tree.Tree().kill()
        os._exit(0)


def _serve(slot: int, tracer: Tracer | None) -> NoReturn:
    """A supervisor serves commands, or else the one Python program that its first request names."""
    output = Capture(terminal=True), Capture(terminal=False)
    request = wire.receive(slot)
    launcher: Launcher
    idle = [slot]
    if "load" in request:
        from solverbench_worker.supervisor.functions import FunctionLauncher

        launcher = functions = FunctionLauncher(request, slot, *output, tracer)
        idle.append(functions.link)
        greeting = functions.greeting
    else:
        launcher = commands = CommandLauncher(*output, tracer)
        greeting = {"refusal": commands.refusal}
    if tracer is None:
        greeting["refusal"] = f"no tracer for {os.uname().machine}"
    if greeting["refusal"]:
        tracer = None
    wire.send(slot, greeting | {"seen": tracer and tracer.seen()})
    wakeup = _wake_on(signal.SIGCHLD)
    while True:
        request = _next_request(slot, idle)
        wire.send(slot, Attempt(request, launcher, output, slot, wakeup, tracer).run())


def _next_request(slot: int, idle: list[int]) -> dict[str, Any]:
    while select.select(idle, [], [])[0] == [slot]:
        if (request := wire.receive(slot)) != wire.CANCEL:  # a cancel may cross with the answer
            return request
    raise EOFError  # the template has died, and the slot will start another supervisor


def _guard(slot: int, owner: int, folder: str, children: tuple[int, ...], keeper: DeadlineKeeper) -> NoReturn:
    wakeup = _wake_on(signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
    poll = select.poll()
    poll.register(slot, select.POLLRDHUP)
    poll.register(wakeup, select.POLLIN)
    poll.register(keeper.link, select.POLLIN)
    # A fork of the worker may hold the slot's end open after the worker's death, so look at our parent too.
    patience = None if _watch_for_end(owner, poll) else _LOOK_AT_OWNER_MS
    while os.getppid() == owner and not any(os.waitpid(child, os.WNOHANG)[0] for child in children):
        ready = dict(poll.poll(keeper.patience(patience)))
        if ready.keys() - {wakeup, keeper.link}:
            break
        if wakeup in ready and set(os.read(wakeup, 4096)) != {signal.SIGCHLD}:
            break
        if (keeper.link in ready and not keeper.read()) or keeper.has_passed():
            break
    tree.Tree().kill()
    # A slot that is still there reads the log, and then removes the folder itself. A dying one closes its two
    # sockets one at a time, and is our parent until after that.
    has_hung_up = any(events & (select.POLLHUP | select.POLLRDHUP) for _, events in poll.poll(0))
    if has_hung_up or os.getppid() != owner:
        from solverbench_worker.machine import private_copy

        private_copy.remove(folder)
    os._exit(0)


def _watch_for_end(pid: int, poll: Any) -> bool:
    """Have `poll` wake when the process ends. Linux before 5.3 cannot, and nor can some builds of Python."""
    try:
        poll.register(os.pidfd_open(pid), select.POLLIN)
    except (AttributeError, OSError):
        return False
    return True


def _adopt_orphans() -> None:
    """A process that calls setsid and loses its parent then comes to us, and not to init."""
    if ctypes.CDLL(None, use_errno=True).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "cannot become a child subreaper")


def _wake_on(*signals: int) -> int:
    """A descriptor that becomes readable on each of these signals."""
    reader, writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    for number in signals:
        signal.signal(number, lambda *_: None)
    return reader
