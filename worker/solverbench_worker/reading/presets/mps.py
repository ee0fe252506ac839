"""The two things about an MPS file that cbc and glpsol do not find out for themselves: its sense and its layout."""

import functools
import gzip
import itertools
import re
import shutil
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path

_COPY = "solverbench-instance.mps"
_HEADER_LINES = 10_000

# The six fields of the fixed layout start in columns 2, 5, 15, 25, 40 and 50.
_FIXED = re.compile(rb" (.{2}) (.{8})  (.{8})  (.{12})   (.{8})  (.{12}) *")
_FIXED_WIDTH = 61
_NEEDED_FIELDS = {b"ROWS": (0, 1), b"COLUMNS": (2, 3), b"RHS": (2, 3), b"RANGES": (2, 3), b"BOUNDS": (0, 2)}


@dataclass(frozen=True)
class SenseSection:
    maximise: bool
    lines: tuple[int, ...]  # the heading's number and the value's, from 0; one number if they share a line


def suffix(path: Path) -> str:
    """Both solvers unpack gzip themselves."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def sense_section(path: Path) -> SenseSection | None:
    """The OBJSENSE section, which comes before the rows."""
    heading: tuple[int, ...] = ()
    for number, line in enumerate(itertools.islice(_lines(path), _HEADER_LINES)):
        words = line.upper().split()
        if not words or line.startswith(b"*"):
            continue
        if words[0] == b"OBJSENSE" and len(words) == 1:
            heading = (number,)
        elif (heading or words[0] == b"OBJSENSE") and words[-1].startswith((b"MAX", b"MIN")):
            return SenseSection(words[-1].startswith(b"MAX"), (*heading, number))
        elif words[0] != b"NAME":
            return None
    return None


def without_sense(path: Path, section: SenseSection, folder: Path) -> Path:
    """A copy in which the section is a comment, so that the solver's messages give the same line numbers."""
    with _open(path) as source, (folder / _COPY).open("wb") as copy:
        for number in range(section.lines[-1] + 1):
            copy.write((b"*" if number in section.lines else b"") + source.readline())
        shutil.copyfileobj(source, copy)
    return folder / _COPY


def needs_fixed_layout(path: Path) -> bool:
    """Whether every line keeps to the fixed columns, and some name is blank or holds a space."""
    try:
        facts = path.stat()
    except OSError:
        return False
    return _needs_fixed_layout(path, facts.st_size, facts.st_mtime_ns)


@functools.lru_cache(maxsize=1024)
def _needs_fixed_layout(path: Path, _size: int, _changed: int) -> bool:
    needed: tuple[int, ...] = ()
    free_would_fail = False
    for whole_line in _lines(path):
        line = whole_line[:72].partition(b" $")[0].rstrip()
        if not line or line.startswith(b"*") or b"'MARKER'" in line:
            continue
        if not line[:1].isspace():
            needed = _NEEDED_FIELDS.get(line.split()[0], ())
        elif needed:
            match = _FIXED.fullmatch(line.ljust(_FIXED_WIDTH))
            fields = [field.strip() for field in match.groups()] if match else []
            if not fields or not all(fields[index] for index in needed):
                return False
            free_would_fail = free_would_fail or not fields[1] or any(b" " in field for field in fields)
    return free_would_fail


def _open(path: Path) -> BufferedIOBase:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _lines(path: Path) -> Iterator[bytes]:
    """A file that cannot be read is left for the solver to report."""
    try:
        with _open(path) as file:
            yield from file
    except (OSError, EOFError, zlib.error):
        return
