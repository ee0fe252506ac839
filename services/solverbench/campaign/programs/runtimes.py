"""`interpreter`, `requires` and `container`: from a program's table to what it runs in."""

import os
import platform
import shutil
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from solverbench.campaign import digests
from solverbench.campaign.file import spec
from solverbench.campaign.file.quantities import shown
from solverbench.campaign.file.text import at
from solverbench.campaign.programs import lock_file
from solverbench.campaign.runtimes import Environment, Image, Interpreter
from solverbench.errors import InputError
from solverbench_worker.slot.provision import environments, interpreters

MAX_SHIPPED_IMAGE = 4_000_000_000


@dataclass
class Runtime:
    interpreter: Interpreter | None = None
    environment: Environment | None = None
    container: Image | None = None
    sources: dict[str, Path] = field(default_factory=dict)  # the wheels or the image to ship, by hash

    @property
    def is_ours(self) -> bool:
        """Whether the program runs among the programs and packages that this process sees."""
        return not (self.interpreter or self.environment or self.container)


def find_runtime(program: spec.ProgramSection, folder: Path) -> Runtime:
    runtime = Runtime()
    if program.container is not None:
        with at("container"):
            if program.python or program.requires or program.interpreter:
                raise InputError("an image brings its own programs, so give it only a command to run")
            runtime.container = _image(program.container, folder, runtime.sources)
    if program.interpreter is not None:
        with at("interpreter"):
            runtime.interpreter = find_interpreter(program.interpreter, folder)
            if program.python:
                interpreters.require_fit_for_functions(interpreters.describe(runtime.interpreter.path))
    if program.requires:
        with at("requires"):
            runtime.environment = _environment(program.requires, runtime.interpreter, folder, runtime.sources)
    return runtime


def find_interpreter(written: str, folder: Path) -> Interpreter:
    """Links are not followed: an environment's interpreter works only from its own place."""
    path = os.path.abspath(folder / os.path.expanduser(written)) if "/" in written else shutil.which(written)
    if path is None:
        raise InputError(f"{shown(written)} is not on PATH; give the path of a Python")
    if os.path.isdir(path):
        raise InputError(
            f'{path} is a folder; name the Python in it, as in "{written.rstrip("/")}/bin/python"'
        )
    python = interpreters.describe(path)
    return Interpreter(written=written, path=python.path, prefix=python.prefix, version=python.version)


def _environment(
    requires: list[str], interpreter: Interpreter | None, folder: Path, sources: dict[str, Path]
) -> Environment:
    python = interpreters.describe(interpreter.path if interpreter else sys.executable)
    lines, wheels = set(), {}
    for requirement in map(str.strip, requires):
        if wheel := _own_wheel(requirement, folder):
            wheels[wheel.name] = digests.of_file(wheel)
            sources[wheels[wheel.name]] = wheel
        lines.add(f"./{wheel.name}" if wheel else requirement)

    def resolve() -> str:
        with tempfile.TemporaryDirectory(prefix="solverbench-") as scratch:
            for name, digest in wheels.items():
                Path(scratch, name).symlink_to(sources[digest])
            return environments.resolve(sorted(lines), python, Path(scratch))

    minor = python.version.rpartition(".")[0]
    question = lock_file.Question(
        requires=sorted(lines), python=minor, machine=platform.machine(), wheels=wheels
    )
    pinned = lock_file.pinned(folder, question, resolve)
    return Environment(requires=tuple(sorted(lines)), pinned=pinned, wheels=wheels, python=python.version)


def _own_wheel(requirement: str, folder: Path) -> Path | None:
    """None for what uv fetches. Whatever else lies on this machine, a worker could not install."""
    if not requirement or requirement.startswith(("-", "#")) or not requirement.isprintable():
        raise InputError(f'{shown(requirement)} is not a requirement, such as "numpy==2.1.3"')
    location = requirement.rpartition("@ ")[2].strip()
    if "://" in location and "file:" not in location:
        return None
    path = Path(os.path.abspath(folder / os.path.expanduser(requirement)))
    if requirement.endswith(".whl") and location == requirement and "file:" not in location:
        if not path.is_file():
            raise InputError(f"there is no wheel {path}")
        return path
    if "/" in location or location.startswith((".", "~")) or requirement.endswith(".txt"):
        raise InputError(
            f"{shown(requirement)} is only on this machine; list the packages by name, or build a wheel "
            'and give its path, as in "dist/ours-1.0-py3-none-any.whl"'
        )
    return None


def _image(written: str, folder: Path, sources: dict[str, Path]) -> Image:
    """As with a program, one with a relative path is shipped, and one with an absolute path stays."""
    if "://" in written:
        raise InputError(f"{shown(written)} may change; save it with `apptainer pull`, and name the file")
    path = Path(os.path.abspath(folder / os.path.expanduser(written)))
    if path.is_dir():
        raise InputError(f"{path} is a folder; make an image of it with `apptainer build`")
    if not path.is_file():
        raise InputError(f"there is no image {path}")
    if os.path.isabs(os.path.expanduser(written)):
        return Image(sha256=digests.of_file(path), name=path.name, path=str(path))
    if path.stat().st_size > MAX_SHIPPED_IMAGE:
        raise InputError(
            f"{written} exceeds the limit of {MAX_SHIPPED_IMAGE // 10**9} GB for shipping; "
            "give an absolute path at which every worker has it"
        )
    digest = digests.of_file(path)
    sources[digest] = path
    return Image(sha256=digest, name=path.name, path=None)
