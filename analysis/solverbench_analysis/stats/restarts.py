"""Running times of an algorithm that is started again until it succeeds, as COCO defines them.

Hansen, Auger, Ros, Mersmann, Tušar and Brockhoff (2021), "COCO: a platform for comparing continuous optimizers
in a black-box setting". `hits` has a row for each run and a column for each target, from the easiest to the
hardest: the evaluation at which the run reached it, or infinity. `lengths` is what each run costs if it misses.
"""

import numpy as np

from solverbench_analysis.stats.ties import Floats

SAMPLES = 1000


def expected_running_times(hits: Floats, lengths: Floats) -> Floats:
    """For each target, all the evaluations spent on it over the successes; infinite if there is none."""
    reached = np.isfinite(hits)
    spent, successes = np.where(reached, hits, lengths[:, None]).sum(axis=0), reached.sum(axis=0)
    return np.divide(spent, successes, out=np.full(len(spent), np.inf), where=successes > 0)


def simulated_restarts(hits: Floats, lengths: Floats, rng: np.random.Generator) -> Floats:
    """Sample x target: the evaluations of runs drawn with replacement, up to the first success.

    Each run is drawn first equally often, so a target that all runs reach gets exactly their own times.
    One sequence of runs serves all the targets of a sample.
    """
    runs, reached = len(lengths), np.isfinite(hits)
    first = np.resize(rng.permutation(runs), SAMPLES // runs * runs or SAMPLES)
    times = hits[first]
    if not reached.any():
        return times
    targets = np.count_nonzero(reached.any(axis=0))
    spent = lengths[first]
    waiting = np.flatnonzero(~reached[first, targets - 1])
    while len(waiting):
        drawn = rng.integers(runs, size=len(waiting))
        # No hit comes after its run's end, so the earliest success is also the cheapest.
        times[waiting] = np.minimum(times[waiting], spent[waiting, None] + hits[drawn])
        spent[waiting] += lengths[drawn]
        waiting = waiting[~reached[drawn, targets - 1]]
    return times
