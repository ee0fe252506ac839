"""What a worker's job asks Slurm for, and the script that it runs."""

import hashlib
import os
import re
import shlex
import sys
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from solverbench.errors import InputError
from solverbench.settings.cluster_file import write_private

LEAVING = 5.0  # of the idle time, what a worker and Slurm get for ending the job
DEFAULT_WARNING = 60.0  # of sbatch --signal
KEPT_LOGS = 200
RESERVED = {
    ("--job-name", "-J"): "the name is how scale knows its own jobs",
    ("--output", "-o", "--error", "-e"): "scale reads each job's log; choose their folder with --dir",
    ("--array", "-a"): "scale submits as many jobs as are needed; set their most with --max-jobs",
    ("--wrap",): "scale writes the script; add lines to it with --setup",
    ("--clusters", "-M"): "run scale on that cluster instead",
    ("--wait", "-W", "--test-only", "--hold", "-H", "--requeue"): "scale starts and replaces the jobs itself",
}
_SCRIPT_NAME = re.compile(r"worker-(\d+)t-\w+\.sh")


@dataclass(frozen=True)
class JobTerms:
    cluster_file: Path
    folder: Path  # for scripts and logs; the nodes must see it
    idle: float  # a job has ended this long after its last cell
    cores: int = 1
    sbatch_options: Sequence[str] = ()
    setup: Sequence[str] = ()  # lines of bash
    worker_options: Sequence[str] = ()
    has: Mapping[str, int] = field(default_factory=dict)  # each job's devices

    def __post_init__(self) -> None:
        for word in self.sbatch_options:
            name = word.partition("=")[0] if word.startswith("--") else word[:2]
            for names, why in RESERVED.items():
                if name in names:
                    raise InputError(f"sbatch's {name}", f"cannot be given: {why}")

    @property
    def warning(self) -> float | None:
        """How long before a job's end its --signal is asked for."""
        asked = os.environ.get("SBATCH_SIGNAL")
        for word, following in zip(self.sbatch_options, [*self.sbatch_options[1:], ""], strict=False):
            name, _, value = word.partition("=")
            if len(name) >= len("--sig") and "--signal".startswith(name):
                asked = value or following
        if not asked:
            return None
        seconds = asked.partition("@")[2]
        return float(seconds) if seconds.isdigit() else DEFAULT_WARNING

    def slots(self, threads: int) -> int:
        return max(1, self.cores // threads)

    def script_path(self, threads: int) -> Path:
        """squeue gives it back, so it tells a job's threads, and whether the job is on today's terms."""
        everything = shlex.join([self._script(threads), *self.sbatch_options])
        return self.folder / f"worker-{threads}t-{hashlib.sha256(os.fsencode(everything)).hexdigest()[:8]}.sh"

    def write_script(self, threads: int) -> Path:
        """Private, since a set-up line may hold a licence key."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(path := self.script_path(threads), self._script(threads))
        return path

    def trim_logs(self, in_use: Collection[Path]) -> None:
        with suppress(OSError):
            logs = sorted(self.folder.glob("[0-9]*.log"), key=lambda log: log.stat().st_mtime)
            for log in [log for log in logs if log not in in_use][:-KEPT_LOGS]:
                log.unlink()

    def _script(self, threads: int) -> str:
        """Options on sbatch's command line outrank its #SBATCH lines."""
        worker = [sys.executable, "-P", "-m", "solverbench", "worker", "--cluster", str(self.cluster_file)]
        worker += ["--threads", str(threads), "--temporary-cache"]
        worker += ["--exit-when-idle", f"{self.idle - min(LEAVING, self.idle / 2):.3f}"]
        if self.warning is not None:
            worker += ["--warning", f"{max(self.warning, 1):g}"]
        for name, count in self.has.items():
            worker += ["--has", f"{name}={count}"]
        lines = [
            "#!/bin/bash",
            f"#SBATCH --nodes=1 --ntasks=1 --cpus-per-task={self.slots(threads) * threads} --threads-per-core=1",
            'export TMPDIR="${SLURM_TMPDIR:-${TMPDIR:-/tmp}}"',
        ]
        for number, line in enumerate(self.setup, start=1):
            lines.append(
                f'{{ :\n{line}\n}} || {{ echo "set-up line {number} ended with status $?"; exit 1; }}'
            )
        lines.append(f"exec {shlex.join([*worker, *self.worker_options])}")
        return "\n".join(lines) + "\n"


def threads_of(script: Path) -> int | None:
    match = _SCRIPT_NAME.fullmatch(script.name)
    return int(match[1]) if match else None
