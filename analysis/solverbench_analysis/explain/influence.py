"""What the model says of one parameter, in draws from its posterior."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from solverbench_analysis.explain.surrogate import Posterior
from solverbench_analysis.explain.sweeps import Sweep
from solverbench_analysis.stats.ties import Floats

DRAWS = 400
# The model takes its own variances as known, and has only so many terms for interactions.
# So each draw is moved this much further from the mean.
WIDENING = 1.4


@dataclass(frozen=True)
class Influence:
    """In each array the first row is of the posterior mean, and each other row of a draw."""

    variance: Floats  # that the parameter causes, with its interactions, over the whole space
    reference: int  # the value that the effects are against: the winner's, or else the best
    average: Floats  # of each value, over the settings of the others
    at_winner: Floats  # of each value, with the others as in the winner
    on_average: bool  # its average effect is shown not to be flat
    somewhere: bool  # it is shown to have an effect in some setting of the others


def influence(sweep: Sweep, posterior: Posterior, alpha: float, rng: np.random.Generator) -> Influence:
    """`alpha` is the chance, for this parameter, of showing an effect that is not there."""
    allowed = sweep.allowed
    means, covariance = posterior(sweep.positions[allowed])
    # Of the square roots, the symmetric one is unique, so another machine makes the same draws.
    variances, axes = np.linalg.eigh(covariance)
    deviations = rng.standard_normal((DRAWS, len(means))) @ (axes * np.sqrt(variances.clip(0))) @ axes.T
    drawn = np.zeros((1 + DRAWS, *allowed.shape))  # draw x setting x value
    drawn[:, allowed] = means + np.vstack([np.zeros(len(means)), WIDENING * deviations])
    # The settings are only a sample of the space, so each draw weighs them anew (Rubin's Bayesian bootstrap).
    settings = np.vstack([np.ones(len(allowed)), rng.exponential(size=(DRAWS, len(allowed)))])
    settings[:, 0] = 0.0

    weights = sweep.weights * allowed
    weights /= weights.sum(axis=1, keepdims=True).clip(1e-300)
    centred = (drawn - (drawn * weights).sum(axis=2, keepdims=True)) * allowed
    variance = ((centred**2 * weights).sum(axis=2) * settings).sum(axis=1) / settings.sum(axis=1)
    curve = _averaged(centred, allowed, settings)

    reference = int(np.nanargmin(curve[0])) if sweep.reference is None else sweep.reference
    effects, comparable = drawn - drawn[:, :, [reference]], allowed & allowed[:, [reference]]
    return Influence(
        variance=sweep.active * variance,
        reference=reference,
        average=_averaged(effects, comparable, settings),
        at_winner=np.where(comparable[0], effects[:, 0], np.nan),
        on_average=_stands_out(curve, alpha / 3),
        # Most runs were made near the winner, so that setting gets a test of its own.
        somewhere=_stands_out(centred[:, 0], alpha / 3) or _stands_out(centred[:, allowed], alpha / 3),
    )


def _averaged(effects: Floats, known: np.ndarray, settings: Floats) -> Floats:
    """Over the settings in which a value is known. NaN if there is none."""
    with np.errstate(invalid="ignore"):
        return np.einsum("dsv,ds->dv", effects * known, settings) / (settings @ known)


def _stands_out(contrasts: Floats, alpha: float) -> bool:
    """Whether any column is further from 0 than its draws allow, with Bonferroni's correction."""
    tests = contrasts.shape[1] if contrasts.shape[1] > 2 else 1  # two centred values mirror each other
    threshold = -special.ndtri(alpha / 2 / tests)
    return bool((np.abs(contrasts[0]) > threshold * contrasts[1:].std(axis=0) + 1e-12).any())
