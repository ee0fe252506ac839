"""What counting and recording add to pymoo's NSGA-II on ZDT1, against the bare call in the same process.

The harnessed side is all that a cell does: making the problem's wrapper, checking, counting and writing every
evaluation, resolving populations, and sifting the record at the end. Exits with 1 if any front differs.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import moocore
import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize
from pymoo.problems import get_problem

from solverbench_worker.problems import factories
from solverbench_worker.problems.adapters import pymoo_algorithms
from solverbench_worker.problems.harness import HarnessRun
from solverbench_worker.problems.journal import Journal
from solverbench_worker.records import evaluation_log


def bare(evaluations, seed, callback=None):
    problem = get_problem("zdt1")
    problem.callback = callback
    return minimize(problem, NSGA2(), ("n_eval", evaluations), seed=seed).F


def harnessed(evaluations, seed, path, frames):
    run = HarnessRun(Journal(path, evaluations), evaluations, frames=frames)
    (problem,) = run.harness(factories.tasks_of(get_problem("zdt1")))
    pymoo_algorithms.nsga2(problem=problem, seed=seed)
    run.close()


def recorded(path):
    """The front of all evaluations, and that of the last population."""
    rows = {
        one.kind: np.frombuffer(one.data).reshape(-1, one.width)
        for one in evaluation_log.joined(path.read_bytes())
    }
    held = rows[evaluation_log.POPULATION]
    last = held[held[:, evaluation_log.EVALUATIONS] == held[-1, evaluation_log.EVALUATIONS]]
    return [front(part[:, evaluation_log.COSTS :]) for part in (rows[evaluation_log.TRAIL], last)]


def front(points):
    return np.unique(moocore.filter_dominated(points), axis=0)


def timed(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evaluations", type=int, default=25_000, help="a multiple of 100")
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--frames", type=int, default=0, help="populations to store with their points")
    options = parser.parse_args()
    budget, times, same = options.evaluations, [], 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "record")
        harnessed(500, 0, path, 0)  # the first call imports
        for seed in range(1, options.repeats + 1):
            calls = [(bare, budget, seed), (harnessed, budget, seed, path, options.frames)]
            order = 1 if seed % 2 else -1
            times.append([timed(*call) for call in calls[::order]][::order])
            seen = []
            last = bare(budget, seed, lambda points, out, seen=seen: seen.append(out["F"]))
            same += all(map(np.array_equal, recorded(path), [front(np.vstack(seen)), front(last)]))
        size = path.stat().st_size
    ratios = [100 * (ours / theirs - 1) for theirs, ours in times]
    print(f"NSGA-II on ZDT1, {budget:,} evaluations, {options.repeats} seeds, CPU time")
    for name, column in zip(("bare", "harnessed"), zip(*times, strict=True), strict=True):
        print(f"{name:10} median {statistics.median(column):.3f} s, least {min(column):.3f} s")
    print(
        f"overhead   median {statistics.median(ratios):+.1f}% (from {min(ratios):+.1f}% to {max(ratios):+.1f}%)"
    )
    print(f"identical  {same} of {options.repeats} (the archive and the last population, bit for bit)")
    print(f"record     {size / 1000:.0f} kB before compression")
    return int(same < options.repeats)


if __name__ == "__main__":
    raise SystemExit(main())
