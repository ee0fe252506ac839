"""Who else is using a folder on a shared file system, and whether their locks reach this machine.

Mount options do not always tell: NFS, Lustre, BeeGFS and FUSE can each grant a lock that no other machine sees.
So every user keeps a marker there, which it locks and rewrites each second. A marker that changes although it seems
unlocked belongs to a machine whose locks do not reach this one.
"""

import fcntl
import hashlib
import os
import secrets
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

BEAT = 1.0
SILENCE = 30.0  # an unlocked marker that has not changed for this long was left by a process that died
LEAST_WATCH = 3 * BEAT  # however old it seems, since the clocks of machines may differ
_OWN: set[str] = set()  # to open and close one of this process's markers would release its lock


class NoLocks(Exception):
    """The file system refuses locks. The text is the system's."""


class Other(NamedTuple):
    who: str  # such as "process 12 on node3"
    is_locked: bool  # whether its locks hold here
    by_other_mount: bool  # it runs on this machine, and reaches the folder through another mount


class Presence:
    """This process's marker in `folder`, until it is closed. Raises NoLocks or OSError."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._kernel = kernel_name()
        self._mount = f"{self._kernel}-{folder.stat().st_dev}-"
        self._path = folder / f"{self._mount}{secrets.token_hex(8)}"
        self._closed, self._turn = threading.Event(), threading.Lock()
        self._process = os.getpid()
        _OWN.add(self._path.name)
        self._file = os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o644)
        try:
            self._lock()
            self._write()
        except BaseException:
            self.close()
            raise
        threading.Thread(target=self._beat, name="presence", daemon=True).start()

    def others(self) -> list[Other]:
        """Those that are alive. Telling a dead one from one without shared locks can take up to SILENCE."""
        began, now = time.monotonic(), os.fstat(self._file).st_mtime
        markers = [path for path in self._path.parent.iterdir() if _is_another_process(path.name)]
        return [other for path in markers if (other := self._watch(path, began, now))]

    def close(self) -> None:
        if self._process != os.getpid():
            return  # a forked copy
        with self._turn:
            if self._closed.is_set():
                return
            self._closed.set()
            with suppress(OSError):
                self._path.unlink()
            with suppress(OSError):
                os.close(self._file)
            _OWN.discard(self._path.name)

    def _lock(self) -> None:
        try:
            fcntl.lockf(self._file, fcntl.LOCK_EX)  # the kind of lock that SQLite takes
        except OSError as error:
            raise NoLocks(error.strerror) from None

    def _write(self) -> None:
        text = f"process {self._process} on {socket.gethostname()}\n{secrets.token_hex(8)}\n"
        os.pwrite(self._file, text.encode(errors="replace"), 0)
        os.fsync(self._file)

    def _beat(self) -> None:
        while not self._closed.wait(BEAT):
            with self._turn, suppress(OSError):
                if not self._closed.is_set():
                    self._write()

    def _watch(self, path: Path, began: float, now: float) -> Other | None:
        if (first := _look(path)) is None:
            return None
        latest: _Sight | None = first
        patience = min(SILENCE, max(LEAST_WATCH, SILENCE - (now - first.written_at)))
        # Locks always hold within one mount, and a marker has no text until it is locked.
        if path.name.startswith(self._mount) and first.text:
            patience = 0
        deadline = max(began + patience, time.monotonic() + min(patience, LEAST_WATCH))
        while latest and not latest.is_locked and latest.text == first.text:
            if time.monotonic() >= deadline:
                with suppress(OSError):
                    path.unlink()
                return None
            time.sleep(BEAT / 5)
            latest = _look(path)
        if latest is None:
            return None
        by_other_mount = path.name.startswith(self._kernel) and not path.name.startswith(self._mount)
        return Other(latest.text.partition("\n")[0] or "another process", latest.is_locked, by_other_mount)


class _Sight(NamedTuple):
    text: str
    written_at: float  # on the file server's clock
    is_locked: bool


def _look(path: Path) -> _Sight | None:
    """It is opened anew each time, which makes NFS ask the server. None if it has gone."""
    try:
        with path.open("rb") as marker:
            text, written_at = marker.read(300).decode(errors="replace"), os.fstat(marker.fileno()).st_mtime
            try:
                fcntl.lockf(marker, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                return _Sight(text, written_at, True)
        return _Sight(text, written_at, False) if os.path.exists(path) else None
    except OSError:
        if os.path.exists(path) and not os.access(path, os.R_OK):
            raise
        return None


def _is_another_process(name: str) -> bool:
    return name not in _OWN and not name.startswith(".")  # NFS renames an open file that is deleted to .nfs*


def kernel_name() -> str:
    """The same for all processes of one machine, until it is restarted."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text(encoding="ascii")
    except OSError:
        boot = socket.gethostname()
    return hashlib.sha256(boot.encode(errors="replace")).hexdigest()[:16]
