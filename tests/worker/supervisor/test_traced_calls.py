"""The numbers of the calls, against the kernel's headers. Arm has the generic table, which every machine has."""

import platform
import subprocess

import pytest

from solverbench_worker.supervisor.tracing.calls import ARCHITECTURES, CALLS

HEADERS = {"aarch64": "asm-generic/unistd.h", platform.machine(): "asm/unistd.h"}


@pytest.mark.parametrize("machine", HEADERS)
def test_the_numbers_are_the_kernel_s(machine):
    ours = {call.name: getattr(call, machine) for call in CALLS} | {"seccomp": ARCHITECTURES[machine].seccomp}
    wanted = "#define __ARCH_WANT_RENAMEAT\n#define __ARCH_WANT_NEW_STAT\n"
    source = wanted + f"#include <{HEADERS[machine]}>\n" + " ".join(f"__NR_{name}" for name in ours)
    words = subprocess.check_output(["gcc", "-E", "-P", "-"], input=source, text=True).split()[-len(ours) :]
    theirs = {name: int(word) if word.isdigit() else None for name, word in zip(ours, words, strict=True)}
    theirs["fchmodat2"] = theirs["fchmodat2"] or 452  # since Linux 6.6
    assert ours == theirs
