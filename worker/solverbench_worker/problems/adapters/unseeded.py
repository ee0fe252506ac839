"""Some libraries draw from generators that they make with no seed, so that the same seed would not repeat a run."""

import contextlib
import itertools
from collections.abc import Iterator

import numpy as np


@contextlib.contextmanager
def seeded_generators(seed: int) -> Iterator[None]:
    """Within this, each `np.random.default_rng()` gets the next of a sequence of seeds."""
    make, counter = np.random.default_rng, itertools.count()
    own = seed
    np.random.default_rng = lambda seed=None: make([next(counter), own] if seed is None else seed)
    try:
        yield
    finally:
        np.random.default_rng = make
