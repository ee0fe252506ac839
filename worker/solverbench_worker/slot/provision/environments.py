"""Python environments, by uv: resolving requirements to exact versions, and installing those once."""

import hashlib
import logging
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from uv import find_uv_bin

from solverbench_worker.errors import SetupError
from solverbench_worker.records.job import Python
from solverbench_worker.slot.provision import keeping

log = logging.getLogger(__name__)

SECONDS = 3600  # some packages are compiled
LOG_LINES = 20
KEPT_ENVIRONMENTS = 40
RECORD = "requirements.txt"  # written last, so a folder without it holds no environment
# They would make uv install elsewhere, or other than what is pinned.
_LEFT_OUT = ("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "PYTHONHOME", "UV_OVERRIDE", "UV_CONSTRAINT")


def resolve(requirements: Sequence[str], python: Python, wheels: Path) -> str:
    """A requirements file that pins every package, with its hashes. Relative paths start in `wheels`."""
    platform = [] if sys.platform == "linux" else ["--python-platform", "linux"]  # the workers' own
    words = ["pip", "compile", "-", "--python", python.path, *platform]
    words += ["--generate-hashes", "--no-header", "--no-annotate"]
    return _uv(words, wheels, "\n".join(requirements), f"{', '.join(requirements)} cannot be resolved")


def provide(
    root: Path,
    pinned: str,
    title: str,
    python: Python,
    wheels: Callable[[], AbstractContextManager[Path]],
    cpus: tuple[int, ...],
) -> Path:
    """The folder of an environment that holds what is `pinned`. It is made on `cpus`, unless it exists."""
    parts = [pinned, os.path.realpath(python.path), python.version, os.uname().machine]
    key = hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
    folder = root / key
    with keeping.turn_at(root, key, "an environment"):
        if (folder / RECORD).exists() and (folder / "bin" / "python").exists():
            (folder / RECORD).touch()
            return folder
        keeping.trim(root, RECORD, KEPT_ENVIRONMENTS)
        shutil.rmtree(folder, ignore_errors=True)  # its maker was killed
        log.warning("Making an environment for %s (once)", title)
        try:
            with wheels() as place, _on(cpus):
                _make(folder, pinned, python, place, f"the environment for {title} cannot be made")
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    return folder


def _make(folder: Path, pinned: str, python: Python, wheels: Path, failure: str) -> None:
    """It stays where it was made, since its scripts have that path built in."""
    _uv(["venv", "--no-project", "--python", python.path, str(folder)], wheels, "", failure)
    words = ["pip", "install", "--python", str(folder / "bin" / "python"), "--no-deps", "-r", "-"]
    # Without bytecode each run would compile on its clock. Links would let a run alter uv's cache.
    words += ["--compile-bytecode", "--link-mode", "copy"]
    _uv(words, wheels, pinned, failure)
    (folder / RECORD).write_text(pinned, encoding="utf-8")


def _uv(words: list[str], wheels: Path, given: str, failure: str) -> str:
    """In an empty folder, so that only the user's own settings apply, and those of no project."""
    command = [find_uv_bin(), *words, "--no-python-downloads", "--color", "never", "--no-progress"]
    env = {name: value for name, value in os.environ.items() if name not in _LEFT_OUT}
    with tempfile.TemporaryDirectory(prefix="solverbench-") as folder:
        for wheel in wheels.glob("*.whl"):
            Path(folder, wheel.name).symlink_to(wheel)
        try:
            done = subprocess.run(
                command,
                cwd=folder,
                env=env,
                input=given,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise SetupError(f"{failure}: uv took over {SECONDS} s") from None
    if done.returncode:
        lines = done.stderr.strip().splitlines()[-LOG_LINES:]
        raise SetupError("".join([f"{failure}; uv says:", *(f"\n  {line[:600]}" for line in lines)]))
    return done.stdout


@contextmanager
def _on(cpus: tuple[int, ...]) -> Iterator[None]:
    """What this thread starts stays off the cores on which other slots are timing runs."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cpus)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)
