"""Locks by which the workers of one host share out its cores and GPUs."""

import fcntl
import os


def lock_or_close(descriptor: int) -> int | None:
    """The descriptor, which holds the lock until it is closed; or None, if another process has the lock."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor
