"""A Bayesian linear model of every run: value = block + main effects + joint effect + the configuration's own.

A fit takes time linear in the number of runs. The variance of each group of weights is learnt from the runs, by
MacKay's fixed point ("Bayesian interpolation", 1992), so parameters that do nothing fade out.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, sparse, special

from solverbench_analysis.tuning.features import JointEffects, MainEffects
from solverbench_analysis.tuning.positions import Positions

MAX_ANCHORS = 80
# Only the most repeated configurations get a column for their own effect.
MAX_OWN = 40
FIRST_STEPS, LATER_STEPS = 8, 2
# The first column is the expected harm of leaving the defaults. Its weight starts at 1, with this variance.
DOUBT_OF_DEFAULTS = 0.5


@dataclass(frozen=True)
class Prior:
    """The variances that are expected before any run, for values whose spread is about 1.

    The defaults suit a search. It soon keeps to configurations that differ by far less than the noise, where a wider
    prior takes more of the noise for effects.
    """

    smooth: float = 0.2  # of all parabolas and choices together
    rough: float = 0.1  # of all that they miss
    joint: float = 0.8
    own: float = 0.08  # of a configuration's own effect
    strength: float = 0.6  # a group's variance counts as this many more weights
    departure: float = 0.7  # the expected harm of leaving a default, in deviations of that parameter's effect


@dataclass(frozen=True)
class Observations:
    """An entry for each run. Configurations and blocks are numbered from 0, blocks with no gap."""

    configurations: np.ndarray
    blocks: np.ndarray
    values: np.ndarray  # lower is better
    weights: np.ndarray
    censored: np.ndarray  # the value is only a lower bound

    def within_blocks(self, values: np.ndarray) -> np.ndarray:
        """A value for each run, less the mean of its block."""
        means = np.bincount(self.blocks, self.weights * values) / np.bincount(self.blocks, self.weights)
        return values - means[self.blocks]


class Model:
    """Each fit starts from the variances that the last one found. Predictions have no zero, only differences."""

    def __init__(self, positions: Positions, prior: Prior) -> None:
        self._main = MainEffects(positions)
        self._d = d = len(positions.categorical)
        self._prior = np.array([prior.smooth / d] * d + [prior.rough / d] * d + [prior.joint, prior.own])
        self._strength, self._departure = prior.strength, prior.departure
        self._variances = self._prior.copy()
        self._weights = np.empty(0)
        self.noise = 0.5  # the variance of a run

    @property
    def is_fitted(self) -> bool:
        return bool(len(self._weights))

    def fit(self, points: np.ndarray, runs: Observations) -> None:
        """`points` has a row of positions for each configuration."""
        who = runs.configurations
        self.counts = np.bincount(who, minlength=len(points))
        steps = LATER_STEPS if self.is_fitted else FIRST_STEPS
        if self.is_fitted:
            self.fitted = self.mean(points)
        else:
            self.fitted = np.bincount(who, runs.within_blocks(runs.values), len(points)) / (self.counts + 1)
        groups = self._lay_out(points)
        # Where a configuration's own effect has no column, it makes its runs count for less.
        lone = np.where(self._has_own, 0, self.counts * self._variances[-1] / self.noise)
        runs = replace(runs, weights=runs.weights / (1 + lone[who]))
        gram = _gram(self._columns, runs)
        for _ in range(steps):
            values, doubt = _beyond_bounds(runs, self.fitted[who], self.noise)
            evidence = self._columns.T @ np.bincount(
                who, runs.weights * runs.within_blocks(values), len(points)
            )
            determined = self._solve(gram, evidence, groups)
            residuals = runs.within_blocks(values - self.fitted[who])
            freedom = max(len(who) - runs.blocks.max() - 1 - determined, 0)
            self.noise = (runs.weights @ residuals**2 + doubt + 1) / (freedom + 2)
        residuals = np.bincount(who, residuals, len(points)) / self.counts
        self.fitted += residuals * lone / (1 + lone)
        self.residuals = residuals / (1 + lone)  # the mean over each configuration's runs

    def _lay_out(self, points: np.ndarray) -> np.ndarray:
        """Make the columns of the configurations that have run. Returns the group of each but the first."""
        d = self._d
        self._main.focus(points)
        relevance = np.sqrt(self._variances[:d] + self._variances[d : 2 * d])
        self._joint = JointEffects(self._main, points[_anchors(self.fitted)], relevance)
        self._harm = self._departure * relevance
        shared = self.columns(points)
        repeated = np.argsort(-self.counts, kind="stable")[:MAX_OWN]
        own = np.arange(len(points))[:, None] == repeated[self.counts[repeated] > 1]
        self._columns, self._n_shared, self._has_own = (
            np.hstack([shared, own]),
            shared.shape[1],
            own.any(axis=1),
        )
        sizes = self._n_shared - 1 - len(self._main.group), own.shape[1]
        return np.concatenate([self._main.group, np.repeat([2 * d, 2 * d + 1], sizes)])

    def _solve(self, gram: np.ndarray, evidence: np.ndarray, groups: np.ndarray) -> float:
        """Find the weights, and then better variances. Returns how many weights the runs determine."""
        variances = np.append(DOUBT_OF_DEFAULTS, self._variances[groups])
        factor = linalg.cholesky(gram / self.noise + np.diag(1 / variances), lower=True, check_finite=False)
        self._root = linalg.lapack.dtrtri(factor, lower=1)[0].T  # of the weights' covariance
        pull = evidence / self.noise
        pull[0] += 1 / DOUBT_OF_DEFAULTS
        self._weights = self._root @ (self._root.T @ pull)
        self.fitted = self._columns @ self._weights
        determined = 1 - (self._root**2).sum(axis=1) / variances
        squares, counts = (
            np.bincount(groups, one[1:], len(self._prior)) for one in (self._weights**2, determined)
        )
        self._variances = (squares + self._strength * self._prior) / (counts + self._strength)
        return float(determined.sum())

    def columns(self, points: np.ndarray) -> np.ndarray:
        harm = self._main.departures(points) @ self._harm
        return np.column_stack([harm, self._main.columns(points), self._joint.columns(points)])

    def mean(self, points: np.ndarray) -> np.ndarray:
        return self.columns(points) @ self._weights[: self._n_shared]

    def joint(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Means and their covariance."""
        columns = self.columns(points)
        spread = columns @ self._root[: self._n_shared]
        return columns @ self._weights[: self._n_shared], spread @ spread.T

    def draws(self, count: int, boldness: float, rng: np.random.Generator) -> np.ndarray:
        """Sets of weights for `columns`: the likeliest, and then plausible ones in pairs that mirror each other."""
        noise = np.zeros((len(self._weights), count))
        noise[:, 1::2] = boldness * rng.standard_normal((len(noise), count // 2))
        noise[:, 2::2] = -noise[:, 1:-1:2]
        return (self._weights[:, None] + self._root @ noise)[: self._n_shared]

    def doubt(self, others: np.ndarray, one: int) -> np.ndarray:
        """The standard deviations of fitted configurations' differences from `one`."""
        spread = (self._columns[others] - self._columns[one]) @ self._root
        own = np.where(self._has_own, 0, self._variances[-1])
        return np.sqrt((spread**2).sum(axis=1) + own[others] + own[one])


def _anchors(expected: np.ndarray) -> np.ndarray:
    """Half from the best fifth, and half from the rest."""
    order = np.argsort(expected, kind="stable")
    if len(order) <= MAX_ANCHORS:
        return order
    parts = np.split(order, [max(len(order) // 5, MAX_ANCHORS // 2)])
    return np.concatenate(
        [part[np.linspace(0, len(part) - 1, MAX_ANCHORS // 2).astype(int)] for part in parts]
    )


def _gram(columns: np.ndarray, runs: Observations) -> np.ndarray:
    """The columns' products over all runs, once each block's mean is taken out."""
    totals = np.bincount(runs.blocks, runs.weights)
    shape = len(totals), len(columns)
    by_block = sparse.csr_array((runs.weights, (runs.blocks, runs.configurations)), shape) @ columns
    by_block /= np.sqrt(totals)[:, None]
    scaled = columns * np.sqrt(np.bincount(runs.configurations, runs.weights, len(columns)))[:, None]
    return scaled.T @ scaled - by_block.T @ by_block


def _beyond_bounds(runs: Observations, predicted: np.ndarray, noise: float) -> tuple[np.ndarray, float]:
    """Each censored value as expected beyond its bound (Schmee and Hahn, 1979), and the variance that this hides."""
    values = runs.values
    if not runs.censored.any():
        return values, 0.0
    # A run that counts for little is not taken to lie further beyond. It would then count for less still, without end.
    deviation = np.sqrt(noise / np.maximum(runs.weights, 1))
    for _ in range(4):  # the blocks' levels rest on the values in turn
        expected = values - runs.within_blocks(values - predicted)
        z = (runs.values - expected) / deviation
        hazard = np.sqrt(2 / np.pi) / special.erfcx(z / np.sqrt(2))
        values = np.where(runs.censored, expected + deviation * hazard, values)
    hidden = runs.weights * deviation**2 * (1 + z * hazard - hazard**2)
    return values, float(hidden[runs.censored].sum())
