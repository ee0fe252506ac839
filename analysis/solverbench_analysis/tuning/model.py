"""A Gaussian process over a parameter space, fitted by scikit-learn to the configurations' effects."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Hyperparameter, Kernel

from solverbench_analysis.spaces.space import Space
from solverbench_analysis.tuning.effects import Effects

# A fit takes time cubic in the number of configurations, so it sees at most this many.
MAX_POINTS = 200
# The squared distance between two categories, where the ends of a range are 1 apart.
CATEGORY_GAP = 0.3
# How fast the term of one number alone fades with its squared distance.
FADING = 6.0


class MixedKernel(Kernel):
    """Matérn 5/2 over numbers and categories, plus a term for each parameter alone, plus a nugget.

    `weights` holds an inverse squared length for each parameter, then the variances of the three parts.
    A point is its positions, then a flag that is 1 for the measured points, whose `errors` are added.
    """

    def __init__(self, weights: np.ndarray, categorical: np.ndarray, errors: np.ndarray) -> None:
        self.weights, self.categorical, self.errors = weights, categorical, errors

    @property
    def hyperparameter_weights(self) -> Hyperparameter:
        return Hyperparameter("weights", "numeric", (1e-4, 1e3), len(self.weights))

    def is_stationary(self) -> bool:
        return False

    def diag(self, X: np.ndarray) -> np.ndarray:
        return np.full(len(X), self.weights[-3:].sum())

    def __call__(self, X: np.ndarray, Y: np.ndarray | None = None, eval_gradient: bool = False) -> Any:
        lengths, (joint, alone, nugget) = self.weights[:-3], self.weights[-3:]
        other = X if Y is None else Y
        d = len(lengths)
        total, single = np.zeros((2, len(X), len(other)))
        gradient = np.empty((d + 3, len(X), len(X))) if eval_gradient else None
        terms: list[np.ndarray] = []
        share = lengths / lengths.sum()
        for i in range(d):
            gaps = np.subtract.outer(X[:, i], other[:, i])
            if self.categorical[i]:
                term, gaps = gaps == 0, (gaps != 0) * CATEGORY_GAP
            else:
                gaps *= gaps
                term = 1 / (1 + gaps * FADING)
            total += lengths[i] * gaps
            single += share[i] * term
            if gradient is not None:
                gradient[i] = lengths[i] * gaps
                terms.append(term)
        r = np.sqrt(5 * total)
        decay = joint * np.exp(-r)
        parts = [(1 + r + r * r / 3) * decay, alone * single, nugget * (total == 0)]
        kernel = sum(parts)
        if Y is None and X[0, -1]:
            kernel = kernel + self.errors
        if gradient is None:
            return kernel
        gradient[:d] *= -5 / 6 * (1 + r) * decay
        for i in range(d):
            gradient[i] += alone * share[i] * (terms[i] - single)
        gradient[d:] = parts
        return kernel, np.moveaxis(gradient, 0, -1)


class Model:
    """Predicts a configuration's effect from its positions. Each fit starts where the last one ended."""

    def __init__(self, space: Space) -> None:
        self._categorical = np.array([parameter.kind == "categorical" for parameter in space.parameters])
        d = len(self._categorical)
        self._prior = np.log([6.0 / d] * d + [1.5, 0.5, 0.02])
        self._weights = np.exp(self._prior)
        self._process = GaussianProcessRegressor()
        self.noise = 1.0

    def fit(self, positions: np.ndarray, effects: Effects) -> None:
        order = np.argsort(effects.values, kind="stable")
        if len(order) > MAX_POINTS:
            best, rest = np.split(order, [MAX_POINTS * 2 // 3])
            order = np.append(best, rest[np.linspace(0, len(rest) - 1, MAX_POINTS - len(best)).astype(int)])
        errors = effects.covariance[np.ix_(order, order)] + 10.0  # the mean is unknown too
        kernel = MixedKernel(self._weights, self._categorical, errors)
        self._process = GaussianProcessRegressor(kernel, alpha=1e-8, optimizer=self._most_probable)
        points = self._points(positions[order])
        points[:, -1] = 1
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # a weight at its bound is no fault
            self._process.fit(points, effects.values[order])
        self._weights, self.noise = self._process.kernel_.weights, effects.noise

    def _most_probable(self, loss: Callable[..., Any], start: np.ndarray, bounds: np.ndarray) -> Any:
        """A log-normal prior keeps a few dozen points from switching parameters off."""

        def penalised(theta: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = loss(theta)
            pull = theta - self._prior
            return value + pull @ pull / 2, gradient + pull

        result = minimize(
            penalised, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxfun": 6, "ftol": 1e-3}
        )
        return result.x, result.fun

    def _points(self, positions: np.ndarray) -> np.ndarray:
        """An inactive number sits in the middle, and an inactive category is a value of its own."""
        filled = np.where(np.isnan(positions), np.where(self._categorical, -1.0, 0.5), positions)
        return np.column_stack([filled, np.zeros(len(filled))])

    def mean(self, positions: np.ndarray) -> np.ndarray:
        return self._process.predict(self._points(positions))

    def spread(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._process.predict(self._points(positions), return_std=True)

    def joint(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Means and their covariance."""
        return self._process.predict(self._points(positions), return_cov=True)
