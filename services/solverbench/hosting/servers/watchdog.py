"""Ends a server when its owner has gone, even by SIGKILL.

The kernel's parent-death signal would not do: it fires when the *thread* that started the server ends.
"""

import os
import signal
import sys
import time
from contextlib import suppress

import psutil


def running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def end(processes: list[psutil.Process], patience: float = 30) -> None:
    """Ask with SIGINT, on which Postgres and Redis both shut down cleanly, then kill."""
    for signals in ([signal.SIGINT, signal.SIGCONT], [signal.SIGKILL]):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                for number in signals:
                    process.send_signal(number)
        deadline = time.monotonic() + patience
        while any(map(running, processes)) and time.monotonic() < deadline:
            time.sleep(0.01)


def watch(owner: int, server: psutil.Process) -> None:
    while os.getppid() == owner:
        if not running(server):
            return
        time.sleep(0.25)
    end([server])


if __name__ == "__main__":
    with suppress(psutil.NoSuchProcess):
        watch(int(sys.argv[1]), psutil.Process(int(sys.argv[2])))
