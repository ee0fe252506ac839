"""The working folder of an attempt."""

import contextlib
import os
import shutil
import stat

SOLUTION = "solverbench-solution.txt"
ABOVE = "_above_"  # stands for ".." in a shipped path, which may not leave its folder
_HERE = "solverbench-here"
_COPY_BELOW, _COPY_MOST = 1_000_000, 100  # bytes of a file, and entries of its folder
_FULL_BELOW = 65_536
_LARGE = 100_000_000


class Scratch:
    """Gives each attempt a folder at a new path, holding only the program's shipped files.

    One directory is emptied and renamed, because on some disks removing one takes longer than a short run.
    """

    def __init__(self, parent: str) -> None:
        self._parent, self._spare = parent, f"{parent}/spare"
        self._count = 0
        self._links: dict[str, str] | None = None  # those in the spare directory, if there is one

    def take(self, shipped: str | os.PathLike[str]) -> str:
        source = os.path.abspath(shipped)
        if os.path.isdir(f"{source}/{ABOVE}"):
            self._count += 1
            return _nest(f"{self._parent}/{self._count}", source)
        wanted, copied = _sort(source)
        self._count += 1
        folder, links, self._links = f"{self._parent}/{self._count}", self._links, None
        if links is None:
            os.mkdir(folder, 0o700)
        else:
            os.rename(self._spare, folder)
        if links != wanted:
            for name in links or ():
                os.unlink(f"{folder}/{name}")
            for name, target in wanted.items():
                os.symlink(target, f"{folder}/{name}")
        _copy(copied, folder)
        return folder

    def give_back(self, folder: str) -> None:
        if folder.endswith(f"/{_HERE}"):
            return remove(f"{self._parent}/{os.path.relpath(folder, self._parent).partition('/')[0]}")
        links = {}
        try:
            if os.lstat(folder).st_mode != stat.S_IFDIR | 0o700:
                raise NotADirectoryError(folder)
            for entry in list(os.scandir(folder)):
                if entry.is_symlink():
                    links[entry.name] = os.readlink(entry)
                else:
                    os.unlink(entry)
            os.rename(folder, self._spare)
            self._links = links
        except OSError:  # it holds folders, or is no longer as we made it
            remove(folder)


def _sort(source: str) -> tuple[dict[str, str], dict[str, str]]:
    """What to link to, and what to copy, by name.

    A small data file may be the out.txt of a trial by hand, which every run will write and read back.
    """
    links: dict[str, str] = {}
    copies: dict[str, str] = {}
    entries = list(os.scandir(source))
    for entry in entries:
        (copies if len(entries) <= _COPY_MOST and _is_small_data(entry) else links)[entry.name] = entry.path
    return links, copies


def _is_small_data(entry: os.DirEntry[str]) -> bool:
    if entry.is_dir():
        return entry.name != ABOVE and bool(_sort(entry.path)[1])
    status = entry.stat()
    is_code = status.st_mode & stat.S_IXUSR or entry.name.endswith((".py", ".so"))
    return status.st_size < _COPY_BELOW and not is_code


def _copy(copies: dict[str, str], folder: str) -> None:
    for name, path in copies.items():
        (_mirror if os.path.isdir(path) else shutil.copyfile)(path, f"{folder}/{name}")


def _mirror(source: str, folder: str) -> str:
    os.mkdir(folder, 0o700)
    links, copies = _sort(source)
    for name, target in links.items():
        os.symlink(target, f"{folder}/{name}")
    _copy(copies, folder)
    return folder


def _nest(top: str, source: str) -> str:
    """Lay the files out in folders within folders, so that a path through ".." leads where it did."""
    above = f"{source}/{ABOVE}"
    return _mirror(source, f"{_nest(top, above)}/{_HERE}" if os.path.isdir(above) else top)


def remove(folder: str) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if os.path.lexists(folder):  # the solver left folders that cannot be read or written
        with contextlib.suppress(OSError):
            _unlock(folder)
        shutil.rmtree(folder, ignore_errors=True)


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


def _unlock(folder: str) -> None:
    os.chmod(folder, 0o700)
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            _unlock(entry.path)
