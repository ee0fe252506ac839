"""The fronts of the DTLZ and WFG problems, from their definitions. Libraries sample them roughly, or wrongly."""

import math

import moocore
import numpy as np

from solverbench_worker.problems.variables import Floats

FRONT_POINTS = 1000


def positions(count: int, most: int = FRONT_POINTS) -> Floats:
    """About `most` points of the unit cube of this dimension, with its lowest and its highest corner."""
    if count <= 2:
        steps = np.linspace(0, 1, math.ceil(most ** (1 / count)))
        return np.stack(np.meshgrid(*[steps] * count), axis=-1).reshape(-1, count)
    shares = np.random.default_rng(0).random((most, count))
    shares[0], shares[1] = 0, 1
    return shares


def dtlz7_positions(count: int) -> Floats:
    """Each lies where x (1 + sin 3 pi x) is greater than at any smaller x, which is in two intervals."""
    gap_start, gap_end, end = 0.251412, 0.631627, 0.859401
    along = positions(count) * (end - gap_end + gap_start)
    return np.where(along > gap_start, along + gap_end - gap_start, along)


def dtlz_positions(rays: Floats, linear: bool) -> Floats:
    """The position variables at which DTLZ1 (linear) or DTLZ2 and DTLZ3 lie on each of these rays."""
    if linear:
        sums = rays.cumsum(axis=1)
        shares = np.divide(sums[:, :-1], sums[:, 1:], out=np.zeros_like(sums[:, 1:]), where=sums[:, 1:] > 0)
    else:
        lengths = np.sqrt((rays**2).cumsum(axis=1))
        shares = np.arctan2(rays[:, 1:], lengths[:, :-1]) / (np.pi / 2)
    return shares[:, ::-1]


def wfg1(objectives: int) -> Floats:
    """Convex, with a mixed last objective (Huband et al., 2006)."""
    x = _wfg_positions(objectives)
    first = x[:, 0]
    return _wfg_convex(x, last=1 - first - np.cos(10 * np.pi * first + np.pi / 2) / (10 * np.pi))


def wfg2(objectives: int) -> Floats:
    """Convex, and disconnected: the first position lies where the last objective is less than at any smaller."""
    steps = np.linspace(0, 1, 200_001)
    last = 1 - steps * np.cos(5 * np.pi * steps) ** 2
    optimal = np.flatnonzero(last <= np.minimum.accumulate(last))
    x = _wfg_positions(objectives)
    chosen = optimal[np.rint(x[:, 0] * (len(optimal) - 1)).astype(int)]
    x[:, 0] = steps[chosen]
    return _wfg_convex(x, last[chosen])


def _wfg_positions(objectives: int) -> Floats:
    """With the point at which each objective is greatest."""
    ends = np.tril(np.ones((objectives, objectives - 1)), -1)
    return np.vstack([ends, positions(objectives - 1)])


def _wfg_convex(x: Floats, last: Floats) -> Floats:
    ones = np.ones((len(x), 1))
    products = np.hstack([ones, np.cumprod(1 - np.cos(np.pi / 2 * x), axis=1)])
    shape = (products * np.hstack([1 - np.sin(np.pi / 2 * x), ones]))[:, ::-1]
    shape[:, -1] = last
    scales = 2 * np.arange(1, shape.shape[1] + 1)
    return moocore.filter_dominated(scales * shape.round(14).clip(0, 1))
