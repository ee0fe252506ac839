"""Wall time for each trivial cell on two slots, beside other runners in the same run.

Each figure is the slope between a small and a large campaign, which takes start-up out. Rounds take the runners
in turn, and the median round is shown. irace needs Rscript with the irace package, and Lab `pip install lab`.

With --requires: the CPU time of a function's cell in an environment made by uv, beside that of a plain one.
"""

import argparse
import itertools
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from harness import SOLVERBENCH, TRIVIAL, serving, timed, working, write_campaign

Runner = Callable[[Path, int], float]  # an empty folder and a number of cells -> seconds
ECHO = shutil.which("echo")

IRACE = """
library(irace)
parameters <- readParameters(text = 'x "--x " r (0, 1)')
scenario <- list(
  targetRunner = "./runner", instances = 1:{blocks}, parameters = parameters,
  maxExperiments = {cells}, nbIterations = 1, nbConfigurations = 20, firstTest = {blocks} - 1, mu = 1, elitist = FALSE,
  parallel = 2, seed = 1, postselection = FALSE, quiet = TRUE)
invisible(irace(scenario))
stopifnot(sum(!is.na(read_logfile("irace.Rdata")$experiments)) == {cells})
"""
LAB = """
from lab.environments import LocalEnvironment
from lab.experiment import Experiment

experiment = Experiment(environment=LocalEnvironment(processes=2))
for number in range({cells}):
    run = experiment.add_run()
    run.add_command("solve", ["{echo}", str(number)], time_limit=600, memory_limit=1000)
    run.set_property("id", [str(number)])
experiment.add_step("build", experiment.build)
experiment.add_step("start", experiment.start_runs)
experiment.run_steps()
"""


def from_list(command: list[str], folder: Path, cells: int) -> float:
    (folder / "list").write_text("".join(f"{number}\n" for number in range(cells)))
    return timed(command, folder)


def irace(rscript: str, folder: Path, cells: int) -> float:
    (folder / "runner").write_text("#!/bin/sh\necho $3\n")
    (folder / "runner").chmod(0o755)
    (folder / "run.R").write_text(IRACE.format(cells=cells, blocks=cells // 20))
    return timed([rscript, "run.R"], folder)


def lab(python: str, folder: Path, cells: int) -> float:
    (folder / "experiment.py").write_text(LAB.format(echo=ECHO, cells=cells))
    return timed([python, "experiment.py", "--all"], folder)


def ours(kind: str, words: list[object], folder: Path, cells: int) -> float:
    """From the campaign file to the statistics and runs.csv."""
    file = write_campaign(folder, TRIVIAL[kind], 2, 10, cells // 20)
    return timed([*SOLVERBENCH, words[0], file, "--no-figures", "--out", "out", *words[1:]], folder)


def on_cluster(kind: str, folder: Path, cells: int) -> float:
    with serving(folder) as (cluster, _), ExitStack() as stack:
        working(stack, cluster, "--slots", 2)
        ours(kind, ["submit", "--cluster", cluster], folder / "warm-up", 20)
        return ours(kind, ["submit", "--cluster", cluster], folder / "timed", cells)


def cpu_of_run(algorithm: dict[str, str], folder: Path, cells: int) -> float:
    """Of `run` and every process below it."""
    file = write_campaign(folder, algorithm, 2, 10, cells // 20)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    timed(
        [*SOLVERBENCH, "run", file, "--no-figures", "--out", "out", "--slots", 2, "--oversubscribe"], folder
    )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def trivial_wheel(folder: Path) -> Path:
    files = {
        "packaged.py": "def solve(seed, n):\n    return seed + n\n",
        "packaged-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: packaged\nVersion: 1\n",
        "packaged-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "packaged-1.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(path := folder / "packaged-1-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    return path


def compare_requires(sizes: list[int], rounds: int) -> None:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        required = {"python": "packaged:solve", "requires": str(trivial_wheel(Path(cache)))}
        cpu_of_run(required, Path(cache, "makes-the-environment"), 20)
        runners = {"plain": partial(cpu_of_run, TRIVIAL["python"]), "requires": partial(cpu_of_run, required)}
        slopes = slopes_of(runners, sizes, rounds)
    show(slopes, "plain")


def slopes_of(runners: Mapping[str, Runner], cells: list[int], rounds: int) -> dict[str, list[float]]:
    """Milliseconds a cell, in each round."""
    slopes: dict[str, list[float]] = {name: [] for name in runners}
    for _, (name, runner) in itertools.product(range(rounds), runners.items()):
        sizes, seconds = [size // 10 if name == "Lab" else size for size in cells], []
        for size in sizes:
            with tempfile.TemporaryDirectory() as folder:
                seconds.append(runner(Path(folder), size))
        slopes[name].append(1000 * (seconds[1] - seconds[0]) / (sizes[1] - sizes[0]))
    return slopes


def show(slopes: dict[str, list[float]], peer: str) -> None:
    for name, each in slopes.items():
        ratio = statistics.median(each) / statistics.median(slopes[peer])
        print(
            f"{name:25} {statistics.median(each):6.2f} ms ({min(each):.2f} to {max(each):.2f}) {ratio:6.2f} x {peer}"
        )


def available(*command: str) -> bool:
    return bool(shutil.which(command[0])) and not subprocess.run(command, capture_output=True).returncode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, nargs=2, default=(200, 3200), help="multiples of 100")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--lab-python", default=sys.executable)
    parser.add_argument(
        "--only", default="", help="besides GNU parallel, only runners with this in their name"
    )
    parser.add_argument(
        "--requires", action="store_true", help="only the cost of an environment, in CPU time"
    )
    options = parser.parse_args()
    if options.requires:
        return compare_requires(options.cells, options.rounds)
    runners: dict[str, Runner] = {
        "xargs": partial(from_list, ["xargs", "-P2", "-n1", "-a", "list", ECHO]),
        "run, commands": partial(ours, "command", ["run", "--slots", 2]),
        "run, Python functions": partial(ours, "python", ["run", "--slots", 2]),
        "Celery, commands": partial(on_cluster, "command"),
        "Celery, Python functions": partial(on_cluster, "python"),
    }
    for name, runner, program, probe in (
        ("irace", irace, options.rscript, ("-e", "library(irace)")),
        ("Lab", lab, options.lab_python, ("-c", "import lab")),
    ):
        if available(program, *probe):
            runners[name] = partial(runner, program)
        else:
            print(f"{name} is not installed, and is left out")
    peer = partial(from_list, ["parallel", "-j2", "--joblog", "log", "-a", "list", ECHO])
    runners = {"GNU parallel": peer} | {
        name: runner for name, runner in runners.items() if options.only in name
    }
    show(slopes_of(runners, options.cells, options.rounds), "GNU parallel")
    starts = [
        statistics.median(timed(command, Path.cwd()) for _ in range(21))
        for command in (
            [sys.executable, "-c", "pass"],
            [Path(sys.executable).with_name("solverbench"), "--help"],
        )
    ]
    print(f"--help {1000 * starts[1]:.0f} ms, {starts[1] / starts[0]:.1f} x a bare Python")


if __name__ == "__main__":
    main()
