"""How a tuning budget is shared among the rounds and the final."""

import math
from dataclasses import dataclass

import numpy as np

from solverbench_analysis.racing.settings import RaceSettings

FINAL_SHARE = 0.25
# The share of the budget that is chosen before its results are in, so that many slots have work: at 250 runs or
# fewer, and at 5,000 or more. The more slots, the longer the slowest run among them takes.
AHEAD = (1 / 8, 1 / 4)
FEWEST_ROUNDS_AHEAD = 3
# Past about this many configurations, a larger budget buys more runs of each.
MANY_CONFIGURATIONS = 1200
# Under a CPU budget a run counts as at least this long, so that the rounds come to an end.
SHORTEST_RUN = 0.001
# What a CPU budget is taken to buy until a run has been timed.
FIRST_ESTIMATE = 200
# Rounds are sized for at most this many times the runs that have been timed, whose instances may all be easy.
TRUST = 8
# The share of a CPU budget that one block's rivals may take.
BLOCK_SHARE = 1 / 25
# With more of a CPU budget left than this, tuning goes on however long its runs have been. They may all have been hard.
LEAST_LEFT = 1 / 4


def affordable_rivals(run_time: float, settings: RaceSettings) -> int | None:
    """How many follow the leader on a block, or None for all. One hard instance could otherwise use up the budget."""
    if settings.cpu_budget is None:
        return None
    return max(int(BLOCK_SHARE * settings.cpu_budget / max(run_time, SHORTEST_RUN)), 1)


@dataclass(frozen=True)
class RoundBudget:
    """The sizes that suit the budget."""

    settings: RaceSettings
    n_blocks: int
    used: int
    cpu_used: float

    @property
    def _run_time(self) -> float:
        return max(self.cpu_used / self.used, SHORTEST_RUN)

    def affords(self, runs: int) -> bool:
        """Whether a round of that many runs is expected to fit."""
        if rivals := affordable_rivals(self._run_time, self.settings):
            runs = min(runs, (rivals + 1) * self.length)
        return runs <= self.runs_left

    @property
    def runs_left(self) -> int:
        """Under a CPU budget this is an estimate, from the mean time of a run so far."""
        settings = self.settings
        limits = [] if settings.budget is None else [settings.budget - self.used]
        if settings.cpu_budget is not None and self.used:
            spent = self._run_time * self.used / settings.cpu_budget
            least = 2 if 1 - spent > LEAST_LEFT else 0
            limits.append(max(int(settings.cpu_budget / self._run_time) - self.used, least))
        elif settings.cpu_budget is not None:
            limits.append(FIRST_ESTIMATE)
        return max(min(limits), 0)

    @property
    def total(self) -> int:
        return self.used + self.runs_left

    @property
    def _trusted_total(self) -> int:
        if self.settings.cpu_budget is None:
            return self.total
        return min(self.total, max(FIRST_ESTIMATE, TRUST * self.used))

    @property
    def final(self) -> int:
        """The runs that are kept for the final."""
        share = max(round(FINAL_SHARE * self.total), min(2 * self.settings.first_test, self.total // 3))
        return min(share, self.size * (self.n_blocks - self.length))  # few blocks leave little to repeat

    @property
    def length(self) -> int:
        """The blocks of a round."""
        return min(max(round(self._trusted_total / MANY_CONFIGURATIONS), 1), self.n_blocks)

    @property
    def size(self) -> int:
        """The configurations of a round, with its leader."""
        if self.settings.round_size is not None:
            return self.settings.round_size + 1
        return max(4, min(round(math.sqrt(self._trusted_total / self.length) / 1.4), 40))

    @property
    def final_size(self) -> int:
        """The configurations on a block of the final."""
        return max(round(self.size / 2), self.settings.finalists + 2)

    @property
    def ahead(self) -> int:
        """How many runs may be chosen and not yet in."""
        total = self._trusted_total
        share = float(np.interp(math.log(max(total, 1)), np.log([250, 5000]), AHEAD))
        return max(round(share * total), FEWEST_ROUNDS_AHEAD * self.size * self.length)
