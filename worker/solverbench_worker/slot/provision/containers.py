"""Finding out how this machine can start an Apptainer image, before any run is blamed for it."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from solverbench_worker.errors import SetupError
from solverbench_worker.records.job import Container
from solverbench_worker.slot import apptainer
from solverbench_worker.slot.environment import inherited

SECONDS = 600  # where it cannot be mounted, Apptainer unpacks the image
# User namespaces need no rights. Where they are turned off, a setuid installation does without.
_MODES = (("--userns",), ())
_FAILED_TO_START = 255
_LOOK_FOR = 'case "$0" in /*) test -x "$0" ;; *) command -v "$0" ;; esac'


def provide(image: Path, title: str, program: str | None, env: dict[str, str]) -> Container:
    """Starts the image once, to look for `program` in it with the variables `env`."""
    host = os.uname().nodename
    if (runtime := shutil.which("apptainer")) is None:
        raise SetupError(f"{title} needs Apptainer, and apptainer is not on the PATH of {host}")
    causes = []
    for mode in _MODES:
        container = Container(image, (runtime, "--silent", "exec", *mode))
        done = _shell(container, [_LOOK_FOR, program] if program else [":"], env)
        if done.returncode == 0:
            return container
        if done.returncode != _FAILED_TO_START:
            raise SetupError(f'the program "{program}" is not in {title}')
        causes.append(done.stderr.strip().rpartition("\n")[2][:400])
    raise SetupError(f"{title} cannot be started with /bin/sh on {host}; Apptainer says: {causes[0]}")


def _shell(container: Container, words: list[str], env: dict[str, str]) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory(prefix="solverbench-") as folder:
        command = apptainer.command(container, ["/bin/sh", "-c", *words], folder, [])
        outside = apptainer.variables(container, inherited(), env, folder)
        try:
            return subprocess.run(
                command,
                env=outside,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                timeout=SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise SetupError(f"{container.image} did not start within {SECONDS} s") from None
