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

    A lock may not reach other machines, so the name says on which one it is held. The folder gets that name only
    once it is locked, and never where the file system has no locks.
    """
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent)).absolute()
    mark = f"{prefix}{kernel_name()}-"
    with ExitStack() as stack:
        if _lock(folder, stack):
            folder = folder.rename(folder.with_name(mark + folder.name.removeprefix(prefix)))
        try:
            _remove_abandoned(folder, mark)
            yield folder
        finally:
            private_copy.remove(str(folder))


def _remove_abandoned(own: Path, mark: str) -> None:
    for other in own.parent.glob(f"{mark}*"):
        with ExitStack() as stack, suppress(OSError):
            if other != own and other.lstat().st_uid == os.geteuid() and _lock(other, stack):
                private_copy.remove(str(other))


def _lock(folder: Path, stack: ExitStack) -> bool:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    stack.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True
