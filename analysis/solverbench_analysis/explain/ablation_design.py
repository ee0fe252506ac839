"""Which blocks choose an ablation's steps, which measure them, and how the budget is shared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

FEWEST_TO_SPLIT = 10  # instances; with fewer, half of them would give an interval too wide to use
FEWEST_WITHOUT_SEEDS = 4
MOST_CHOOSING = 40  # blocks in the race for one step
FEWEST_MEASURING, MOST_MEASURING = 5, 200  # blocks; the most is raised to one for each measuring instance
MOST_SEEDS = 10  # on one measuring instance, where the interval is over instances
USUAL_RUNS = 30  # for each configuration on the path, in a default budget


@dataclass(frozen=True)
class AblationBlocks:
    """Block b is the tuning instance b % `instances` with its seed number b // `instances`."""

    instances: int
    choosing: Sequence[int]
    measuring: Sequence[int]  # none of which takes part in any choice
    held_out: bool  # the measuring instances are others than the choosing ones; else only their seeds are

    @classmethod
    def of(cls, instances: int, seeds: int, unused_from: int | None) -> "AblationBlocks":
        """`unused_from` is the first seed number that tuning never used. None allows only the declared `seeds`."""
        held_out = instances >= FEWEST_TO_SPLIT or unused_from is None
        for_choosing = range(instances // 2 if held_out else instances)
        for_measuring = range(instances // 2 if held_out else 0, instances)
        if unused_from is None:
            choosing_seeds = measuring_seeds = range(seeds)
        else:
            choosing_seeds = range(math.ceil(MOST_CHOOSING / len(for_choosing)))
            first = unused_from if held_out else max(unused_from, len(choosing_seeds))
            measuring_seeds = range(first, first + (MOST_SEEDS if held_out else MOST_MEASURING))
        choosing = [seed * instances + place for seed in choosing_seeds for place in for_choosing]
        measuring = [seed * instances + place for seed in measuring_seeds for place in for_measuring]
        most = max(MOST_MEASURING, len(for_measuring))
        return cls(instances, choosing[:MOST_CHOOSING], measuring[:most], held_out)

    @property
    def fewest_measuring(self) -> int:
        """An interval over seeds needs two on each instance."""
        fewest = FEWEST_MEASURING if self.held_out else max(FEWEST_MEASURING, 2 * self.instances)
        return min(fewest, len(self.measuring))

    def first_race(self, changes: int, first_test: int) -> int:
        """The runs that it takes to reach a first test of this many changes."""
        return changes * min(first_test, len(self.choosing)) if changes > 1 else 0

    def least_budget(self, changes: int, first_test: int) -> int:
        return self.first_race(changes, first_test) + (changes + 1) * self.fewest_measuring

    def default_budget(self, changes: int, first_test: int, tuning_runs: int) -> int:
        return max(tuning_runs, (changes + 1) * USUAL_RUNS, self.least_budget(changes, first_test))

    def kept_for_measuring(self, budget: int, changes: int, first_test: int) -> int:
        """How many blocks of the whole path the races must leave: half of the budget, as far as that goes."""
        runs = min(budget // 2, budget - self.first_race(changes, first_test))
        return min(max(runs // (changes + 1), self.fewest_measuring), len(self.measuring))
