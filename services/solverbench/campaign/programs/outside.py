"""Data files that a program names by absolute path, and so uses in place.

An edit to one that it reads must change its cells, and a line added to its log must not. Only running it tells
the two apart. What runs were seen to write is remembered on the machine, to which such a path belongs.
"""

import json
import os
import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from solverbench.campaign import digests
from solverbench.settings.folders import cache_folder

BLANK = ""  # in place of the hash of a file that is missing, empty or no file
OUTPUT_SUFFIXES = (".log", ".out", ".err", ".pid", ".lock", ".tmp")
UNLIMITED_SECONDS = 86_400


def digest(path: str) -> str:
    """What stands for the file in a program's hash. One that runs write keeps the value that it had before."""
    if (before := written(path)) is not None:
        return before
    version = _version(path)
    if version is None or path.lower().endswith(OUTPUT_SUFFIXES):
        return BLANK
    if _filled_by_a_killed_run(path, version[-1] / 1e9):
        learn(path, BLANK)
        return BLANK
    return digests.of_file(path)


def written(path: str) -> str | None:
    """What stands for a file that runs write. None for any other."""
    try:
        return _note(path).read_text()
    except OSError:
        return None


def is_output(path: str) -> bool:
    return written(path) is not None


def learn(path: str, stand_in: str) -> None:
    """Take over what a worker elsewhere has seen."""
    _remember(_note(path), stand_in)


@contextmanager
def watching(files: Mapping[str, str], seconds: float | None) -> Iterator[list[str]]:
    """Around a run of at most `seconds`. Afterwards the list holds the inputs that are not as submitted."""
    unknown = {
        path: submitted
        for path, submitted in files.items()
        if not path.lower().endswith(OUTPUT_SUFFIXES) and not is_output(path)
    }
    before = {path: _version(path) for path in unknown}
    # One change to a file with content may be the user's edit. Another in a later run is the program's.
    certain = {path for path, was in unknown.items() if not was or _note(path, was).exists()}
    under_way = None
    if blank := [path for path, was in unknown.items() if not was]:
        under_way = _memory() / "runs" / secrets.token_hex(8)
        _remember(under_way, json.dumps([time.time() + (seconds or UNLIMITED_SECONDS), blank]))
    edited: list[str] = []
    try:
        yield edited
    finally:
        for path, submitted in unknown.items():
            if (version := _version(path)) != before[path]:
                _remember(_note(path) if path in certain else _note(path, submitted), submitted)
            elif submitted and (version is None or digest(path) != submitted):
                edited.append(path)
        if under_way:
            with suppress(OSError):
                under_way.unlink()


def _filled_by_a_killed_run(path: str, modified: float) -> bool:
    for run in (_memory() / "runs").glob("*"):
        with suppress(OSError, ValueError):
            until, blank = json.loads(run.read_text())
            if path in blank and run.stat().st_mtime <= modified <= until:
                return True
    return False


def _version(path: str) -> tuple[int, int, int] | None:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None
    try:
        stat = os.stat(path)
    except FileNotFoundError:
        return None
    return (stat.st_ino, stat.st_size, stat.st_mtime_ns) if stat.st_size else None


def _memory() -> Path:
    return cache_folder() / "written"


def _note(*about: str) -> Path:
    return _memory() / digests.of_value(about)[:32]


def _remember(note: Path, text: str) -> None:
    """Without the note, cells run again, which is safe."""
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        partial = note.with_name(f".{secrets.token_hex(8)}")
        partial.write_text(text)
        partial.replace(note)
