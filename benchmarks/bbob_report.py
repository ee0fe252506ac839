"""The CPU time of a full BBOB report, beside cocopp's on the same runs.

    python benchmarks/bbob_report.py --cocopp PYTHON [--functions 24] [--budget 100] [--keep FOLDER]

PYTHON is an interpreter that has cocopp and six. cocopp looks for its online archives when it is imported.
Three cheap searches run on 15 instances of each function in four dimensions. Every point goes to both COCO's
logger and IOHprofiler's, so that each tool reads the same runs in a format of its own. Needs the extra `problems`.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path

import cocoex
import ioh
import numpy as np

DIMENSIONS = (2, 3, 5, 10)
# What a success multiplies the step by, and the step at which a search gives up.
SEARCHES = {"bold": (2.0, 0.0), "careful": (1.3, 0.0), "impatient": (1.5, 1e-3)}


def search(name: str, evaluate: Callable[[np.ndarray], float], size: int, budget: int, seed: int) -> None:
    """A (1+1) evolution strategy with the one-fifth rule."""
    (growth, least), rng = SEARCHES[name], np.random.default_rng(seed)
    point, step = rng.uniform(-4, 4, size), 2.0
    value = evaluate(point)
    for move in rng.standard_normal((budget - 1, size)):
        tried = np.clip(point + step * move, -5, 5)  # outside, IOHprofiler's logs leave out a penalty
        if (found := evaluate(tried)) < value:
            point, value, step = tried, found, step * growth
        elif (step := step / growth**0.25) < least:
            return


def make_runs(folder: Path, functions: int, budget: int) -> None:
    """COCO's logs go to exdata/, and IOHprofiler's to ioh/."""
    cocoex.log_level("error")
    options = f"dimensions: {','.join(map(str, DIMENSIONS))} function_indices: 1-{functions}"
    with chdir(folder):
        for number, name in enumerate(SEARCHES):
            observer = cocoex.Observer("bbob", f"result_folder: {name} algorithm_name: {name}")
            logger = ioh.logger.Analyzer(root="ioh", folder_name=name, algorithm_name=name)
            for problem in cocoex.Suite("bbob", "instances: 1-15", options):
                problem.observe_with(observer)
                twin = ioh.get_problem(problem.id_function, problem.id_instance, problem.dimension)
                twin.attach_logger(logger)

                def evaluate(point: np.ndarray, problem=problem, twin=twin) -> float:
                    twin(point)
                    return problem(point)

                size = problem.dimension
                search(name, evaluate, size, budget * size, seed=10_000 * number + problem.index)
                twin.reset()
                twin.detach_logger()
            logger.close()


def cpu_seconds(command: list[str], folder: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | {"MPLBACKEND": "Agg"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cocopp", metavar="PYTHON", help="without it, only our report is timed")
    parser.add_argument("--functions", type=int, default=24)
    parser.add_argument("--budget", type=int, default=100, help="evaluations per dimension")
    parser.add_argument(
        "--keep", type=Path, help="holds the runs and reports; runs that are there are reused"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / "ioh").exists():
            make_runs(folder, options.functions, options.budget)
        program = str(Path(sys.executable).with_name("solverbench"))
        settings = ["--metric", "ert", "--target", "1e-8", "--out", "report"]
        ours = cpu_seconds([program, "analyze", "ioh", *settings], folder)
        print(f"solverbench: {ours:.1f} s of CPU", flush=True)
        if options.cocopp:
            logs = [f"exdata/{name}" for name in SEARCHES]
            command = [os.path.abspath(options.cocopp), "-m", "cocopp", "--no-interactive", *logs]
            theirs = cpu_seconds(command, folder)
            print(f"cocopp: {theirs:.1f} s of CPU\nratio: {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
