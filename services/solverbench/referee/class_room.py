"""Cells of a mixed campaign for which only another class's batch jobs have the time or the memory."""

import time
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from solverbench.store import placement
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord

LOOK_EVERY = 30.0
REASON = "a cell needs more time or memory than the jobs of its class have"


class Cramped(NamedTuple):
    unit: int
    source: str
    target: str


class ClassRoom:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.noticed_at: dict[tuple[int, str], float] = {}  # by unit and class
        self.outgrown: set[tuple[int, str]] = set()  # units, each with a class that was too small for it
        self.look_at = 0.0

    def cramped(self, campaign: CampaignRecord, working: Sequence[str]) -> list[Cramped]:
        """A longer job may be about to start, so a unit first waits as for a class that has no worker."""
        now, wait = time.monotonic(), campaign.class_wait or 0.0
        if now < self.look_at:
            return []
        self.look_at = now + min(wait, LOOK_EVERY)
        targets = {
            (unit, source): target
            for source, target in permutations(working, 2)
            for unit in placement.fitting_only(self.db, campaign, source, target)
            if (unit, target) not in self.outgrown
        }
        self.noticed_at = {key: self.noticed_at.get(key, now) for key in targets}
        return [Cramped(*key, targets[key]) for key, since in self.noticed_at.items() if now - since >= wait]
