"""Files that the kernel opens to start a program, with no system call that a tracer could see."""

import functools
import os
import struct
import sys

from solverbench_worker.records.job import Program

_PT_INTERP = 3
_MOST_NESTED = 5


def of_program(path: str, folder: str) -> list[str]:
    """A script's interpreter, that one's own, and so on to the dynamic loader. `folder` is the run's."""
    found: list[str] = []
    while len(found) < _MOST_NESTED and (name := _named_by(path)):
        path = os.path.join(folder, os.fsdecode(name))
        found.append(path)
    return found


def of_python(program: Program) -> list[str]:
    """The Python that a template was running before it was traced, or to which an environment's leads."""
    if python := program.interpreter:
        if program.environment:
            return [os.path.realpath(python.path), *python.libraries]
        return [python.path, *python.libraries] if program.python else []
    return _our_python() if program.python else []


@functools.cache
def _our_python() -> list[str]:
    """By its usual name."""
    usual = f"{sys.prefix}/bin/python{sys.version_info.major}.{sys.version_info.minor}"
    with open("/proc/self/maps", encoding="utf-8", errors="surrogateescape") as maps:
        mapped = {line[line.index("/") :].strip() for line in maps if "/libpython3" in line}
    return [usual if os.path.exists(usual) else sys.executable, *filter(os.path.exists, mapped)]


def _named_by(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            head = file.read(256)
            if head.startswith(b"#!"):
                return next(iter(head[2:].partition(b"\n")[0].partition(b"\0")[0].split()), None)
            if not head.startswith(b"\x7fELF\x02\x01"):  # 64 bits, little-endian
                return None
            table, size, count = struct.unpack_from("<Q14xHH", head, 32)
            for index in range(count):
                file.seek(table + index * size)
                kind, offset, length = struct.unpack("<I4xQ16xQ", file.read(40))
                if kind == _PT_INTERP:
                    file.seek(offset)
                    return file.read(min(length, 4096)).partition(b"\0")[0]
    except (OSError, ValueError, struct.error):
        pass
    return None
