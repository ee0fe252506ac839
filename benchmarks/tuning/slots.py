"""How busy a tuner keeps many slots, and what choosing rounds ahead costs in the quality of its winner.

The clock is simulated, and a run lasts a log-normal time. `--real` times `solverbench run` on a sleeping solver.
The serial tuner takes each round in before it chooses the next. regret.py lists what must be installed.
"""

import argparse
import functools
import heapq
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import ours
import pandas as pd
from solvers import SOLVERS
from synthetic import SYNTHETIC
from target import Params, Target
from trials import Trials

from solverbench_analysis.tuning.budget import RoundBudget

CAMPAIGN = """\
objective = "minimize"
[instances]
tuning = "*.in"
test = "*.test"
[algorithms.a]
python = "solver:solve"
params = {{ median = {median}, sigma = {sigma} }}
space = {{ x = {{ real = [0, 1] }}, y = {{ real = [0, 1] }}, mode = ["a", "b", "c"] }}
[race]
budget = {budget}
"""
SOLVER = """\
import random, time

def solve(instance, seed, median, sigma, x, y, mode):
    rng = random.Random(f"{instance.read_text()} {seed} {x} {y} {mode}")
    time.sleep(median * rng.lognormvariate(0, sigma))
    return (x - 0.3) ** 2 + (y - 0.6) ** 2 + (mode != "b") + rng.gauss(0, 0.3)
"""


def simulated(budget: int, slots: int, sigma: float, seed: int) -> float:
    """The share of slot time spent in runs, from the start of the first to the end of the last."""
    tuner, run = ours.prepared(SYNTHETIC["branching"](seed), seed, budget=budget)
    rng, now, work = random.Random(seed), 0.0, 0.0
    running, started = [], set()
    while not tuner.finished:
        for request in [one for one in tuner.wanted(slots) if one not in started][: slots - len(running)]:
            started.add(request)
            heapq.heappush(running, (now + rng.lognormvariate(0, sigma), len(started), request))
        work += len(running) * (running[0][0] - now)
        now, _, request = heapq.heappop(running)
        tuner.tell(request, run(request))
    return work / (now * slots)


def never_waiting(budget: int, slots: int, sigma: float, seed: int) -> float:
    """The same share if all runs were known from the start. Slots then idle only while the last ones end."""
    rng, free_at = random.Random(seed), [0.0] * slots
    for _ in range(budget):
        heapq.heapreplace(free_at, free_at[0] + rng.lognormvariate(0, sigma))
    return sum(free_at) / (slots * max(free_at))


def real(budget: int, slots: int, sigma: float, median: float) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "solver.py").write_text(SOLVER)
        (folder / "campaign.toml").write_text(CAMPAIGN.format(median=median, sigma=sigma, budget=budget))
        for file in ("only.test", *(f"{i}.in" for i in range(50))):
            (folder / file).write_text(file)
        options = ["--slots", str(slots), "--oversubscribe", "--no-figures", "--out", "out"]
        command = [sys.executable, "-m", "solverbench", "run", "campaign.toml", *options]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        runs = pd.read_csv(folder / "out/runs.csv").query("phase == 'tuning' and used")
        assert len(runs) == json.loads((folder / "out/report.json").read_text())["races"]["a"]["runs_used"]
    end = pd.to_datetime(runs["finished_at"], format="ISO8601")
    end = (end - end.min()).dt.total_seconds()
    return runs["wall_time"].sum() / (slots * (end.max() - (end - runs["wall_time"]).min()))


def serial(target: Target, seed: int, runs: int) -> Params:
    with mock.patch.object(RoundBudget, "ahead", 1):
        return ours.solverbench(target, seed, runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=int, default=500)
    parser.add_argument("--slots", type=int, default=16)
    parser.add_argument("--sigmas", nargs="*", type=float, default=[0.1, 0.5, 1], help="of a run's log time")
    parser.add_argument("--real", type=float, metavar="SECONDS", help="the median time of a run")
    parser.add_argument(
        "--targets", nargs="*", choices=SOLVERS | SYNTHETIC, default=[], help="to compare regret on"
    )
    parser.add_argument("--seeds", type=int, default=7)
    parser.add_argument("--keep", type=Path, help="a folder that keeps each tuning between calls")
    options = parser.parse_args()
    budget, slots, seeds, trials = (
        options.budget,
        options.slots,
        range(1, options.seeds + 1),
        Trials(options.keep),
    )

    for sigma in options.sigmas:
        if options.real:
            busy = real(budget, slots, sigma, options.real)
        else:
            busy = np.median([simulated(budget, slots, sigma, seed) for seed in seeds])
        most = np.median([never_waiting(budget, slots, sigma, seed) for seed in seeds])
        print(f"{budget} runs, sigma {sigma}: {slots} slots are {busy:.1%} busy, of {most:.1%}", flush=True)
    for name in options.targets:
        scores = np.empty((2, len(seeds)))
        for row, (label, tuner) in enumerate({"ours": ours.solverbench, "serial": serial}.items()):
            for seed in seeds:
                target = SOLVERS[name](trials.instances) if name in SOLVERS else SYNTHETIC[name](seed)
                tune = functools.partial(tuner, target, seed, budget)
                scores[row, seed - 1] = trials.score(f"{name} {label}-{budget} {seed}", target, tune)
        ahead, one_by_one = scores.mean(axis=1) - (scores.min() if name in SOLVERS else 0)
        print(
            f"{name}: mean regret {ahead:.3g}, serial {one_by_one:.3g}, ratio {ahead / one_by_one:.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
