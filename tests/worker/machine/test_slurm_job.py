"""What a job is given, and the signals that end it, on a real Slurm."""

import json
import math
import os
import shlex
import sys
import time

import pytest

from solverbench_worker.machine import slurm_job, topology
from support.campaigns import wait_for
from support.slurm import Slurm

MEBIBYTE = 2**20
DESCRIBE = """
import json, time
from solverbench_worker.machine import cores, hardware, slurm_job
grant, held = slurm_job.current().grant(), cores.claim_cores(None)
kind = hardware.hardware_class(hardware.describe(), 1)
print(json.dumps({"left": grant.seconds_left, "memory": grant.memory, "slots": held.slots, "class": kind}), flush=True)
time.sleep(600)
"""
# As late as a worker can be: its own signal never arrives.
RUN_DEAF = """
import signal, sys
from pathlib import Path
from solverbench_worker.errors import JobEnding
from solverbench_worker.records.job import Job, Limits, Program
from solverbench_worker.slot.slot import Slot
signal.signal(signal.SIGTERM, lambda *_: None)
folder = Path(sys.argv[1])
with Slot((0,)) as slot:
    for script in ("echo 7", f"trap 'echo 8; exit 0' TERM; touch {folder}/../began; sleep 600 & wait"):
        try:
            print("result", slot.execute(Job(Program(folder, command=("sh", "-c", script)), folder, 0, Limits())).ended)
        except JobEnding as error:
            print(error)
"""


@pytest.fixture(scope="module")
def unbound(tmp_path_factory):
    with Slurm(tmp_path_factory.mktemp("slurm"), cpus=4) as started:
        yield started


def python(code, *arguments):
    return f"exec {shlex.join([sys.executable, '-u', '-c', code, *map(str, arguments)])}"


def described(slurm, job):
    return json.loads(wait_for(lambda: slurm.log(job).endswith("\n") and slurm.log(job)))


@pytest.mark.skipif(len(topology.usable_cores()) < 2, reason="two jobs need two cores")
def test_jobs_that_slurm_binds_to_nothing_keep_to_their_own_cores_and_share_a_class(unbound):
    small = unbound.submit(python(DESCRIBE), "-c1", "--mem=500M", "--time=10")
    large = unbound.submit(python(DESCRIBE), "-c1", "--mem-per-cpu=1500M", "--time=2:00:00")
    one, other = described(unbound, small), described(unbound, large)
    unbound.clear()
    assert len(one["slots"]) == len(other["slots"]) == 1 and one["slots"] != other["slots"]
    assert (one["memory"], other["memory"]) == (500 * MEBIBYTE, 1500 * MEBIBYTE)
    assert 400 < one["left"] <= 600 and 7000 < other["left"] <= 7200
    assert one["class"] == other["class"]


def test_a_solver_that_answers_the_jobs_sigterm_gives_no_result(unbound, tmp_path):
    (tmp_path / "empty").mkdir()
    job = unbound.submit(python(RUN_DEAF, tmp_path / "empty"))
    wait_for((tmp_path / "began").exists)
    unbound.run("scancel", job)
    wait_for(lambda: not unbound.jobs())
    said = [line for line in unbound.log(job).splitlines() if not line.startswith("slurmstepd")]
    assert said == ["result exit", "Slurm has sent SIGTERM to the job"]


def test_the_shell_of_salloc_is_in_no_job():
    assert slurm_job.current({"SLURM_JOB_ID": "7", "SLURM_JOB_CPUS_PER_NODE": "4"}) is None


def test_without_squeue_a_job_is_known_by_its_variables(tmp_path):
    variables = {
        "SLURM_JOB_ID": "7",
        "SLURM_CPUS_ON_NODE": "4",
        "SLURM_MEM_PER_CPU": "100",
        "PATH": str(tmp_path),
    }
    assert slurm_job.current(variables).grant(tmp_path) == slurm_job.Grant(None, 400 * MEBIBYTE)
    variables |= {"SLURM_JOB_END_TIME": str(int(time.time()) + 1000), "SLURM_MEM_PER_NODE": "0"}
    grant = slurm_job.current(variables).grant(tmp_path)
    assert 900 < grant.seconds_left <= 1000 and grant.memory is None


@pytest.mark.parametrize(
    ("span", "seconds"), [("0:05", 5), ("1:00:00", 3600), ("2-00:00:01", 172_801), ("UNLIMITED", math.inf)]
)
def test_spans_as_squeue_prints_them(span, seconds):
    assert slurm_job.seconds_of(span) == seconds


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.parametrize(
    ("line", "top", "name", "none"),
    [
        ("0::", "", "memory.max", "max"),
        ("4:memory:", "memory", "memory.limit_in_bytes", "9223372036854771712"),
    ],
)
def test_the_memory_limit_is_that_of_the_job_above_the_step(tmp_path, line, top, name, none):
    groups = {"slurm": none, "slurm/job_7": "3000", "slurm/job_7/step_batch": none, "slurm/job_8": "10"}
    write(tmp_path, {f"sys/fs/cgroup/{top}/{group}/{name}": limit for group, limit in groups.items()})
    write(tmp_path, {"proc/self/cgroup": f"3:cpuset:/slurm/job_8\n{line}/slurm/job_7/step_batch\n"})
    assert topology.memory_limit(tmp_path) == 3000


@pytest.mark.parametrize(
    ("allowed", "cpus", "cores"),
    [
        ({0, 1, 4, 5}, 4, 2),
        ({0, 1}, 2, 2),
        (set(range(8)), 4, 2),
        (set(range(8)), 1, 1),
        (set(range(8)), 8, 4),
    ],
)
def test_a_job_has_the_cores_that_it_is_bound_to_or_else_those_of_its_cpus(tmp_path, allowed, cpus, cores):
    siblings = "sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    write(tmp_path, {siblings.format(cpu): f"{cpu % 4},{cpu % 4 + 4}" for cpu in range(8)})
    assert slurm_job.SlurmJob("7", "", cpus, os.environ).most_cores(allowed, tmp_path) == cores
