"""The seeds that a count such as `seeds = 5` gives each instance.

With one seed on every instance, a lucky seed is lucky on all of them. The instances are then not independent,
and the tests find differences that are not there. Stored runs are found by these numbers, so they are fixed for good.
"""

import functools

from solverbench.campaign import digests

MODULUS = 1_999_999_973  # the largest prime below 2,000,000,000, so that a seed fits any solver's signed int


def seed_of_instance(lineage: str, extras: str, number: int) -> int:
    """The instance's seed with this number. They step through the residues of a prime, so none comes twice."""
    start, step = _progression(lineage, extras)
    return (start + number * step) % MODULUS + 1


@functools.lru_cache(maxsize=65_536)
def _progression(lineage: str, extras: str) -> tuple[int, int]:
    digest = digests.of_value(["seeds", lineage, extras.split()])
    return int(digest[:16], 16) % MODULUS, int(digest[16:32], 16) % (MODULUS - 1) + 1
