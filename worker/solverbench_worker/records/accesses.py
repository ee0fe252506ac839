"""What the tracer saw of one run, on its way to the slot: the first access of each kind to each path."""

import os
import stat
from enum import IntEnum
from typing import NamedTuple

MOST_PATHS = 50_000
IMPORT_MARK = "/proc/solverbench-import/"  # a template looks for a file here to say what Python is importing
WAY_OUT = "set observe = false for this program"


class Use(IntEnum):
    READ = 1
    EXECUTE = 2
    LOOK = 3  # stat or access
    LIST = 4
    SEARCH = 5  # listed as Python lists a folder to import from
    FOLLOW = 6  # a link was read, or a folder entered
    CREATE = 7  # nothing of what was there before is left
    MODIFY = 8
    REMOVE = 9
    IMPORT = 10  # the path is a module's name


class Trouble(IntEnum):
    """What stands in the way of observing a run. A later one outranks an earlier one."""

    NONE = 0
    IO_URING = 1
    TOO_MANY = 2
    HIDDEN = 3
    NEW_ROOT = 4
    # From here on, the run is ended at once.
    ALTERS_INSTANCE = 5
    TRACES = 6
    SETUID = 7
    FOREIGN = 8


EXPLANATIONS = {
    Trouble.IO_URING: f"io_uring was refused, as it hides which files are read; if it is needed, {WAY_OUT}",
    Trouble.TOO_MANY: f"it used more than {MOST_PATHS:,} paths; pack them into fewer files, or {WAY_OUT}",
    Trouble.HIDDEN: f"it hid its memory from the tracer; make its file readable, or {WAY_OUT}",
    Trouble.NEW_ROOT: f"it changed its view of the file system, as a container does; {WAY_OUT}",
    Trouble.TRACES: f"it traces processes itself, as LeakSanitizer and debuggers do; {WAY_OUT}",
    Trouble.SETUID: f"it starts a setuid or setgid program, which would lose its rights; {WAY_OUT}",
    Trouble.FOREIGN: f"it makes the system calls of another architecture, as 32-bit programs do; {WAY_OUT}",
}


class Seen(NamedTuple):
    trouble: int
    log: bytes  # encoded accesses
    wrote: bool  # whether any call of the run could have changed a file or a folder


class Access(NamedTuple):
    use: Use
    path: str  # absolute, but as the program spelled it
    mode: int  # of the file at that moment; 0 if there was none
    stamp: tuple[int, ...]  # see machine.file_hashes; empty for a folder that was only looked at


def encode(use: int, path: bytes, status: os.stat_result | None) -> bytes:
    if status is None:
        return b"%d 0\0%b\0" % (use, path)
    if stat.S_ISDIR(status.st_mode) and use not in (Use.LIST, Use.SEARCH):
        return b"%d %d\0%b\0" % (use, status.st_mode, path)
    stamp = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return b"%d %d %d %d %d %d %d\0%b\0" % (use, status.st_mode, *stamp, path)


def decode(log: bytes) -> list[Access]:
    fields = os.fsdecode(log).split("\0")
    accesses = []
    for numbers, path in zip(fields[:-1:2], fields[1::2], strict=True):
        use, mode, *stamp = map(int, numbers.split())
        accesses.append(Access(Use(use), path, mode, tuple(stamp)))
    return accesses
