"""Moving whole instances and blocks of a mixed campaign: from a class that is lost, or to one that is idle.

No move looks at a result. Each depends on which workers are there, and on how many cells are left.
"""

import logging
import math
import time
from collections.abc import Callable, Sequence

from solverbench.campaign.extension import extensions
from solverbench.campaign.plan import Plan
from solverbench.lifecycle import submission
from solverbench.referee.class_room import REASON, ClassRoom
from solverbench.store import campaigns, classes, placement, plans, workers
from solverbench.store.classes import ClassStanding
from solverbench.store.database import Database
from solverbench.store.placement import OpenUnit
from solverbench.store.records import CampaignRecord, Phase
from solverbench_analysis.wording import count

log = logging.getLogger(__name__)
LOOK_EVERY = 1.0
ENOUGH = 10_000  # cells, beyond which a class's backlog need not be counted


class ClassMoves:
    def __init__(self, db: Database, plan: Plan, fence: Callable[[], None]) -> None:
        """`fence` is called first in each transaction, and locks the campaign."""
        self.db, self.plan, self.fence = db, plan, fence
        # An extension shows the earlier verdict only as long as it has the very runs of that verdict.
        self.keeps_stored_runs = any(extensions(old, plan) for old, _ in plans.reported_before(db, plan))
        self.missed_since: dict[str, float] = {}
        self.moved_off: set[tuple[int, str]] = set()  # units, each with a class that is not to take it back
        self.room, self.look_at = ClassRoom(db), 0.0

    def advance(self, campaign: CampaignRecord) -> bool:
        """Returns whether a race has lost cells, and so must be replayed."""
        began = time.monotonic()
        if began < self.look_at:
            return False
        standings = classes.standings(self.db, campaign, ENOUGH)
        absent = [one.name for one in standings if not one.slots]
        self.missed_since = {name: self.missed_since.get(name, began) for name in absent}
        working = [one for one in standings if one.can_work]
        stranded = [one for one in standings if one.open_cells and not one.can_work] if working else []
        if campaign.phase == Phase.TUNING:
            replay = any(self._rescue_blocks(campaign, one) for one in stranded)
        else:
            replay = False
            for one in stranded:
                self._rescue_instances(campaign, one, working)
            self._share(campaign, working)
        if not replay:
            self._make_room(campaign, working)
        self.look_at = began + max(LOOK_EVERY, 10 * (time.monotonic() - began))
        return replay

    def _is_lost(self, campaign: CampaignRecord, one: ClassStanding) -> bool:
        if one.absent_for is None:
            return one.unfit
        # After an outage of the database, no worker has been heard of for long. Each needs a moment to return.
        wait, missed_for = campaign.class_wait or 0.0, time.monotonic() - self.missed_since[one.name]
        if missed_for >= wait and one.name in classes.able(self.db, campaign):
            return True  # its workers are there, and all their disks are full
        return one.absent_for >= wait and missed_for >= min(wait, workers.SILENCE)

    def _movable(self, campaign: CampaignRecord, one: ClassStanding) -> list[OpenUnit]:
        """Until the class counts as lost, only those that have nothing to lose."""
        units = placement.open_units(self.db, campaign, one.name)
        if self._is_lost(campaign, one):
            return units
        if classes.is_unsettled(self.db, campaign.id):
            return []
        return [unit for unit in units if not unit.has_runs]

    def _rescue_instances(
        self, campaign: CampaignRecord, stranded: ClassStanding, working: Sequence[ClassStanding]
    ) -> None:
        units = self._movable(campaign, stranded)
        slots = {one.name: one.slots for one in working}
        given, targets = dict.fromkeys(slots, 0), {}
        for unit in units:
            targets[unit.number] = name = min(slots, key=lambda name: (given[name] + 1) / slots[name])
            given[name] += 1
        self._move(campaign, stranded.name, targets)

    def _rescue_blocks(self, campaign: CampaignRecord, stranded: ClassStanding) -> bool:
        """Decisions may rest on a block's runs, so a race that loses some starts again, from the stored ones."""
        if not (blocks := self._movable(campaign, stranded)):
            return False
        with self.db.transaction():
            self.fence()
            if any(block.has_runs for block in blocks):
                log.warning("%s: racing again without the runs of %s", campaign.name, stranded.name)
                classes.give_up(self.db, campaign.id, stranded.name)
                submission.begin_again(self.db, campaign.id, self.plan)
                campaigns.touch(self.db, campaign.id)
            else:
                placement.forget_blocks(self.db, campaign.id, [block.number for block in blocks])
        return True

    def _make_room(self, campaign: CampaignRecord, working: Sequence[ClassStanding]) -> None:
        """A race would meet the instance again and again, so it does without the class."""
        for one in self.room.cramped(campaign, [one.name for one in working]):
            if campaign.phase == Phase.TEST:
                self._move(campaign, one.source, {one.unit: one.target})
                self.room.outgrown.add((one.unit, one.source))
            else:
                classes.step_aside(self.db, campaign, one.source, REASON)

    def _share(self, campaign: CampaignRecord, working: Sequence[ClassStanding]) -> None:
        """Stored runs can tie every instance to one class. An idle one takes those that it would finish sooner."""
        idle = next((one for one in working if not one.open_cells), None)
        if idle is None or classes.unplaced(self.db, campaign.id, 1):
            return
        busiest = max(working, key=lambda one: one.open_cells / one.slots)
        if busiest.open_cells <= 2 * busiest.slots or classes.is_unsettled(self.db, campaign.id):
            return
        units = placement.open_units(self.db, campaign, busiest.name)
        backlog, taken, targets = sum(unit.open_cells for unit in units), 0, {}
        for unit in reversed(units):
            is_kept = unit.attempted or (unit.has_runs and self.keeps_stored_runs)
            if is_kept or (unit.number, idle.name) in self.moved_off:
                continue
            taken += campaign.cells_together or 1
            if math.ceil(taken / idle.slots) >= backlog / busiest.slots:
                break
            targets[unit.number] = idle.name
            backlog -= unit.open_cells
        self._move(campaign, busiest.name, targets)

    def _move(self, campaign: CampaignRecord, source: str, targets: dict[int, str]) -> None:
        if targets:
            with self.db.transaction():
                self.fence()
                if campaigns.get(self.db, campaign.id).touched_at != campaign.touched_at:
                    return  # it may have other cells by now
                placement.move_instances(self.db, campaign.id, targets)
            self.moved_off |= {(unit, source) for unit in targets}
            log.info("%s: %s moved from %s", campaign.name, count(len(targets), "instance"), source)


def slots_for_race(db: Database, campaign: CampaignRecord, slots: int) -> int:
    """How far a race should look ahead. While a class is short of work, the others' backlogs fill no slot of its."""
    standings = classes.standings(db, campaign, ENOUGH) if campaign.phase == Phase.TUNING else []
    if not any(one.can_work and one.open_cells <= one.slots for one in standings):
        return slots
    return slots + sum(max(one.open_cells - one.slots, 0) for one in standings)
