"""How well a slot measures programs of known cost, and what it costs to run a trivial cell.

python benchmarks/measurement.py [--repeats 21] [--cells 500] [--megabytes 500]

It needs a C compiler, and compares with xargs and GNU parallel if they are installed.
"""

import argparse
import os
import resource
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from solverbench_worker.reading.reader import read
from solverbench_worker.records.execution import Execution
from solverbench_worker.records.job import Job, Limits, Program, Reading
from solverbench_worker.slot.slot import Slot

KNOWN = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double now(clockid_t clock) {
    struct timespec t;
    clock_gettime(clock, &t);
    return t.tv_sec + t.tv_nsec / 1e9;
}

static void spin(clockid_t clock, double end) { while (now(clock) < end); }

int main(int argc, char **argv) {
    double amount = atof(argv[2]);
    if (!strcmp(argv[1], "wall")) spin(CLOCK_MONOTONIC, now(CLOCK_MONOTONIC) + amount);
    if (!strcmp(argv[1], "cpu")) {  /* four processes; one is an orphan in a session of its own */
        int done[2];
        char byte;
        if (pipe(done)) return 1;
        int root = fork() && fork();
        if (root && !fork()) {
            root = 0;
            setsid();
            if (fork()) return 0;
        }
        spin(CLOCK_PROCESS_CPUTIME_ID, amount / 4);
        close(done[1]);
        if (root) return read(done[0], &byte, 1);
    }
    if (!strcmp(argv[1], "memory")) {
        volatile char *block = malloc(amount);
        for (size_t at = 0; at < amount; at += 4096) block[at] = 1;
        if (argc > 3) usleep(1e6 * atof(argv[3]));
    }
    return 0;
}
"""

FUNCTIONS = """
import time
def trivial(seed): return seed
def wall(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end: pass
def reporting(report, calls, step):
    report(-1); report(calls)
    for n in range(calls): report(n * step, evaluations=n)
"""


def run(slot: Slot, program: Program, limit: float = 60, **params: object) -> Execution:
    limits = Limits(time=limit, cpu_time=60, memory=8 * 10**9)
    return slot.execute(Job(program, program.folder, 1, limits, params=params))


def accuracy(slot: Slot, folder: Path, repeats: int, megabytes: int) -> None:
    def known(*words: object) -> Program:
        return Program(folder, ("./known", *map(str, words)))

    def show(label: str, values: list[float], unit: str, goal: str) -> None:
        worst = max(values, key=abs)
        print(f"{label:<46}{median(values):>+9.2f} {unit:<3} worst {worst:+8.2f}   goal {goal}")

    few = range(max(3, repeats // 7))
    function = Program(folder, python="functions:wall")
    for name, program in (("command", known("wall", "{seconds}")), ("function", function)):
        errors = [1000 * run(slot, program, seconds=0.05).wall_time - 50 for _ in range(repeats)]
        show(f"wall time of a 50 ms {name}", errors, "ms", "2 ms")
        errors = [1000 * run(slot, program, 0.2, seconds=9).wall_time - 200 for _ in few]
        show(f"end of a {name} after a 200 ms limit", errors, "ms", "50 ms")
    errors = [100 * run(slot, known("cpu", 1)).cpu_time - 100 for _ in few]
    show("CPU time of a 1 s tree of four", errors, "%", "2%")
    for size in (1, megabytes):
        errors = [run(slot, known("memory", size * 10**6)).peak_memory / 1e6 - size for _ in few]
        show(f"peak memory of a {size} MB block", errors, "MB", "3 MB or 5%")
    half = f"./known memory {megabytes * 10**6 // 2} 1"
    pair = Program(folder, ("sh", "-c", f"{half} & {half}; wait"))
    errors = [run(slot, pair).peak_memory / 1e6 - megabytes for _ in few]
    show(f"peak memory of {megabytes} MB in two processes", errors, "MB", "3 MB or 5%")
    for label, step in (("no improvement", 1), ("an improvement", -1)):
        execution = run(slot, Program(folder, python="functions:reporting"), calls=20_000, step=step)
        print(f"{'report() with ' + label:<46}{execution.wall_time / 20_000 * 1e6:>9.2f} us")


def cost_per_cell(run_cells: Callable[[int], object], cells: int) -> tuple[float, float]:
    """Milliseconds of CPU, in every process, and of wall time: the slope between two sizes."""

    def clocks() -> tuple[float, float]:
        usage = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(part.ru_utime + part.ru_stime for part in usage), time.monotonic()

    start = clocks()
    run_cells(10)
    middle = clocks()
    run_cells(10 + cells)
    cpu, wall = (1000 * (c - 2 * b + a) / cells for a, b, c in zip(start, middle, clocks(), strict=True))
    return cpu, wall


def overhead(cpu: int, folder: Path, cells: int) -> None:
    def ours(program: Program) -> Callable[[int], None]:
        def run_cells(count: int) -> None:
            limits, reading = Limits(time=60, cpu_time=60, memory=10**9), Reading("minimize")
            with Slot((cpu,)) as slot:
                for seed in range(count):
                    execution = slot.execute(Job(program, folder, seed, limits, reading), threading.Event())
                    execution.to_bytes()
                    assert read(execution, reading, limits).objective == seed

        return run_cells

    def peer(*words: str) -> Callable[[int], object]:
        return lambda count: subprocess.run(
            words, input=b"1\n" * count, stdout=subprocess.DEVNULL, check=True
        )

    peers = {
        "xargs": ("xargs", "-n1", "/bin/echo"),
        "GNU parallel with a job log": ("parallel", "-j1", "--joblog", str(folder / "log"), "/bin/echo"),
    }
    runners = {name: peer(*words) for name, words in peers.items() if shutil.which(words[0])} | {
        "slot, command": ours(Program(folder, ("/bin/echo", "{seed}"))),
        "slot, function": ours(Program(folder, python="functions:trivial")),
        "slot, function of a module that imports NumPy": ours(Program(folder, python="with_numpy:trivial")),
    }
    costs = {name: cost_per_cell(runner, cells) for name, runner in runners.items()}
    print(f"\n{'A trivial cell':<46}{'CPU ms':>9}{'wall ms':>9}{'CPU / parallel':>16}")
    for name, (used, wall) in costs.items():
        ratio = used / costs.get("GNU parallel with a job log", (float("nan"),))[0]
        print(f"{name:<46}{used:>9.2f}{wall:>9.2f}{ratio:>16.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--repeats", type=int, default=21)
    parser.add_argument("--cells", type=int, default=500)
    parser.add_argument("--megabytes", type=int, default=500)
    options = parser.parse_args()
    cpu = max(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(
            ["cc", "-O1", "-x", "c", "-o", folder / "known", "-"], input=KNOWN.encode(), check=True
        )
        (folder / "functions.py").write_text(FUNCTIONS)
        (folder / "with_numpy.py").write_text("import numpy\nfrom functions import trivial\n")
        print(f"{'Error':<46}{'median':>9}")
        with Slot((cpu,)) as slot:
            accuracy(slot, folder, options.repeats, options.megabytes)
        overhead(cpu, folder, options.cells)


if __name__ == "__main__":
    main()
