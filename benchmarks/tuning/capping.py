"""Tuning for run time at equal CPU time: with capping, without it, and by irace with its own capping.

Time is each solver's count of effort, and a capped run is charged its cap. regret.py lists what must be installed.
"""

import argparse
import functools
from pathlib import Path

import numpy as np
import ours
import peers
from solvers import SOLVERS
from target import TUNING_INSTANCES, Target
from trials import Trials, p_value, pooled

TUNERS = {
    "capped": functools.partial(ours.solverbench, capping=True),
    "uncapped": ours.solverbench,
    "irace-capped": functools.partial(peers.irace, capping=True),
}


def share_of_slow(target: Target, default_times: list[float]) -> float:
    """Of random configurations' runs, those that take over twice as long as the default's on that instance."""
    rng = np.random.default_rng(0)
    slow = [
        target.run(target.space.sample(rng), instance, seed) > 2 * time
        for seed in range(1, 5)
        for instance, time in enumerate(default_times)
    ]
    return float(np.mean(slow))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    timed = [name for name, solver in SOLVERS.items() if solver.cutoff]
    parser.add_argument("--targets", nargs="+", choices=timed, default=timed)
    parser.add_argument("--tuners", nargs="+", choices=TUNERS, default=list(TUNERS))
    parser.add_argument("--budget", type=int, default=300, help="in mean runs of the default")
    parser.add_argument("--seeds", type=int, default=21)
    parser.add_argument("--keep", type=Path, help="a folder that keeps each tuning between calls")
    options = parser.parse_args()
    trials = Trials(options.keep)

    print(f"Median cost of the winner over {options.seeds} seeds, with p against {options.tuners[0]}")
    print(f"| Target | Slow candidates | Default | {' | '.join(options.tuners)} |")
    tables = []
    for name in options.targets:
        target = SOLVERS[name](trials.instances)
        times = [min(target.run(target.space.default, i, 0), target.cutoff) for i in range(TUNING_INSTANCES)]
        seconds = round(options.budget * np.mean(times))
        scores = np.empty((len(options.tuners), options.seeds))
        for row, column in np.ndindex(scores.shape):
            tuner, seed = options.tuners[row], column + 1
            tune = functools.partial(TUNERS[tuner], target, seed, seconds=seconds)
            scores[row, column] = trials.score(f"{name} {tuner}-t{options.budget} {seed}", target, tune)
        tables.append(scores)
        cells = [
            f"{share_of_slow(target, times):.0%}",
            f"{trials.default_score(name, target):.4g}",
            f"{np.median(scores[0]):.4g}",
        ]
        cells += [f"{np.median(other):.4g} ({p_value(scores[0], other):.2g})" for other in scores[1:]]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    first, *others = np.swapaxes(tables, 0, 1)
    for tuner, other in zip(options.tuners[1:], others, strict=True):
        chance, p = pooled(first, other)
        print(f"Over all targets, {options.tuners[0]} beats {tuner} in {chance:.0%} of pairs (p = {p:.2g})")


if __name__ == "__main__":
    main()
