"""Noting where a cell was when a signal such as SIGSEGV ended it, at no cost to one that lives."""

import faulthandler
import os
import re
import signal

from solverbench_worker.machine import scratch
from solverbench_worker.supervisor import proc

_CAUGHT = re.compile(rb"^SigCgt:\s*(\w+)", re.MULTILINE)


def note_in(folder: str) -> None:
    """Not beside a runtime that handles SIGSEGV itself, as a JVM and Julia do in their ordinary work."""
    caught = _CAUGHT.search(proc.read("/proc/self/status"))
    if caught and not int(caught[1], 16) >> (signal.SIGSEGV - 1) & 1:
        file = os.open(os.path.join(folder, scratch.LAST_FRAMES), os.O_WRONLY | os.O_CREAT, 0o600)
        faulthandler.enable(file, all_threads=False)
