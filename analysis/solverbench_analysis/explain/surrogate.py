"""The tuner's model, fitted afresh to a race's record, and how well it predicts. No other module here knows it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from solverbench_analysis.explain.units import Units
from solverbench_analysis.spaces.space import Space
from solverbench_analysis.stats.ties import Floats
from solverbench_analysis.study.race_record import CandidateRecord, RaceRecord
from solverbench_analysis.tuning.model import Model, Observations, Prior
from solverbench_analysis.tuning.positions import Positions

FOLDS = 4
MOST_PRODUCTS = 400
FITS = 2  # each goes on from the last, as between a tuner's rounds
CENSORED_FITS = 6  # what lies beyond the caps is learnt a little at each
FEWEST_CAPPED, NEARLY_ALL = 5, 0.95
# The tuner's prior draws effects towards 0 and favours the defaults. An explanation must do neither.
WIDE_PRIOR = Prior(smooth=1.0, rough=0.4, strength=1.0, departure=0.0)

# From rows of positions to the posterior means there and their covariance.
Posterior = Callable[[Floats], tuple[Floats, Floats]]


@dataclass(frozen=True)
class RacedRuns:
    """The runs of one algorithm's configurations. All but `positions` have an entry for each run."""

    positions: Floats  # a row for each configuration, as `Space.positions` gives it
    configurations: np.ndarray  # numbers of those rows
    blocks: np.ndarray  # numbered from 0
    values: Floats  # on the scale of `Units.additive`
    censored: np.ndarray  # the value is only a lower bound

    @classmethod
    def of(
        cls, space: Space, race: RaceRecord, candidates: Sequence[CandidateRecord], units: Units
    ) -> "RacedRuns":
        """A failed run counts as a standard deviation worse than the worst of its block."""
        blocks = [race.steps[step - 1].block for one in candidates for step in one.steps]
        costs = np.array([cost for one in candidates for cost in one.costs], dtype=float)
        capped = [run in (one.capped_runs or ()) for one in candidates for run in range(len(one.steps))]
        runs = cls(
            positions=np.array([space.positions(one.params) for one in candidates]),
            configurations=np.repeat(np.arange(len(candidates)), [len(one.steps) for one in candidates]),
            blocks=np.unique(blocks, return_inverse=True)[1],
            values=units.additive(costs),
            censored=np.array(capped),
        )
        failed = np.isnan(costs)
        sound = runs.only(~failed)
        worst = np.full(runs.blocks.max() + 1, sound.values.min())
        np.maximum.at(worst, sound.blocks, sound.values)
        spread = sound.within_blocks(sound.values).std() or 1.0
        values = np.where(failed, worst[runs.blocks] + spread, runs.values)
        # Where the worst is only a bound, so is that. Or else a crash could look better than a slow run.
        beside_capped = np.isin(runs.blocks, runs.blocks[runs.censored])
        return replace(runs, values=values, censored=runs.censored | (failed & beside_capped))

    def only(self, kept: np.ndarray) -> "RacedRuns":
        each_run = self.configurations, self.blocks, self.values, self.censored
        return RacedRuns(self.positions, *(entries[kept] for entries in each_run))

    def within_blocks(self, values: Floats) -> Floats:
        """A value for each run, less the mean of its block."""
        return values - (np.bincount(self.blocks, values) / np.bincount(self.blocks).clip(1))[self.blocks]


def hidden_by_caps(space: Space, runs: RacedRuns) -> list[str]:
    """The parameters with a value, or a fifth of their range, whose runs were nearly all capped."""
    hidden = []
    for parameter, positions in zip(space.parameters, runs.positions[runs.configurations].T, strict=True):
        active, parts = ~np.isnan(positions), 5 if parameter.numeric else len(parameter.domain)
        part = np.minimum((positions[active] * parts).astype(int), parts - 1)
        made, capped = np.bincount(part), np.bincount(part, runs.censored[active])
        if ((made >= FEWEST_CAPPED) & (capped > NEARLY_ALL * made)).any():
            hidden.append(parameter.name)
    return hidden


class ModelWithPairs(Model):
    """With the products of any two parameters, unless they are too many.

    The tuner learns interactions mostly around its best configurations, and importance is of the whole space.
    """

    def __init__(self, space: Space) -> None:
        super().__init__(Positions(space), WIDE_PRIOR)
        terms: list[tuple[int, int, int]] = []  # a parameter, its number of categories or 0, and one of them
        for index, parameter in enumerate(space.parameters):
            size = len(parameter.domain) if parameter.kind == "categorical" else 0
            terms += [(index, size, level) for level in range(size if size > 2 else 1)]
        self._owners, self._sizes, self._levels = np.array(terms).T
        first, second = np.nonzero(self._owners[:, None] < self._owners)
        self._pairs = (first, second) if len(first) <= MOST_PRODUCTS else (first[:0], second[:0])

    def columns(self, points: np.ndarray) -> np.ndarray:
        places, (first, second) = points[:, self._owners], self._pairs
        chosen = (np.floor(places * self._sizes) == self._levels) - 1 / self._sizes.clip(1)
        centred = np.where(self._sizes > 0, 2 * chosen, np.sqrt(3) * (2 * places - 1))
        centred[np.isnan(places)] = 0
        products = centred[:, first] * centred[:, second] / np.sqrt(max(len(first), 1))
        return np.hstack([super().columns(points), products])


def fitted(space: Space, runs: RacedRuns) -> Posterior:
    """In the units of the runs' values. The tuner warps them, which suits its search but not a reader."""
    present, configurations = np.unique(runs.configurations, return_inverse=True)
    blocks = np.unique(runs.blocks, return_inverse=True)[1]
    values = runs.within_blocks(runs.values)
    spread = values.std() or 1.0
    observed = Observations(configurations, blocks, values / spread, np.ones(len(values)), runs.censored)
    model = ModelWithPairs(space)
    for _ in range(CENSORED_FITS if runs.censored.any() else FITS):
        model.fit(runs.positions[present], observed)

    def posterior(positions: Floats) -> tuple[Floats, Floats]:
        means, joint = model.joint(positions)
        return means * spread, joint * spread**2

    return posterior


@dataclass(frozen=True)
class Skill:
    """How well the model predicts configurations that it has not seen."""

    explained: float  # the share of their squared differences; below 0, it is worse than no model
    p_value: float  # of a correlation this high between predictions and results, if there were none


def cross_validated(space: Space, runs: RacedRuns) -> Skill:
    """Each configuration is predicted by a model that saw none of its runs, and judged within its blocks.

    How long a capped run would have taken cannot be checked, so here its cap is what is to be predicted.
    """
    runs = replace(runs, censored=np.zeros_like(runs.censored))
    folds = np.random.default_rng(0).permutation(len(runs.positions)) % FOLDS
    predicted = np.zeros(len(folds))
    for fold in range(FOLDS):
        posterior = fitted(space, runs.only(folds[runs.configurations] != fold))
        predicted[folds == fold] = posterior(runs.positions[folds == fold])[0]
    counts = np.bincount(runs.configurations)
    results, predictions = (
        np.bincount(runs.configurations, runs.within_blocks(values)) / counts
        for values in (runs.values, predicted[runs.configurations])
    )
    sizes = float(results @ results), float(predictions @ predictions)
    if not all(sizes):
        return Skill(0.0, 1.0)
    correlation = min(results @ predictions / np.sqrt(sizes[0] * sizes[1]), 1 - 1e-12)
    freedom = len(folds) - 2
    statistic = correlation * np.sqrt(freedom / max(1 - correlation**2, 1e-12))
    explained = 1 - ((results - predictions) ** 2).sum() / sizes[0]
    return Skill(float(explained), float(special.stdtr(freedom, -statistic)))
