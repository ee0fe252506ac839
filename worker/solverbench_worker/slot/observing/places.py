"""Between the paths of this machine and the logical paths of a read set."""

import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from solverbench_worker.machine import private_copy
from solverbench_worker.records.job import Program
from solverbench_worker.records.read_set import STEM, Root
from solverbench_worker.slot.environment import INHERITED, inherited, own_variables
from solverbench_worker.slot.masking import SHORTEST_IN_DATA


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + "/")


def _prefix(program: Program) -> str | None:
    if program.interpreter and not program.environment:
        return program.interpreter.prefix
    return program.python and sys.prefix


class Places:
    """What the roots of logical paths stand for, for one program and one instance."""

    def __init__(
        self,
        program: Program,
        instance: Path | None = None,
        base: Mapping[str, str] | None = None,
        companions: Iterable[Path] = (),
    ) -> None:
        """`base` is what every solver inherits, by default from this process."""
        self.program = program
        base = inherited() if base is None else base
        self.variables = {**base, **own_variables(program)}
        self.from_the_worker = {name: value for name, value in base.items() if name not in program.env}
        # A path may hold the value of an inherited variable. It is then stored with {$NAME} in its place.
        secret = [name for name in program.inherit_env if name in self.variables and name not in INHERITED]
        self._secrets = {f"{{${name}}}": self.variables[name].strip("/") for name in secret}
        self.shipped = os.path.abspath(program.folder)
        self.instance = os.path.abspath(instance) if instance else None
        self.companions = [
            os.path.abspath(path) for path in companions
        ]  # in the key too, and so in no read set
        self.stem = instance.stem if instance else ""
        self.beside = os.path.dirname(self.instance) if self.instance else ""
        folders = {
            Root.INSTANCE: self.instance,
            Root.BUILD: program.build and os.path.abspath(program.build),
            Root.PYTHON: _prefix(program),
            Root.ENVIRONMENT: program.environment and str(program.environment),
            Root.BESIDE: self.beside,
            Root.HOME: self.variables.get("HOME"),
        }
        self.folders = {root: folder.rstrip("/") for root, folder in folders.items() if folder}

    def identity(self) -> object:
        """All that a logical path depends on, but for the instance."""
        program = self.program
        settings = program.ignore, program.salt, program.inherit_env, program.build, program.environment
        return self.shipped, settings, *self.variables.items()

    def real(self, logical: str) -> str | None:
        """None if its root stands for nothing here."""
        for mark, value in self._secrets.items():
            logical = logical.replace(mark, value)
        if logical.startswith(Root.ABSOLUTE):
            return logical
        root, slash, rest = logical.partition("/")
        if root == Root.SHIPPED:
            parts = [private_copy.ABOVE if part == ".." else part for part in rest.split("/")]
            return os.path.join(self.shipped, *parts)
        if root == Root.BESIDE:
            rest = rest.replace(STEM, self.stem)
        folder = self.folders.get(Root(root))
        return None if folder is None else folder + slash + rest

    def logical(self, path: str) -> str:
        logical = self._by_root(path)
        root, slash, rest = logical.partition("/")
        for mark, value in self._secrets.items():
            if len(value) >= SHORTEST_IN_DATA:
                rest = rest.replace(value, mark)
        return root + slash + rest

    def _by_root(self, path: str) -> str:
        """The innermost one that holds it."""
        if is_within(path, self.shipped):
            return Root.SHIPPED + path[len(self.shipped) :].replace(f"/{private_copy.ABOVE}", "/..")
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
