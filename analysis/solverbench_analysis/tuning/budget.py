"""How a tuning budget is shared among the rounds and the final."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from solverbench_analysis.racing.settings import FEWEST_CONFIGURATIONS, RaceSettings

ELITES = 2
FINAL_SHARE = 0.15
MAX_FINALISTS = 20
# Past about this many configurations, a larger budget buys more runs of each.
MANY_CONFIGURATIONS = 1200
# Under a CPU budget a run counts as at least this long, so that the rounds come to an end.
SHORTEST_RUN = 0.001
# A round of fewer runs than this leaves slots idle while its slowest ends, so one more is chosen ahead.
SMALL_ROUND = 64


@dataclass(frozen=True)
class RoundBudget:
    """The sizes that suit what is left of the budget."""

    settings: RaceSettings
    n_blocks: int
    used: int
    cpu_used: float

    @property
    def runs_left(self) -> int:
        """Under a CPU budget this is an estimate, from the mean time of a run so far."""
        settings = self.settings
        limits = [] if settings.budget is None else [settings.budget - self.used]
        if settings.cpu_budget is not None and self.used:
            mean = max(self.cpu_used / self.used, SHORTEST_RUN)
            limits.append(int(settings.cpu_budget / mean) - self.used)
        elif settings.cpu_budget is not None:
            limits.append(FEWEST_CONFIGURATIONS * settings.first_test)
        return max(min(limits), 0)

    @property
    def _total(self) -> int:
        return self.used + self.runs_left

    @property
    def _runs_before_final(self) -> int:
        least = min(2 * self.settings.first_test, self._total // 3)
        return self.runs_left - max(round(FINAL_SHARE * self._total), least)

    @property
    def cpu_before_final(self) -> float | None:
        budget = self.settings.cpu_budget
        return None if budget is None else budget * (1 - FINAL_SHARE) - self.cpu_used

    @property
    def length(self) -> int:
        """The most blocks in a round: 2 at 500 runs, 5 at 2,000 and 14 at 10,000."""
        return min(
            max(2, round(2 * (self._total / 500) ** 0.65), self._total // MANY_CONFIGURATIONS), self.n_blocks
        )

    @property
    def first_test(self) -> int:
        return max(self.settings.first_test, self._total // MANY_CONFIGURATIONS)

    @property
    def sure_blocks(self) -> int:
        """The blocks of a round that come before any test."""
        return min(self.length, self.first_test)

    @property
    def stride(self) -> int:
        """Successive rounds share a block, which puts their costs on one scale."""
        return max(self.sure_blocks - 1, 1)

    @property
    def _round_size(self) -> int:
        return self.settings.round_size or max(4, min(round(math.sqrt(self._total) / 2), 40))

    def rounds_ahead(self, count: int) -> list[int]:
        """The newcomers of each round that is chosen when a round of `count` opens."""
        counts = [count]
        depth = 2 if self._round_size * self.length < SMALL_ROUND else 1
        while len(counts) <= depth and (more := self.newcomers(after=counts)):
            counts.append(more)
        return counts[1:]

    def newcomers(self, after: Sequence[int] = ()) -> int:
        """How many enter the next round, or the one after rounds of these sizes. 0 calls for the final."""
        full = self._round_size
        room = self._runs_before_final // self.length - sum(count + ELITES for count in after)
        if not self.used and not after:
            return max(min(full, room), 2)
        count = min(full, room - ELITES)
        return count if count >= 2 and (self.cpu_before_final is None or self.cpu_before_final > 0) else 0

    def length_for(self, entrants: int) -> int:
        """Shorter than usual only where the starting configurations overfill the first round."""
        return max(min(self.length, self._runs_before_final // entrants), 1)

    def final_size(self, exhausted: bool) -> int:
        """When the whole space has been tried, the final takes in as many as the budget allows."""
        size = self.runs_left // (3 * self.settings.first_test)
        return max(size if exhausted else min(size, MAX_FINALISTS), 2, self.settings.finalists)
