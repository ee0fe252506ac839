"""A program that is built from a source, made ready on this machine."""

import functools
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from solverbench.campaign import digests
from solverbench.campaign.planned_code import Build, ShippedFile
from solverbench.dispatch.cache import FileCache
from solverbench.settings.folders import locked_cache
from solverbench_worker.machine import hardware
from solverbench_worker.records.job import Program
from solverbench_worker.slot.command import placeholders
from solverbench_worker.slot.provision import builds, keeping
from solverbench_worker.slot.provision.keeping import TRUSTED_SECONDS

PLACEHOLDER = "{build}"


class Builder:
    def __init__(self, cache: FileCache, cpus: tuple[int, ...]) -> None:
        """It builds on `cpus`, on which nothing is timed meanwhile."""
        self.cache, self.cpus = cache, cpus
        self._ready: dict[object, tuple[float, Program]] = {}

    def built(self, program: Program, build: Build) -> Program:
        """The program with its build's folder filled in. Raises BuildFailed."""
        key = (
            build.archive,
            build.script,
            program.folder,
            program.command,
            program.python,
            program.interpreter,
            program.stdin,
            bool(program.salt),
            *program.env.items(),
        )
        checked, ready = self._ready.get(key, (0.0, None))
        if ready is None or time.monotonic() - checked > TRUSTED_SECONDS:
            archive = functools.partial(self._archive, build)
            made = builds.provide(locked_cache("builds"), _recipe(program, build), archive, self.cpus)
            if program.salt:  # it runs for a store, and is not just being tried
                keeping.note_user(made.tree.parent, self.cache.user_of(build.archive, build.script))
            ready = _in_build(program, made)
            self._ready[key] = time.monotonic(), ready
        return replace(ready, salt=program.salt, ignore=program.ignore, observe=program.observe)

    @contextmanager
    def _archive(self, build: Build) -> Iterator[Path]:
        with self.cache.folder(
            {build.file_name: ShippedFile(sha256=build.archive, executable=False)}
        ) as folder:
            yield folder / build.file_name


def release(cache: FileCache, build: Build) -> None:
    """The cache's store has no more use for the build."""
    keeping.release(locked_cache("builds"), builds.RECORD, cache.user_of(build.archive, build.script))


def _recipe(program: Program, build: Build) -> builds.Recipe:
    env = {name: value for name, value in program.env.items() if PLACEHOLDER not in value}
    words = [word for word in program.command or () if placeholders([word]) == {"build"}]
    python = [program.interpreter.path] if program.interpreter else []
    return builds.Recipe(
        key=digests.of_value(
            [build.archive, build.script, env, program.inherit_env, program.observe, _processor(), *python]
        )[:24],
        title=build.title,
        script=build.script,
        seconds=build.seconds,
        program=replace(program, env=env, salt="", stdin=None),  # one build serves every store
        expected=tuple(
            word.removeprefix(f"{PLACEHOLDER}/") for word in words if word.startswith(f"{PLACEHOLDER}/")
        ),
    )


def _in_build(program: Program, built: builds.Built) -> Program:
    tree = str(built.tree)
    env = {name: value.replace(PLACEHOLDER, tree) for name, value in program.env.items()}
    if program.python:
        env["PYTHONPATH"] = ":".join(filter(None, [env.get("PYTHONPATH"), tree]))
    command = program.command and tuple(word.replace(PLACEHOLDER, tree) for word in program.command)
    stdin = program.stdin and program.stdin.replace(PLACEHOLDER, tree)
    return replace(
        program, command=command, stdin=stdin, env=env, build=built.tree, build_inputs=built.read_set
    )


@functools.cache
def _processor() -> list[object]:
    """What of a hardware class a compiler can see."""
    machine = hardware.describe()
    return [machine.get(name) for name in ("architecture", "cpu_model", "cpu_generation", "os")]
