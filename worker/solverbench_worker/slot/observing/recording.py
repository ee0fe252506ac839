"""Making a run's read set from what the tracer saw."""

import os
import re
import stat
from collections.abc import Iterator
from functools import cached_property

from solverbench_worker.machine import file_hashes
from solverbench_worker.records import accesses
from solverbench_worker.records.accesses import Use
from solverbench_worker.records.read_set import CHANGED, STEM, Entry, Kind, ReadSet, Root
from solverbench_worker.slot.observing import ignored, interpreters, python_imports, values
from solverbench_worker.slot.observing.places import Places, is_within
from solverbench_worker.slot.observing.search_paths import SearchPaths
from solverbench_worker.slot.observing.usage import Scene, Usage, Usages

_CODE = re.compile(r"(\.py|\.so[.\d]*|/pyvenv\.cfg)$")


class Recording:
    """One read set, with the stamps of the files on which its values rest."""

    def __init__(self, log: bytes, scene: Scene, places: Places) -> None:
        self.program = places.program
        self._places, self._scene = places, scene
        self._stamps: dict[str, tuple[int, ...]] = {}
        self._usages = usages = Usages(accesses.decode(log), scene, places)
        starts_programs = any(Use.EXECUTE in usage.uses for usage in usages.paths.values())
        for path in interpreters.of_python(places.program):
            usages.add(path, Use.READ)
        self._searched = python_imports.searched_folders(usages)
        self._modules: set[str] = set()
        if self._searched:
            self._modules = python_imports.modules_asked_for(usages, self._searched, starts_programs)
        self._written: set[str] = set()
        self._around_data: set[str] = set()  # the folders one and two levels above its data files
        entries = list(self._entries())
        self.read_set = ReadSet.of(entries, self._modules)

    def is_current(self, apart_from: "Recording | None" = None) -> bool:
        """Whether its files are untouched since."""
        paths = self._stamps.keys() - apart_from._stamps.keys() if apart_from else self._stamps
        return all(_stamp(path) == self._stamps[path] for path in paths)

    def can_serve_again(self) -> bool:
        """Whether a run with the same log has the same read set, as long as this is current."""
        return not self.read_set.changed_midway and self.is_settled()

    def is_settled(self) -> bool:
        """Whether any further change to its files would show in their stamps."""
        return all(len(stamp) == 5 and file_hashes.is_settled(stamp) for stamp in self._stamps.values())

    def suits(self, places: Places) -> bool:
        """Whether its paths have the same logical names beside another instance."""
        if self._names_its_instance:
            return (places.instance, places.companions) == (self._places.instance, self._places.companions)
        if places.beside == self._places.beside:
            return True
        if self.read_set.depends_on_instance:
            return False
        return places.beside not in self._folders and os.path.dirname(places.beside) not in self._around_data

    @cached_property
    def without_stamped(self) -> ReadSet:
        """Its read set, less the entries whose values cannot change while it is current."""

        def is_stamped(entry: Entry) -> bool:
            if entry.kind not in (Kind.READ, Kind.MODULES) or entry.root is Root.VARIABLE:
                return False
            return self._places.real(entry.path) in self._stamps

        rest = tuple(entry for entry in self.read_set.entries if not is_stamped(entry))
        return ReadSet(rest, self.read_set.modules)

    @cached_property
    def _names_its_instance(self) -> bool:
        by_stem = any(STEM in entry.path for entry in self.read_set.entries)
        own_files = [self._places.instance, *self._places.companions]
        return by_stem or not self._usages.paths.keys().isdisjoint(own_files)

    @cached_property
    def _folders(self) -> set[str]:
        return _with_parents(list(self._usages.paths))

    def _entries(self) -> Iterator[Entry]:
        places, paths = self._places, {}
        environment = places.folders.get(Root.ENVIRONMENT)
        made = os.stat(environment).st_mtime_ns if environment else 0
        for path, usage in self._usages.paths.items():
            if group := ignored.group_of(path):
                yield Entry(f"/[{group}]", Kind.IGNORED)
            elif environment and is_within(path, environment) and _is_as_installed(usage, made):
                continue  # the pinned versions, which are in the cell's key, stand for it
            elif ignored.is_listed(places.program.ignore, places.logical(path), path):
                yield Entry(places.logical(path), Kind.IGNORED)
            elif path != places.instance and path not in places.companions:
                paths[path] = usage
        self._written = {
            places.logical(path) for path, usage in paths.items() if self._is_output(path, usage)
        }
        yield from (Entry(path, Kind.WRITTEN) for path in self._written)
        for name in places.program.inherit_env:
            if name not in ("PATH", "LD_LIBRARY_PATH", "PYTHONPATH"):
                yield self._entry(Kind.VARIABLE, f"${name}")
        if self._searched:
            yield self._entry(Kind.MODULES, values.PYTHONPATH)
        yield from SearchPaths(paths, places, self._hash).entries()
        if self._reads_around_the_instance(paths):
            yield self._entry(Kind.FOUND_AT, Root.BESIDE.value)
        implied = self._implied_folders(paths)
        python_path = places.search_path("PYTHONPATH") if self._searched else []
        for path, usage in paths.items():
            if stat.S_ISDIR(usage.mode):
                yield from self._of_folder(path, usage, path in python_path, path in implied)
            elif usage.mode or (path not in implied and path not in python_path):
                yield from self._of_file(path, usage)

    def _of_file(self, path: str, usage: Usage) -> Iterator[Entry]:
        logical = self._places.logical(path)
        if usage.is_read:
            if self._is_shipped(path) and not os.path.isfile(path):
                return  # the import of a Python program made it
            yield Entry(logical, Kind.READ, self._hash(path, usage))
        elif usage.is_written:
            return  # whether its own output was there before is of no account
        elif not usage.mode:
            yield Entry(logical, Kind.ABSENT)
        elif stat.S_ISREG(usage.mode) and (os.path.exists(path) or not self._is_shipped(path)):
            yield Entry(logical, Kind.PRESENT, "file")
        # A program finds the files around it from where it really is.
        if not usage.uses.isdisjoint((Use.FOLLOW, Use.EXECUTE)) and self._leads_elsewhere(path):
            yield self._entry(Kind.LINK, logical)

    def _of_folder(self, path: str, usage: Usage, on_python_path: bool, implied: bool) -> Iterator[Entry]:
        logical = self._places.logical(path)
        listed = not usage.uses.isdisjoint(values.LISTINGS)
        if listed:
            self._stamps[path] = _stamp(path)
        if path in self._searched:
            listed = Use.LIST in usage.uses and not python_imports.listed_for_packages(path, self._usages)
            if not on_python_path:
                yield self._entry(Kind.MODULES, logical)
        elif not (listed or implied or on_python_path or usage.is_written) and os.path.isdir(path):
            yield Entry(logical, Kind.PRESENT, "folder")
        if listed:
            yield self._entry(Kind.LISTED, logical)
        if Use.FOLLOW in usage.uses and self._leads_elsewhere(path) and not self._holds_a_root(path):
            yield self._entry(Kind.LINK, logical)

    def _entry(self, kind: Kind, logical: str) -> Entry:
        return Entry(logical, kind, values.current(kind, logical, self._places, self._modules, self._written))

    def _hash(self, path: str, usage: Usage) -> str:
        """The hash of what the run opened, and not of a file that has taken its place since."""
        stamp, digest = file_hashes.stamped_sha256(path) or ((), "")
        self._stamps[path] = stamp
        if self._is_shipped(path):
            return digest
        if not stamp:  # gone, or else there but closed to us and to the run alike
            return "" if _stamp(path) == usage.stamp else CHANGED
        if stamp == usage.stamp or _was_only_linked(path, usage.stamp, stamp):
            return digest
        known = file_hashes.remembered(usage.stamp) if usage.stamp else None  # type: ignore[arg-type]
        return digest if known == digest else CHANGED

    def _is_output(self, path: str, usage: Usage) -> bool:
        if not usage.is_written or self._is_shipped(path):
            return False
        altered = _stamp(path) != usage.stamp  # a database may be opened for writing, and only read
        return altered and (usage.is_read or os.path.isfile(path))

    def _reads_around_the_instance(self, paths: dict[str, Usage]) -> bool:
        """Such a file, as ../domain.pddl, may have been found from the instance, or by its own path."""
        places = self._places
        for path, usage in paths.items():
            is_data = usage.is_read and Use.EXECUTE not in usage.uses and not _CODE.search(path)
            if is_data and not places.logical(path).startswith("{"):
                self._around_data |= {os.path.dirname(path), os.path.dirname(os.path.dirname(path))}
        self._around_data -= {"/", "/tmp", places.folders.get(Root.HOME)}
        return self._usages.went_above_the_instance or os.path.dirname(places.beside) in self._around_data

    def _is_shipped(self, path: str) -> bool:
        return is_within(path, self._places.shipped)

    def _leads_elsewhere(self, path: str) -> bool:
        """Whether there is a link on the way from its root."""
        roots = [
            root for root in (self._places.shipped, *self._places.folders.values()) if is_within(path, root)
        ]
        root = max(roots, key=len, default="")
        return (
            os.path.exists(path)
            and os.path.realpath(path) != (root and os.path.realpath(root)) + path[len(root) :]
        )

    def _holds_a_root(self, path: str) -> bool:
        places = self._places
        roots = (self._scene.scratch, places.shipped, *places.folders.values())
        return any(is_within(root, path) for root in roots)

    def _implied_folders(self, paths: dict[str, Usage]) -> set[str]:
        """Those above a file or a root. Programs look at them on their way, and a moved folder has others."""
        places = self._places
        pending = [os.path.dirname(path) for path, usage in paths.items() if usage.mode or usage.is_written]
        return _with_parents([*pending, self._scene.scratch, places.shipped, *places.folders.values()])


def _is_as_installed(usage: Usage, made: int) -> bool:
    return not usage.is_written and not (usage.is_read and usage.stamp and usage.stamp[-1] > made)


def _with_parents(paths: list[str]) -> set[str]:
    found = {"/"}
    for path in paths:
        while path and path not in found:
            found.add(path)
            path = os.path.dirname(path)
    return found


def _was_only_linked(path: str, before: tuple[int, ...], now: tuple[int, ...]) -> bool:
    """A new hard link, such as uv makes for each environment, moves a file's ctime and nothing else."""
    try:
        return before[:-1] == now[:-1] and os.stat(path).st_nlink > 1
    except OSError:
        return False


def _stamp(path: str) -> tuple[int, ...]:
    try:
        return file_hashes.stamp_of(os.stat(path))
    except OSError:
        return ()
