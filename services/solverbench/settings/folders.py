"""Where solverbench keeps its own files on this machine."""

import os
import socket
import stat
from pathlib import Path

from solverbench.settings.file_systems import IN_MEMORY, file_system_of

LOCAL_DISK = Path("/var/tmp")


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "solverbench"


def locked_cache(name: str) -> Path:
    """For what is made once, under a lock. Machines share it only if their locks keep each other out."""
    folder = cache_folder() / name
    found = file_system_of(folder)
    return _of_this_machine(folder) if found.may_be_shared and not found.shares_locks else folder


def worker_cache(chosen: Path | None) -> Path:
    """For instances and programs. Machines never share it, or one could evict a file from under another's solver."""
    # A folder of our own, since old entries are deleted from it.
    folder = chosen / "solverbench-files" if chosen else cache_folder() / "files"
    if not file_system_of(folder).may_be_shared:
        return folder
    is_chosen = chosen or os.environ.get("XDG_CACHE_HOME")
    return (None if is_chosen else _on_local_disk()) or _of_this_machine(folder)


def _of_this_machine(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}-{socket.gethostname()}")


def _on_local_disk() -> Path | None:
    """It spares the home's quota, and the network while runs are timed. Any user may have made one of this name."""
    found, folder = file_system_of(LOCAL_DISK), LOCAL_DISK / f"solverbench-files-{os.getuid()}"
    if found.may_be_shared or found.kind in IN_MEMORY or "noexec" in found.options:
        return None
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
    except OSError:
        return None
    is_private = stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077
    return folder if is_private else None
