"""How often the intervals of ablation and of importance cover planted effects, and how often noise is called one.

    python benchmarks/explanations.py [--ablations 1000] [--tunings 100] [--budget 500]

The targets are those of the tests. Nothing is run but formulas.
"""

import argparse
import math
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from solverbench_analysis.explain.ablation_path import Finding
from solverbench_analysis.explain.importance import explained
from support.planted import (
    INERT,
    OBJECTIVE,
    SPACE,
    Target,
    ablated,
    flat,
    planted,
    rugged,
    true_effect,
    true_shares,
    tuned,
)


def show(title, tallies):
    figures = ", ".join(
        f"{name} {np.mean(values):.3f} (n = {len(values)})" for name, values in tallies.items()
    )
    print(f"{title}: {figures}", flush=True)


def covers(estimate, truth):
    return estimate.low - 1e-9 <= truth <= estimate.high + 1e-9


def ablations(truth, instances, repeats):
    """With few instances, the intervals are for those instances, so their quirks are part of the truth."""
    tallies = defaultdict(list)
    for seed in range(repeats):
        target = Target(truth, instances, seed=seed)
        path = ablated(target, 240)

        def level(params, target=target, path=path):
            if path.held_out:
                return truth(params)
            return np.mean([target.on_instance(params, instance) for instance in range(instances)])

        if truth is flat and not path.held_out:
            path, level = ablated(Target(flat, instances, quirks=0.0, seed=seed), 240), flat
        truths = [100 * math.expm1(level(step.params) - level(step.before)) for step in path.steps]
        covered = [covers(step.effect, value) for step, value in zip(path.steps, truths, strict=True)]
        tallies["covered"] += covered
        tallies["first step covered"].append(covered[0])
        tallies["first step's error in points"].append(path.steps[0].effect.value - truths[0])
        if truth is flat:
            tallies["any effect called"].append(
                any(step.finding in (Finding.BETTER, Finding.WORSE) for step in path.steps)
            )
    show(f"ablation, {truth.__name__}, {instances} instances", tallies)


def importances(truth, noise, repeats, budget):
    tallies, shares = defaultdict(list), true_shares()
    for seed in range(repeats):
        race = tuned(Target(truth, noise=noise, seed=seed), budget)
        began = time.process_time()
        found = explained("a", SPACE, race, race.winner.params, OBJECTIVE)
        tallies["CPU seconds"].append(time.process_time() - began)
        tallies["model trusted"].append(bool(found.effects))
        called = {effect.parameter.name for effect in found.effects if effect.role.is_shown}
        if truth is not planted:
            tallies["any effect called"].append(bool(called))
            continue
        tallies["any inert parameter called"].append(not called.isdisjoint(INERT))
        for effect in found.effects:
            name, reference = effect.parameter.name, effect.values[effect.reference]
            tallies["importance covered"].append(covers(effect.importance, shares[name]))
            for value, average, local in zip(effect.values, effect.average, effect.at_winner, strict=True):
                if value != reference:
                    tallies["average effect covered"].append(
                        covers(average, true_effect(name, value, reference))
                    )
                if value != reference and not math.isnan(local.value):
                    truly = true_effect(name, value, reference, found.winner)
                    tallies["effect at the winner covered"].append(covers(local, truly))
        for name in SPACE.names:
            tallies[f"{name} called"].append(name in called)
    show(f"importance, {truth.__name__}, noise {noise}", tallies)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ablations", type=int, default=1000)
    parser.add_argument("--tunings", type=int, default=100)
    parser.add_argument("--budget", type=int, default=500)
    options = parser.parse_args()
    for truth in (planted, flat) if options.ablations else ():
        for instances in (20, 4):
            ablations(truth, instances, options.ablations)
    for truth, noise in (
        ((planted, 0.08), (planted, 0.3), (flat, 0.08), (rugged, 0.08)) if options.tunings else ()
    ):
        importances(truth, noise, options.tunings, options.budget)


if __name__ == "__main__":
    main()
