"""How much observing a run bends its recorded times.

python benchmarks/observing.py [--pairs 15] [--seconds 1]

Each program does a fixed amount of work, observed and not in turn, on one slot. The figures are medians of the
pairs' ratios. On a busy machine only those of CPU time mean anything. It needs a C compiler.
"""

import argparse
import dataclasses
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from solverbench_worker.records.execution import Execution
from solverbench_worker.records.job import Job, Limits, Program
from solverbench_worker.slot.slot import Slot

# Work by the CPU clock, so that the processor's own unsteadiness is not taken for ours.
SOLVER = r"""
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv) {
    for (int n = atoi(argv[3]); n > 0; n--) access(argv[1], F_OK);
    fclose(fopen(argv[1], "r"));
    for (clock_t end = clock() + atof(argv[2]) * CLOCKS_PER_SEC; clock() < end;)
        for (volatile int n = 0; n < 10000; n++);
    puts("1");
}
"""
NUMPY = """
import sys, time, numpy
end = time.process_time() + float(sys.argv[1])
while time.process_time() < end:
    numpy.arange(10_000).sum()
"""
SCRIPT = "for n in $(seq 200); do /bin/true; done"
CALLS = 20_000


def pairs_of(slot: Slot, program: Program, instance: Path, count: int) -> list[tuple[Execution, Execution]]:
    """Observed and not, after one pair to warm up, and each first in turn."""
    pairs = []
    for number in range(count + 1):
        runs = {}
        for observe in (True, False) if number % 2 else (False, True):
            job = Job(dataclasses.replace(program, observe=observe), instance, 1, Limits(time=600))
            runs[observe] = run = slot.execute(job)
            assert run.exit_code == 0 and run.read_set and bool(run.read_set.unobserved) != observe, run
        pairs.append((runs[True], runs[False]))
    return pairs[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=15)
    parser.add_argument("--seconds", default="1", help="of work")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as top, Slot((max(os.sched_getaffinity(0)),)) as slot:
        shipped, instance = Path(top, "shipped"), Path(top, "instances", "one.txt")
        for folder in (shipped, instance.parent):
            folder.mkdir()
        instance.write_text("1\n")
        subprocess.run(["cc", "-O1", "-xc", "-", "-o", shipped / "solver"], input=SOLVER.encode(), check=True)
        (shipped / "solver.py").write_text(NUMPY)
        commands = {
            "A solver in C": ("./solver", "{instance}", options.seconds, "0"),
            "Python with NumPy": (sys.executable, "solver.py", options.seconds),
            "A script of 200 programs": ("bash", "-c", SCRIPT),
        }
        print(f"{'':26}{'unobserved':>12}{'wall time':>12}{'CPU time':>12}{'kept off':>12}")
        for name, command in commands.items():
            pairs = pairs_of(slot, Program(shipped, command), instance, options.pairs)
            wall = median(observed.wall_time / plain.wall_time - 1 for observed, plain in pairs)
            cpu = median(observed.cpu_time / plain.cpu_time - 1 for observed, plain in pairs)
            seconds = median(plain.wall_time for _, plain in pairs)
            kept_off = median(observed.tracing_time for observed, _ in pairs)
            print(f"{name:26}{seconds:10.3f} s{wall:+12.2%}{cpu:+12.2%}{1000 * kept_off:9.1f} ms")
        pairs = pairs_of(slot, Program(shipped, ("./solver", "/", "0", str(CALLS))), instance, 3)
        left = median(observed.cpu_time - plain.cpu_time for observed, plain in pairs)
        kept_off = median(observed.tracing_time for observed, _ in pairs)
        print(
            f"One stop: {1e6 * kept_off / CALLS:.1f} us kept off the clocks, {1e6 * left / CALLS:.1f} us left on them"
        )


if __name__ == "__main__":
    main()
