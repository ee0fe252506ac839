"""What races save and lose on finished tables, over many shuffles; and `safe` in simulation.

FOLDER holds racing/*.csv (from irace and iraceplot) and aslib/*/algorithm_runs.arff (from ASlib).
Regret is the winner's mean cost over the whole table, relative to the best mean.
"""

import argparse
from pathlib import Path

import numpy as np

from solverbench_analysis.racing.race import Race
from solverbench_analysis.racing.replay import ReplayTable, drive
from solverbench_analysis.racing.settings import Observation, RaceSettings, Variant
from solverbench_analysis.tables import read_study
from solverbench_analysis.tables.options import TableOptions

CUTOFFS = {"MIP-2016": 7200, "SAT11-HAND": 5000, "SAT16-MAIN": 5000}


def tables(folder):
    for name in ("acotsp-ablation", "acotsp-elites"):
        yield (
            name,
            ReplayTable.of(read_study(folder / f"racing/{name}.csv", TableOptions(direction="minimize"))),
        )
    for name, cutoff in CUTOFFS.items():
        path = folder / "aslib" / name / "algorithm_runs.arff"
        yield name, ReplayTable.of(read_study(path, TableOptions(cutoff=cutoff)))


def row(table, shuffles, **settings):
    means, figures = table.costs.mean(axis=0), []
    for seed in range(shuffles):
        race = table.race(RaceSettings(seed=seed, **settings))
        saved, survivors = table.savings(race), [table.names.index(v.name) for v in race.survivors]
        shares = saved["share_of_runs"], saved["share_of_cpu_time"] or np.nan
        lost = not saved["best_survived"], means.argmin() not in survivors
        figures.append((*shares, *lost, means[survivors[0]] / means.min() - 1))
    runs, cpu, own, by_mean, regret = np.mean(figures, axis=0)
    cpu = "" if np.isnan(cpu) else f"{cpu:.1%}"
    median = np.median(figures, axis=0)[-1]
    return f"{runs:.1%} | {cpu} | {own:.1%} | {by_mean:.1%} | {regret:.3%} | {median:.3%} |"


def dropped_first(test, k, lead, blocks, races):
    """How often a race drops the first of k candidates, whose mean cost is `lead` deviations the lowest."""
    lost = 0
    for seed in range(races):
        costs = np.random.default_rng(seed).normal([-lead] + [0] * (k - 1), 1, (blocks, k))
        race = Race([Variant(str(j), "a") for j in range(k)], blocks, RaceSettings(test=test))
        drive(race, lambda request, costs=costs: Observation(costs[request.block, int(request.variant.name)]))
        lost += any(entry.variant == "0" for entry in race.eliminations)
    return lost / races


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shuffles", type=int, default=20)
    parser.add_argument("--parts", nargs="+", default=["tests", "capping", "safe"])
    options = parser.parse_args()
    named, shuffles = dict(tables(options.folder)), options.shuffles
    columns = "Runs | CPU | Own best lost | Best mean lost | Mean regret | Median regret |"

    if "tests" in options.parts:
        print(f"| Table | Test | {columns}")
        for name, table in named.items():
            for test in ("friedman", "t", "safe"):
                print(f"| {name} | {test} | {row(table, shuffles, test=test)}", flush=True)
    if "capping" in options.parts:
        print(f"| Table | Capping | {columns}")
        for name in CUTOFFS:
            table = named[name]
            print(f"| {name} | off | {row(table, shuffles, test='t')}")
            for slack in (RaceSettings.slack, 1.1):
                print(
                    f"| {name} | slack {slack} | {row(table, shuffles, test='t', capping=True, slack=slack)}"
                )
            budget = table.seconds.sum() / 8
            print(f"| {name} | off, CPU budget of 1/8 | {row(table, shuffles, test='t', cpu_budget=budget)}")
    if "safe" in options.parts:
        print(f"The best is dropped within 100 blocks, in {5 * shuffles} races:")
        for k, lead in ((2, 0.01), (10, 0.01), (10, 0.3)):
            shares = [
                f"{t} {dropped_first(t, k, lead, 100, 5 * shuffles):.1%}" for t in ("friedman", "t", "safe")
            ]
            print(f"{k} candidates, lead {lead}: {', '.join(shares)}", flush=True)


if __name__ == "__main__":
    main()
