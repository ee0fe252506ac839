"""What the harness adds to D2MTOLab's algorithms, against their direct calls in the same process.

The harnessed side is all that a cell does: checking, counting and writing every evaluation, resolving populations,
and sifting the record at the end. Exits with 1 if a best value differs, or an overhead is above 10%.
"""

import argparse
import contextlib
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from solverbench_worker.problems import factories
from solverbench_worker.problems.adapters import ddmtolab_algorithms, ddmtolab_problems
from solverbench_worker.problems.harness import HarnessRun, Stop
from solverbench_worker.problems.journal import Journal
from solverbench_worker.records import evaluation_log

# The first and the last evaluate point by point, which costs the harness most.
CASES = (("MFEA", "cec17_mtso"), ("GA", "cec17_mtso"), ("NSGA_II", "cec17_mtmo"), ("MO_MFEA", "cec17_mtmo"))


def direct(name, suite, budget, seed):
    """Its CPU time, and each task's least first objective."""
    made, kind = ddmtolab_problems.maker(suite, "P1")(), ddmtolab_algorithms.kind_of(name)
    start = time.process_time()
    with ddmtolab_algorithms.seeded(seed):
        results = kind(made, max_nfes=budget, save_data=False, disable_tqdm=True).optimize()
    return time.process_time() - start, [np.vstack(history)[:, 0].min() for history in results.all_objs]


def harnessed(name, suite, budget, seed, path):
    tasks = factories.tasks_of(ddmtolab_problems.problem(suite, "P1"))
    solve, start = getattr(ddmtolab_algorithms, name), time.process_time()
    run = HarnessRun(Journal(path, budget), budget, together=True)
    with contextlib.suppress(Stop):
        solve(tasks=run.harness(tasks), seed=seed)
    run.close()
    spent = time.process_time() - start
    trails = [one for one in evaluation_log.joined(path.read_bytes()) if one.kind == evaluation_log.TRAIL]
    return spent, [np.frombuffer(one.data)[evaluation_log.COSTS :: one.width].min() for one in trails]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evaluations", type=int, default=10_000, help="for each task; a multiple of 100")
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--only", help="one algorithm")
    options = parser.parse_args()
    failed = False
    print(f"P1 of each suite, {options.evaluations:,} evaluations a task, {options.repeats} seeds, CPU time")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "record")
        for name, suite in (case for case in CASES if options.only in (None, case[0])):
            harnessed(name, suite, 200, 0, path)  # the first call imports
            extra, times, same = [], [], 0
            for seed in range(1, options.repeats + 1):
                case = (name, suite, options.evaluations, seed)
                if seed % 2:
                    theirs, ours = direct(*case), harnessed(*case, path)
                else:
                    ours, theirs = harnessed(*case, path), direct(*case)
                extra.append(100 * (ours[0] / theirs[0] - 1))
                times.append((theirs[0], ours[0]))
                same += ours[1] == theirs[1]
            least, least_ours = np.min(times, axis=0)  # which other load on the machine disturbs least
            failed |= same < options.repeats or statistics.median(extra) > 10
            print(
                f"{name:8} on {suite}: direct {least:.2f} s; least times {least_ours / least - 1:+.1%}, median"
                f" {statistics.median(extra):+.1f}% ({min(extra):+.1f} to {max(extra):+.1f}%), {same} identical"
            )
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
