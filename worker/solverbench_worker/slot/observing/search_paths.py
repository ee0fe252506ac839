"""Entries for names that were resolved through a search path, which counts by what it gives."""

import os
import re
import stat
from collections.abc import Callable

from solverbench_worker.records.read_set import Entry, Kind
from solverbench_worker.slot.observing import ignored, library_cache, values
from solverbench_worker.slot.observing.places import Places, is_within
from solverbench_worker.slot.observing.usage import Usage

_LIBRARY = re.compile(r".+\.so(\.\d+)*")
_FOR_THIS_PROCESSOR = re.compile(r"/(glibc-hwcaps|tls|x86_64|aarch64|haswell|avx512_1|xeon_phi|atomics)(/|$)")

# Variables that a runtime consults without a trace in the file system, by a file that the runtime loads.
_RUNTIMES = {
    "libjvm.so": ("JAVA_HOME", "CLASSPATH"),
    "libR.so": ("R_HOME", "R_LIBS", "R_LIBS_USER"),
    "libjulia": ("JULIA_DEPOT_PATH", "JULIA_PROJECT"),
    "encodings": ("PYTHONHOME", "PYTHONUSERBASE"),
}
_RESOLVED_BY_NAME = ("PATH", "LD_LIBRARY_PATH", "PYTHONPATH", "HOME")


class SearchPaths:
    """Takes out of `paths` the accesses that a search explains, and gives entries in their place."""

    def __init__(self, paths: dict[str, Usage], places: Places, hash_of: Callable[[str, Usage], str]) -> None:
        self._paths, self._places, self._hash_of = paths, places, hash_of
        self._entries: list[Entry] = []
        self._found: list[tuple[str, str]] = []

    def entries(self) -> list[Entry]:
        self._place_variables()
        self._programs()
        self._libraries()
        for name, path in self._found:
            if self._place_matters(path):
                self._entries.append(Entry(name, Kind.FOUND_AT, values.place_of(path, self._places)))
        return self._entries

    def _programs(self) -> None:
        folders = self._places.search_path("PATH")
        names = [os.path.basename(path) for path in self._paths if os.path.dirname(path) in folders[:1]]
        for name in names:
            tried: list[str] = []
            for folder in dict.fromkeys(folders):
                path = f"{folder}/{name}"
                if (usage := self._paths.get(path)) is None or usage.is_written:
                    break  # so this was no search
                if stat.S_ISREG(usage.mode) and usage.mode & 0o111:
                    # In the first folder, it may as well have been named by its whole path.
                    self._note_found(f"$PATH/{name}", path, keep=not tried)
                    self._drop_absent(tried)
                    break
                tried.append(path)
            else:
                self._entries.append(Entry(f"$PATH/{name}", Kind.FOUND))
                self._drop_absent(tried)

    def _libraries(self) -> None:
        folders = self._places.search_path("LD_LIBRARY_PATH")
        libraries = [path for path in self._paths if _LIBRARY.fullmatch(path)]
        names = {os.path.basename(path) for path in libraries if os.path.dirname(path) in folders}
        names |= {name for name in map(os.path.basename, libraries) if name.startswith("lib")}
        for name in names:
            candidates = [f"{folder}/{name}" for folder in folders]
            tried = [path for path in candidates if path in self._paths]
            found = next((path for path in tried if self._paths[path].is_read), None)
            if found:
                self._note_found(f"$LD_LIBRARY_PATH/{name}", found, keep=False)
            elif not ignored.group_of(f"/lib/{name}"):
                self._note_not_found(name, bool(tried))
            self._drop_absent(tried)
        for path in list(self._paths):
            if any(is_within(path, f) and _FOR_THIS_PROCESSOR.match(path, len(f)) for f in folders):
                if self._paths[path].is_read:
                    self._note_variable("LD_LIBRARY_PATH")
                self._drop_absent([path])
            elif path in folders and not self._paths[path].uses & values.LISTINGS:
                del self._paths[path]

    def _note_not_found(self, name: str, was_tried: bool) -> None:
        if was_tried or not values.resolve("LD_LIBRARY_PATH", name, self._places):
            self._entries.append(Entry(f"$LD_LIBRARY_PATH/{name}", Kind.FOUND))
        cached = library_cache.find(name)
        if cached is None or cached in self._paths:
            logical = f"${library_cache.VARIABLE}/{name}"
            self._entries.append(Entry(logical, Kind.FOUND_AT, values.place_of(cached, self._places)))

    def _note_found(self, name: str, path: str, keep: bool) -> None:
        usage = self._paths[path]
        if usage.is_written:
            return
        self._entries.append(Entry(name, Kind.FOUND, self._hash_of(path, usage)))
        self._found.append((name, path))
        if not keep and not os.path.islink(path):
            del self._paths[path]

    def _place_matters(self, path: str) -> bool:
        """A program that uses files around it, as Python does in its environment, is another one elsewhere."""
        around = os.path.dirname(os.path.realpath(os.path.dirname(path)))
        others = [
            other for other, usage in self._paths.items() if other != path and not stat.S_ISDIR(usage.mode)
        ]
        others = [other for other in others if not self._places.logical(other).startswith("{")]
        return os.path.islink(path) or any(is_within(other, around) for other in others)

    def _place_variables(self) -> None:
        """Such as JAVA_HOME. One counts if the run used a file where it points, or a runtime that reads it."""
        for variable, value in self._places.from_the_worker.items():
            places = [part.removesuffix("*").rstrip("/") for part in value.split(":") if part.startswith("/")]
            if variable not in _RESOLVED_BY_NAME and self._used_any(variable, places):
                self._note_variable(variable)
        for name in map(os.path.basename, self._paths):
            for variable in _RUNTIMES.get(name) or _RUNTIMES.get(name.partition(".")[0], ()):
                self._note_variable(variable)

    def _used_any(self, variable: str, places: list[str]) -> bool:
        if variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
            return False  # activating one also sets PATH, and that is how its programs are found
        used = [path for path, usage in self._paths.items() if usage.is_read]
        return any(is_within(path, place) for place in places for path in used)

    def _note_variable(self, variable: str) -> None:
        name = f"${variable}"
        self._entries.append(Entry(name, Kind.VARIABLE, values.current(Kind.VARIABLE, name, self._places)))

    def _drop_absent(self, paths: list[str]) -> None:
        for path in paths:
            if path in self._paths and not self._paths[path].mode:
                del self._paths[path]
