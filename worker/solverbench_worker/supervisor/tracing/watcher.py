"""What each system call means for the files of a run.

A thread is stopped only before its call. The watcher looks at the file itself, which tells it what the call
will find, and gives it the stamp by which a later replacement is noticed.
"""

import os
import stat
import sys

from solverbench_worker.records import accesses
from solverbench_worker.records.accesses import MOST_PATHS, Trouble, Use
from solverbench_worker.supervisor.tracing import neighbours
from solverbench_worker.supervisor.tracing.calls import Call, Where
from solverbench_worker.supervisor.tracing.kernel import Stopped
from solverbench_worker.supervisor.tracing.log import WROTE, Log

_AT_FDCWD = 2**32 - 100
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_IMPORT_MARK = os.fsencode(accesses.IMPORT_MARK)
_KERNEL_FOLDERS = (b"/proc/", b"/sys/", b"/dev/")
_OWN_DESCRIPTORS = (b"/proc/self/fd/", b"/dev/fd/")


class Watcher:
    """Lives for one run. Its public methods are the actions of `calls.CALLS`."""

    def __init__(self, thread: Stopped, log: Log, instance: bytes) -> None:
        self._thread, self._log = thread, log
        instance, _, self._neighbours = instance.partition(b"\0\0")  # the file that lists them
        self._guarded = instance.split(b"\0") if instance else []  # the instance and its companions
        self._noted: set[tuple[int, bytes]] = set()
        self._paths: set[bytes] = set()
        self._looks: dict[int, tuple[bytes, int]] = {}  # each thread's last path, and how often in a row
        self._made_links = False

    def open(self, call: Call) -> None:
        self._open(self._path(call.where), self._thread.argument(call.flags or 0))

    def open_how(self, call: Call) -> None:
        flags = self._thread.memory(self._thread.argument(call.flags or 0), 8)
        self._open(self._path(call.where), int.from_bytes(flags, sys.byteorder))

    def create(self, call: Call) -> None:
        self._open(self._path(call.where), os.O_WRONLY | os.O_CREAT | os.O_TRUNC)

    def modify(self, call: Call) -> None:
        self._open(self._path(call.where), os.O_WRONLY)

    def look(self, call: Call) -> None:
        path = self._path(call.where)
        last, count = self._looks.get(self._thread.pid, (b"", 0))
        self._looks[self._thread.pid] = path, count + 1 if path == last else 1
        self._note(Use.LOOK, path)

    def execute(self, call: Call) -> None:
        path = self._path(call.where)
        status = _status(path)
        if status and status.st_mode & (stat.S_ISUID | stat.S_ISGID) and _changes_identity(status):
            self._log.report(Trouble.SETUID)
        self._note(Use.EXECUTE, path)

    def list_folder(self, call: Call) -> None:
        """Before Python first lists a folder to import from it, each of its finders looks at it."""
        path = self._path(call.where)
        last, count = self._looks.get(self._thread.pid, (b"", 0))
        if count >= 2 and (last == path or os.path.realpath(last) == path):
            self._note(Use.SEARCH, last)
        else:
            self._note(Use.LIST, path)

    def read_link(self, call: Call) -> None:
        path = self._path(call.where)
        if (Use.FOLLOW, path) not in self._noted and os.path.islink(path):
            self._note(Use.FOLLOW, path)

    def enter(self, call: Call) -> None:
        self._note(Use.FOLLOW, self._path(call.where))

    def make(self, call: Call) -> None:
        self.touch()
        path = self._path(call.where)
        if not os.path.lexists(path):
            self._note(Use.CREATE, path)

    def symlink(self, call: Call) -> None:
        self.make(call)
        target = self._thread.text(self._thread.argument(0))
        self._note(Use.FOLLOW, os.path.join(os.path.dirname(self._path(call.where)), target))
        self._made_links = True

    def link(self, call: Call) -> None:
        self.touch()
        self._note(Use.READ, self._path(call.where))
        self._note(Use.CREATE, self._path(call.target))

    def rename(self, call: Call) -> None:
        source, target = self._path(call.where), self._path(call.target)
        self._guard_name(source)
        self._guard_name(target)
        self._note(Use.READ, source)
        self._note(Use.REMOVE, source)
        self._note(Use.CREATE, target)

    def remove(self, call: Call) -> None:
        path = self._path(call.where)
        self._guard_name(path)
        self._note(Use.REMOVE, path)

    def change_rights(self, call: Call) -> None:
        self._guard_content(self._path(call.where))

    def touch(self, call: Call | None = None) -> None:
        """A run that never gets here has left its folder as it found it."""
        self._log.numbers[WROTE] = True

    def refuse_io_uring(self, call: Call) -> None:
        """A ring of no entries is an error, on which libraries fall back to ordinary calls."""
        self._thread.set_argument(0, 0)
        self._log.report(Trouble.IO_URING)

    def trace(self, call: Call) -> None:
        self._log.report(Trouble.TRACES)

    def change_root(self, call: Call) -> None:
        self._log.report(Trouble.NEW_ROOT)

    def forget(self, pid: int) -> None:
        self._looks.pop(pid, None)

    def _open(self, path: bytes, flags: int) -> None:
        if not flags & _WRITING or flags & os.O_TMPFILE == os.O_TMPFILE:
            return self._note(Use.FOLLOW if flags & (os.O_DIRECTORY | os.O_PATH) else Use.READ, path)
        exists = self._guard_content(path)
        if not exists:
            self._note(Use.CREATE if flags & os.O_CREAT else Use.READ, path)
        elif flags & os.O_EXCL:
            self._note(Use.LOOK, path)
        elif flags & os.O_TRUNC:
            self._note(Use.CREATE, path)
        else:
            if not flags & os.O_WRONLY:
                self._note(Use.READ, path)
            self._note(Use.MODIFY, path)

    def _guard_content(self, path: bytes) -> bool:
        """Report a call that would alter the instance, under any name. Return whether the file exists."""
        if path == b"/dev/null":
            return True
        self.touch()
        if path.startswith(_OWN_DESCRIPTORS):
            path = b"/proc/%d/fd/%b" % (self._thread.pid, path.rpartition(b"/")[2])
        status = _status(path)
        if status is None:
            return False
        is_own = any(os.path.samestat(status, other) for other in filter(None, map(_status, self._guarded)))
        if is_own or neighbours.has_content_of(self._neighbours, path, status):
            self._log.report(Trouble.ALTERS_INSTANCE)
        return True

    def _guard_name(self, path: bytes) -> None:
        """Report a call that would take away the instance's name, or that of a folder above it."""
        self.touch()
        for guarded in self._guarded:
            self._guard_name_of(guarded, path)
        if neighbours.has_name_of(self._neighbours, path):
            self._log.report(Trouble.ALTERS_INSTANCE)

    def _guard_name_of(self, guarded: bytes, path: bytes) -> None:
        folder, name = os.path.split(path.rstrip(b"/"))
        if b"/%b/" % name not in b"%b/%b/" % (guarded, os.path.realpath(guarded)):
            return
        named = os.path.join(os.path.realpath(folder), name) + b"/"
        above, own_name = os.path.split(guarded)
        for spelling in (os.path.realpath(above) + b"/" + own_name, os.path.realpath(guarded)):
            if (spelling + b"/").startswith(named):
                self._log.report(Trouble.ALTERS_INSTANCE)

    def _path(self, where: Where) -> bytes:
        thread = self._thread
        folder, name = where
        path = b"" if name is None else thread.text(thread.argument(name))
        if path.startswith(b"/"):
            return path
        descriptor = _AT_FDCWD if folder is None else thread.argument(folder) & 0xFFFFFFFF
        if descriptor != _AT_FDCWD:
            start = os.readlink(b"/proc/%d/fd/%d" % (thread.pid, descriptor))
        else:
            start = os.readlink(b"/proc/%d/cwd" % thread.pid)
        if not start.startswith(b"/") or (not path and descriptor == _AT_FDCWD):
            raise FileNotFoundError  # a pipe, a socket or an empty name
        return start.rstrip(b"/") + b"/" + path if path else start

    def _note(self, use: int, path: bytes) -> None:
        if (use, path) in self._noted or path in self._guarded:
            return
        of_the_kernel = path.startswith(_KERNEL_FOLDERS) and not path.startswith(b"/dev/shm/")
        if of_the_kernel and path.startswith(_IMPORT_MARK):
            use, path = Use.IMPORT, path.removeprefix(_IMPORT_MARK)
        elif of_the_kernel:
            use, path = Use.LOOK, path[: path.index(b"/", 1)]
        if (use, path) in self._noted:
            return
        if len(self._paths) >= MOST_PATHS:
            return self._log.report(Trouble.TOO_MANY)
        self._paths.add(path)
        self._noted.add((use, path))
        self._log.append(accesses.encode(use, path, None if of_the_kernel else _status(path)))
        if self._made_links and not of_the_kernel and use != Use.REMOVE:
            # The run's own link may lead to a file that is not its own, and be gone by the end.
            self._note(use, os.path.realpath(path))


def _status(path: bytes) -> os.stat_result | None:
    try:
        return os.stat(path)
    except OSError:
        return None


def _changes_identity(status: os.stat_result) -> bool:
    if not stat.S_ISREG(status.st_mode):
        return False
    other_user = status.st_mode & stat.S_ISUID and status.st_uid != os.geteuid()
    other_group = status.st_mode & stat.S_ISGID and status.st_gid not in (os.getegid(), *os.getgroups())
    return bool(other_user or other_group)
