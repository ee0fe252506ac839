"""How often a campaign on unlike machines makes a false claim, or says that its hardware classes disagree.

    python benchmarks/mixed_classes.py [--campaigns 500] [--only slower]

Times are simulated. As on a cluster, each class takes the next instance when it has finished its last. Every campaign
goes through `analyze`, and the figures are the same on every run.
"""

import argparse
import os
from typing import NamedTuple

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from solverbench_analysis import compare
from solverbench_analysis.analysis.result import Analysis


class Scenario(NamedTuple):
    instances: int
    slowness: tuple[float, ...]  # of each class
    ratios: tuple[float, ...]  # on each class, the typical time of the control over its rival's
    limit: float = 1e9


SCENARIOS = {
    "equal": Scenario(60, (1, 3), (1, 1), limit=60),
    "slower": Scenario(60, (1, 3), (0.5, 0.5)),
    "timeouts": Scenario(60, (1, 3), (0.5, 0.5), limit=60),
    "large": Scenario(1000, (1, 3), (0.5, 0.5), limit=60),
    "three": Scenario(90, (1, 2, 4), (0.5, 0.5, 0.5), limit=60),
    "vanishing": Scenario(100, (1, 3), (0.5, 1), limit=60),
    "reversed": Scenario(100, (1, 3), (0.5, 2), limit=60),
}


def campaign(scenario: Scenario, rng: np.random.Generator) -> Analysis:
    free_at, rows = np.zeros(len(scenario.slowness)), []
    for instance in range(scenario.instances):
        chosen = int(free_at.argmin())
        times = scenario.slowness[chosen] * rng.lognormal(2, 1.5) * rng.lognormal(0, 0.6, 2)
        times[0] *= scenario.ratios[chosen]
        free_at[chosen] += times.clip(max=scenario.limit).sum()
        for name, time in zip("ab", times, strict=True):
            status = "ok" if time < scenario.limit else "timeout"
            rows.append((name, instance, f"class-{chosen}", status, min(time, scenario.limit)))
    runs = pd.DataFrame(rows, columns=["algorithm", "instance", "hardware", "status", "wall_time"])
    return compare(runs, metric="time", cutoff=scenario.limit, control="a")


def share(found: list[bool]) -> str:
    low, high = binomtest(sum(found), len(found)).proportion_ci()
    return f"{np.mean(found):.1%} ({100 * low:.1f} to {100 * high:.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--campaigns", type=int, default=500, help="for each scenario")
    parser.add_argument("--only", choices=SCENARIOS, action="append")
    options = parser.parse_args()
    print(f"{'scenario':10}{'claims a difference':>26}{'classes disagree':>26}{'order reversed':>26}")
    for name in options.only or SCENARIOS:
        claims, alarms, reversals = [], [], []
        for seed in range(options.campaigns):
            analysis = campaign(SCENARIOS[name], np.random.default_rng(seed))
            agreements = analysis.hardware.agreements if analysis.hardware else ()
            claims.append(analysis.comparisons[0].outcome in ("better", "worse"))
            alarms.append(any(one.disagree for one in agreements))
            reversals.append(any(one.reversed_on for one in agreements))
        print(f"{name:10}{share(claims):>26}{share(alarms):>26}{share(reversals):>26}", flush=True)


if __name__ == "__main__":
    main()
