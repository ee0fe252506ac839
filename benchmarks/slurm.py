"""From an empty Slurm, a campaign finishes with no action after `submit`, and no job outlives it by the idle time.

    python benchmarks/slurm.py [--cells 200] [--seconds 1] [--max-jobs 4] [--idle 20] [--job-minutes 60]

It starts a Slurm of its own, which tests/install-programs.sh unpacks. The solvers sleep, so the node claims more cores
than the machine has. With --job-minutes 1 and enough cells, jobs reach their ends and are replaced.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import sqlalchemy as sa
import tomli_w
from harness import SOLVERBENCH, background, serving

from solverbench.settings.cluster_file import Cluster
from solverbench.store.database import Database
from solverbench.store.schema import cells, runs

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support.slurm import Slurm

SLOTS_A_JOB = 2
LOOK_EVERY = 0.2


def write_campaign(folder: Path, count: int, seconds: float) -> Path:
    (folder / "instances").mkdir()
    for number in range(count // 2):
        (folder / "instances" / f"{number}.txt").write_text(f"{number}\n")
    campaign = {
        "name": "on-slurm",
        "seeds": 1,
        "instances": {"test": "instances/*.txt"},
        "limits": {"time": 2 * seconds + 5, "memory": "500MB"},
        "algorithms": {
            name: {"command": f"sleep {seconds * share}"} for name, share in (("a", 1), ("b", 0.9))
        },
        "analysis": {"metric": "time"},
    }
    (folder / "campaign.toml").write_text(tomli_w.dumps(campaign))
    return folder / "campaign.toml"


def watch(slurm: Slurm, submit: subprocess.Popen[bytes]) -> tuple[int, float]:
    """The most jobs at once, and the moment of the first look, after the last job, that found none."""
    most, empty_at = 0, None
    while submit.poll() is None or empty_at is None:
        count = len(slurm.jobs())
        empty_at = None if count else empty_at or time.time()
        if count > most:
            print(f"{(most := count)} at once", flush=True)
        time.sleep(LOOK_EVERY)
    return most, empty_at


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cells", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=1.0, help="of each cell")
    parser.add_argument("--max-jobs", type=int, default=4)
    parser.add_argument("--idle", type=float, default=20.0)
    parser.add_argument("--job-minutes", type=int, default=60)
    asked = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as work,
        # One job fewer than it may submit, so that one is still pending at the end.
        Slurm(Path(work, "slurm"), cpus=SLOTS_A_JOB * max(1, asked.max_jobs - 1)) as slurm,
        serving(folder := Path(work)) as (cluster, _),
    ):
        os.environ.update(slurm.env, SOLVERBENCH_CLUSTER=str(cluster), SOLVERBENCH_LOCK_DIR=f"{work}/locks")
        scale = [
            "scale",
            "--slurm",
            "--max-jobs",
            asked.max_jobs,
            "--cores",
            SLOTS_A_JOB,
            "--idle",
            asked.idle,
        ]
        scale += ["--dir", folder / "jobs", f"--worker-options=--oversubscribe --slots {SLOTS_A_JOB}"]
        with background(
            *scale, "--", f"--time={asked.job_minutes}", log=folder / "scale.log", ready="in charge"
        ):
            file, began = write_campaign(folder, asked.cells, asked.seconds), time.time()
            words = [*SOLVERBENCH, "submit", str(file), "--wait", "--no-figures", "--out", f"{work}/out"]
            with (folder / "submit.log").open("w") as log:
                submit = subprocess.Popen(words, stdout=log, stderr=log)
            try:
                most, empty_at = watch(slurm, submit)
            finally:
                submit.kill()
        if submit.returncode:
            raise SystemExit((folder / "submit.log").read_text() + (folder / "scale.log").read_text())
        with Database.of_cluster(Cluster.load(cluster)) as db:
            first = db.scalar(sa.select(sa.func.min(cells.c.claimed_at)))
            last = db.scalar(sa.select(sa.func.max(runs.c.finished_at)))
            ended = db.rows(sa.select(cells.c.status, cells.c.attempts))
        states = [job.state for job in slurm.jobs("all")]
    once = sum(tuple(cell) == ("ok", 1) for cell in ended)
    print(f"{once} of {len(ended)} cells ended ok at their first attempt")
    print(f"first cell {first - began:.1f} s after submit began, last {last - began:.1f} s after")
    print(f"{len(states)} jobs, at most {most} at once (--max-jobs {asked.max_jobs}):", end=" ")
    print(", ".join(f"{states.count(state)} {state}" for state in sorted(set(states))))
    print(f"the last job was gone {empty_at - last:.1f} s after the last cell (--idle {asked.idle:g} s)")
    if once < len(ended) or most > asked.max_jobs or empty_at - last > asked.idle:
        raise SystemExit("FAILED")


if __name__ == "__main__":
    main()
