"""Real workers in real jobs, which Slurm takes away in each of its ways."""

import os
import sys
from pathlib import Path

import sqlalchemy as sa

from solverbench.store import scalers, workers
from solverbench.store.schema import runs
from support.campaigns import wait_for
from support.cluster import GatedProject, await_log

# Like most solvers, it answers SIGTERM with the best that it has, and exits with 0.
ANYTIME_SOLVER = """#!/bin/sh
trap 'echo 999999; exit 0' TERM
echo "$$" >> "$CALLS"
read ticket < "$GATE" &
wait
cat "$1"
"""


def test_a_campaign_outlives_its_jobs_at_no_cost_and_leaves_none(make_lab, slurm, tmp_path):
    lab, project = make_lab(), GatedProject(tmp_path / "project", test=2)
    project.write("solver.sh", ANYTIME_SOLVER, executable=True)
    scale = ["scale", "--slurm", "--max-jobs", 1, "--idle", "4s", "--dir", lab.folder / "jobs"]
    scale += ["--cluster", lab.file, "--", "--time=1:00:00"]
    lab.start("coordinator")
    await_log(first := lab.launch(*scale), "is in charge")
    await_log(lab.launch(*scale), "standing by")
    campaign = lab.submit(project)

    def job_after(calls):
        wait_for(lambda: len(project.calls()) > calls)
        [job] = [job for job in slurm.jobs() if job.name.startswith("solverbench-")]
        return job.id

    job = job_after(0)
    slurm.run("scontrol", "suspend", job)
    wait_for(lambda: lab.count(campaign, "running") == 0)
    slurm.run("scontrol", "resume", job)
    assert job_after(1) == job

    first.terminate()  # the other copy takes over, with the job
    slurm.submit("true", "--partition=urgent", "--exclusive")
    wait_for(lambda: slurm.state(job) == "PREEMPTED")

    slurm.run("scancel", job_after(2))

    job_after(3)
    project.admit()
    wait_for(lambda: lab.count(campaign, "done") == 4)
    wait_for(lambda: not slurm.jobs())
    assert [(cell.status, cell.faults) for cell in lab.cells(campaign)] == [("ok", 0)] * 4
    objectives = lab.db.scalars(sa.select(runs.c.objective))
    assert sorted(objectives) == [100, 100, 200, 200]
    assert not workers.present(lab.db) and scalers.every(lab.db)[0].trouble is None
    assert not any("Traceback" in log.read_text() for log in (lab.folder / "jobs").glob("*/*.log"))
    lab.stop()


def test_the_script_for_a_fixed_number_of_nodes(make_lab, slurm, monkeypatch):
    lab, script = make_lab(), Path(__file__).parents[4] / "deploy" / "slurm-worker.sh"
    monkeypatch.setitem(slurm.env, "PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("SLURM_TMPDIR", str(lab.folder / "tmp"))
    words = [f"--output={lab.folder}/job.log", script, lab.file, "--exit-when-idle", "0.1"]
    job = slurm.run("sbatch", "--parsable", "--array=1", *words, cwd=lab.folder)
    wait_for(lambda: not slurm.jobs())
    assert slurm.state(job) == "COMPLETED"
    assert "it stays for at most 12.0 h" in (lab.folder / "job.log").read_text()
    assert workers.by_ids(lab.db, [1])[0].name.endswith(f"-{job}")
    assert not list((lab.folder / "tmp").iterdir())
