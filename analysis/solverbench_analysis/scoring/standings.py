"""The one table that every test reads: who did how well on each instance, failures included."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from solverbench_analysis.stats import ties
from solverbench_analysis.stats.ties import Floats


@dataclass(frozen=True)
class Standings:
    """Arrays of instances by algorithms. On an instance, fewer failures come first, then the lower cost."""

    cost: Floats  # to be minimised; infinite where no run has a score
    failed: Floats  # the share of failed runs that the cost does not charge for
    scale: Floats  # the size of the values behind the cost
    hopeless: NDArray[np.bool_]  # every run failed, whether or not the cost charges for it
    tolerance: Floats  # relative to the scale

    def select(self, instances: NDArray[np.bool_], algorithms: NDArray[np.intp]) -> Self:
        at = np.ix_(np.flatnonzero(instances), algorithms)
        return type(self)(**{name: values[at] for name, values in vars(self).items()})

    @property
    def slack(self) -> Floats:
        return self.tolerance * self.scale

    def ranks(self) -> Floats:
        order = np.lexsort((self.cost, self.failed), axis=-1)
        cost, failed, slack = (np.take_along_axis(v, order, -1) for v in (self.cost, self.failed, self.slack))
        new = ties.steps(cost, slack) | (np.diff(failed, prepend=-1) != 0)
        return ties.mean_ranks(order, new)

    def differences(self, a: int, b: int, against_a: NDArray[np.bool_] | None = None) -> tuple[Floats, float]:
        """a's cost less b's, as `ties.stand_in` gives it: unequal shares of failures take the top ranks.

        Instances marked `against_a` count as the worst losses of all.
        """
        lead = np.round(self.failed[:, a] - self.failed[:, b], 12)
        if against_a is not None:
            lead = np.where(against_a, 1.0 + np.cumsum(against_a), lead)
        scale, tolerance = (np.maximum(v[:, a], v[:, b]) for v in (self.scale, self.tolerance))
        first = np.where(lead == 0, self.cost[:, a], np.copysign(np.inf, lead))
        second = np.where(lead == 0, self.cost[:, b], 0.0)
        return ties.stand_in(ties.subtract(first, second, scale, tolerance), np.abs(lead))

    def shared(self, a: int, b: int) -> NDArray[np.bool_]:
        """The instances on which both have a score."""
        return np.isfinite(self.cost[:, a]) & np.isfinite(self.cost[:, b])

    def finite(self) -> Floats | None:
        """The costs with near ties made exact, for methods that know nothing of failures; None if any."""
        if self.failed.any():
            return None
        ranks, cost = self.ranks(), self.cost.copy()
        for column in reversed(range(cost.shape[1])):
            cost = np.where(ranks == ranks[:, [column]], self.cost[:, [column]], cost)
        return cost
