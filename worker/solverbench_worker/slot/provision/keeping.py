"""Folders in the cache that are made once, for all the processes of a machine."""

import errno
import fcntl
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from solverbench_worker.errors import SetupError, SlotError

USER = "used-by-"
KEPT_SECONDS = 30 * 86_400
TRUSTED_SECONDS = 5.0  # then a worker looks again at whether what it made is still there, and still holds


@contextmanager
def turn_at(root: Path, key: str, what: str) -> Iterator[None]:
    """Threads and processes that share `root` take turns at each key. `what` is for a message."""
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (root / f"{key}.lock").open("wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            with (root / f"{key}.lockf").open("wb") as far:
                _lock_for_other_machines(far.fileno())
                yield
    except OSError as error:
        if error.errno in (errno.ENOLCK, errno.ENOSYS):
            raise SetupError(
                f"{what} cannot be kept in {root}, whose file system cannot lock files; "
                "set XDG_CACHE_HOME to a folder on a local disk"
            ) from None
        raise SlotError(f"{what} cannot be kept in {root}: {error.strerror}") from error


def _lock_for_other_machines(file: int) -> None:
    """On some shared file systems, flock stays on its machine. It polls, or threads could be taken for a deadlock."""
    while True:
        with suppress(BlockingIOError):
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        time.sleep(0.2)


def note_user(folder: Path, user: str) -> None:
    with suppress(OSError):
        (folder / f"{USER}{user}").touch()


def release(root: Path, record_name: str, user: str) -> None:
    """Remove the folders that none but this user has used."""
    for note in list(root.glob(f"*/{USER}{user}")):
        with suppress(OSError):
            note.unlink()
            if not any(note.parent.glob(f"{USER}*")):
                (note.parent / record_name).unlink()
                shutil.rmtree(note.parent, ignore_errors=True)


def trim(root: Path, record_name: str, most: int) -> None:
    """Remove the folders whose record was touched longest ago, but none that was used today."""
    with suppress(OSError):
        records = sorted(root.glob(f"*/{record_name}"), key=lambda record: -record.stat().st_mtime)
        for place, record in enumerate(records):
            age = time.time() - record.stat().st_mtime
            if age > (KEPT_SECONDS if place < most else 86_400):
                record.unlink()
                shutil.rmtree(record.parent, ignore_errors=True)
