"""The runs on which a race tries an algorithm whose first runs have all failed."""

import random
from collections.abc import Sequence

from solverbench.campaign.entrants import RaceEntry
from solverbench.referee.false_start import FEWEST_RUNS
from solverbench.referee.held_failures import MOST_VARIANTS
from solverbench_analysis.racing.screening import Screening
from solverbench_analysis.racing.settings import Request, Variant


def variants_of(algorithm: str, entry: RaceEntry, screening: Screening) -> list[Variant]:
    """A grid's variants, or the configurations that a tuner has proposed so far."""
    if entry.space is None:
        return [variant for variant in entry.variants if variant.algorithm == algorithm]
    return [Variant(one.name, one.algorithm, one.params) for one in screening.to_record().candidates]


def requests(variants: Sequence[Variant], n_blocks: int, seed: int) -> list[Request]:
    """Each on another variant and another block, as far as they reach, and with no cap."""
    chosen = random.Random(seed).sample(variants, min(len(variants), MOST_VARIANTS))
    turns = range(max(FEWEST_RUNS, len(chosen))) if chosen else ()
    spread = {(turn % len(chosen), turn % n_blocks) for turn in turns}
    return [Request(chosen[variant], block, None) for variant, block in sorted(spread)]
