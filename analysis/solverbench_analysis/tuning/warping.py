"""From the costs of runs on unlike instances to values on one scale, which the model can add up."""

import numpy as np

from solverbench_analysis.tuning.model import Observations

# Values further than about 1 / SQUEEZE from their block's median count by their logarithm.
SQUEEZE = 0.8
# A block's spread is taken from few runs, so it is drawn a little towards that of the others.
OWN_SPREAD = 0.8
# A failed run is this much worse than the worst of its block.
FAILURE = 1.5
# The weight of a block on which all did alike.
LEAST_WEIGHT = 0.02


def warp(
    configurations: np.ndarray, blocks: np.ndarray, costs: np.ndarray, capped: np.ndarray, by_mean: bool
) -> Observations:
    """The arrays have an entry for each run, and a failed run costs inf.

    `by_mean` aims at the best mean cost, in which costly instances count for more. Otherwise every block counts
    alike, as it does in a mean rank.
    """
    blocks = np.unique(blocks, return_inverse=True)[1]
    order = np.argsort(blocks, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1)
    values, sign = _logarithm(costs)
    levels, spreads = np.array([_level_and_spread(values[runs]) for runs in members]).T
    differ = spreads > 0
    if not differ.any():
        scales, weights = np.ones((2, len(members)))
    elif by_mean:
        scales = np.full(len(members), np.sqrt(spreads[differ]).mean() ** 2)
        sizes = np.exp((sign * (levels - np.median(levels))).clip(-3, 1.5))
        weights = (np.minimum(2 * spreads / scales, 1) ** 2 + LEAST_WEIGHT) * np.sqrt(sizes)
    else:
        typical = np.exp(np.log(spreads[differ]).mean())
        scales = typical * np.where(differ, spreads / typical, 1) ** OWN_SPREAD
        weights = np.where(differ, 1, LEAST_WEIGHT)
    values = np.arcsinh(SQUEEZE * (values - levels[blocks]) / (2 * scales[blocks])) / SQUEEZE
    for block, runs in enumerate(members):
        failed = np.isinf(values[runs])
        values[runs[failed]] = values[runs[~failed]].max(initial=0.0) + FAILURE
        if failed.any() and not failed.all():
            weights[block] = max(weights[block], 1)
    return Observations(configurations, blocks, values, weights[blocks], capped)


def _logarithm(costs: np.ndarray) -> tuple[np.ndarray, int]:
    """Costs of one sign are compared by ratio. Returns that sign too, or 0. The shift keeps zeros finite."""
    finite = costs[np.isfinite(costs)]
    if not finite.any() or finite.min() < 0 < finite.max():
        return costs / (np.abs(finite).max(initial=0.0) or 1.0), 0
    shift = np.quantile(np.abs(finite[finite != 0]), 0.05) * 0.3
    sign = 1 if finite.max() > 0 else -1
    return np.where(np.isfinite(costs), sign * np.log(np.abs(costs) + shift), np.inf), sign


def _level_and_spread(values: np.ndarray) -> tuple[float, float]:
    """The spread is a mean of square roots, which neither an outlier nor a run of ties decides."""
    finite = values[np.isfinite(values)]
    if not len(finite):
        return 0.0, 0.0
    level = float(np.median(finite))
    return level, float(np.sqrt(np.abs(finite - level)).mean() ** 2)
