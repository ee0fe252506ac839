"""A quick stand-in for a solver, fitted to its recorded runs. It is for development: report real runs only."""

import json
import random
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import Ridge
from target import TUNING_INSTANCES, Params, Target

from solverbench_analysis.tuning.features import MainEffects
from solverbench_analysis.tuning.positions import Positions

# A run's noise is that of one of this many recorded runs of its instance, those that were expected to be most like it.
NEIGHBOURS = 20


class Replay(Target):
    """Main effects and boosted trees give the typical cost on an instance, and recorded residuals the noise."""

    def __init__(self, real: Target, files: list[Path]) -> None:
        super().__init__(real.folder)
        self.table, self.cutoff = real.table, real.cutoff
        runs = {json.dumps(run): run for path in files for run in json.loads(path.read_text())["runs"]}
        params, instances, costs = map(np.array, zip(*runs.values(), strict=True))
        y = np.log(np.minimum(costs, 2 * self.cutoff)) if self.cutoff else np.arcsinh(costs / 3)
        self._levels = np.array([np.median(y[instances == i]) for i in range(TUNING_INSTANCES)])
        x = np.array([self._row(one, instance) for one, instance in zip(params, instances, strict=True)])
        y -= self._levels[instances]
        self._main = MainEffects(Positions(self.space))
        self._kinds = np.column_stack(
            [np.ones(TUNING_INSTANCES), 0.5 * np.eye(3)[np.arange(TUNING_INSTANCES) % 3]]
        )
        columns = self._columns(list(params))
        by_kind = (columns[:, :, None] * self._kinds[instances][:, None, :]).reshape(len(y), -1)
        ridge = Ridge(alpha=60).fit(np.hstack([by_kind, 10 * np.eye(TUNING_INSTANCES)[instances]]), y)
        self._slopes = ridge.coef_[:-TUNING_INSTANCES].reshape(-1, 4) @ self._kinds.T
        self._offsets = ridge.intercept_ + 10 * ridge.coef_[-TUNING_INSTANCES:]
        linear = (columns * self._slopes.T[instances]).sum(axis=1) + self._offsets[instances]
        x = np.column_stack([x, linear])
        trees = GradientBoostingRegressor(
            n_estimators=120,
            learning_rate=0.05,
            max_depth=5,
            min_samples_leaf=15,
            max_features=0.3,
            subsample=0.6,
        ).fit(x, y - linear)
        self._flatten(trees)
        expected = linear + trees.predict(x)
        self._noise = []
        for instance in range(TUNING_INSTANCES):
            own = np.flatnonzero(instances == instance)
            own = own[np.argsort(expected[own])]
            self._noise.append((expected[own], (y - expected)[own]))

    def _flatten(self, model: Any) -> None:
        """All trees in a few arrays, since scikit-learn takes milliseconds over one row."""
        trees = [one.tree_ for one in model.estimators_[:, 0]]
        self._roots = np.cumsum([0, *(tree.node_count for tree in trees)])[:-1]
        self._feature = np.concatenate([tree.feature.clip(0) for tree in trees])
        self._threshold = np.concatenate([tree.threshold for tree in trees])
        self._value = np.concatenate([tree.value[:, 0, 0] for tree in trees]) * model.learning_rate
        self._start = float(model.init_.constant_[0, 0])
        children = []
        for root, tree in zip(self._roots, trees, strict=True):
            both = np.column_stack([tree.children_left, tree.children_right])
            children.append(root + np.where(both < 0, np.arange(tree.node_count)[:, None], both))
        self._children = np.vstack(children)

    def _columns(self, configurations: list[Params]) -> np.ndarray:
        return self._main.columns(np.array([self.space.positions(params) for params in configurations]))

    def _row(self, params: Params, instance: int) -> np.ndarray:
        return np.array(
            [
                *np.nan_to_num(self.space.positions(params), nan=-1),
                instance % 3,
                instance % 2,
                self._levels[instance],
            ]
        )

    def _costs(self, params: Params, instance: int) -> np.ndarray:
        linear = self._columns([params])[0] @ self._slopes[:, instance] + self._offsets[instance]
        row, nodes = np.append(self._row(params, instance), linear), self._roots
        for _ in range(5):
            nodes = self._children[nodes, (row[self._feature[nodes]] > self._threshold[nodes]).astype(int)]
        typical = linear + self._start + self._value[nodes].sum()
        expected, residuals = self._noise[instance]
        first = np.clip(np.searchsorted(expected, typical) - NEIGHBOURS // 2, 0, len(expected) - NEIGHBOURS)
        near = residuals[first : first + NEIGHBOURS]
        y = self._levels[instance] + typical + near - near.mean()
        return np.exp(y) if self.cutoff else 3 * np.sinh(y)

    def measure(self, params: Params, instance: int, seed: int) -> float:
        return float(random.Random(f"{params} {instance} {seed}").choice(self._costs(params, instance)))

    def score(self, params: Params) -> float:
        costs = np.concatenate([self._costs(params, instance) for instance in range(TUNING_INSTANCES)])
        return float((np.minimum(costs, 3 * self.cutoff) if self.cutoff else costs).mean())
