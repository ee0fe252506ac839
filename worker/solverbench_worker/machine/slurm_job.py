"""The Slurm job that this process runs in: its end, its cores and its memory."""

import math
import os
import re
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from solverbench_worker.machine import topology

SQUEUE_PATIENCE = 10.0
MEBIBYTE = 2**20
_SPAN = re.compile(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)")
_MEMORY = re.compile(r"\bmem=([\d.]+)([KMGTP])")


@dataclass(frozen=True)
class Grant:
    """What a job has, at the moment of asking."""

    seconds_left: float | None  # None: Slurm cannot be asked
    memory: int | None  # on this node; None: no limit


@dataclass(frozen=True)
class SlurmJob:
    id: str
    name: str
    cpus: int  # on this node. Where cores have several hardware threads, most sites count each
    variables: Mapping[str, str]

    def grant(self, root: Path = topology.ROOT) -> Grant:
        """Slurm's controller knows best. Its variables tell how the job began, and the end only since 23.02."""
        answer = self._ask() or Grant(self._seconds_by_variable(), self._memory_by_variables())
        limits = [limit for limit in (answer.memory, topology.memory_limit(root)) if limit]
        return Grant(answer.seconds_left, min(limits, default=None))

    def most_cores(self, allowed: set[int], root: Path = topology.ROOT) -> int:
        """A site with no task plugin binds a job to nothing, and trusts it to keep to its number."""
        cores = len(topology.usable_cores(allowed, root))
        if len(allowed) <= self.cpus:
            return cores
        return max(1, min(cores, self.cpus // math.ceil(len(allowed) / cores)))

    def _ask(self) -> Grant | None:
        fields = "JobID:30,TimeLeft:30,NumNodes:30,tres-alloc:1000"
        try:
            done = subprocess.run(
                ["squeue", "--noheader", "--states=all", f"--jobs={self.id}", f"--Format={fields}"],
                env=without_filters(self.variables),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=SQUEUE_PATIENCE,
            )
        except (OSError, subprocess.TimeoutExpired):
            return None
        # The last job of an array has the id of the whole, and so the others are listed with it.
        for line in done.stdout.splitlines():
            match line.split():
                case [self.id, left, nodes, resources] if nodes.isdigit():
                    memory = self._memory_by_variables() if int(nodes) > 1 else _memory_in(resources)
                    return Grant(
                        0.0 if left == "INVALID" else seconds_of(left), memory
                    )  # INVALID: it is overdue
        return None

    def _seconds_by_variable(self) -> float | None:
        end = self.variables.get("SLURM_JOB_END_TIME", "")
        return int(end) - time.time() if end.isdigit() else None

    def _memory_by_variables(self) -> int | None:
        """With --mem=0, which asks for the whole node's, Slurm sets neither."""
        for name, factor in (("SLURM_MEM_PER_NODE", 1), ("SLURM_MEM_PER_CPU", self.cpus)):
            if (mebibytes := self.variables.get(name, "")).isdigit():
                return int(mebibytes) * factor * MEBIBYTE or None
        return None


def current(variables: Mapping[str, str] = os.environ) -> SlurmJob | None:
    """The shell that salloc opens on a login node has a job's id, but is not in the job, and has no CPUs of it."""
    job_id, cpus = variables.get("SLURM_JOB_ID"), variables.get("SLURM_CPUS_ON_NODE", "")
    if not job_id or not cpus.isdigit():
        return None
    return SlurmJob(job_id, variables.get("SLURM_JOB_NAME", ""), int(cpus), variables)


def without_filters(variables: Mapping[str, str]) -> dict[str, str]:
    """A user's SQUEUE_PARTITION or SCANCEL_STATE would hide jobs from us."""
    return {name: value for name, value in variables.items() if not name.startswith(("SQUEUE_", "SCANCEL_"))}


def seconds_of(span: str) -> float:
    """A span as squeue prints it. One with no digits, such as UNLIMITED, is infinite.

    >>> seconds_of("1-02:03:04"), seconds_of("5:00")
    (93784, 300)
    """
    if not (match := _SPAN.fullmatch(span)):
        return math.inf
    days, hours, minutes, seconds = (int(part or 0) for part in match.groups())
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def _memory_in(resources: str) -> int | None:
    """Of a list like cpu=4,mem=7.50G,node=1. Where a site does not schedule memory, a node has 1M."""
    match = _MEMORY.search(resources)
    size = int(float(match[1]) * 1024 ** ("KMGTP".index(match[2]) + 1)) if match else 0
    return size if size > MEBIBYTE else None
