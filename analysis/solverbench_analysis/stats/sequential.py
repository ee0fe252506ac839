"""Planned looks: a fixed design that may end early, with alpha shared out beforehand."""

import math
from dataclasses import dataclass

from solverbench_analysis.stats.power import smallest_p

# Of the planned instances, at each early look.
SHARES = (0.1, 0.15, 0.2, 0.3, 0.4, 0.6)
# Of alpha, for all early looks together. The rest is left for the whole grid, which so loses little power.
EARLY_ALPHA = 0.2


@dataclass(frozen=True)
class PlannedLook:
    instances: int  # the first so many, in the seeded order
    alpha: float


def planned_looks(
    n_instances: int, alpha: float = 0.05, n_tests: int = 1, alternative: str = "two-sided"
) -> tuple[PlannedLook, ...]:
    """The early looks and then the last, on all instances. Their alphas add up to `alpha`.

    A look on too few instances to reach its level is left out.
    """
    sizes = sorted({math.floor(share * n_instances + 1e-9) for share in SHARES} - {n_instances})
    last = PlannedLook(n_instances, alpha * (1 - EARLY_ALPHA))
    while sizes and smallest_p(sizes[0], n_tests, alternative) > alpha * EARLY_ALPHA / len(sizes):
        del sizes[0]
    if not sizes or n_tests < 1:
        return (PlannedLook(n_instances, alpha),)
    return (*(PlannedLook(size, alpha * EARLY_ALPHA / len(sizes)) for size in sizes), last)
