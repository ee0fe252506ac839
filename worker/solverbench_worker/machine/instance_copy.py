"""A copy of the instance, for a program that alters its instance or that cannot be watched."""

import os
from collections.abc import Mapping
from pathlib import Path

from solverbench_worker.machine.file_hashes import Stamp, is_settled, stamp_of
from solverbench_worker.machine.private_copy import copy_file, remove


class InstanceCopy:
    """It lies among links to all else in the instance's folder and in the one above, so these stay in reach.

    The links, and the copy too, serve the next run if this one left them alone.
    """

    def __init__(self, top: str) -> None:
        self.top = top
        self.mirrored = ""  # the folder for which `top` stands
        self._folder = self._own_folder = ""
        self._stamps: list[Stamp | None] = []
        self._copied: tuple[str, Stamp | None, Stamp | None] | None = None  # the name, original and copy
        self._companions: dict[str, tuple[Path, Stamp | None, Stamp | None]] = {}  # likewise, with its path

    def of(self, instance: Path) -> Path:
        folder, name = os.path.split(os.path.abspath(instance))
        if folder != self._folder or self._stamps != self._folder_stamps():
            self._link(folder)
        copy = f"{self._own_folder}/{name}"
        if self._copied != (name, _stamp(instance), _stamp(copy)):
            if self._copied and self._copied[0] != name:
                self._put_link_back(self._copied[0])
            original = stamp_of(os.stat(instance))
            Path(copy).unlink(missing_ok=True)
            stamp = copy_file(str(instance), copy, os.stat(instance).st_mode)
            self._copied = name, original if is_settled(original) else None, stamp
        for own in (self.top, self._own_folder):
            os.utime(own, (0, 0))  # so that any change shows, however soon it comes
        self._stamps = self._folder_stamps()
        return Path(copy)

    def of_companions(self, companions: Mapping[str, Path]) -> dict[str, Path]:
        """Copies of an instance's further files, each alone in a folder."""
        copies = {}
        for name, path in companions.items():
            copy = copies[name] = Path(f"{self.top}-with", name, path.name)
            if self._companions.get(name) != (path, _stamp(path), _stamp(copy)):
                remove(str(copy.parent))
                copy.parent.mkdir(0o700, parents=True)
                status = os.stat(path)
                original, stamp = stamp_of(status), copy_file(str(path), str(copy), status.st_mode)
                self._companions[name] = path, original if is_settled(original) else None, stamp
        return copies

    def _link(self, folder: str) -> None:
        remove(self.top)
        self.mirrored, name = os.path.split(os.path.realpath(folder))
        self._folder, self._own_folder, self._copied = folder, f"{self.top}/{name or 'root'}", None
        os.makedirs(self._own_folder, 0o700)
        for source, own in ((self.mirrored, self.top), (folder, self._own_folder)):
            for other in os.listdir(source) if os.access(source, os.R_OK) else ():
                if f"{own}/{other}" != self._own_folder:
                    os.symlink(os.path.join(source, other), f"{own}/{other}")

    def _put_link_back(self, name: str) -> None:
        os.unlink(f"{self._own_folder}/{name}")
        os.symlink(os.path.join(self._folder, name), f"{self._own_folder}/{name}")

    def _folder_stamps(self) -> list[Stamp | None]:
        return [_stamp(path) for path in (self.mirrored, self._folder, self.top, self._own_folder)]


def _stamp(path: str | Path) -> Stamp | None:
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return None
