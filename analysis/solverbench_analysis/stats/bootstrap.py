"""Intervals from resampling instances."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from solverbench_analysis.stats.ties import Floats, numbers, slack

_DRAWN_AT_ONCE = 50_000  # values, which stay in the processor's cache
_JACKKNIFED = 2_000  # instances; BCa costs their square, and by then it hardly corrects anything


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float] | None  # None for a single instance


def bootstrap(
    values: ArrayLike,
    statistic: Callable[..., Floats] = np.mean,
    *,
    alpha: float = 0.05,
    draws: int = 4_999,
    seed: int = 0,
) -> Estimate:
    """A statistic of one value per instance, with Efron's (1987) BCa interval.

    `statistic` takes an `axis`. The percentile interval stands in where BCa is undefined, and beyond
    2,000 instances.
    """
    return bootstrap_each([values], statistic, alpha=alpha, draws=draws, seed=seed)[0]


def bootstrap_each(
    samples: Sequence[ArrayLike],
    statistic: Callable[..., Floats] = np.mean,
    *,
    alpha: float = 0.05,
    draws: int = 4_999,
    seed: int = 0,
) -> list[Estimate]:
    """What `bootstrap` gives for each. Samples of one size have the same draws, which are made once."""
    ordered = [np.sort(numbers(one)) for one in samples]  # so that the order of the instances changes nothing
    values = [float(statistic(sample, axis=-1)) for sample in ordered]
    intervals: dict[int, tuple[float, float]] = {}
    alike: dict[tuple[int, str], list[int]] = {}
    for place, sample in enumerate(ordered):
        if len(sample) < 2:
            continue
        if sample[-1] <= sample[0] + slack(sample).max():
            intervals[place] = (values[place], values[place])
        else:
            alike.setdefault((len(sample), _method(sample, statistic)), []).append(place)
    for (_, method), places in alike.items():
        found = _resampled([ordered[place] for place in places], statistic, method, alpha, draws, seed)
        intervals.update(zip(places, found, strict=True))
    return [Estimate(value, intervals.get(place)) for place, value in enumerate(values)]


def _method(sample: Floats, statistic: Callable[..., Floats]) -> str:
    if len(sample) > _JACKKNIFED or statistic(sample[1:], axis=-1) == statistic(sample[:-1], axis=-1):
        return "percentile"
    return "BCa"


def _resampled(
    samples: Sequence[Floats],
    statistic: Callable[..., Floats],
    method: str,
    alpha: float,
    draws: int,
    seed: int,
) -> list[tuple[float, float]]:
    from scipy import stats  # slow to import, and a verdict does not need it

    def of_each(positions: np.ndarray, axis: int) -> Floats:
        positions = positions.astype(np.intp, copy=False)
        return np.stack([statistic(sample.take(positions), axis=axis) for sample in samples])

    low, high = stats.bootstrap(
        (np.arange(len(samples[0])),),
        of_each,
        n_resamples=draws,
        batch=max(1, _DRAWN_AT_ONCE // len(samples[0])),
        vectorized=True,
        confidence_level=1 - alpha,
        method=method,
        random_state=np.random.default_rng(seed),
    ).confidence_interval
    return list(zip(low.tolist(), high.tolist(), strict=True))
