"""From a pilot to the number of instances and seeds that a claim needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from solverbench_analysis.errors import InputError
from solverbench_analysis.stats.hodges_lehmann import hodges_lehmann
from solverbench_analysis.stats.power import smallest_p
from solverbench_analysis.stats.ties import Floats, differences, numbers, stand_in

MOST_INSTANCES = 100_000
_POPULATION = 20_000


@dataclass(frozen=True)
class SampleSize:
    seeds: int
    instances: int | None  # None if 100,000 would not do
    power: float  # with that many


def plan(
    pilot: ArrayLike,
    seed_variance: ArrayLike | None = None,
    *,
    pilot_seeds: float = 1,
    seeds: Sequence[int] = (1, 3, 5, 10, 30),
    effect: float | None = None,
    power: float = 0.8,
    alpha: float = 0.05,
    n_rivals: int = 1,
    alternative: str = "two-sided",
) -> tuple[SampleSize, ...]:
    """For each number of seeds, the instances with which the signed-rank test has this power.

    `pilot` holds a difference of means for each instance, and `seed_variance` the variance there of a
    difference between two single runs. Their spread is split into a part between instances and a part
    that more seeds shrink. `effect` replaces the pilot's typical difference, which a small pilot overstates.
    The one-sided alternative "better" means that the differences are negative, and "worse" positive.
    """
    d = differences(pilot)
    variance = np.zeros_like(d) if seed_variance is None else numbers(seed_variance)
    if np.isfinite(d).sum() < 2 or variance.shape != d.shape:
        raise InputError(
            "a pilot needs results, and a seed variance if any is given, on at least two instances"
        )
    if not 0 < power < 1:
        raise InputError(f"power: {power} must lie between 0 and 1, like 0.8")
    true = _without_noise(d, variance / pilot_seeds)
    # Each instance with evenly spaced quantiles of its noise: a population, without sampling error.
    copies = max(_POPULATION // len(d), 20)
    noise = special.ndtri((np.arange(copies) + 0.5) / copies) * np.sqrt(variance)[:, None]
    level = alpha / n_rivals / (2 if alternative == "two-sided" else 1)
    curves = {}
    for count in seeds:
        population = (true[:, None] + noise / np.sqrt(count)).ravel()
        if effect is not None:
            population = _shifted(population, np.repeat(variance, copies), effect)
        curves[count] = _power(np.sort(stand_in(population)[0]), level, n_rivals, alpha, alternative)
    # Where a lead is near zero, noise can tip the model either way. Fewer seeds never promise more power.
    for more, fewer in pairwise(sorted(curves, reverse=True)):
        curves[fewer] = np.minimum(curves[fewer], curves[more])
    return tuple(_size(count, curves[count], power) for count in seeds)


def _size(seeds: int, curve: Floats, power: float) -> SampleSize:
    enough = np.flatnonzero(curve >= power)
    last = int(enough[0]) if len(enough) else len(curve) - 1
    return SampleSize(seeds, last + 1 if len(enough) else None, float(curve[last]))


def _shifted(d: Floats, noise: Floats, effect: float) -> Floats:
    """The differences, moved until the typical one is `effect`. Their mean may hang on a few instances."""
    finite = np.isfinite(d)
    # An instance on which every run is tied, such as one that all solve, stays tied.
    moves = finite & ((d != 0) | (noise > 0))
    if not moves.any():
        moves = finite
    return d + moves * (effect * finite.sum() / moves.sum() - hodges_lehmann(d[moves]).estimate)


def _without_noise(d: Floats, noise: Floats) -> Floats:
    """The differences, drawn together until they spread only as much as the instances do.

    Each is measured in its own standard errors, or large instances would lend their lead to small ones.
    """
    noisy = np.isfinite(d) & (noise > 0)
    if noisy.sum() < 2:
        return d
    error = np.sqrt(noise[noisy])
    t = d[noisy] / error
    kept = np.sqrt(1 - 1 / max(t.var(), 1))
    true = d.copy()
    true[noisy] = error * (t.mean() + kept * (t - t.mean()))
    return true


def _power(d: Floats, level: float, n_rivals: int, alpha: float, alternative: str) -> Floats:
    """The power for n = 1, 2, ..., from the mean and variance of W+ - W-, the sum of sign(d_i + d_j)."""
    n = np.arange(1.0, MOST_INSTANCES + 1)
    negative, positive = np.searchsorted(d, -d, "left") / len(d), 1 - np.searchsorted(d, -d, "right") / len(d)
    with_others, alone = positive - negative, np.sign(d)
    theta = with_others.mean()
    mean = n * (n - 1) / 2 * theta + n * alone.mean()
    variance = (
        n * (n - 1) * (n - 2) * with_others.var()
        + n * (n - 1) / 2 * ((positive + negative).mean() - theta**2)
        + 2 * n * (n - 1) * np.mean((with_others - theta) * alone)
        + n * alone.var()
    )
    zeros = n * np.mean(d == 0)
    null = (n * (n + 1) * (2 * n + 1) - zeros * (zeros + 1) * (2 * zeros + 1)) / 6
    lead = {"better": -mean, "worse": mean}.get(alternative, np.abs(mean))
    z = (lead - 1 + special.ndtri(level) * np.sqrt(null)) / np.sqrt(np.maximum(variance, 1e-12))
    # The exact test also needs enough instances that are not tied.
    needed = next(m for m in range(1, 2_000) if smallest_p(m, n_rivals, alternative) <= alpha)
    reachable = np.where(
        n >= needed, special.betainc(needed, np.maximum(n - needed + 1, 1), np.mean(d != 0)), 0
    )
    return np.minimum(special.ndtr(z), reachable)
