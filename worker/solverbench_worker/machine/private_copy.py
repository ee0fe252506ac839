"""A slot's own copy of a program's shipped files.

It is made once. After each run, whatever the run added or altered is removed, and is copied again if needed.
So a run pays for one look at each file, however large the files are.
"""

import fcntl
import os
import shutil
import stat
import threading

from solverbench_worker.machine.file_hashes import Stamp, stamp_of

ABOVE = "_above_"  # stands for ".." in a shipped path, which may not leave its folder
HERE = "solverbench-here"
# A process forked while a program is being copied holds it open for writing, and it then cannot be run.
NO_FORK = threading.Lock()

_FOLDER_MODE = stat.S_IFDIR | 0o700
_LONG_AGO = 10**18  # as the time of every copy, so that any write shows, however soon it comes
_FICLONE = 0x40049409


class PrivateCopy:
    """The files lie in folders within folders, so that a path through ".." leads where it did."""

    def __init__(self, source: str, top: str) -> None:
        self._source, self._top = source, top
        self._inner = ""
        self._folders: set[str] = set()  # these and the next are by path below `top`
        self._files: dict[str, Stamp] = {}
        self._origins: dict[str, Stamp] = {}

    @property
    def folder(self) -> str:
        return self._top + self._inner

    def move(self, top: str) -> None:
        if self._folders:
            os.rename(self._top, top)
        self._top = top

    def fill(self) -> None:
        folders, files = self._wanted()
        if not (self._folders <= set(folders) and self._files.keys() <= files.keys()):
            self.discard()
        for name in folders:
            if name not in self._folders:
                os.mkdir(self._top + name, 0o700)
                self._folders.add(name)
        for name, entry in files.items():
            status = entry.stat()
            if name not in self._files or self._origins.get(name) != stamp_of(status):
                self._files[name] = copy_file(entry.path, self._top + name, status.st_mode)
                self._origins[name] = stamp_of(status)

    def clean(self) -> bool:
        """Remove what is not as we left it, and say whether all of ours is still there."""
        before = len(self._folders) + len(self._files)
        folders: set[str] = set()
        files: dict[str, Stamp] = {}
        try:
            self._clean("", folders, files)
            self._folders, self._files = folders, files
        except OSError:
            self.discard()
        return len(self._folders) + len(self._files) == before

    def adopt(self) -> None:
        """Take what is there now for the state to which `clean` returns."""
        self._folders, self._files = set(), {}
        for parent, _, names in os.walk(self._top):
            os.chmod(parent, 0o700)
            below = parent.removeprefix(self._top)
            self._folders.add(below)
            for name in names:
                self._files[f"{below}/{name}"] = stamp_of(os.lstat(f"{parent}/{name}"))

    def discard(self) -> None:
        remove(self._top)
        self._folders, self._files = set(), {}

    def _clean(self, below: str, folders: set[str], files: dict[str, Stamp]) -> None:
        if os.lstat(self._top + below).st_mode != _FOLDER_MODE:
            raise NotADirectoryError(below)
        folders.add(below)
        for entry in list(os.scandir(self._top + below)):
            name = f"{below}/{entry.name}"
            if name in self._folders:
                self._clean(name, folders, files)
            elif name in self._files and stamp_of(entry.stat(follow_symlinks=False)) == self._files[name]:
                files[name] = self._files[name]
            elif entry.is_dir(follow_symlinks=False):
                remove(entry.path)
            else:
                os.unlink(entry.path)

    def _wanted(self) -> tuple[list[str], dict[str, os.DirEntry[str]]]:
        """The folders, parents first, and the files. What a run writes to ".." is its own too."""
        levels = [self._source]
        while os.path.isdir(above := f"{levels[-1]}/{ABOVE}"):
            levels.append(above)
        depth = max(1, len(levels) - 1)
        self._inner = f"/{HERE}" * depth
        folders = [f"/{HERE}" * level for level in range(depth + 1)]
        files = {}
        pending = list(zip(levels, reversed(folders), strict=False))
        for source, below in pending:
            for entry in os.scandir(source):
                if entry.is_file():
                    files[f"{below}/{entry.name}"] = entry
                elif entry.is_dir() and entry.name != ABOVE:
                    folders.append(f"{below}/{entry.name}")
                    pending.append((entry.path, folders[-1]))
        return folders, files


def copy_file(source: str, target: str, mode: int) -> Stamp:
    """Where the file system can share blocks between files, that takes no time."""
    with NO_FORK:
        try:
            with open(source, "rb") as original, open(target, "wb") as copy:
                fcntl.ioctl(copy, _FICLONE, original.fileno())
        except OSError:
            shutil.copyfile(source, target)
    os.chmod(target, 0o755 if mode & stat.S_IXUSR else 0o644)
    os.utime(target, ns=(_LONG_AGO, _LONG_AGO))
    return stamp_of(os.stat(target))


def remove(folder: str) -> None:
    if os.path.islink(folder):
        return os.unlink(folder)
    shutil.rmtree(folder, ignore_errors=True)
    if os.path.lexists(folder):  # the solver left folders that cannot be read or written
        _unlock(folder)
        shutil.rmtree(folder, ignore_errors=True)


def _unlock(folder: str) -> None:
    try:
        os.chmod(folder, 0o700)
        entries = list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            _unlock(entry.path)
