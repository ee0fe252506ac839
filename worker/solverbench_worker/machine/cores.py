"""Whole physical cores for slots, taken so that no other worker on this host has them."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from solverbench_worker.errors import SetupError, TooFewCores
from solverbench_worker.machine import slurm_job, topology
from solverbench_worker.machine.devices import Devices
from solverbench_worker.machine.locks import lock_or_close
from solverbench_worker.machine.topology import Core


@dataclass
class Reservation:
    slots: list[tuple[int, ...]]
    oversubscribed: bool = False
    _locks: list[int] = field(default_factory=list, repr=False)
    devices: Devices = field(default_factory=Devices)

    def close(self) -> None:
        self.devices.close()
        while self._locks:
            os.close(self._locks.pop())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def claim_cores(slots: int | None, threads: int = 1, oversubscribe: bool = False) -> Reservation:
    """Take `threads` cores of one NUMA node for each slot; with `slots` None, as many slots as are free."""
    if threads < 1 or (slots is not None and slots < 1):
        raise SetupError(f"slots and threads must be at least 1, not {slots} and {threads}")
    if not hasattr(os, "sched_getaffinity"):
        raise SetupError("cells run on Linux only; use a Linux machine, container or virtual machine")
    cores = topology.usable_cores()
    quota = topology.cpu_quota()
    room = len(cores) if quota is None else min(len(cores), max(1, int(quota)))
    if job := slurm_job.current():
        room = min(room, job.most_cores(os.sched_getaffinity(0)))
    locks: dict[Core, int] = {}
    try:
        groups = _take(cores, min(slots or room, room // threads), threads, locks)
        wanted = slots or max(1, len(groups))
        if len(groups) < wanted and not oversubscribe:
            raise TooFewCores(_shortage(wanted, threads, len(groups), cores, room))
    except BaseException:
        Reservation([], _locks=list(locks.values())).close()
        raise
    if len(groups) < wanted:
        # Free cores come first, so that slots share only when they must.
        busy = [core for core in cores if core not in locks]
        turn = itertools.cycle([*locks, *busy])
        groups = [[next(turn) for _ in range(threads)] for _ in range(wanted)]
    used = {core for group in groups for core in group}
    for core in locks.keys() - used:
        os.close(locks.pop(core))
    shared = wanted * threads > min(len(locks), room)
    return Reservation(
        [tuple(sorted({core.cpu for core in group})) for group in groups], shared, [*locks.values()]
    )


def _take(cores: Sequence[Core], count: int, threads: int, locks: dict[Core, int]) -> list[list[Core]]:
    groups: list[list[Core]] = []
    forming: dict[int, list[Core]] = {}
    # From the top, because the system does most of its own work on the first core.
    for core in reversed(cores):
        if count and len(groups) == count:
            break
        if (lock := _lock(core)) is not None:
            locks[core] = lock
            forming.setdefault(core.node, []).append(core)
            if len(forming[core.node]) == threads:
                groups.append(forming.pop(core.node))
    return groups[:count]


def _lock(core: Core) -> int | None:
    """The core's own folder in /sys is the lock: every user can open it, and no cleaner removes it."""
    try:
        if folder := os.environ.get("SOLVERBENCH_LOCK_DIR"):
            path = Path(folder, f"cpu{core.id}")
            path.mkdir(parents=True, exist_ok=True)
        else:
            path = Path(f"/sys/devices/system/cpu/cpu{core.id}")
        lock = os.open(path, os.O_RDONLY)
    except OSError as error:
        raise SetupError(
            f"cannot lock core {core.id}: {error}; set SOLVERBENCH_LOCK_DIR to a folder that you can write to"
        ) from None
    return lock_or_close(lock)


def _shortage(wanted: int, threads: int, found: int, cores: Sequence[Core], room: int) -> str:
    nodes = [core.node for core in cores]
    if wanted * threads > room:
        reason = f"this process may use {room} physical core{'s' * (room != 1)}"
    elif wanted > sum(nodes.count(node) // threads for node in set(nodes)):
        reason = "the cores of a slot must be in one NUMA node"
    else:
        reason = "another solverbench process holds cores of this machine"
    return (
        f"{wanted} slot{'s' * (wanted != 1)} of {threads} core{'s' * (threads != 1)} wanted, "
        f"but there is room for {found}: {reason}. {'Ask for fewer slots' if found else 'Free some cores'}"
    )
