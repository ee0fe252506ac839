"""Arrays as JSON, which has no NaN or infinity."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def listed(values: ArrayLike) -> Any:
    """As nested lists, with every digit, None for no value, and whole numbers without their ".0"."""
    array = np.asarray(values, dtype=float)
    known = np.isfinite(array)
    whole = known & (array == np.floor(array)) & (np.abs(array) < 2**53)
    result = array.astype(object)
    result[whole] = array[whole].astype(np.int64).tolist()
    result[~known] = None
    return result.tolist()


def rounded(values: ArrayLike, digits: int) -> Any:
    """The same with fewer significant digits, for what is only drawn."""
    array = np.asarray(values, dtype=float)
    return listed(np.reshape([float(f"{value:.{digits}g}") for value in array.ravel().tolist()], array.shape))
