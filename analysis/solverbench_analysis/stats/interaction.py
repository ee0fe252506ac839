"""Whether two algorithms compare alike in several groups of instances, such as those of each hardware class."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from solverbench_analysis.stats.ties import Floats
from solverbench_analysis.stats.unpaired import mann_whitney_of


@dataclass(frozen=True)
class Interaction:
    """The p-values are two-sided, and corrected by Bonferroni for the groups that were set against the rest."""

    p_wins: float  # for equal shares of wins among the instances that are not tied
    p_margins: float | None  # for equal relative margins; None where fewer than two groups have any
    p_value: float  # for both
    apart: int | None  # the group that differs most from the rest; None if there is nothing to compare


def relative_margins(x: Floats, y: Floats) -> Floats:
    """(x - y) / (|x| + |y|). It orders positive values as their ratio does, and no common factor changes it.

    >>> relative_margins(np.array([1.0, 30.0, 0.0]), np.array([3.0, 90.0, 2.0]))
    array([-0.5, -0.5, -1. ])
    """
    with np.errstate(invalid="ignore", over="ignore"):
        return np.round((x - y) / (np.abs(x) + np.abs(y)), 12)


def interaction(signs: Floats, margins: Floats, groups: NDArray[np.intp]) -> Interaction:
    """Set each group against the rest: its wins by Fisher's exact test, and its margins by Mann and Whitney's.

    Each array has an entry for each instance. A sign is 0 for a tie, and a margin NaN where there is none.
    Both tests assume that instances fell into groups regardless of their results.
    """
    decided, measured = signs != 0, ~np.isnan(margins)
    by_wins = {
        group: _fisher(signs[decided] < 0, groups[decided] == group) for group in _set_apart(groups[decided])
    }
    by_margins = {}
    for group in _set_apart(groups[measured]):
        own, rest = margins[measured & (groups == group)], margins[measured & (groups != group)]
        by_margins[group] = mann_whitney_of(own, rest).p_value
    found = [
        (min(1.0, p * len(tests)), group) for tests in (by_wins, by_margins) for group, p in tests.items()
    ]
    if not found:
        return Interaction(1.0, None, 1.0, None)
    p_wins = min(1.0, min(by_wins.values(), default=1.0) * max(len(by_wins), 1))
    p_margins = min(1.0, min(by_margins.values()) * len(by_margins)) if by_margins else None
    least, apart = min(found)
    return Interaction(p_wins, p_margins, min(1.0, least * (bool(by_wins) + bool(by_margins))), apart)


def _set_apart(groups: NDArray[np.intp]) -> list[int]:
    """Of two groups, one against the other is the only test."""
    present = np.unique(groups).tolist()
    return present if len(present) > 2 else present[1:]


def _fisher(won: NDArray[np.bool_], within: NDArray[np.bool_]) -> float:
    """Twice the smaller tail of the hypergeometric distribution."""
    from scipy import stats  # slow to import, and most verdicts do not need it

    wins, urn = int((won & within).sum()), (len(won), int(won.sum()), int(within.sum()))
    return min(1.0, 2 * float(min(stats.hypergeom.cdf(wins, *urn), stats.hypergeom.sf(wins - 1, *urn))))
