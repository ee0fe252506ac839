"""One round of tuning: a few configurations on the same blocks."""

import math
from dataclasses import dataclass, field

from solverbench_analysis.racing import capping
from solverbench_analysis.racing.block import awaits_check, settled
from solverbench_analysis.racing.ledger import Ledger
from solverbench_analysis.racing.settings import Observation, RaceSettings, Variant
from solverbench_analysis.tuning.budget import affordable_rivals

# With capping, a run may take this many times as long as the leader's: in the search, and in the final.
CAP, FINAL_CAP = 2.0, 4.0
# One lucky run of the leader's must not cut off the rest, so it counts as at least this share of its usual time.
LUCKIEST = 0.5


@dataclass(frozen=True)
class Pace:
    """What the rounds so far say about how long runs take."""

    usual_cost: float  # the median over the blocks of the leader's
    slowness: float | None  # the rivals' CPU time over their leaders'; None until there is any


@dataclass
class Round:
    """The first variant on a block is the leader. Where time matters it runs first, and the rest depend on its time."""

    fields: dict[int, list[Variant]]  # by block
    new: list[Variant]
    pace: Pace
    outcomes: dict[int, dict[Variant, Observation]] = field(default_factory=dict)  # of complete blocks

    @property
    def final(self) -> bool:
        return not self.new

    @property
    def runs(self) -> int:
        return sum(len(variants) for variants in self.fields.values())

    def gather(self, ledger: Ledger, settings: RaceSettings) -> bool:
        """Ask for the runs that can start. Returns whether all are in."""
        for block, (leader, *rivals) in self.fields.items():
            if block in self.outcomes:
                continue
            first, cap = ledger.need(leader, block), None
            if settings.cpu_budget or (settings.capping and settings.cutoff is not None):
                if first is None:
                    continue
                cutoff = settings.cutoff_on(block)
                cap = self._cap(first, cutoff) if settings.capping else None
                expected = self._uncapped_time(first, cutoff) if cap is None else first.cpu_time
                rivals = rivals[: affordable_rivals(expected, settings)]
            variants = [leader, *rivals]
            results = [first, *(ledger.need(variant, block, cap) for variant in rivals)]
            known = {j: result for j, result in enumerate(results) if result is not None}
            if len(known) == len(variants):
                self.outcomes[block] = {variants[j]: result for j, result in settled(known).items()}
        return len(self.outcomes) == len(self.fields)

    def _cap(self, first: Observation, cutoff: float | None) -> float | None:
        if cutoff is None or not math.isfinite(first.cost) or awaits_check(first):
            return None
        to_beat = max(first.cost, LUCKIEST * self.pace.usual_cost, 0.001 * cutoff)
        return capping.below_cutoff((FINAL_CAP if self.final else CAP) * to_beat, cutoff)

    def _uncapped_time(self, first: Observation, cutoff: float | None) -> float:
        """How long a rival is expected to take. With nothing to go by, it may take until the cutoff."""
        slowness = self.pace.slowness
        if cutoff is not None and (slowness is None or not math.isfinite(first.cost)):
            return cutoff
        return first.cpu_time * max(slowness or 1, 1)
