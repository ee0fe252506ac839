"""A worker's temporary folders. One that is killed cannot remove them, so the next worker on its machine does."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from solverbench.settings.presence import kernel_name
from solverbench_worker.machine import private_copy


@contextmanager
def worker_folder(prefix: str, parent: Path | None = None) -> Iterator[Path]:
    """A new folder in `parent`, or in TMPDIR. It is locked for as long as this process or a fork of it lives.

    A lock may not reach other machines or mounts, so a file in the folder says where it is held. That is written
    once the folder is locked, and never where the file system has no locks. It is not part of the folder's name,
    because a solver's socket in there must have a short path.
    """
    if parent:
        parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent)).absolute()
    mark = f".locked-on-{kernel_name()}-{folder.stat().st_dev}"
    with ExitStack() as stack:
        try:
            for other in list(folder.parent.glob(f"{prefix}*/{mark}")):
                _remove_if_abandoned(other.parent)
            if _lock(folder, stack):
                (folder / mark).touch()
            yield folder
        finally:
            _remove(folder)


def _remove_if_abandoned(folder: Path) -> None:
    with ExitStack() as stack, suppress(OSError):
        if folder.lstat().st_uid == os.geteuid() and _lock(folder, stack):
            _remove(folder)


def _remove(folder: Path) -> None:
    with suppress(OSError, RecursionError):  # a runaway solver may have nested folders without end
        private_copy.remove(str(folder))


def _lock(folder: Path, stack: ExitStack) -> bool:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    stack.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True
