"""What a run depended on: the files that its process tree read, ran, looked for and wrote.

Paths are logical, since scratch folders, home folders and caches differ between runs and machines:

    {shipped}/bin/s.sh    {beside}/{stem}.dat    {build}/b/solver    ~/.solverrc    /opt/lib/libf.so
    $PATH/minisat (a name resolved through a search path)    $SEAT (an inherited variable)

`{stem}` is the instance's name without its suffix. The instance itself is in the cell's key, and not here.
"""

import hashlib
import json
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Self

from solverbench_worker.errors import SetupError

CHANGED = "changed"  # in place of a hash: the file changed while the run used it. It never holds
STEM = "{stem}"
_FORMAT = 1


class Root(StrEnum):
    """How a logical path begins."""

    SHIPPED = "{shipped}"
    INSTANCE = "{instance}"
    BESIDE = "{beside}"  # the instance's folder
    BUILD = "{build}"
    PYTHON = "{python}"  # the environment in which a Python function runs
    ENVIRONMENT = "{environment}"  # one that we made; only files that were altered since are recorded
    HOME = "~"
    VARIABLE = "$"
    ABSOLUTE = "/"


class Kind(StrEnum):
    """What the run did with a path. The comments say what the entry's value is."""

    READ = "read"  # or executed: the file's SHA-256, or CHANGED
    PRESENT = "present"  # only looked at: "file" or "folder"
    ABSENT = "absent"  # looked for in vain: nothing
    LISTED = "listed"  # a hash of the folder's names
    MODULES = "modules"  # a folder that Python searched: a hash of its names that are among `modules`
    LINK = "link"  # the logical path that it leads to
    FOUND = "found"  # a name on a search path: the SHA-256 of the file that it resolves to, or nothing
    FOUND_AT = "found_at"  # the same, where its place matters too: the file's logical path
    VARIABLE = "variable"  # a salted hash, or nothing if it is not set
    WRITTEN = "written"  # outside the run's own folder, and still there at its end: nothing
    IGNORED = "ignored"  # used, but invalidates nothing: nothing


class Entry(NamedTuple):
    path: str
    kind: Kind
    value: str = ""

    @property
    def root(self) -> Root:
        return next(root for root in Root if self.path.startswith(root))


@dataclass(frozen=True)
class ReadSet:
    """Equal read sets have equal bytes and digests, if they were made by `of`."""

    entries: tuple[Entry, ...] = ()
    modules: tuple[str, ...] = ()  # the top-level Python modules that were imported, or tried
    unobserved: str | None = None  # why the run was not observed, with the way out

    @classmethod
    def of(cls, entries: Iterable[Entry], modules: Iterable[str] = ()) -> Self:
        return cls(tuple(sorted(set(entries))), tuple(sorted(set(modules))))

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self._text()).hexdigest()

    @cached_property
    def files(self) -> dict[str, str]:
        """The SHA-256, or CHANGED, of each file that was read or executed, by logical path."""
        hashed = (Kind.READ, Kind.FOUND)
        return {entry.path: entry.value for entry in self.entries if entry.kind in hashed and entry.value}

    @cached_property
    def written(self) -> frozenset[str]:
        """If any run has one of these among its `files`, state leaks between runs."""
        return frozenset(entry.path for entry in self.entries if entry.kind is Kind.WRITTEN)

    @cached_property
    def changed_midway(self) -> tuple[str, ...]:
        """Files that changed after the run had opened them. It changed those in `written` itself."""
        return tuple(path for path, value in self.files.items() if value == CHANGED)

    @cached_property
    def depends_on_instance(self) -> bool:
        """Whether it must be checked for each instance, and not once."""
        places = (Root.BESIDE, Root.INSTANCE)
        return any(entry.path.startswith(places) or entry.value.startswith(places) for entry in self.entries)

    def to_bytes(self) -> bytes:
        return zlib.compress(self._text())

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        try:
            version, *fields = json.loads(zlib.decompress(stored))
            if version != _FORMAT:
                raise SetupError(f"a stored read set has format {version}; upgrade solverbench to read it")
            rows, modules, unobserved = fields
            entries = tuple(Entry(path, Kind(kind), value) for path, kind, value in rows)
            return cls(entries, tuple(modules), unobserved)
        except (ValueError, TypeError, zlib.error) as error:
            raise SetupError(f"a stored read set is damaged: {error}") from None

    def _text(self) -> bytes:
        fields = [_FORMAT, self.entries, self.modules, self.unobserved]
        return json.dumps(fields, separators=(",", ":")).encode()
