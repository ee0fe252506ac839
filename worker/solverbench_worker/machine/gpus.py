"""GPUs for a worker, taken so that no other worker on this host has them."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from solverbench_worker.errors import SetupError
from solverbench_worker.machine.locks import lock_or_close

GPU = "gpu"  # the one kind of device that a run is told about
VISIBLE = "CUDA_VISIBLE_DEVICES"
MOST_GPUS = 256  # on one host
LISTING_SECONDS = 120  # a driver that is not loaded starts each card first
_WHOLE = re.compile(r"GPU (\d+): (.+) \(UUID: (\S+)\)")
_SLICE = re.compile(r"\s+(MIG \S+)\s+Device\s+\d+: \(UUID: (\S+)\)")


@dataclass(frozen=True)
class Gpu:
    label: str  # as it stands in CUDA_VISIBLE_DEVICES
    model: str | None = None  # None where there is no nvidia-smi to ask
    uuid: str | None = None


def claim_gpus(count: int) -> dict[Gpu, int]:
    """The first free ones among those that this process may use, each with the descriptor that locks it."""
    usable, source = _usable()
    locks: dict[Gpu, int] = {}
    try:
        for gpu in usable:
            if len(locks) < count and (lock := _lock(gpu)) is not None:
                locks[gpu] = lock
        if len(usable) < count:
            raise SetupError(f"{source} {len(usable)}; declare no more than that")
        if len(locks) < count:
            raise SetupError(
                f"{source} {len(usable)}, and other solverbench processes hold {len(usable) - len(locks)}; "
                "declare fewer, or end those"
            )
        if len(models := {str(gpu.model) for gpu in locks}) > 1:
            raise SetupError(
                f"runs on {' and '.join(sorted(models))} cannot be compared; choose GPUs of one model with {VISIBLE}"
            )
    except BaseException:
        for lock in locks.values():
            os.close(lock)
        raise
    return locks


def _usable() -> tuple[list[Gpu], str]:
    """And the words for where they come from."""
    present = _present()
    if VISIBLE not in os.environ:
        if present is None:
            return [Gpu(str(number)) for number in range(MOST_GPUS)], "a host can have"
        return present, "nvidia-smi lists"
    labels = []
    for word in os.environ[VISIBLE].split(","):
        if not re.fullmatch(r"\d+|(GPU|MIG)-\S+", word.strip()):
            break  # as CUDA does at -1, and at Slurm's NoDevFiles
        labels.append(word.strip())
    found = [Gpu(label) if present is None else _named(label, present) for label in dict.fromkeys(labels)]
    return found, f'{VISIBLE}="{os.environ[VISIBLE]}" names'


def _named(label: str, present: list[Gpu]) -> Gpu:
    """By its number, or by the start of its UUID."""
    matches = [gpu for gpu in present if gpu.label == label or str(gpu.uuid).startswith(label)]
    if len(matches) != 1:
        known = ", ".join(gpu.label for gpu in present) or "none"
        raise SetupError(f"{VISIBLE} names {label}, but the devices that nvidia-smi -L lists are {known}")
    return Gpu(label, matches[0].model, matches[0].uuid)


def _present() -> list[Gpu] | None:
    """A card that is cut into MIG slices counts as its slices. None if there is no nvidia-smi."""
    if (program := shutil.which("nvidia-smi")) is None:
        return None
    try:
        done = subprocess.run(
            [program, "-L"], capture_output=True, encoding="utf-8", errors="replace", timeout=LISTING_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise SetupError(f"nvidia-smi -L did not answer within {LISTING_SECONDS} s") from None
    found: list[Gpu] = []
    card = None
    for line in done.stdout.splitlines():
        if whole := _WHOLE.match(line):
            found.append(card := Gpu(*whole.groups()))
        elif card and (part := _SLICE.match(line)):
            found = [gpu for gpu in found if gpu != card]
            found.append(Gpu(part[2], f"{card.model} {part[1]}", part[2]))
    if not found:
        raise SetupError(f"nvidia-smi -L lists no GPU: {(done.stdout + done.stderr).strip()[:300]}")
    return found


def _lock(gpu: Gpu) -> int | None:
    """By UUID where it is known, since Slurm may number each job's devices from 0. Every user can open a folder."""
    name = re.sub(r"\W", "-", gpu.uuid or gpu.label)
    path = Path(os.environ.get("SOLVERBENCH_LOCK_DIR") or "/dev/shm", f"solverbench-gpu-{name}")
    try:
        if not path.is_dir():
            path.mkdir(parents=True, exist_ok=True)
            path.chmod(0o755)
        lock = os.open(path, os.O_RDONLY)
    except OSError as error:
        raise SetupError(
            f"cannot lock GPU {gpu.label}: {error}; set SOLVERBENCH_LOCK_DIR to a folder that you can write to"
        ) from None
    return lock_or_close(lock)
