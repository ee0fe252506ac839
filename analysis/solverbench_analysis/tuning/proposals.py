"""Choosing the configurations to try next."""

from collections.abc import Container
from typing import Any

import numpy as np
from scipy.stats import qmc

from solverbench_analysis.tuning.model import Model
from solverbench_analysis.tuning.positions import Positions

Key = tuple[tuple[str, Any], ...]
# The local search: its starting points, its steps, and the mutants that each draw tries at a step.
PARENTS, GENERATIONS, BROOD = 8, 8, 16
# Draws from the model stray this many times as far as it finds plausible.
BOLDNESS = 1.3
# A mutant moves one parameter, and about this many more.
MOVES = 1.5
STEPS = (0.005, 0.03, 0.1, 0.3)
# Before there is any result, a configuration moves at least this share of the parameters from their defaults.
FEWEST_CHANGES = 0.15


def key(params: dict[str, Any]) -> Key:
    return tuple(params.items())


def spread_out(
    positions: Positions, count: int, seen: Container[Key], rng: np.random.Generator
) -> list[dict[str, Any]]:
    """Up to `count` new configurations from Latin hypercubes: fewer if no more can be found.

    Some keep most of their defaults, and some none.
    """
    found: dict[Key, None] = {}
    default = positions.default
    for size in (count, 10 * count, 1000, 20_000):
        if len(found) >= count:
            break
        points = qmc.LatinHypercube(len(default), seed=rng).random(size)
        kept = rng.random(points.shape) > rng.uniform(FEWEST_CHANGES, 1, (size, 1))
        points = np.unique(positions.allowed(np.where(kept & ~np.isnan(default), default, points))[0], axis=0)
        for point in rng.permutation(points):
            params = positions.space.at(point.tolist())
            if params is not None and key(params) not in seen:
                found[key(params)] = None
            if len(found) == count:
                break
    return [dict(pairs) for pairs in found]


def promising(
    positions: Positions,
    count: int,
    seen: Container[Key],
    rng: np.random.Generator,
    model: Model,
    best: np.ndarray,
) -> list[dict[str, Any]]:
    """Up to `count` new configurations: the likeliest best, and then the best under each of a series of draws
    from the model (Thompson sampling).

    Each is sought by a short local search from the `best` so far, which keeps it where the model has seen runs.
    """
    weights = model.draws(count, BOLDNESS, rng)
    filled = np.where(np.isnan(positions.default), rng.random(best.shape), positions.default)
    points = np.where(np.isnan(best), filled, best)
    scores = model.columns(best) @ weights
    for _ in range(GENERATIONS):
        parents = points[np.repeat(scores.argmin(axis=0), BROOD)]
        young, active = positions.allowed(_mutants(parents, positions, rng))
        if len(young):
            points, scores = np.vstack([points, young]), np.vstack([scores, model.columns(active) @ weights])
    chosen: dict[Key, None] = {}
    tried: set[bytes] = set()
    for column in scores.T:
        for i in np.argsort(column, kind="stable"):
            if (row := points[i].tobytes()) in tried:
                continue
            tried.add(row)
            params = positions.space.at(points[i].tolist())
            if params is not None and key(params) not in seen and key(params) not in chosen:
                chosen[key(params)] = None
                break
    return [dict(pairs) for pairs in chosen]


def _mutants(parents: np.ndarray, positions: Positions, rng: np.random.Generator) -> np.ndarray:
    """Copies with a few parameters moved, by steps of many sizes, or put back to their defaults."""
    shape = parents.shape
    sizes = rng.choice(STEPS, (shape[0], 1))
    stepped = parents + rng.normal(size=shape) * sizes
    # Long steps bounce off the ends of a range. The model is least sure there, and would draw them all.
    stepped = np.where(sizes > STEPS[1], 1 - np.abs(1 - np.abs(stepped)), stepped).clip(0, 1)
    anywhere = positions.categorical | (rng.random(shape) < 0.15)
    moved = np.where(anywhere, rng.random(shape), stepped)
    moved = np.where((rng.random(shape) < 0.15) & ~np.isnan(positions.default), positions.default, moved)
    changed = rng.random(shape) < MOVES / shape[1]
    changed[np.arange(shape[0]), rng.integers(shape[1], size=shape[0])] = True
    return np.where(changed, moved, parents)
