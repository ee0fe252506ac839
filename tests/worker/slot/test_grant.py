"""Runs that have been lent GPUs, or seats until a deadline."""

import os
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from solverbench_worker.errors import SetupError
from solverbench_worker.records.job import Job, Limits, Program
from solverbench_worker.slot.grant import Deadline, Grant
from solverbench_worker.slot.slot import Slot
from solverbench_worker.supervisor.deadline import now
from support.campaigns import wait_for
from support.cluster import frozen

SHOW = ("sh", "-c", 'echo "[${CUDA_VISIBLE_DEVICES-unset}]"')


@pytest.fixture
def slot():
    with Slot((min(os.sched_getaffinity(0)),), hides_gpus=True) as slot:
        yield slot


def job(folder, **program):
    (folder / "shipped").mkdir(exist_ok=True)
    return Job(Program(folder / "shipped", **program), folder / "shipped", 1, Limits(time=600))


def test_a_run_sees_only_its_own_gpus_and_its_read_set_does_not_tell_which(slot, tmp_path):
    grants = (Grant(("0",)), Grant(("2", "3")), None)
    runs = [slot.execute(job(tmp_path, command=SHOW), grant=grant) for grant in grants]
    assert [run.stdout_text.strip() for run in runs] == ["[0]", "[2,3]", "[]"]
    assert runs[0].read_set == runs[1].read_set
    with pytest.raises(SetupError, match=r"write needs = \{ gpu = 1 \}"):
        slot.execute(job(tmp_path, command=SHOW, env={"CUDA_VISIBLE_DEVICES": "0"}))


def test_a_function_is_imported_with_its_gpu_and_leaves_no_process_that_could_hold_it(slot, tmp_path):
    call = job(tmp_path, python="module:solve")
    (call.program.folder / "module.py").write_text(
        "import os\nAT_IMPORT = os.environ['CUDA_VISIBLE_DEVICES'], os.getpid()\n"
        "def solve():\n    print(*AT_IMPORT)\n    return 1\n"
    )
    for label in "01":
        run = slot.execute(call, grant=Grant((label,), Deadline(now() + 600)))
        seen, template = run.stdout_text.split()
        assert seen == label and not psutil.pid_exists(int(template))


def test_a_run_ends_at_its_deadline_although_all_its_processes_are_stopped(slot, tmp_path):
    mark, deadline = tmp_path / "pid", Deadline(now() + 600)
    sleeper = job(tmp_path, command=("sh", "-c", f"echo $$ > {mark}; exec sleep 600"))
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(slot.execute, sleeper, None, Grant(deadline=deadline))
        solver = psutil.Process(int(wait_for(lambda: mark.exists() and mark.read_text())))
        supervisor, guardian = solver.parents()[:2]
        with frozen(solver, supervisor):
            deadline.move(now() + 0.3)
            with frozen(guardian):
                assert run.result(120).ended == "cancelled"
                assert not solver.is_running()
    deadline.move(now() + 600)
    assert deadline.has_passed
    assert slot.execute(job(tmp_path, command=SHOW)).ended == "exit"
