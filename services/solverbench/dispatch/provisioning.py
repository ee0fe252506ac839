"""What a program runs in, made ready on this machine: its Python, its environment or its container."""

import functools
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from solverbench.campaign import digests
from solverbench.campaign.planned_code import Code, ShippedFile
from solverbench.campaign.runtimes import Environment, Image
from solverbench.dispatch.cache import FileCache
from solverbench.settings.folders import locked_cache
from solverbench_worker.errors import SetupError
from solverbench_worker.records.job import Container, Program, Python
from solverbench_worker.slot.command import placeholders
from solverbench_worker.slot.environment import own_variables
from solverbench_worker.slot.provision import containers, environments, interpreters, keeping
from solverbench_worker.slot.provision.keeping import TRUSTED_SECONDS


class Provisioner:
    def __init__(self, cache: FileCache, cpus: tuple[int, ...]) -> None:
        """It installs on `cpus`, on which nothing is timed meanwhile."""
        self.cache, self.cpus = cache, cpus
        self._environments: dict[object, tuple[float, Path, Python]] = {}
        self._containers: dict[object, Container] = {}

    def with_python(self, program: Program, code: Code) -> Program:
        """Raises SetupError if this machine lacks the interpreter, or cannot make the environment."""
        if code.environment:
            base = code.interpreter.path if code.interpreter else sys.executable
            folder, python = self._environment(code.environment, base, for_store=bool(program.salt))
            return replace(program, interpreter=python, environment=folder)
        if code.interpreter:
            return replace(program, interpreter=_python(code.interpreter.path, code.interpreter.version))
        return program

    @contextmanager
    def in_container(self, program: Program, image: Image) -> Iterator[Program]:
        """Raises SetupError if the image is missing here, does not start, or lacks the command's program."""
        assert program.command is not None
        word = program.command[0]
        is_inside = (word.startswith("/") or "/" not in word) and not placeholders([word])
        with ExitStack() as stack:
            if image.path is None:
                shipped = {image.name: ShippedFile(sha256=image.sha256, executable=False)}
                path = stack.enter_context(self.cache.folder(shipped)) / image.name
            elif (found := digests.of_installed(image.path, {})) != image.sha256:
                raise SetupError(differs(image.path, found and found[:12], image.sha256[:12]))
            else:
                path = Path(image.path)
            key = image.sha256, path, word
            if key not in self._containers:
                looked_for = word if is_inside else None
                self._containers[key] = containers.provide(
                    path, image.name, looked_for, own_variables(program)
                )
            yield replace(program, container=self._containers[key])

    def _environment(self, wanted: Environment, base: str, for_store: bool) -> tuple[Path, Python]:
        key = wanted.pinned, wanted.python, base, for_store
        if key not in self._environments or time.monotonic() - self._environments[key][0] > TRUSTED_SECONDS:
            python = _python(base, wanted.python)
            files = {
                name: ShippedFile(sha256=digest, executable=False) for name, digest in wanted.wheels.items()
            }
            wheels = functools.partial(self.cache.folder, files)
            root, title = locked_cache("environments"), ", ".join(wanted.requires)
            folder = environments.provide(root, wanted.pinned, title, python, wheels, self.cpus)
            if for_store:
                keeping.note_user(folder, self.cache.user_of(wanted.pinned))
            python = replace(python, path=f"{folder}/bin/python", prefix=str(folder))
            self._environments[key] = time.monotonic(), folder, python
        return self._environments[key][1:]


def release(cache: FileCache, environment: Environment) -> None:
    """The cache's store has no more use for the environment."""
    keeping.release(locked_cache("environments"), environments.RECORD, cache.user_of(environment.pinned))


def _python(path: str, version: str) -> Python:
    python = interpreters.describe(path)
    if python.version != version:
        raise SetupError(differs(path, f"Python {python.version}", version))
    return python


def differs(what: str, found: str | None, wanted: str) -> str:
    host = socket.gethostname()
    if found is None:
        return f"{what} is missing on {host}"
    return f"{what} on {host} ({found}) differs from the one that the campaign was submitted with ({wanted})"
