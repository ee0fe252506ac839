"""What cannot be observed says so, and names the way out."""

import dataclasses
import os
import platform
import shutil
import subprocess
import sys

import pytest

from solverbench_worker.errors import SetupError
from solverbench_worker.records.accesses import MOST_PATHS

FORBID_PTRACE = r"""
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
int main(int argc, char **argv) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {4, steps};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
    execv(argv[1], argv + 1);
}
"""
RUN_BOTH_KINDS = """
import os, sys
from pathlib import Path
from solverbench_worker.records.job import Job, Limits, Program
from solverbench_worker.slot.slot import Slot
folder, instance = map(Path, sys.argv[1:])
with Slot((min(os.sched_getaffinity(0)),)) as slot:
    for kind in ({"command": ("cp", "algorithm.py", "{instance}")}, {"python": "algorithm:solve"}):
        execution = slot.execute(Job(Program(folder, **kind), instance, 1, Limits()))
        print(execution.exit_code, execution.read_set.unobserved)
"""


def assert_needs_observe_false(lab, program, cause):
    with pytest.raises(SetupError, match=f"{cause}.*observe = false"):
        lab.bench.run(program)
    execution, _ = lab.bench.run(dataclasses.replace(program, observe=False))
    assert execution.read_set.unobserved == "observe = false"
    return execution


def test_a_kernel_that_forbids_tracing(lab):
    folder = lab.bench.python("def solve(instance): instance.write_text('')").folder
    words = [
        lab.compile("forbid", FORBID_PTRACE),
        sys.executable,
        "-c",
        RUN_BOTH_KINDS,
        folder,
        lab.bench.instance,
    ]
    lines = subprocess.check_output(words, text=True).splitlines()
    assert len(lines) == 2
    for line in lines:
        assert (
            line.startswith("0 ") and "ptrace: Operation not permitted" in line and "observe = false" in line
        )
    assert lab.bench.instance.read_text() == "3 4 5\n"


def test_a_debugger(lab):
    solver = lab.compile("solver", "int main() { return ptrace(0, 0, 0, 0); }")
    assert assert_needs_observe_false(lab, lab.bench.shell(f"{solver}; sleep 0"), "debuggers").exit_code == 0


def test_leak_sanitizer(lab):
    solver = lab.compile("solver", "int main() { return 0; }", "-fsanitize=leak")
    assert assert_needs_observe_false(lab, lab.bench.command(str(solver)), "LeakSanitizer").exit_code == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_setuid_program(lab):
    solver = shutil.copy(shutil.which("true"), lab.outside)
    os.chown(solver, 65534, 65534)
    os.chmod(solver, 0o4755)
    assert_needs_observe_false(lab, lab.bench.command(solver), "setuid")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="x86's own")
def test_the_calls_of_another_architecture(lab):
    solver = lab.compile("solver", "int main() { syscall(0x40000000 + 39); }")
    assert_needs_observe_false(lab, lab.bench.command(str(solver)), "another architecture")


def test_io_uring_is_refused_and_a_program_that_fails_without_it_says_so(lab):
    solver = lab.compile("solver", "char settings[120]; int main() { return syscall(425, 8, settings) < 0; }")
    _, result = lab.bench.run(lab.bench.command(str(solver)))
    assert result.status == "crash"
    assert "io_uring" in result.detail and "observe = false" in result.detail
    assert lab.observe(lab.bench.shell(f"{solver} || echo 1")) == 1


def test_too_many_paths(lab):
    source = f"""int main() {{
        char name[99];
        for (int n = 0; n <= {MOST_PATHS}; n++) sprintf(name, "/no/%d", n), access(name, 0);
        puts("1");
    }}"""
    execution, result = lab.bench.run(lab.bench.command(str(lab.compile("solver", source))))
    assert result.objective == 1
    assert execution.read_set.entries == ()
    assert "50,000 paths" in execution.read_set.unobserved
    assert execution.tracing_time > 0
    assert lab.observe(lab.bench.command("echo", "2")) == 2
