"""A worker's copies of instances and programs, by content hash, under a size cap."""

import fcntl
import hashlib
import os
import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath

from solverbench.campaign import digests
from solverbench.campaign.planned_code import ShippedFile
from solverbench.dispatch import disk_space
from solverbench_analysis.wording import byte_size
from solverbench_worker.errors import SetupError, SlotError

DEFAULT_CAP = 20 * 10**9
FETCH_PATIENCE = 600
STAMP = 10**18  # every file's modification time, so that one stat shows whether a solver wrote to it

Fetch = Callable[[str], Iterable[bytes]]


class FileCache:
    """Several processes may share the folder. An entry is never evicted while one of them holds it."""

    def __init__(self, root: Path, fetch: Fetch, cap: int = DEFAULT_CAP) -> None:
        self.root, self.fetch, self.cap = root.absolute(), fetch, cap
        self.until_trim = 0
        self._holders: dict[int, tuple[int, str]] = {}  # for each lock, its thread and its entry

    @contextmanager
    def folder(
        self, files: Mapping[str, ShippedFile], fetch: Fetch | None = None, size: int = 0
    ) -> Iterator[Path]:
        """A folder that holds these files. With `fetch`, those that it lacks come from there.

        With the `size` of a file, none is fetched for which the disk has no room.
        """
        entry, lock = self._entry(
            [(name, file.sha256, file.executable) for name, file in sorted(files.items())]
        )
        try:
            for name, file in files.items():
                if _stamp(path := f"{entry}/files/{name}") != STAMP:
                    with _turn(f"{entry}/files"):
                        if _stamp(path) != STAMP:
                            self._make_room_for(name, size)
                            self._restore(Path(entry), name, file, fetch or self.fetch)
            yield Path(entry, "files")
        finally:
            self._let_go(lock)

    @contextmanager
    def linked(self, files: Mapping[str, Path]) -> Iterator[Path]:
        """A folder that holds, under these names, files of other entries which the caller holds."""
        entry, lock = self._entry({name: str(path) for name, path in files.items()})
        try:
            for name, source in files.items():
                if _stamp(path := f"{entry}/files/{name}") != STAMP:
                    self._link(source, Path(entry, f"partial-{secrets.token_hex(8)}"), path)
            yield Path(entry, "files")
        finally:
            self._let_go(lock)

    def _link(self, source: Path, partial: Path, target: str) -> None:
        try:
            os.link(source, partial)
            partial.replace(target)
        except OSError as error:
            raise SlotError(
                f"{source.name} cannot be linked in the cache in {self.root}: {error.strerror}"
            ) from None
        finally:
            partial.unlink(missing_ok=True)

    def _entry(self, content: object) -> tuple[str, int]:
        """Its folder, and the lock by which it is held."""
        entry = f"{self.root}/{digests.of_value(content)[:32]}"
        try:
            lock = self._hold(entry)
        except OSError as error:
            raise SlotError(f"the cache in {self.root} cannot be written: {error.strerror}") from None
        self._holders[lock] = threading.get_ident(), entry
        return entry, lock

    def _let_go(self, lock: int) -> None:
        del self._holders[lock]
        os.close(lock)

    def check(self) -> None:
        """Raises SlotError if no file can be written in it."""
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.root).close()
        except OSError as error:
            raise SlotError(f"the cache in {self.root} cannot be written: {error.strerror}") from None

    def _hold(self, entry: str) -> int:
        while True:
            try:
                os.stat(f"{entry}/files")  # a full disk may have left the entry half made
                lock = os.open(f"{entry}/lock", os.O_RDWR | os.O_CREAT, 0o600)
            except FileNotFoundError:
                self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
                os.makedirs(f"{entry}/files", exist_ok=True)
                continue
            fcntl.flock(lock, fcntl.LOCK_SH)
            with suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(lock), os.stat(f"{entry}/lock")):  # or it was evicted meanwhile
                    os.utime(lock)
                    return lock
            os.close(lock)

    def _restore(self, entry: Path, name: str, file: ShippedFile, fetch: Fetch) -> None:
        relative = PurePosixPath(name)
        if relative.is_absolute() or ".." in relative.parts:
            raise SetupError(f'the shipped path "{name}" would leave its folder')
        target, partial = entry / "files" / name, entry / f"partial-{secrets.token_hex(8)}"
        try:
            seen = hashlib.sha256()
            with partial.open("wb") as copy:
                for chunk in fetch(file.sha256):
                    seen.update(chunk)
                    self.until_trim -= copy.write(chunk)
                copy.flush()
                os.fsync(copy.fileno())  # or a power cut could leave an empty file with a good stamp
            if seen.hexdigest() != file.sha256:
                raise SetupError(
                    f"the stored copy of {name} is missing or damaged; submit the campaign again"
                )
            partial.chmod(0o555 if file.executable else 0o444)
            os.utime(partial, ns=(STAMP, STAMP))
            target.parent.mkdir(parents=True, exist_ok=True)
            partial.replace(target)
        except OSError as error:
            raise SlotError(
                f"{name} cannot be written to the cache in {self.root}: {error.strerror}"
            ) from None
        finally:
            partial.unlink(missing_ok=True)
        if self.until_trim <= 0:
            self.until_trim = self.cap // 100
            self._trim(lambda _: self.cap)

    def _make_room_for(self, name: str, size: int) -> None:
        """Evict what it takes. Raises TooLarge if nothing would do, and Crowded if other slots hold too much."""
        if not size or size <= (room := disk_space.room_in(self.root)):
            return
        needed = {entry for thread, entry in list(self._holders.values()) if thread == threading.get_ident()}
        most = room + sum(_size(entry) for entry in self.root.iterdir() if str(entry) not in needed)
        shortage = f"{name} takes {byte_size(size)}, and the disk of the cache in {self.root} has room for"
        if size <= most:
            self._trim(lambda total: int(total - (size - room)))
            if size > (room := disk_space.room_in(self.root)):
                raise disk_space.Crowded(f"{shortage} {byte_size(max(0, room))} while other cells run")
        elif disk_space.is_beyond(self.root, size):
            raise disk_space.TooLarge(f"{shortage} {byte_size(max(0, most))}")

    def user_of(self, *what: str) -> str:
        """A name for this cache's store as a user of something that several stores share."""
        return digests.of_value([os.path.realpath(self.root), *what])[:24]

    def empty(self) -> None:
        """Evict every entry that is not held."""
        with suppress(OSError):
            self._trim(lambda _: -1)

    def make_room(self) -> None:
        """Give up half, since the cap may be more than the disk holds."""
        with suppress(OSError):
            self._trim(lambda total: total // 2)

    def _trim(self, allowed: Callable[[int], int]) -> None:
        """Evict the entries that were used longest ago."""
        entries = [(_stamp(str(entry / "lock")), _size(entry), entry) for entry in self.root.iterdir()]
        total = sum(size for _, size, _ in entries)
        excess = total - allowed(total)
        for _, size, entry in sorted(entries):
            if excess <= 0:
                return
            if entry.name.startswith("evicted-"):  # by a process that was killed, or is at it now
                shutil.rmtree(entry, ignore_errors=True)
                excess -= size
            with suppress(OSError), open(entry / "lock", "r+b") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                evicted = entry.rename(entry.with_name(f"evicted-{secrets.token_hex(8)}"))
                (evicted / "lock").unlink()
                lock.close()  # NFS keeps a folder for as long as a file in it is open
                shutil.rmtree(evicted)
                excess -= size


@contextmanager
def _turn(folder: str) -> Iterator[None]:
    """Let one slot fetch for all that want the same files. One that is stuck holds the others up only so long."""
    deadline = time.monotonic() + FETCH_PATIENCE
    with ExitStack() as stack:
        with suppress(OSError):  # a file system that cannot lock a folder
            stack.callback(os.close, lock := os.open(folder, os.O_RDONLY))
            while time.monotonic() < deadline:
                with suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                time.sleep(0.01)
        yield


def _stamp(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0


def _size(entry: Path) -> int:
    total = 0
    for folder, _, names in os.walk(entry):
        for name in names:
            with suppress(FileNotFoundError):
                total += os.lstat(os.path.join(folder, name)).st_size
    return total
