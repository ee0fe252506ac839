"""Which compilers made a build's programs, as the programs themselves record it."""

import os
import struct
from contextlib import suppress
from pathlib import Path

MOST_FILES = 20_000
_ELF_64_LITTLE_ENDIAN = b"\x7fELF\x02\x01"
_SECTION_TABLE = struct.Struct("<40xQ10xHHH")  # its offset, the size and number of entries, the names' entry
_SECTION = struct.Struct("<I20xQQ")  # the offset of its name, its own offset, its size


def compilers(tree: Path, built_after_ns: int) -> list[str]:
    """The `.comment` sections of the ELF files that the build wrote. GCC, Clang and rustc all sign there."""
    paths = (Path(parent, name) for parent, _, names in os.walk(tree) for name in names)
    found: set[str] = set()
    for _, path in zip(range(MOST_FILES), paths, strict=False):
        with suppress(OSError, ValueError, IndexError, struct.error, OverflowError):
            if path.is_file() and not path.is_symlink() and path.stat().st_ctime_ns >= built_after_ns:
                found.update(_comments(path))
    return sorted(found)


def _comments(path: Path) -> list[str]:
    with path.open("rb") as file:

        def read(offset: int, size: int) -> bytes:
            return os.pread(file.fileno(), min(size, 1 << 20), offset)

        if not (head := read(0, _SECTION_TABLE.size)).startswith(_ELF_64_LITTLE_ENDIAN):
            return []
        start, entry_size, entries, of_names = _SECTION_TABLE.unpack(head)
        sections = [_SECTION.unpack(read(start + n * entry_size, _SECTION.size)) for n in range(entries)]
        names = read(*sections[of_names][1:])
        comments = [
            read(offset, size) for name, offset, size in sections if names.startswith(b".comment\0", name)
        ]
    return [line.decode(errors="replace")[:200] for line in b"\0".join(comments).split(b"\0") if line]
