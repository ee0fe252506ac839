import importlib.metadata
import json
import os
import subprocess
import sys

import pytest

from solverbench_worker.errors import SetupError, TooFewCores
from solverbench_worker.machine import hardware, topology
from solverbench_worker.machine.cores import claim_cores
from solverbench_worker.machine.topology import cpu_quota, usable_cores


def write(root, path, text):
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(f"{text}\n")


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Two NUMA nodes of three cores. CPUs n and n + 6 are the two threads of one core."""
    for cpu in range(12):
        folder = f"sys/devices/system/cpu/cpu{cpu}"
        write(tmp_path, f"{folder}/topology/thread_siblings_list", f"{cpu % 6},{cpu % 6 + 6}")
        (tmp_path / folder / f"node{cpu % 6 // 3}").mkdir()
    allowed = set(range(12))
    monkeypatch.setattr(topology, "usable_cores", lambda: usable_cores(allowed, tmp_path))
    monkeypatch.setattr(topology, "cpu_quota", lambda: cpu_quota(tmp_path))
    return allowed


def test_siblings_stay_idle(machine):
    with claim_cores(None, 1, False) as claim:
        assert (sorted(claim.slots), claim.oversubscribed) == ([(n,) for n in range(6)], False)


def test_a_slot_stays_in_one_node_and_spare_cores_stay_free(machine):
    with claim_cores(None, 2, False) as claim, claim_cores(None, 1, False) as rest:
        assert (sorted(claim.slots), sorted(rest.slots)) == ([(1, 2), (4, 5)], [(0,), (3,)])
    with pytest.raises(TooFewCores, match="NUMA node"):
        claim_cores(1, 4, False)
    with claim_cores(1, 4, True) as claim:
        assert (len(claim.slots[0]), claim.oversubscribed) == (4, False)


def test_two_jobs_given_siblings_of_one_core_do_not_share_it(machine):
    machine.intersection_update({2})
    with claim_cores(None, 1, False) as claim:
        assert claim.slots == [(2,)]
        machine.symmetric_difference_update({2, 8})
        with pytest.raises(SetupError, match="another solverbench process"):
            claim_cores(1, 1, False)


@pytest.mark.parametrize("slots, threads", [(7, 1), (1, 7), (None, 7)])
def test_too_few_cores_is_refused_and_none_stays_locked(machine, slots, threads):
    with pytest.raises(TooFewCores, match="6 physical cores"):
        claim_cores(slots, threads, False)
    with claim_cores(6, 1, False) as claim:
        assert len(claim.slots) == 6


def test_oversubscribed_only_when_cores_are_shared(machine):
    with claim_cores(6, 1, True) as claim:
        assert not claim.oversubscribed
        with claim_cores(None, 1, True) as second:
            assert (len(second.slots), second.oversubscribed) == (1, True)
    with claim_cores(12, 1, True) as claim:
        assert claim.oversubscribed
        assert sorted(claim.slots) == [(n // 2,) for n in range(12)]


def test_a_container_s_quota_bounds_the_slots(machine, tmp_path):
    write(tmp_path, "proc/self/cgroup", "0::/a/b")
    write(tmp_path, "sys/fs/cgroup/a/b/cpu.max", "max 100000")
    write(tmp_path, "sys/fs/cgroup/a/cpu.max", "250000 100000")
    with claim_cores(None, 1, False) as claim:
        assert len(claim.slots) == 2
    with claim_cores(3, 1, True) as claim:
        assert claim.oversubscribed


def test_efficiency_cores_are_left_alone(machine, tmp_path):
    write(tmp_path, "sys/devices/cpu_atom/cpus", "3-5,9-11")
    with claim_cores(None, 1, False) as claim:
        assert sorted(claim.slots) == [(0,), (1,), (2,)]


def test_a_claim_excludes_other_processes_and_dies_with_its_own_but_not_with_its_children():
    source = """
import subprocess, sys
from solverbench_worker.machine.cores import claim_cores
claim = claim_cores(None, 1, False)
subprocess.Popen(["cat"], close_fds=False)
print(flush=True); sys.stdin.read()"""
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", source], stdin=pipe, stdout=pipe) as other:
        other.stdout.readline()
        with pytest.raises(TooFewCores):
            claim_cores(1, 1, False)
        other.kill()
        other.wait()
        claim_cores(1, 1, False).close()


def test_the_description_is_plain_and_holds_no_secret(monkeypatch):
    monkeypatch.setenv("API_TOKEN", "hunter2")
    description = hardware.describe()
    assert json.loads(json.dumps(description)) == description
    assert "hunter2" not in json.dumps(description)
    assert description["packages"]["pytest"] == pytest.__version__
    installed = reversed(list(importlib.metadata.distributions()))
    assert description["packages"] == {package.name.lower(): package.version for package in installed}
    assert description["logical_cpus"] == os.cpu_count() >= description["physical_cores"] >= 1


def test_a_class_is_readable_and_ignores_what_the_kernel_reserves():
    def name(gibibytes, threads=1):
        model = {"cpu_model": "Intel(R) Xeon(R) Gold 6338 CPU @ 2.00GHz", "cpu_generation": "6-106"}
        return hardware.hardware_class(model | {"memory": int(gibibytes * 2**30)}, threads)

    assert name(251.3) == name(247.9) == name(256) == "intel-xeon-gold-6338-2.00ghz-6-106-256g-1t"
    assert len({name(251.3), name(188.1), name(251.3, 2)}) == 3


def test_calibration_leaves_the_caller_s_cores_alone():
    before = os.sched_getaffinity(0)
    assert hardware.calibrate((min(before),)) > 0
    assert os.sched_getaffinity(0) == before


@pytest.mark.parametrize(
    "speeds, expected",
    [([], ""), ([9], ""), ([10, 10.5], ""), ([10, 7], "b"), ([10, 10.2, 7, 9.9, 13], "ce")],
)
def test_outliers(speeds, expected):
    assert hardware.outliers(dict(zip("abcde", speeds, strict=False))) == set(expected)
