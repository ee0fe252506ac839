"""The order of the configurations that have run, by the model of all their runs."""

from dataclasses import replace

import numpy as np
from scipy import special

from solverbench_analysis.racing.settings import RaceSettings, Variant
from solverbench_analysis.tuning.history import TuningHistory
from solverbench_analysis.tuning.model import Model, Observations, Prior
from solverbench_analysis.tuning.positions import Positions
from solverbench_analysis.tuning.warping import warp

# Bad configurations are noisier, and it matters less how bad they are: a run's weight falls with this slope.
DISCOUNT = 0.4
# Blocks differ in their noise. The usual noise counts as this many more runs on each.
USUAL_RUNS = 5
# A configuration that does worse than the model can explain, by this many standard errors, is judged by its runs.
SURPRISE = 2.0


class Standings:
    def __init__(self, positions: Positions, n_blocks: int, settings: RaceSettings) -> None:
        self._positions, self._n_blocks, self._settings = positions, n_blocks, settings
        self.model = Model(positions, Prior())
        self.ranking: list[Variant] = []  # those not dropped, best first
        self._order = np.empty(0, int)  # their numbers in the history
        self._points = positions.of([])

    def update(self, history: TuningHistory) -> None:
        model = self.model
        new = [candidate.variant.params for candidate in history.candidates[len(self._points) :]]
        self._points = np.vstack([self._points, self._positions.of(new)])
        runs = warp(*history.runs(), by_mean=self._settings.test == "t")
        weights = run_weights(runs, model.mean(self._points)) if model.is_fitted else runs.weights
        model.fit(self._points, replace(runs, weights=weights / weights.mean()))
        unexplained = model.residuals - SURPRISE * np.sqrt(model.noise / model.counts)
        # The blocks that it has run are known exactly, which counts where there are few.
        self._scores = (
            model.fitted + np.maximum(unexplained, 0) + model.residuals * model.counts / self._n_blocks
        )
        has_result = [candidate.has_result for candidate in history.candidates]
        order = np.lexsort((self._scores, np.logical_not(has_result)))
        self._order = np.array([i for i in order if history.candidates[i].variant not in history.dropped])
        self.ranking = [history.candidates[i].variant for i in self._order]

    def best_points(self, count: int) -> np.ndarray:
        return self._points[self._order[:count]]

    def challengers(self) -> tuple[list[Variant], int]:
        """All but the finalists so far, by their chance of beating the last of those; and how many have a fair one."""
        places = self._settings.finalists
        if len(self.ranking) <= places:
            return [], 0
        others, last = self._order[places:], self._order[places - 1]
        behind = (self._scores[others] - self._scores[last]) / self.model.doubt(others, last).clip(1e-9)
        ordered = [self.ranking[places + i] for i in np.argsort(behind, kind="stable")]
        return ordered, int((behind < -special.ndtri(self._settings.alpha / 2)).sum())


def run_weights(runs: Observations, predictions: np.ndarray) -> np.ndarray:
    """Runs count for less where the last fit expects them to be bad, and on blocks that it explains poorly."""
    expected = predictions[runs.configurations]
    trust = 1 / (1 + DISCOUNT * np.maximum(expected - np.quantile(expected, 0.1), 0)) ** 2
    misses = runs.within_blocks(runs.values - expected)
    # A capped run that was expected to take longer still is no surprise.
    squares = trust * np.where(runs.censored, misses.clip(0), misses) ** 2
    if not squares.any():
        return runs.weights * trust
    usual = np.average(squares, weights=runs.weights)
    noise = (np.bincount(runs.blocks, squares / usual) + USUAL_RUNS) / (np.bincount(runs.blocks) + USUAL_RUNS)
    return runs.weights * trust / noise[runs.blocks]
