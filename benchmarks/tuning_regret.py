"""The tuner's regret beside irace's, at equal budgets.

Needs Rscript with irace (conda-forge's r-irace), and minisat for that target. The default is a quick
look; docs/explanation/benchmarks.md gives the options of the full comparison.
"""

import argparse
import json
import random
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import stats
from tuning_targets import N_INSTANCES, TARGETS, Minisat

from solverbench_analysis.racing.replay import drive
from solverbench_analysis.racing.settings import Observation, RaceSettings
from solverbench_analysis.spaces.choice import comparable
from solverbench_analysis.spaces.parameters_file import read_parameters
from solverbench_analysis.tuning.tuner import Tuner


def ours(target, parameters, budget, seed):
    """The winner, and the CPU seconds that the tuner itself took."""
    order = random.Random(seed).sample(range(N_INSTANCES), N_INSTANCES)
    settings = RaceSettings(test=target.test, budget=budget, cutoff=target.cutoff, seed=seed)
    in_runs = 0.0

    def run(request):
        nonlocal in_runs
        start = time.process_time()
        cost = target.run(request.variant.params, order[request.block % N_INSTANCES], request.block)
        in_runs += time.process_time() - start
        return Observation(cost)

    start = time.process_time()
    tuner = Tuner("target", read_parameters(parameters), budget, settings)
    drive(tuner, run)
    assert len(tuner.used) <= budget
    return tuner.finalists[0].params, time.process_time() - start - in_runs


def irace(target, parameters, budget, seed, rscript):
    def configuration(words):
        params = {name: comparable(value) for name, value in (word.split("=") for word in words)}
        return {k: int(v) if isinstance(v, float) and v.is_integer() else v for k, v in params.items()}

    test = {"friedman": "F-test", "t": "t-test"}[target.test]
    script = Path(__file__).with_name("tuning_irace.R")
    command = [rscript, script, parameters, str(N_INSTANCES), str(budget), str(seed), test]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout:
            match line.partition("@ ")[2].split():
                case ["run", instance, run_seed, *words]:
                    cost = target.run(configuration(words), int(instance), int(run_seed))
                    print(cost, file=process.stdin, flush=True)
                case ["best", *words]:
                    best = configuration(words)
    return best


def compare(name, options, folder, cache):
    """Our regrets and irace's, seed by seed, and our own CPU time per run."""
    rows = []
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        target, parameters = TARGETS[name](seed), folder / "parameters.txt"
        parameters.write_text(target.parameters)
        key = f"{name} {options.budget} {seed}"
        if key not in cache:
            cache[key] = target.regret(irace(target, parameters, options.budget, seed, options.rscript))
            if options.cache:
                options.cache.write_text(json.dumps(cache))
        winner, seconds = ours(target, parameters, options.budget, seed)
        rows.append((target.regret(winner), cache[key], seconds / options.budget))
    return np.array(rows).T


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=["smooth", "rugged", "categorical"])
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--first-seed", type=int, default=101)
    parser.add_argument("--budget", type=int, default=500)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--cache", type=Path, help="a JSON file that keeps irace's results between calls")
    options = parser.parse_args()
    cache = json.loads(options.cache.read_text()) if options.cache and options.cache.exists() else {}

    print(f"Median regret over {options.seeds} seeds at {options.budget} runs; p is Wilcoxon's, two-sided")
    print(f"{'target':12}{'ours':>10}{'irace':>10}{'ratio':>7}{'wins':>6}{'p':>9}{'ms/run':>8}")
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        Minisat.folder = Path(folder)
        for name in options.targets:
            mine, theirs, seconds = compare(name, options, Path(folder), cache)
            best = min(*mine, *theirs) if name == "minisat" else 0.0
            medians = np.median(mine) - best, np.median(theirs) - best
            ratios.append(medians[0] / medians[1])
            print(
                f"{name:12}{medians[0]:10.4g}{medians[1]:10.4g}{ratios[-1]:7.2f}{(mine < theirs).sum():6}"
                f"{stats.wilcoxon(mine, theirs).pvalue:9.2g}{1000 * seconds.mean():8.1f}"
                + (f"   above the best found, {best:.0f}" if best else ""),
                flush=True,
            )
    print(f"Ratio over the targets: median {np.median(ratios):.2f}, geometric mean {stats.gmean(ratios):.2f}")


if __name__ == "__main__":
    main()
