"""The process that traces a supervisor's runs.

It stands beside the supervisor and not below it, so that it is part of no run's tree, and waiting for its
stops takes nothing from the supervisor's accounts. When it dies, the kernel kills all that it traces.
"""

import os
import signal
from typing import NoReturn

from solverbench_worker.records import wire
from solverbench_worker.records.accesses import Trouble
from solverbench_worker.supervisor.tracing import kernel
from solverbench_worker.supervisor.tracing.calls import CALLS, FOREIGN
from solverbench_worker.supervisor.tracing.log import LOGGED_RUN, RUN, STOPS, TROUBLE, Log
from solverbench_worker.supervisor.tracing.peak import Peak
from solverbench_worker.supervisor.tracing.watcher import Watcher

_STOP_SIGNALS = (signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)


def serve(requests: int, answers: int, log: Log) -> NoReturn:
    """Seize the one thread that asks, and then follow it and all that it starts."""
    kernel.end_with_parent()
    thread = kernel.Stopped()
    thread.pid, address, spawns = wire.receive(requests)
    try:
        thread.memory(address, 1)
        kernel.seize(thread.pid)
    except OSError as error:
        wire.send(answers, error.errno)
    else:
        wire.send(answers, 0)
        _follow(thread, log, spawns)
    while True:
        signal.pause()


def _follow(thread: kernel.Stopped, log: Log, spawns: bool) -> None:
    """Return when nothing is left to trace. `spawns` says that the first thread starts commands."""
    actions = [getattr(Watcher, call.action) for call in CALLS]
    numbers, ptrace, fatal = log.numbers, kernel.ptrace, int(Trouble.ALTERS_INSTANCE)
    watcher, peak = Watcher(thread, log, log.follow()), Peak(log)
    first = thread.pid
    while True:
        try:
            pid, status, usage = os.wait4(-1, kernel.WAIT_FOR_THREADS_TOO)
        except ChildProcessError:
            return
        if not os.WIFSTOPPED(status):
            watcher.forget(pid)
            peak.ended(pid, usage.ru_maxrss * 1024)
            continue
        if numbers[RUN] != numbers[LOGGED_RUN]:
            watcher, peak = Watcher(thread, log, log.follow()), Peak(log)
        numbers[STOPS] += 1
        event, number = status >> 16, status >> 8 & 0xFF
        if event == kernel.EVENT_SECCOMP:
            try:
                index = thread.load(pid)
                if index < FOREIGN:
                    actions[index](watcher, CALLS[index])
                else:
                    log.report(Trouble.FOREIGN)
            except PermissionError:
                log.report(Trouble.HIDDEN)
            except OSError:
                pass  # the thread was killed, or its call is about to fail in the same way
            if numbers[TROUBLE] >= fatal and pid != first:
                os.kill(pid, signal.SIGKILL)  # the kernel then skips the call
            ptrace(kernel.CONTINUE, pid, None, None)
        elif event == kernel.EVENT_STOP and number in _STOP_SIGNALS:
            ptrace(kernel.LISTEN, pid, None, None)  # it stays stopped, as it would without us
        else:
            if event == kernel.EVENT_STOP and spawns and pid != first:
                peak.started(pid)
            elif event == kernel.EVENT_EXIT:
                peak.exiting(pid)
            ptrace(kernel.CONTINUE, pid, None, None if event else number)
