"""Choosing the configurations to try next."""

from collections.abc import Container
from typing import Any

import numpy as np
from scipy.stats import qmc

from solverbench_analysis.spaces.space import Space
from solverbench_analysis.tuning.model import Model

Key = tuple[tuple[str, Any], ...]
GENERATIONS = 4
BROOD = 120
PARENTS = 8
# The least and the most weight that a batch gives to what the model does not know.
BOLDNESS = (1.0, 4.0)


def key(params: dict[str, Any]) -> Key:
    return tuple(params.items())


def _allowed(space: Space, points: np.ndarray, seen: Container[Key]) -> dict[Key, list[float]]:
    """The new configurations at these points, each with its exact positions."""
    found = (params for point in points.tolist() if (params := space.at(point)) is not None)
    return {key(params): space.positions(params) for params in found if key(params) not in seen}


def spread_out(
    space: Space, count: int, seen: Container[Key], rng: np.random.Generator
) -> list[dict[str, Any]]:
    """Up to `count` new configurations from Latin hypercubes: fewer if no more can be found."""
    found: dict[Key, list[float]] = {}
    for size in (count, 10 * count, 1000, 20_000):
        if len(found) < count:
            found |= _allowed(space, qmc.LatinHypercube(len(space.names), seed=rng).random(size), seen)
    return [dict(pairs) for pairs in found][:count]


def promising(
    space: Space,
    count: int,
    seen: Container[Key],
    rng: np.random.Generator,
    model: Model,
    best: np.ndarray,
    pending: np.ndarray,
) -> list[dict[str, Any]]:
    """Up to `count` new configurations, each with the lowest mean - boldness x standard deviation.

    Each choice, like each `pending` one, counts as measured when the next is made, which spreads the batch
    (Desautels et al.'s GP-BUCB). Candidates evolve from the `best` positions so far.
    """
    d, boldness = len(space.names), np.linspace(*BOLDNESS, count)
    categorical = np.array([parameter.kind == "categorical" for parameter in space.parameters])
    pool = _allowed(space, np.vstack([rng.random((BROOD, d)), _mutants(best, categorical, rng)]), seen)
    if len(pool) < count:
        pool |= {key(p): space.positions(p) for p in spread_out(space, count, seen, rng)}
    if not pool:
        return []
    points = np.array(list(pool.values()))
    mean, deviation = model.spread(points)
    for _ in range(GENERATIONS):
        parents = np.concatenate(
            [np.argsort(mean - b * deviation)[:4] for b in (0, boldness.mean(), boldness.max())]
        )
        brood = _allowed(space, _mutants(points[parents], categorical, rng), seen)
        if brood := {name: point for name, point in brood.items() if name not in pool}:
            pool |= brood
            young = np.array(list(brood.values()))
            points = np.vstack([points, young])
            mean, deviation = np.hstack([(mean, deviation), model.spread(young)])
    size = max(BROOD, 2 * count)
    short = np.unique([np.argsort(mean - b * deviation)[:size] for b in (boldness.min(), boldness.max())])
    mean, covariance = model.joint(np.vstack([pending, points[short]]))
    keys, chosen = list(pool), list(range(len(pending)))

    def measure(i: int) -> None:
        column = covariance[i].copy()
        covariance[:] -= np.outer(column, column) / (column[i] + model.noise / 2)

    for i in chosen:
        measure(i)
    for b in boldness[: len(short)]:
        score = mean - b * np.sqrt(np.maximum(np.diag(covariance), 0))
        score[chosen] = np.inf
        chosen.append(int(score.argmin()))
        measure(chosen[-1])
    return [dict(keys[short[i - len(pending)]]) for i in chosen[len(pending) :]]


def _mutants(parents: np.ndarray, categorical: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Crossed and shaken copies, with steps of many sizes."""
    shape = BROOD, len(categorical)
    first, second = (rng.choice(parents, BROOD) for _ in range(2))
    points = np.where(rng.random(shape) < rng.choice([0, 0.5], (BROOD, 1)), second, first)
    fresh = rng.random(shape)
    moved = points + rng.normal(size=shape) * rng.choice([0.03, 0.1, 0.3], (BROOD, 1))
    rate = np.where(categorical, 1.5 / shape[1], rng.choice([1.5 / shape[1], 0.6], (BROOD, 1)))
    points = np.where(rng.random(shape) < rate, np.where(categorical, fresh, moved), points)
    return np.where(np.isnan(points), fresh, points.clip(0, 1))
