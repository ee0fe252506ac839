"""Nothing survives, and the slot goes on."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import solverbench_worker
from solverbench_worker.errors import SlotError
from solverbench_worker.slot import slot as slot_module
from solverbench_worker.slot.cancel import Cancel
from solverbench_worker.slot.connection import Connection

# Ignores signals; has a busy child, and a grandchild that is an orphan in a session of its own.
TREE = """
trap '' INT TERM
(while :; do :; done) & echo $! >> "$1"
(setsid sh -c 'echo $$ >> "$1"; exec sleep 600' sh "$1" &)
echo $$ >> "$1"
wait
"""
CALL = f"import subprocess\ndef solve(file): subprocess.run(['sh', '-c', {TREE!r}, 'sh', file])"


@pytest.fixture(params=["command", "python"])
def tree(request, own_bench):
    file = own_bench.folder / "pids"
    program = own_bench.shell(TREE, "{file}") if request.param == "command" else own_bench.python(CALL)
    return lambda **limits: own_bench.job(program, params={"file": str(file)}, **limits), file


def our_processes(bench):
    """Guardian, supervisor and template, from the top, and then the tracer."""
    mine = str(bench.folder / "scratch")
    guardians = [p for p in psutil.Process().children() if any(mine in word for word in p.cmdline())]
    found = [p for top in guardians for p in (top, *top.children(recursive=True)) if "python" in p.name()]
    tracers = [min(top.children(), key=lambda child: child.pid) for top in guardians]
    return [p for p in found if p not in tracers] + tracers


def test_nothing_survives_a_timeout(own_bench, tree):
    job, file = tree
    assert own_bench.slot.execute(job(time=1, grace=0.05)).ended == "time"
    assert not own_bench.alive(own_bench.pids(file, 3))


@pytest.mark.parametrize("kind", [threading.Event, Cancel])
def test_nothing_survives_a_cancel(own_bench, tree, kind):
    job, file = tree
    cancel = kind()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(own_bench.slot.execute, job(), cancel)
        pids = own_bench.pids(file, 3)
        cancel.set()
        assert running.result().ended == "cancelled"
    assert not own_bench.alive(pids)
    assert own_bench.slot.execute(job(), cancel).ended == "cancelled"
    assert own_bench.slot.execute(job(time=0.05, grace=0)).ended == "time"


@pytest.mark.parametrize("fault", ["supervisor", "supervisor and guardian", "close"])
def test_nothing_survives_a_fault_of_ours(own_bench, tree, fault):
    job, file = tree
    with ThreadPoolExecutor() as pool:
        running = pool.submit(own_bench.slot.execute, job())
        pids = own_bench.pids(file, 3)
        ours = our_processes(own_bench)
        if fault == "close":
            own_bench.slot.close()
        else:
            for process in ours[fault == "supervisor" : 2]:
                process.kill()
        with pytest.raises(SlotError):
            running.result()
    own_bench.wait_for(lambda: not own_bench.alive(pids + [process.pid for process in ours]))
    assert not os.listdir(own_bench.folder / "scratch")
    assert own_bench.run(own_bench.command("echo", "1"))[1].objective == 1


def test_a_killed_template_is_our_fault_and_not_the_solver_s(own_bench):
    program = own_bench.python("import os, time\ndef solve(): os.kill(os.getppid(), 9); time.sleep(600)")
    with pytest.raises(SlotError, match="template"):
        own_bench.run(program)


@pytest.mark.parametrize("victim", [0, 1, 2, 3])
def test_a_process_that_dies_while_idle_is_replaced_unnoticed(own_bench, victim):
    program = own_bench.python("def solve(): return 1")
    own_bench.run(program)
    ours = our_processes(own_bench)
    ours[victim].kill()
    own_bench.wait_for(lambda: not own_bench.alive([ours[0].pid]))
    assert own_bench.run(program)[1].objective == 1


def test_a_tree_that_keeps_forking_is_ended(own_bench):
    file = own_bench.folder / "pids"
    source = """
import os, sys, time
file, end = os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_APPEND), time.monotonic() + 20
if os.fork(): time.sleep(20)
while time.monotonic() < end:
    if os.fork(): os._exit(0)
    os.setsid(); os.write(file, b'%d\\n' % os.getpid())"""
    execution, _ = own_bench.run(
        own_bench.command(sys.executable, "-Sc", source, str(file)), time=0.5, grace=0
    )
    assert execution.ended == "time"
    assert not own_bench.alive(own_bench.pids(file, 1)[-20:])


def test_an_import_that_hangs_can_be_cancelled(own_bench):
    file, cancel = own_bench.folder / "pids", threading.Event()
    source = (
        f"import os, time\nprint(os.getpid(), file=open({str(file)!r}, 'w'), flush=True); time.sleep(600)"
    )
    with ThreadPoolExecutor() as pool:
        running = pool.submit(own_bench.slot.execute, own_bench.job(own_bench.python(source)), cancel)
        pids = own_bench.pids(file, 1)
        cancel.set()
        assert running.result().ended == "cancelled"
    assert not own_bench.alive(pids)


WORKER = """
import os, sys, time
from pathlib import Path
from solverbench_worker.records.job import Job, Limits, Program
from solverbench_worker.slot.slot import Slot
folder, script, fork = Path(sys.argv[1]), sys.argv[2], sys.argv[3] == "True"
slot = Slot((min(os.sched_getaffinity(0)),), folder / "scratch")
(shipped := folder / "nothing").mkdir()
slot.execute(Job(Program(shipped, ("true",)), folder, 1, Limits()))
if fork and os.fork() == 0:
    sys.stdin.read(); os._exit(0)
slot.execute(Job(Program(shipped, ("sh", "-c", script, "sh", str(folder / "pids"))), folder, 1, Limits(60)))
"""


@pytest.mark.parametrize("a_fork_holds_the_socket", [False, True])
def test_nothing_survives_a_killed_worker(own_bench, a_fork_holds_the_socket):
    words = [sys.executable, "-c", WORKER, str(own_bench.folder), TREE, str(a_fork_holds_the_socket)]
    with subprocess.Popen(words, stdin=subprocess.PIPE) as worker:
        pids = own_bench.pids(own_bench.folder / "pids", 3)
        worker.send_signal(signal.SIGKILL)
        own_bench.wait_for(lambda: not own_bench.alive(pids))
        own_bench.wait_for(lambda: not os.listdir(own_bench.folder / "scratch"))


def test_the_folder_goes_whichever_socket_a_dying_worker_closes_first(own_bench):
    scratch = own_bench.folder / "its own"
    for first in ("_socket", "_deadlines"):
        with closing(
            Connection((min(os.sched_getaffinity(0)),), scratch, os.environ, False, sys.executable)
        ) as link:
            link.serve_commands()
            getattr(link, first).close()
            own_bench.wait_for(lambda: not os.listdir(scratch))


def test_templates_are_bounded_and_descriptors_do_not_leak(own_bench, monkeypatch):
    monkeypatch.setattr(slot_module, "MAX_SUPERVISORS", 2)
    programs = [own_bench.python(f"def solve(): return {n}") for n in range(3)] + [own_bench.command("true")]
    assert [own_bench.run(program)[1].objective for program in programs] == [0, 1, 2, None]
    ours = our_processes(own_bench)
    assert len(ours) == 7
    before = [process.num_fds() for process in ours]
    for program in programs[2:] * 20:
        own_bench.run(program)
    assert [process.num_fds() for process in ours] == before


DISK = """
import os, sys
from pathlib import Path
from solverbench_worker.errors import SlotError
from solverbench_worker.records.job import Job, Limits, Program
from solverbench_worker.slot.slot import Slot
disk, shipped = map(Path, sys.argv[1:])
with Slot((min(os.sched_getaffinity(0)),), disk) as slot:
    for script in ("cat /dev/zero > big", "true", f"cat /dev/zero > {disk}/other", f"rm {disk}/other"):
        try: print(slot.execute(Job(Program(shipped, ("sh", "-c", script)), shipped, 1, Limits(60))).ended)
        except SlotError as error: print("full" in str(error))
"""


def test_a_full_disk_is_the_solver_s_fault_only_if_it_filled_it(own_bench):
    private = ["unshare", "--user", "--map-root-user", "--mount"]
    if subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("this system gives no private mount, so there is no small disk to fill")
    disk = own_bench.folder / "disk"
    disk.mkdir()
    script = 'mount -t tmpfs -o size=2m none "$1" && exec "$3" -c "$4" "$1" "$2"'
    words = ["sh", "-c", script, "sh", disk, own_bench.command().folder, sys.executable, DISK]
    assert subprocess.check_output([*private, *words], text=True).split() == ["disk", "exit", "True", "exit"]


ORDINARY = """
import os, sys
from pathlib import Path
from solverbench_worker.machine import hardware
from solverbench_worker.machine.cores import claim_cores
from solverbench_worker.records.job import Job, Limits, Program
from solverbench_worker.slot.slot import Slot
home = Path(sys.argv[1])
assert os.getuid() != 0 and hardware.describe()["memory"] > 0
with claim_cores(1, 1, True) as claim, Slot(claim.slots[0], home / "scratch") as slot:
    locked = Program(home / "shipped", ("sh", "-c", "mkdir -p a/b; chmod 0 a/b a .; sleep 600"))
    print(slot.execute(Job(locked, home, 1, Limits(0.3))).ended)
    two = slot.execute(Job(Program(home / "shipped", python="two:solve"), home, 1, Limits(60, memory=70_000_000)))
    print(two.ended)
print(os.listdir(home / "scratch"))
"""


def test_an_ordinary_user_needs_no_privilege():
    as_root = os.getuid() == 0
    home = Path(tempfile.mkdtemp())
    try:
        shutil.copytree(Path(solverbench_worker.__file__).parent, home / "solverbench_worker")
        (home / "shipped").mkdir()
        (home / "shipped/two.py").write_text(
            "import os, time\ndef solve(): os.fork(); data = b'x' * 40_000_000; time.sleep(60)"
        )
        home.chmod(0o777)
        words = ["/usr/bin/python3" if as_root else sys.executable, "-B", "-c", ORDINARY, home]
        user = {"user": 65534, "group": 65534, "extra_groups": []} if as_root else {}
        env = {"PATH": os.defpath, "SOLVERBENCH_LOCK_DIR": str(home / "locks")}
        assert subprocess.check_output(words, cwd=home, env=env, text=True, **user).split() == [
            "time",
            "memory",
            "[]",
        ]
    finally:
        shutil.rmtree(home)


def test_the_worker_imports_nothing_heavy():
    source = (
        "import sys, solverbench_worker.slot.slot, solverbench_worker.machine.hardware; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", source], text=True).split()
    assert not {"numpy", "pandas", "scipy", "matplotlib", "regex"} & set(loaded)
