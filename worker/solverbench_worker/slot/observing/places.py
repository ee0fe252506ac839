"""Between the paths of this machine and the logical paths of a read set."""

import os
import sys
from pathlib import Path

from solverbench_worker.machine import scratch
from solverbench_worker.records.job import Program
from solverbench_worker.records.read_set import STEM, Root
from solverbench_worker.slot.environment import inherited, own_variables


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + "/")


class Places:
    """What the roots of logical paths stand for, for one program and one instance."""

    def __init__(self, program: Program, instance: Path | None = None) -> None:
        self.program = program
        self.variables = inherited() | own_variables(program)
        self.shipped = os.path.abspath(program.folder)
        self.instance = os.path.abspath(instance) if instance else None
        self.stem = instance.stem if instance else ""
        folders = {
            Root.INSTANCE: self.instance,
            Root.BUILD: program.build and os.path.abspath(program.build),
            Root.PYTHON: program.python and sys.prefix,
            Root.BESIDE: self.instance and os.path.dirname(self.instance),
            Root.HOME: self.variables.get("HOME"),
        }
        self.folders = {root: folder.rstrip("/") for root, folder in folders.items() if folder}

    def real(self, logical: str) -> str | None:
        """None if its root stands for nothing here."""
        if logical.startswith(Root.ABSOLUTE):
            return logical
        root, slash, rest = logical.partition("/")
        if root == Root.SHIPPED:
            parts = [scratch.ABOVE if part == ".." else part for part in rest.split("/")]
            return os.path.join(self.shipped, *parts)
        if root == Root.BESIDE:
            rest = rest.replace(STEM, self.stem)
        folder = self.folders.get(Root(root))
        return None if folder is None else folder + slash + rest

    def logical(self, path: str) -> str:
        """By the innermost root that holds it."""
        if is_within(path, self.shipped):
            return Root.SHIPPED + path[len(self.shipped) :].replace(f"/{scratch.ABOVE}", "/..")
        holding = [root for root, folder in self.folders.items() if folder and is_within(path, folder)]
        if not holding:
            return path
        root = max(holding, key=lambda root: len(self.folders[root]))
        rest = path[len(self.folders[root]) :]
        return root + (self._with_stem(rest) if root is Root.BESIDE else rest)

    def search_path(self, variable: str) -> list[str]:
        """Its folders. A relative one starts at the run's own folder, which holds the shipped files."""
        value = self.variables.get(variable)
        parts = value.split(":") if value else []
        return [os.path.normpath(os.path.join(self.shipped, part)) for part in parts]

    def _with_stem(self, rest: str) -> str:
        folder, _, name = rest.rpartition("/")
        ending = name.removeprefix(self.stem)
        return f"{folder}/{STEM}{ending}" if ending != name and not ending[:1].isalnum() else rest
