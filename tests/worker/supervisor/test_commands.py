import os
import signal
import subprocess
import sys

import pytest

from solverbench_worker.errors import SetupError
from solverbench_worker.records.job import Reading
from solverbench_worker.slot.slot import Slot

BURN = "import time\nwhile time.process_time() < {}: pass"
HOLD = "import time; data = b'x' * {}; time.sleep({})"
AS_CONDAS_PYTHON = """
import os
def posix_spawn(*args, spawn=os.posix_spawn, **options):
    if options.get("setsid"):
        raise NotImplementedError("posix_spawn: setsid unavailable on this platform")
    return spawn(*args, **options)
os.posix_spawn = posix_spawn
"""


def python(source):
    return (sys.executable, "-S", "-c", source)


def test_a_short_program_is_not_recorded_as_a_polling_interval(bench):
    program = bench.command("sleep", "0.005")
    times = [bench.run(program)[0].wall_time for _ in range(20)]
    assert min(times) >= 0.005
    assert len({round(time, 4) for time in times}) > 1


def test_a_tiny_program_is_not_charged_for_the_worker_s_memory(bench):
    assert 200_000 < bench.run(bench.command("true"))[0].peak_memory < 4_000_000


def test_cpu_time_covers_an_orphan_that_left_the_session(bench, tmp_path):
    script = '(setsid sh -c \'"$@"; touch done\' sh "$@" &); until [ -e done ]; do sleep 0.05; done'
    execution, _ = bench.run(bench.shell(script, *python(BURN.format(0.3))))
    assert 0.3 <= execution.cpu_time < 0.6


def test_cpu_time_covers_children_that_nobody_waits_for(bench):
    source = f"""
import os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
if os.fork() == 0:
    exec({BURN.format(0.3)!r}); time.sleep(0.3); os._exit(0)
try: os.wait()
except ChildProcessError: pass"""
    assert bench.run(bench.command(*python(source)))[0].cpu_time > 0.25


def test_memory_of_separate_processes_adds_up_and_shared_memory_counts_once(bench):
    source = """
import os, time
shared = b'x' * 60_000_000
ready, said = os.pipe()
for _ in range(3):
    if os.fork() == 0:
        own = b'y' * 20_000_000; os.write(said, b'.'); time.sleep(60)
for _ in range(3): os.read(ready, 1)
time.sleep(1)"""
    assert 115e6 < bench.run(bench.command(*python(source)))[0].peak_memory < 145e6


def test_programs_that_fit_one_by_one_can_pass_the_memory_limit_together(bench):
    program = bench.shell('"$@" & "$@"', *python(HOLD.format(60_000_000, 600)))
    assert bench.run(program, memory=100_000_000)[1].status == "memout"


def test_starting_subprocesses_does_not_count_the_parent_s_memory_twice(bench):
    source = "import subprocess; data = b'x' * 60_000_000\nfor _ in range(150): subprocess.run(['true'])"
    assert bench.run(bench.command(*python(source)))[0].peak_memory < 90e6


@pytest.mark.parametrize("pause", [0, 60])
def test_too_much_memory_is_memout_however_briefly_it_is_held(bench, pause):
    _, result = bench.run(bench.command(*python(HOLD.format(300_000_000, pause))), memory=100_000_000)
    assert result.status == "memout"
    assert "limit of 100 MB" in result.detail


def test_reserved_address_space_is_not_memory(bench):
    source = "import mmap, time; area = mmap.mmap(-1, 4 << 30); time.sleep(0.05)"
    assert bench.run(bench.command(*python(source)), memory=100_000_000)[1].status == "ok"


def test_a_kill_from_outside_is_not_memout(bench):
    execution, result = bench.run(bench.shell("kill -9 $$"), memory=100_000_000)
    assert (execution.exit_code, result.status) == (-signal.SIGKILL, "crash")
    assert "signal 9" in result.detail


def test_the_cpu_limit_counts_the_tree_and_not_sleep(bench):
    execution, result = bench.run(bench.shell("(while :; do :; done) & wait"), cpu_time=0.2, grace=0.05)
    assert (execution.ended, result.status) == ("cpu_time", "timeout")
    assert execution.cpu_time >= 0.2
    assert bench.run(bench.command("sleep", "0.3"), cpu_time=0.2)[1].status == "ok"


def test_an_answer_before_the_limit_and_an_exit_after_it_are_both_kept(bench):
    execution, result = bench.run(bench.shell("trap '' INT; echo 7; sleep 0.7"), time=0.5, grace=30)
    assert (result.status, result.objective, execution.exit_code) == ("timeout", 7, 0)
    assert result.trajectory[0][0] < execution.wall_time
    assert 0.5 <= execution.stopped_at <= execution.wall_time


def test_what_a_solver_prints_on_sigint_counts_though_its_wrapper_has_gone(bench):
    source = """
import time
try: time.sleep(60)
except KeyboardInterrupt: time.sleep(0.1); print(3)"""
    _, result = bench.run(bench.shell('"$@"; :', *python(source)), time=0.7, grace=30)
    assert (result.status, result.objective) == ("timeout", 3)


def test_a_solver_that_overruns_the_limit_that_it_was_told_is_interrupted_after_half_the_grace(bench):
    execution, _ = bench.run(bench.shell("exec sleep 600 # {time_limit}"), time=0.05, grace=1)
    assert execution.exit_code == -signal.SIGINT and execution.wall_time >= 0.55


def test_a_python_that_cannot_spawn_into_a_new_session_runs_and_observes_commands(
    bench, tmp_path, monkeypatch
):
    (tmp_path / "sitecustomize.py").write_text(AS_CONDAS_PYTHON)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (data := tmp_path / "data").write_text("7")
    with Slot(bench.slot.cpus) as slot:
        execution = slot.execute(bench.job(bench.command("cat", str(data))))
    assert execution.stdout_text == "7" and any(path.endswith("/data") for path in execution.read_set.files)


def test_a_solver_that_keeps_its_own_clock_is_not_interrupted_just_before_it_prints(bench):
    _, result = bench.run(bench.shell('sleep "$1"; sleep 0.05; echo 4', "{time_limit}"), time=0.1, grace=30)
    assert (result.status, result.objective) == ("timeout", 4)


def test_buffered_c_output_survives_a_kill(bench):
    awk = "BEGIN { print 5; while (1) {} }"
    _, result = bench.run(bench.shell('trap "" INT; exec awk "$1"', awk), time=0.4, grace=0.05)
    assert (result.status, result.objective) == ("timeout", 5)


def test_improvements_are_timed_as_they_arrive(bench):
    _, result = bench.run(bench.shell("echo 9; sleep 0.2; echo 9; echo 4"))
    assert [value for _, _, value in result.trajectory] == [9, 4]
    assert result.trajectory[0][0] <= result.measures["time_to_best"] >= 0.199


@pytest.mark.parametrize("sense, target, reached", [("minimize", 5, 4), ("maximize", 8, 9)])
def test_a_target_stops_the_run(bench, sense, target, reached):
    program = bench.shell(f"echo 'best 6'; echo 'best {reached}'; exec sleep 600")
    execution, result = bench.run(
        program, target=target, reading=Reading(sense, {"objective": r"best (\S+)"})
    )
    assert (execution.ended, result.status, result.objective) == ("target", "ok", reached)
    assert result.measures["time_to_target"] == result.trajectory[-1][0]


def test_a_solver_that_is_slow_to_stop_at_its_target_is_not_charged_for_that(bench):
    execution, result = bench.run(bench.shell("trap '' INT; echo 1; sleep 600"), target=1, grace=0.3)
    assert result.measures["time_to_target"] == pytest.approx(execution.wall_time, abs=1e-5)


def test_the_evaluation_limit_stops_a_command_and_later_reports_do_not_count(bench):
    script = """for n in 5 10 15; do echo '{"objective": -'$n', "evaluations": '$n'}'; done; exec sleep 600"""
    execution, result = bench.run(bench.shell(script), evaluations=10)
    assert (execution.ended, result.status, result.objective) == ("evaluations", "ok", -10)


@pytest.mark.parametrize("clock", ["time", "cpu_time"])
def test_a_cap_below_the_limit_gives_capped(bench, clock):
    assert bench.run(bench.shell("while :; do :; done"), cap=0.05, cap_clock=clock)[1].status == "capped"


def test_a_cap_above_the_limit_gives_timeout(bench):
    assert bench.run(bench.command("sleep", "9"), cap=5, time=0.05)[1].status == "timeout"


@pytest.mark.parametrize("script", ["yes 1", "cat /dev/urandom", "cat /dev/zero >&2"])
def test_endless_output_ends_the_run_and_only_its_ends_are_kept(bench, script):
    execution, result = bench.run(bench.shell(script), output=1_000_000)
    assert (execution.ended, result.status, result.objective) == ("output", "crash", None)
    assert len(execution.to_bytes()) < 100_000
    assert bench.run(bench.command("echo", "1"))[0].stdout.data == b"1\n"


def test_a_solution_past_the_output_limit_is_not_kept(bench):
    execution, _ = bench.run(bench.shell('head -c 5000 /dev/zero > "$1"', "{solution}"), output=1000)
    assert (execution.ended, execution.solution) == ("output", None)


def test_every_byte_of_output_arrives_unchanged(bench, tmp_path):
    data = bytes(range(256)) * 2000
    (tmp_path / "data").write_bytes(data)
    execution, _ = bench.run(bench.shell('cat "$1"; cat "$1" >&2', str(tmp_path / "data")))
    assert execution.stdout.data == execution.stderr.data == data


@pytest.mark.parametrize(
    "script",
    [
        "echo 1; exec >&- 2>&-; sleep 0.05",
        "cat; read line; echo 1",
        "(sleep 600 &); echo 1",
        "stty opost olcuc <&1; echo 1",
        'mkfifo "$1"; echo 1',
        'mkdir "$1"; echo 1',
        'rm -rf "$PWD"; echo 1',
        "trap '' TERM; kill 0; echo 1",
    ],
)
def test_odd_programs_end_normally_and_leave_no_trace(bench, script):
    _, result = bench.run(bench.shell(script, "{solution}"))
    assert (result.status, result.objective) == ("ok", 1)
    assert bench.run(bench.command("echo", "a"))[0].stdout.data == b"a\n"


def test_text_never_reaches_a_shell(bench, tmp_path):
    instance = tmp_path / """a b'c"d $(touch x); {seed} é.cnf"""
    program = bench.command("printf", "%s\n", "{instance}", "--name={name}", "{params}")
    execution, _ = bench.run(program, instance=instance, params={"name": "`id` *"}, switches=("--k", "a b"))
    assert execution.stdout_text.splitlines() == [str(instance), "--name=`id` *", "--k", "a b"]


def test_each_attempt_has_a_clean_folder_with_the_shipped_files(bench):
    script = (
        '#!/bin/sh\npwd; ls -A; cat data; echo "$TMPDIR"; touch left; rm data; ln -s / data; echo s > "$1"'
    )
    program = bench.command("./solve", "{solution}", files={"solve": script, "data": "shipped\n"})
    first, second = (bench.run(program)[0] for _ in range(2))
    folder, *seen, temporary = second.stdout_text.split()
    assert seen == ["data", "solve", "shipped"]
    assert folder == temporary != first.stdout_text.split()[0]
    assert second.solution == b"s\n"
    assert os.listdir(folder) == ["solve"]
    assert sorted(os.listdir(program.folder)) == ["data", "solve"]


def test_a_token_reaches_no_solver_and_no_record(bench, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "hunter2")
    monkeypatch.setenv("OMP_NUM_THREADS", "64")
    function = bench.python("import os\ndef solve(): print(dict(os.environ))")
    with Slot(bench.slot.cpus) as bench.slot:
        command, _ = bench.run(bench.command("env", env={"MINE": "yes"}))
        called, _ = bench.run(function)
    assert {"MINE=yes", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"} <= set(command.stdout_text.split())
    assert "'OMP_NUM_THREADS': '1'" in called.stdout_text
    assert "hunter2" not in repr(command) + repr(called)


def test_a_solver_has_the_slot_s_cores_no_ignored_signal_and_none_of_our_descriptors(bench):
    status = bench.run(bench.command("cat", "/proc/self/status"))[0].stdout_text
    fields = dict(line.split(":\t") for line in status.splitlines() if ":\t" in line)
    assert fields["Cpus_allowed_list"] == str(bench.slot.cpus[0])
    assert int(fields["SigIgn"], 16) & 0x7FFFFFFF == 0
    assert bench.run(bench.command("ls", "-1", "/proc/self/fd"))[0].stdout_text.split() == list("0123")


@pytest.mark.parametrize(
    "word, cause",
    [("no-such-solver", "no such program on the PATH"), ("./data", "chmod"), ("data", r"write \./data")],
)
def test_a_program_that_cannot_start_is_not_a_result(bench, word, cause):
    program = bench.command(word)
    (program.folder / "data").touch()
    with pytest.raises(SetupError, match=cause):
        bench.run(program)


def test_a_run_that_shares_its_core_is_disturbed(bench):
    with subprocess.Popen(["sh", "-c", "while :; do :; done"], start_new_session=True) as rival:
        try:
            os.sched_setaffinity(rival.pid, bench.slot.cpus)
            execution, _ = bench.run(bench.command(*python(BURN.format(0.3))))
        finally:
            rival.kill()
    assert execution.disturbed
    assert 0.1 < execution.wait_time <= execution.wall_time - execution.cpu_time + 0.05


def test_waiting_for_its_own_processes_is_no_disturbance(bench):
    execution, _ = bench.run(bench.shell('"$@" & "$@" & "$@"; wait', *python(BURN.format(0.15))))
    assert execution.wait_time <= execution.wall_time - execution.cpu_time + 0.05


def test_what_a_solver_has_printed_does_not_change_when_it_is_interrupted(bench):
    program = bench.shell("echo banner; sleep {time_limit}; sleep 0.1; echo 42")
    assert bench.run(program, time=0.05, grace=20)[1].objective == 42


def test_a_stopped_process_stays_stopped_until_it_is_continued(bench):
    script = """
        sh -c 'kill -STOP $$; echo 2' &
        for look in 1 2 3 4 5; do until grep -q '^State:.[Tt]' /proc/$!/status; do :; done; sleep 0.01; done
        echo 1
        while kill -CONT $!; do sleep 0.01; done
    """
    assert bench.run(bench.shell(script))[0].stdout_text == "1\n2\n"


def test_the_memory_of_a_brief_small_child_counts(bench):
    execution, _ = bench.run(bench.shell("dd if=/dev/zero of=/dev/null bs=8M count=1; true"))
    assert 8e6 < execution.peak_memory < 12e6


def test_a_tree_that_slept_is_held_to_the_memory_limit_once_it_wakes(bench):
    script = 'sleep 1.2; "$@" & "$@"; wait'
    execution, result = bench.run(bench.shell(script, *python(HOLD.format(60 * 10**6, 600))), memory=10**8)
    assert result.status == "memout" and execution.wall_time < 30


def test_a_tree_that_sleeps_is_stopped_at_its_limit(bench):
    execution, result = bench.run(bench.command("sleep", "600"), time=1.1)
    assert result.status == "timeout" and 1.1 <= execution.stopped_at < 20
