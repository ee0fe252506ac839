"""Bounds on a mean that hold however often one looks at them.

Each rests on Ville's inequality: a nonnegative supermartingale that starts at 1 ever reaches 1 / p with probability
at most p. The functions give a value after each observation, so that a decision depends only on their order.
"""

import math

import numpy as np
from scipy import optimize, special

from solverbench_analysis.stats.ties import Floats

# Equal stakes on each, so that the scale of the observations need not be known: from about 0.0003 to 20.
_SLOPES = 0.05 * 2.0 ** np.arange(17)
# Shares of the largest stake that a bounded observation cannot wipe out.
_STAKES = np.array([0.25, 0.6, 0.97])
_STAKE_WEIGHTS = np.array([0.05, 0.15, 0.8])


def evidence_above(values: Floats, mean: float) -> Floats:
    """After each observation, the log of the evidence that their mean is above `mean`.

    A mixture of self-normalised supermartingales (de la Peña 1999). It is exact for observations that are
    symmetric about `mean`, whatever their tails and however their spread changes, as the differences of two equal
    sides in random order are. For others it holds in the limit of many observations.
    """
    centred = values - mean
    return _mixture(np.cumsum(centred), np.cumsum(centred**2))


def interval(values: Floats, alpha: float) -> tuple[float, float]:
    """The means that `evidence_above` does not rule out on either side, at alpha / 2 each. An end may be infinite."""
    if not len(values):
        return -math.inf, math.inf
    n, centre = len(values), float(values.mean())
    spread = float(((values - centre) ** 2).sum())

    def excess(distance: Floats) -> Floats:
        return _mixture(n * distance, spread + n * distance**2) - math.log(2 / alpha)

    distances = np.concatenate([[0.0], np.geomspace(1e-7, 50, 120)])
    ruled_out = excess(distances) >= 0
    if not ruled_out.any():
        return -math.inf, math.inf
    first = int(ruled_out.argmax())
    half_width = optimize.brentq(lambda x: excess(np.array([x]))[0], distances[first - 1], distances[first])
    return centre - half_width, centre + half_width


def bounded_evidence_below(values: Floats, mean: float, bound: float) -> Floats:
    """After each observation, the log of the evidence that their mean is below `mean`, none counting above `bound`.

    The wealth of a bettor (Waudby-Smith and Ramdas 2024). It needs no symmetry, and so allows for rare large values
    that have not been seen yet. Gains are cut off at `bound` too, which errs on the safe side.
    """
    gains = mean - np.clip(values, -bound, bound)
    stakes = _STAKES / (bound - mean)
    wealth = np.cumsum(np.log1p(np.outer(gains, stakes)), axis=0)
    return special.logsumexp(wealth, axis=1, b=_STAKE_WEIGHTS)


def _mixture(sums: Floats, squares: Floats) -> Floats:
    exponents = np.outer(sums, _SLOPES) - np.outer(squares, _SLOPES**2 / 2)
    top = exponents.max(axis=1)
    return top + np.log(np.exp(exponents - top[:, None]).mean(axis=1))
