"""Slurm's commands, for the jobs of one name and of this user. No other job can be seen or touched through them."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from solverbench.errors import InputError, SolverbenchError
from solverbench_worker.machine.slurm_job import seconds_of, without_filters

PATIENCE = 30.0
ENDED = (
    *("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED"),
    *("NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED", "TIMEOUT"),
)
# These say how to reach Slurm. Its other variables describe a job that we ourselves may be running in.
CLIENT_VARIABLES = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT")
NOT_FOR_US = ("SBATCH_ARRAY_INX", "SBATCH_WAIT", "SBATCH_CLUSTERS", "SLURM_CLUSTERS", "SBATCH_ERROR")


class SlurmError(SolverbenchError):
    """A command failed or did not answer. A job that was being submitted may exist all the same."""


@dataclass(frozen=True)
class Job:
    id: str
    state: str
    time_limit: float
    reason: str  # why it waits
    script: Path

    @property
    def has_ended(self) -> bool:
        return self.state in ENDED

    @property
    def is_pending(self) -> bool:
        return self.state == "PENDING"

    @property
    def log(self) -> Path:
        return self.script.with_name(f"{self.id}.log")


def require_commands() -> None:
    for command in ("sbatch", "squeue", "scancel"):
        if shutil.which(command) is None:
            raise InputError(
                f"{command} is not on PATH; run this on a machine from which you submit Slurm jobs"
            )


class Slurm:
    def __init__(self, job_name: str) -> None:
        self.job_name = job_name
        self._own = [f"--name={job_name}", f"--user={os.getuid()}"]

    def jobs(self) -> list[Job]:
        """Oldest first, with those that have ended in the last few minutes."""
        fields = "--format=%A|%T|%l|%r|%o"
        lines = _call(
            "squeue", "--noheader", "--all", "--array", "--states=all", fields, *self._own
        ).splitlines()
        jobs = []
        for line in lines:
            match line.split("|", 4):
                case [number, state, limit, reason, script] if number.isdigit():
                    jobs.append(Job(number, state, seconds_of(limit), reason, Path(script)))
                case _:  # to take it for no job could double the jobs
                    raise SlurmError(f"squeue printed a line that is no job: {line!r:.200}")
        return sorted(jobs, key=lambda job: int(job.id))

    def submit(self, script: Path, options: Sequence[str]) -> str:
        """Returns the job's id. Our own options come last, and so hold."""
        output = str(script.parent).replace("%", "%%") + "/%j.log"
        own = ["--parsable", "--no-requeue", f"--job-name={self.job_name}", f"--output={output}"]
        said = _call("sbatch", *options, *own, str(script)).split()
        return said[-1].partition(";")[0] if said else "?"

    def cancel(self, jobs: Sequence[Job]) -> None:
        """One that has started since it was seen pending is left alone."""
        for filters, ids in (
            (["--state=PENDING"], [job.id for job in jobs if job.is_pending]),
            ([], [job.id for job in jobs if not job.is_pending]),
        ):
            if ids:
                _call("scancel", "--quiet", *self._own, *filters, *ids)


def _call(*words: str) -> str:
    try:
        done = subprocess.run(
            words,
            env=_environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=PATIENCE,
        )
    except subprocess.TimeoutExpired:
        raise SlurmError(f"{words[0]} gave no answer within {PATIENCE:g} s") from None
    except OSError as error:
        raise SlurmError(f"{words[0]} cannot be run: {error.strerror}") from None
    if done.returncode:
        said = "; ".join(line.strip() for line in done.stderr.splitlines() if line.strip())
        raise SlurmError(said[:500] or f"{words[0]} ended with status {done.returncode}")
    return done.stdout


def _environment() -> dict[str, str]:
    variables = without_filters(os.environ)
    in_job = "SLURM_JOB_ID" in variables
    return {
        name: value
        for name, value in variables.items()
        if name not in NOT_FOR_US
        and not (in_job and name.startswith("SLURM_") and name not in CLIENT_VARIABLES)
    }
