"""The table that ldconfig keeps, by which the loader finds a library that no search path holds."""

import functools
import os
import struct

from solverbench_worker.machine.file_hashes import Stamp, stamp_of

FILE = "/etc/ld.so.cache"
VARIABLE = "ld.so.cache"  # its name in a read set, as if it were a search path
_MAGIC = b"glibc-ld.so.cache1.1"
_COUNT_AT, _ENTRIES_AT, _ENTRY = 20, 48, struct.Struct("<iII12x")
_OWN_ARCHITECTURE = {"x86_64": 0x303, "aarch64": 0xA03}.get(os.uname().machine)


def find(name: str) -> str | None:
    try:
        return _table(stamp_of(os.stat(FILE))).get(name)
    except (OSError, ValueError, struct.error):
        return None


@functools.lru_cache(maxsize=1)
def _table(stamp: Stamp) -> dict[str, str]:
    with open(FILE, "rb") as file:
        content = file.read()
    content = content[content.index(_MAGIC) :]  # a table in an older format may come first

    def text(start: int) -> str:
        return os.fsdecode(content[start : content.index(b"\0", start)])

    (count,) = struct.unpack_from("<I", content, _COUNT_AT)
    table: dict[str, str] = {}
    for flags, name, path in _ENTRY.iter_unpack(content[_ENTRIES_AT : _ENTRIES_AT + count * _ENTRY.size]):
        if flags == _OWN_ARCHITECTURE:
            table.setdefault(text(name), text(path))
    return table
