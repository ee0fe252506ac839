"""Means over instances, other than the plain one."""

import numpy as np
from numpy.typing import ArrayLike


def shifted_geometric_mean(values: ArrayLike, shift: float = 10) -> float:
    return float(shift * np.expm1(np.mean(np.log1p(np.asarray(values, dtype=float) / shift))))
