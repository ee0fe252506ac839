"""The working folder of an attempt."""

import os
import stat

from solverbench_worker.machine.private_copy import ABOVE as ABOVE
from solverbench_worker.machine.private_copy import PrivateCopy

SOLUTION = "solverbench-solution.txt"
VALIDATED_OUTPUT = "solverbench-stdout.txt"
LAST_FRAMES = "solverbench-frames.txt"  # of a run on a problem that a signal ended
_MOST_COPIES = 64
_FULL_BELOW = 65_536
_LARGE = 100_000_000


class Scratch:
    """Gives each attempt a folder at a new path, holding only a private copy of the program's shipped files."""

    def __init__(self, parent: str) -> None:
        self._parent = parent
        self._count = 0
        self._copies: dict[str, PrivateCopy] = {}  # by source; the most recently used is last

    def take(self, shipped: str | os.PathLike[str]) -> PrivateCopy:
        """Call its `clean` after an attempt that may have written to it."""
        source = os.path.abspath(shipped)
        self._count += 1
        top = f"{self._parent}/{self._count}"
        copy = self._copies.pop(source) if source in self._copies else PrivateCopy(source, top)
        self._copies[source] = copy
        if len(self._copies) > _MOST_COPIES:
            self._copies.pop(next(iter(self._copies))).discard()
        copy.move(top)
        copy.fill()
        return copy


def read_solution(folder: str, limit: int) -> bytes | None:
    """At most `limit` + 1 bytes. A pipe or a device in its place would never end, and is no solution."""
    path = os.path.join(folder, SOLUTION)
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return None
        with open(path, "rb") as file:
            return file.read(min(status.st_size, limit + 1))
    except (FileNotFoundError, PermissionError):
        return None


def disk_is_full(folder: str) -> bool:
    disk = os.statvfs(folder)
    return disk.f_blocks > 0 and disk.f_bavail * disk.f_frsize < _FULL_BELOW


def filled_the_disk(folder: str) -> bool:
    """Whether the attempt's own files are large enough to take the blame for a full disk."""
    paths = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    disk = os.statvfs(folder)
    return sum(os.lstat(path).st_blocks * 512 for path in paths) > min(
        _LARGE, disk.f_blocks * disk.f_frsize / 2
    )
