"""Indicators of a set of objective vectors, all minimised and taken as they are given.

An indicator that a set is too small to have is NaN.
"""

import math

import moocore
import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from solverbench_analysis.metrics.builtin.fronts import MOST_EXACT_OBJECTIVES

DIRECTIONS = 2**16  # of an estimated hypervolume


def hypervolume(points: ArrayLike, reference_point: ArrayLike) -> float:
    """The volume that the points dominate, up to the reference point.

    Past five objectives the exact value can take hours, and it is estimated along a fixed set of directions.
    """
    array, corner = np.asarray(points, dtype=float), np.asarray(reference_point, dtype=float)
    inside = array[(array < corner).all(axis=1)]
    if not len(inside):
        return 0.0
    if len(corner) > MOST_EXACT_OBJECTIVES:
        return float(moocore.hv_approx(inside, ref=corner, nsamples=DIRECTIONS, method="Rphi-FWE+"))
    return float(moocore.hypervolume(inside, ref=corner))


def igd(points: ArrayLike, front: ArrayLike) -> float:
    """The mean distance from each point of the front to the nearest of the set."""
    return float(moocore.igd(points, ref=front))


def igd_plus(points: ArrayLike, front: ArrayLike) -> float:
    """As IGD, counting only the objectives in which the set's point is worse."""
    return float(moocore.igd_plus(points, ref=front))


def gd(points: ArrayLike, front: ArrayLike) -> float:
    """The mean distance from each point of the set to the nearest of the front."""
    return igd(front, points)


def averaged_hausdorff(points: ArrayLike, front: ArrayLike, p: int = 1) -> float:
    """The larger of the power means behind GD and IGD."""
    return float(moocore.avg_hausdorff_dist(points, ref=front, p=p))


def epsilon(points: ArrayLike, front: ArrayLike) -> float:
    """The least that must be taken off every objective for the set to cover the front."""
    return float(moocore.epsilon_additive(points, ref=front))


def spacing(points: ArrayLike) -> float:
    """The sample standard deviation of city-block distances to the nearest neighbour, as in PlatEMO."""
    array = np.asarray(points, dtype=float)
    return float(_to_neighbour(array, 1).std(ddof=1)) if len(array) > 1 else math.nan


def spread(points: ArrayLike, front: ArrayLike) -> float:
    """PlatEMO's generalised spread: uneven gaps, and the distances to the front's extreme points."""
    array, reference = np.asarray(points, dtype=float), np.asarray(front, dtype=float)
    count, objectives = array.shape
    if count <= objectives:
        return math.nan
    gaps = _to_neighbour(array, 2)
    ends = KDTree(array).query(reference[reference.argmax(axis=0)])[0].sum()
    whole = ends + (count - objectives) * gaps.mean()
    return float((ends + abs(gaps - gaps.mean()).sum()) / whole) if whole else math.nan


def _to_neighbour(points: np.ndarray, norm: int) -> np.ndarray:
    return KDTree(points).query(points, k=2, p=norm)[0][:, 1]
