"""Opening a store's SQLite file: with a library that is new enough, and in a way that its file system can bear."""

import errno
import functools
import importlib
import platform
import weakref
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from solverbench.errors import InputError, SolverbenchError, argument
from solverbench.settings.file_systems import file_system_of
from solverbench.settings.presence import NoLocks, Other, Presence

OLDEST = (3, 35)  # which brought RETURNING and DROP COLUMN
USERS = "users"  # in a store that has been opened on a shared file system
ON_ONE_MACHINE = ("journal_mode=WAL", "synchronous=NORMAL")
ON_SHARED = (
    # WAL needs memory that all users share. With an exclusive lock, SQLite leaves WAL without touching that memory.
    "locking_mode=EXCLUSIVE",
    # A journal that stays is opened to see whether it is hot. One that comes and goes is looked for in NFS's cache.
    "journal_mode=PERSIST",
    "locking_mode=NORMAL",
    "user_version",  # a read, which lets go of the exclusive lock
    "journal_size_limit=1048576",
    "synchronous=FULL",
    "busy_timeout=600000",  # without WAL, a long report holds up the slots
)
ELSEWHERE = f"keep the store on a local disk with {argument('store')}"


@functools.cache
def library() -> ModuleType:
    """Python's own sqlite3, unless that is too old. Then pysqlite3, whose wheel holds its own SQLite."""
    found = "no SQLite"
    for name in ("sqlite3.dbapi2", "pysqlite3.dbapi2"):
        with suppress(ImportError):
            module = importlib.import_module(name)
            if module.sqlite_version_info >= OLDEST:
                return module
            found = f"SQLite {module.sqlite_version}"
    raise SolverbenchError(
        f"this Python has {found}, a store needs {OLDEST[0]}.{OLDEST[1]}, and no pysqlite3 "
        f"wheel for {platform.machine()} is installed in its place; install solverbench in a Python that brings "
        "its own SQLite, as those of conda-forge and `uv venv --managed-python` do"
    )


def connect_args(path: Path) -> dict[str, Any]:
    """For the library's `connect`. A connection is set up as it opens."""
    base: Any = library().Connection

    class StoreConnection(base):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            is_shared = _is_shared(path.parent)
            presence = _enter(path.parent) if is_shared else None
            self._leave = weakref.finalize(self, presence.close) if presence else lambda: None
            try:
                super().__init__(*arguments, **options)
            except BaseException:
                self._leave()
                raise
            try:
                _set_up(self, path, is_shared)
            except BaseException:
                self.close()
                raise

        def close(self) -> None:
            try:
                super().close()
            finally:
                self._leave()

    return {"factory": StoreConnection, "check_same_thread": False, "timeout": 60}


def _set_up(connection: Any, path: Path, is_shared: bool) -> None:
    # It lets `delete` give space back. It can be turned on only before the first page is written.
    first = ("auto_vacuum=INCREMENTAL",) if path.stat().st_size == 0 else ()
    for pragma in (*first, *(ON_SHARED if is_shared else ON_ONE_MACHINE), "cache_size=-32000"):
        connection.execute(f"PRAGMA {pragma}").fetchall()


def _is_shared(folder: Path) -> bool:
    """The file server itself sees a local disk, and knows of the others only by what they leave."""
    return (folder / USERS).is_dir() or file_system_of(folder).may_be_shared


def _enter(folder: Path) -> Presence | None:
    """Refuses unless this machine's locks keep out all who use the store. None for one who may only read."""
    try:
        presence = Presence(folder / USERS)
    except NoLocks as error:
        raise InputError(
            f"{folder} is on a file system ({file_system_of(folder).kind}) that cannot lock files: {error}; "
            f"{ELSEWHERE}, or ask for it to be mounted with locks"
        ) from None
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EROFS):
            return None
        raise
    try:
        for other in presence.others():
            _refuse_if_unsafe(folder, other)
    except BaseException:
        presence.close()
        raise
    return presence


def _refuse_if_unsafe(folder: Path, other: Other) -> None:
    kind = file_system_of(folder).kind
    # Each mount then has a cache of its own, and updates are lost despite the locks.
    if other.by_other_mount and kind.startswith("nfs"):
        raise SolverbenchError(
            f"{folder} is in use by {other.who} through another mount of this machine, as with `nosharecache`, "
            "so opening it could damage it; use the same path as that process, or wait until it has ended"
        )
    if not other.is_locked:
        raise SolverbenchError(
            f"{folder} is in use by {other.who}, and the locks of its file system "
            f"({kind}) do not reach from there to here, so opening it could damage it; "
            "give the command on that machine, or wait until that process has ended"
        )
