"""From the tracer's list of accesses to what a run did with each path."""

import os
import stat
from collections.abc import Iterable
from dataclasses import dataclass, field

from solverbench_worker.machine import private_copy, scratch
from solverbench_worker.machine.file_hashes import stamp_of
from solverbench_worker.records.accesses import Access, Use
from solverbench_worker.slot.observing import interpreters
from solverbench_worker.slot.observing.places import Places, is_within

_WRITES = (Use.CREATE, Use.MODIFY, Use.REMOVE)


@dataclass
class Usage:
    mode: int  # these two are from the run's first sight of the path; the mode is 0 if nothing was there
    stamp: tuple[int, ...]
    uses: set[Use] = field(default_factory=set)  # of what was there before, and not of what the run put there

    @property
    def is_read(self) -> bool:
        return stat.S_ISREG(self.mode) and not self.uses.isdisjoint((Use.READ, Use.EXECUTE))

    @property
    def is_written(self) -> bool:
        return not self.uses.isdisjoint(_WRITES)


@dataclass(frozen=True)
class Scene:
    """The folders that a run saw in place of the real ones."""

    scratch: str  # holds all of the others
    folder: str  # the run's own copy of the shipped files
    import_folder: str | None = None  # that of a Python program's template
    instance_copy: tuple[str, str] | None = None  # a folder of links, and the folder for which it stands


class Usages:
    """By path: a private copy has the path of its original."""

    def __init__(self, accesses: Iterable[Access], scene: Scene, places: Places) -> None:
        self.paths: dict[str, Usage] = {}
        self.imported: set[str] = set()
        self.went_above_the_instance = False
        self._scene, self._places = scene, places
        self.words = places.program.command or ()
        self._replaced: set[str] = set()
        spawner = not places.program.python  # a command is started by our own `setsid`
        for access in accesses:
            if spawner and access.use is Use.EXECUTE and access.path.endswith("/setsid"):
                spawner = False
                continue
            if access.use is Use.IMPORT:
                self.imported.add(access.path)
            else:
                self._take(access)
        for path, usage in list(self.paths.items()):
            if Use.EXECUTE in usage.uses and usage.is_read:
                for interpreter in interpreters.of_program(path, places.shipped):
                    self.add(os.path.normpath(interpreter), Use.EXECUTE)
            elif usage.is_read and (source := _source_of(path)) in self.paths:
                self.paths[source].uses.add(Use.READ)  # Python only looked at it, and read the bytecode

    def add(self, path: str, use: Use) -> None:
        """A use that the tracer could not see."""
        if path not in self.paths:
            try:
                status = os.stat(path)
                self.paths[path] = Usage(status.st_mode, stamp_of(status))
            except OSError:
                self.paths[path] = Usage(0, ())
        self.paths[path].uses.add(use)

    def _take(self, access: Access) -> None:
        path = self._original(self._without_dots(access.path))
        if path is None:
            return
        if access.use not in _WRITES and self._is_own(path, access):
            return
        usage = self.paths.setdefault(path, Usage(access.mode, access.stamp))
        if access.use not in _WRITES and bool(usage.mode) != bool(access.mode):
            usage.mode, usage.stamp = usage.mode or access.mode, ()  # it came or went during the run
        elif not usage.stamp and stat.S_ISDIR(usage.mode):
            usage.stamp = access.stamp
        usage.uses.add(access.use)
        if access.use in (Use.CREATE, Use.REMOVE) and not stat.S_ISDIR(access.mode):
            self._replaced.add(path)

    def _is_own(self, path: str, access: Access) -> bool:
        if access.stamp and path in self.paths and self.paths[path].stamp == access.stamp:
            return False  # the call that was to replace it failed
        while self._replaced and path:
            if path in self._replaced:
                return True
            path = path.rpartition("/")[0]
        return False

    def _without_dots(self, path: str) -> str:
        """After a link, ".." is the parent of what the link leads to."""
        before, dots, after = (path + "/").rpartition("/../")
        if dots:
            start = self._original(os.path.normpath(before.partition("/../")[0]))
            if self._places.instance and start == os.path.dirname(self._places.instance):
                self.went_above_the_instance = True
            plain = os.path.normpath(before + "/..")
            real = os.path.realpath(before + "/..")
            if real != os.path.realpath(plain):
                if start:
                    self.add(start, Use.FOLLOW)
                plain = real
            path = f"{plain}/{after}"
        return os.path.normpath("/" + path.lstrip("/"))

    def _original(self, path: str) -> str | None:
        """None for what is of no account: the slot's own files, and the solution."""
        scene = self._scene
        if not is_within(path, scene.scratch):
            return path
        if scene.instance_copy and is_within(path, scene.instance_copy[0]):
            top, mirrored = scene.instance_copy
            original = mirrored.rstrip("/") + path.removeprefix(top)
            beside = os.path.dirname(self._places.instance or "")
            if is_within(original, real := os.path.realpath(beside)):
                return beside + original.removeprefix(real)
            return original
        for folder in filter(None, (scene.folder, scene.import_folder)):
            top = folder.partition(f"/{private_copy.HERE}")[0]
            if is_within(path, top):
                parts = os.path.relpath(path, folder).split("/")
                if parts[0] in (scratch.SOLUTION, scratch.VALIDATED_OUTPUT):
                    return None
                parts = [private_copy.ABOVE if part == ".." else part for part in parts]
                return os.path.normpath(os.path.join(self._places.shipped, *parts))
        return None


def _source_of(bytecode: str) -> str | None:
    folder, cache, name = bytecode.rpartition("/__pycache__/")
    return f"{folder}/{name.partition('.')[0]}.py" if cache else None
