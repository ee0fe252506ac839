"""Telling a disk that is full, which passes, from a cell that will never fit on it."""

import errno
import os
import tempfile
from collections import Counter
from pathlib import Path

from solverbench_worker.errors import SlotError

NEXT_TO_NOTHING = 2**20  # a disk with no more room than this is full
MOST_SPARE = 10**8
TRIES = 3


class TooLarge(SlotError):
    """The file would not fit even if the cache gave up all that this cell does not need."""

    is_full_disk = True


class Crowded(SlotError):
    """The file will fit once other slots are done with theirs."""

    is_full_disk = True


def room_in(folder: Path) -> float:
    """The bytes that may be written. Some stay spare, or the solvers of other slots would meet a full disk."""
    disk = os.statvfs(folder)
    if not disk.f_blocks:  # it does not say
        return float("inf")
    return disk.f_bavail * disk.f_frsize - min(MOST_SPARE, _size_of_disk(folder) // 20)


def is_beyond(folder: Path, size: int) -> bool:
    """For a file that has no room: whether its own size is the cause, and not a disk that takes nothing more."""
    return size > NEXT_TO_NOTHING and (size > _size_of_disk(folder) or not is_full(folder))


def _size_of_disk(folder: Path) -> int:
    disk = os.statvfs(folder)
    return disk.f_blocks * disk.f_frsize


def is_full(folder: str | Path) -> bool:
    """Found by writing, since a quota shows in no count of free blocks."""
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(os.urandom(NEXT_TO_NOTHING))  # which no file system can compress
            probe.flush()
            os.fsync(probe.fileno())
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return False


class Shortages:
    """A slot's memory of the instances whose cells ran out of space."""

    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._failures: Counter[object] = Counter()

    def is_lasting(self, instance: object, error: SlotError) -> bool:
        """Whether waiting is of no use. A quota or a copy in the scratch folder shows this only by failing again."""
        if isinstance(error, TooLarge):
            return True
        if isinstance(error, Crowded) or is_full(self._cache) or is_full(tempfile.gettempdir()):
            return False
        self._failures[instance] += 1
        if self._failures[instance] < TRIES:
            return False
        del self._failures[instance]
        return True
