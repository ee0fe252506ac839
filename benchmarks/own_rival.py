"""How often a real stochastic algorithm is found to beat itself, with seeds by instance and with shared seeds.

    python benchmarks/own_rival.py [--trials 80] [--algorithm scipy:differential_evolution] [--only own]

One campaign runs the algorithm on 12 problems with two seeds for each trial. A trial takes one seed's runs as those
of one algorithm and the other's as its rival's, and sends them through the default analysis. No run serves two
trials, and the figures are the same on every run.
"""

import argparse
import tempfile
from pathlib import Path

import tomli_w
from scipy.stats import binomtest

import solverbench
from solverbench_analysis import compare

PROBLEMS = """
import numpy as np

FUNCTIONS = {
    "sphere": lambda x: (x**2).sum(axis=1),
    "ellipsoid": lambda x: (np.logspace(0, 2, x.shape[1]) * x**2).sum(axis=1),
    "rastrigin": lambda x: (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(axis=1),
    "rosenbrock": lambda x: (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(axis=1),
    "schwefel_1_2": lambda x: (x.cumsum(axis=1) ** 2).sum(axis=1),
    "schwefel_2_21": lambda x: abs(x).max(axis=1),
}

def make(function, dimension):
    return {"evaluate": FUNCTIONS[function], "bounds": [(-5, 5)] * dimension, "vectorised": True}
"""
FUNCTIONS = ["sphere", "ellipsoid", "rastrigin", "rosenbrock", "schwefel_1_2", "schwefel_2_21"]


def run_campaign(algorithm, seeds, evaluations):
    campaign = {
        "seeds": seeds,
        "problems": {"f": {"python": "classic:make", "grid": {"function": FUNCTIONS, "dimension": [2, 3]}}},
        "limits": {"evaluations": evaluations},
        "algorithms": {"it": {"library": algorithm, "observe": False}},
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "classic.py").write_text(PROBLEMS)
        (folder / "campaign.toml").write_text(tomli_w.dumps(campaign))
        return solverbench.run(folder / "campaign.toml", store=folder / "store").runs


def beats_itself(trial):
    sides = trial.assign(algorithm=trial["seed"] % 2, seed=1)
    analysis = compare(
        sides[["algorithm", "instance", "seed", "status", "objective"]], sense="minimize", control="0"
    )
    return bool(analysis.verdict.order)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=80)
    parser.add_argument("--algorithm", default="scipy:differential_evolution")
    parser.add_argument("--evaluations", type=int, default=90)
    parser.add_argument("--only", choices=("own", "shared"))
    options = parser.parse_args()
    seeds = {"own": 2 * options.trials, "shared": list(range(1, 2 * options.trials + 1))}
    print(f"{'seeds':8}{'trials':>7}{'claimed':>9}  95% interval (alpha = 0.05)")
    for name in [options.only] if options.only else seeds:
        runs = run_campaign(options.algorithm, seeds[name], options.evaluations)
        assert (runs["status"] == "ok").all()
        claimed = sum(beats_itself(trial) for _, trial in runs.groupby((runs["seed"] - 1) // 2))
        low, high = binomtest(claimed, options.trials).proportion_ci()
        print(
            f"{name:8}{options.trials:7,}{claimed / options.trials:9.1%}  {low:.1%} to {high:.1%}", flush=True
        )


if __name__ == "__main__":
    main()
