"""SHA-256 of files, remembered for as long as the file system says that they are unchanged.

Hashes of large files are also kept in the user's cache folder, for later processes.
"""

import contextlib
import hashlib
import os
import stat
import tempfile
import time
from pathlib import Path

Stamp = tuple[int, int, int, int, int]  # device, inode, size, mtime and ctime

_KEPT_ON_DISK_FROM = 1_000_000  # bytes
_MOST_IN_MEMORY = 200_000
# A file can change again without a new timestamp until the file system's clock has moved on.
_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000
_known: dict[Stamp, str] = {}


def stamp_of(status: os.stat_result) -> Stamp:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def sha256(path: str | os.PathLike[str]) -> str | None:
    """None if there is no regular file that can be read."""
    hashed = stamped_sha256(path)
    return hashed[1] if hashed else None


def stamped_sha256(path: str | os.PathLike[str]) -> tuple[Stamp, str] | None:
    """The hash, with the stamp that the file had once it was hashed."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return None
        stamp = stamp_of(status)
        digest = remembered(stamp)
        return (stamp, digest) if digest else _hash(path)
    except OSError:
        return None


def remembered(stamp: Stamp) -> str | None:
    """The hash that a file had while it bore this stamp, if that is known."""
    if stamp not in _known and stamp[2] >= _KEPT_ON_DISK_FROM:
        with contextlib.suppress(OSError, ValueError):
            *numbers, digest = _note(stamp).read_text().split()
            if tuple(map(int, numbers)) == stamp and len(digest) == 64:
                _known[stamp] = digest
    return _known.get(stamp)


def is_settled(stamp: Stamp) -> bool:
    """Whether any further change would give the file another stamp."""
    changed = stamp[4]
    tick = _TICK_NS if changed % 1_000_000_000 else _COARSE_TICK_NS
    return time.time_ns() - changed > tick


def _hash(path: str | os.PathLike[str]) -> tuple[Stamp, str]:
    with open(path, "rb") as file:
        before = stamp_of(os.fstat(file.fileno()))
        large = before[2] >= _KEPT_ON_DISK_FROM
        if large and not is_settled(before):
            time.sleep(_TICK_NS / 1e9)  # cheaper than hashing it twice
        settled = is_settled(before)
        digest = hashlib.file_digest(file, "sha256").hexdigest()
        after = stamp_of(os.fstat(file.fileno()))
    if settled and after == before:
        if len(_known) >= _MOST_IN_MEMORY:
            _known.clear()
        _known[after] = digest
        if large:
            _keep(after, digest)
    return after, digest


def _keep(stamp: Stamp, digest: str) -> None:
    note = _note(stamp)
    with contextlib.suppress(OSError):  # without a cache folder, the next process hashes it again
        note.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=note.parent, delete=False) as draft:
            print(*stamp, digest, file=draft)
        os.replace(draft.name, note)


def _note(stamp: Stamp) -> Path:
    """Machines that share a home folder number their devices each in their own way."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(cache, "solverbench", "hashes", f"{os.uname().nodename}-{stamp[0]}-{stamp[1]}")
