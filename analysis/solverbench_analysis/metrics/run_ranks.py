"""Single runs against each other on the same instance, for all instances at once."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from solverbench_analysis.stats.ties import Floats, steps


@dataclass(frozen=True)
class Duels:
    place: NDArray[np.intp]  # of each run, ordered by instance and then cost; tied runs share a place
    instance_of_place: NDArray[np.intp]

    @classmethod
    def of(cls, instance: NDArray[np.intp], cost: Floats, slack: Floats) -> Self:
        order = np.lexsort((cost, instance))
        new = steps(cost[order], slack[order]) | (np.diff(instance[order], prepend=-1) != 0)
        place = np.empty(len(cost), dtype=np.intp)
        place[order] = np.cumsum(new) - 1
        return cls(place, instance[order][new])

    def wins_against(self, rival: NDArray[np.bool_]) -> Floats:
        """For each run, the share of the rival's runs on its instance that it beats; a tie is half.

        NaN where the rival has no run.
        """
        level = np.bincount(self.place[rival], minlength=len(self.instance_of_place))
        totals = np.bincount(self.instance_of_place, level)
        worse = np.cumsum(totals)[self.instance_of_place] - np.cumsum(level)
        with np.errstate(invalid="ignore"):
            return ((worse + level / 2) / totals[self.instance_of_place])[self.place]
