"""A command as Apptainer runs it. Of this machine it sees only its own folder and the files that it is given."""

import csv
import io
import os
from collections.abc import Iterable, Mapping, Sequence

from solverbench_worker.machine.private_copy import HERE
from solverbench_worker.records.job import Container

WORK = ".solverbench-container"  # holds its /tmp and its home folder
# With no --pid: Apptainer's init process would pass on a signal that the solver has already had from us.
_APART = ("--contain", "--cleanenv", "--no-eval", "--no-mount", "hostfs,cwd,bind-paths")


def command(
    container: Container, words: Sequence[str], folder: str, read_only: Iterable[str], gpus: bool = False
) -> list[str]:
    """Every path is the same inside as outside."""
    top = folder.partition(f"/{HERE}")[0]  # shipped files may lie above the working folder
    work = os.path.join(folder, WORK)
    os.makedirs(work, exist_ok=True)
    mounts = _mount(top)
    for path in dict.fromkeys(read_only):
        mounts += _mount(path, "ro")
    places = ["--workdir", work, "--pwd", folder, *mounts]
    return [*container.start, *_APART, *["--nv"] * gpus, *places, str(container.image), *words]


def variables(
    container: Container, base: Mapping[str, str], inside: Mapping[str, str], folder: str
) -> dict[str, str]:
    """Apptainer's own environment, through which the solver gets `inside`."""
    helpers = os.path.dirname(os.path.realpath(container.start[0]))  # conda puts squashfuse beside it
    outside = {name: base[name] for name in ("HOME", "USER", "LOGNAME") if name in base}
    outside |= {"PATH": f"{base['PATH']}:{helpers}", "APPTAINER_TMPDIR": folder}
    for name, value in inside.items():
        outside[name if name.startswith("APPTAINER_") else f"APPTAINERENV_{name}"] = value
    return outside


def _mount(path: str, *options: str) -> list[str]:
    """Unlike --bind, this takes any path: its value is a row of CSV."""
    row = io.StringIO()
    csv.writer(row).writerow(["type=bind", f"src={path}", f"dst={path}", *options])
    return ["--mount", row.getvalue().removesuffix("\r\n")]
