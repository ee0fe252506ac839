"""Whether a slot has the time and the memory for a cell, before it claims it."""

from enum import Enum, auto

from solverbench.dispatch.slot_group import SlotGroup
from solverbench.dispatch.stay import Stay
from solverbench.errors import CampaignDeleted
from solverbench.store import room
from solverbench_worker.records.job import Job, Limits

SLACK = 3.0  # for fetching a cell's files, and reading and storing its result


class Verdict(Enum):
    CLAIM = auto()
    PASS_ON = auto()  # to another worker, or to this one once a cell has freed its memory
    DROP = auto()  # it no longer waits in the queue


def seconds_needed(limits: Limits, cap: float | None = None) -> float | None:
    """None for a run that nothing bounds in time. Limited in CPU time alone, it may take that long on one core."""
    bounds = [bound for bound in (limits.time or limits.cpu_time, cap) if bound]
    return min(bounds) + limits.grace + SLACK if bounds else None


class Admission:
    def __init__(self, group: SlotGroup, stay: Stay, place: int, worker_id: int, hardware_class: str) -> None:
        """`place` is the slot's in its node."""
        self.db, self.stay, self.place, self._plan = group.db, stay, place, group.plan
        self.worker_id, self.hardware_class = worker_id, hardware_class
        self._unannounced = stay.job is not None
        self.release()  # what a pool that died had booked

    def consider(self, cell: int) -> Verdict:
        """After CLAIM, its memory is booked until `release`."""
        if not self.stay.is_bounded:
            return Verdict.CLAIM
        if (waiting := room.waiting_cell(self.db, cell)) is None:
            return Verdict.DROP
        try:
            plan = self._plan(waiting.campaign_id, waiting.revision)
        except CampaignDeleted:
            return Verdict.DROP
        limits = plan.limits_of(plan.instances[waiting.instance], waiting.algorithm)
        seconds = max(seconds_needed(limits, waiting.cap) or 0.0, waiting.needs_seconds or 0.0)
        if seconds < self.stay.seconds_left and self.stay.book(self.place, limits.memory):
            return Verdict.CLAIM
        stays_queued = room.turn_away(self.db, cell, seconds or None, limits.memory, self.hardware_class)
        return Verdict.PASS_ON if stays_queued else Verdict.DROP

    def note_claim(self) -> None:
        self.stay.note_busy()
        if self._unannounced:
            room.note_working(self.db, self.worker_id)
            self._unannounced = False

    def has_time_for(self, job: Job) -> bool:
        """Asked again just before the run, since a build or a download may have taken long."""
        needed = seconds_needed(job.limits, job.cap)
        return needed is None or needed - SLACK / 2 < self.stay.seconds_left

    def release(self) -> None:
        self.stay.release(self.place)
