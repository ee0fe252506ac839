"""Adaptive capping: how long a run may take, given what the leaders took."""

import math

import numpy as np

from solverbench_analysis.racing.settings import RaceSettings

# A run may take this many times as long as the leader.
RATIO = 10
# The first few blocks say little of how much solvers vary, so the margin starts as if this many had passed.
HEAD_START = 20
# A run ahead of its block gets this much more than its cap is expected to be, so that few run twice.
HEADROOM = 1.5


def run_cap(leader_cost: float, leader_mean: float, cutoff: float | None) -> float:
    """The leader's mean keeps one lucky run of its own from cutting off everyone else."""
    return RATIO * max(leader_cost, leader_mean, 0.001 * (cutoff or 0.0), 0.001)


def likely_cap(leader_cost: float, leader_mean: float, cutoff: float | None) -> float | None:
    """The cap for a run that starts ahead of its block."""
    return below_cutoff(HEADROOM * run_cap(leader_cost, leader_mean, cutoff), cutoff)


def margin(differences: np.ndarray, leader_mean: float, n_blocks: int, settings: RaceSettings) -> float:
    """How far behind the leader's total a candidate may be after the next block, and still catch up.

    `differences` has a row for each complete block and a column for each rival. The margin is in units
    of their typical standard deviation. It grows as a random walk does, and closes as the blocks run out.
    It is never less than `slack` timeouts, since the leader's next run may be one, however quick it has been.
    """
    n = len(differences) + 1
    if n < max(settings.first_test, 3) or n >= n_blocks:
        return math.inf
    deviation = float(np.quantile(differences.std(axis=0, ddof=1), 0.5, method="lower"))
    deviation = max(deviation, leader_mean / 2)  # the blocks so far may have been all easy, or all too hard
    walk = deviation * math.sqrt((n + HEAD_START) * (1 - n / n_blocks))
    return settings.slack * max(walk, settings.par * (settings.cutoff or 0.0))


def below_cutoff(cap: float, cutoff: float | None) -> float | None:
    """None where the time limit would stop the run first."""
    return max(float(cap), 0.001) if cap < (cutoff or math.inf) else None
