"""The tuner's winners beside irace's and SMAC3's, scored on unseen instances.

It needs `pip install smac pyvrp highspy pygmo`, Rscript with irace (conda-forge's r-irace), minisat, cadical, cbc
and clasp. A tuner is named with its budget in runs, and the first is compared with each of the others.
"""

import argparse
import functools
from pathlib import Path

import numpy as np
import ours
import peers
from replay import Replay
from solvers import DEVELOPED_ON, SOLVERS
from synthetic import SYNTHETIC
from trials import Trials, p_value

TUNERS = {"ours": ours.solverbench, "irace": peers.irace, "smac": peers.smac}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", nargs="+", choices=SOLVERS | SYNTHETIC, default=list(DEVELOPED_ON))
    parser.add_argument("--tuners", nargs="+", default=["ours-250", "ours-500", "irace-500", "smac-500"])
    parser.add_argument("--seeds", type=int, default=11)
    kept = parser.add_mutually_exclusive_group()
    kept.add_argument("--keep", type=Path, help="a folder that keeps each tuning between calls")
    kept.add_argument(
        "--replay", type=Path, help="to develop quickly: tune a model of the runs kept in this folder"
    )
    options = parser.parse_args()
    trials = Trials(options.keep)

    print(f"Median cost of the winner over {options.seeds} seeds, with p against {options.tuners[0]}")
    print(f"| Target | Default | {' | '.join(options.tuners)} |")
    for name in options.targets:
        real = SOLVERS[name](trials.instances) if name in SOLVERS else None
        if real and options.replay:
            real = Replay(real, sorted(options.replay.glob(f"{name} *.json")))
        scores = np.empty((len(options.tuners), options.seeds))
        for row, column in np.ndindex(scores.shape):
            tuner, seed = options.tuners[row], column + 1
            kind, runs = tuner.split("-")
            target = real or SYNTHETIC[name](seed)
            tune = functools.partial(TUNERS[kind], target, seed, int(runs))
            scores[row, column] = trials.score(f"{name} {tuner} {seed}", target, tune)
        cells = [f"{trials.default_score(name, real):.4g}" if real else "", f"{np.median(scores[0]):.4g}"]
        cells += [f"{np.median(other):.4g} ({p_value(scores[0], other):.2g})" for other in scores[1:]]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
