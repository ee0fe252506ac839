"""How far a campaign has come, as plain data. It holds no p-value from the test instances."""

from dataclasses import dataclass

from solverbench.monitor.lookup import instance_name
from solverbench.monitor.race_standing import RaceStanding
from solverbench.store import aside, campaigns, counts, workers
from solverbench.store.database import Database
from solverbench.store.leaders import current_leaders
from solverbench.store.records import (
    CampaignRecord,
    CampaignState,
    EndedCell,
    Phase,
    SteppedAside,
    WorkerState,
)
from solverbench_analysis.study.statuses import BROKEN

FAILURES = (*BROKEN, "memout", "lost")  # running out of time is an ordinary end
MOST_FAILURES = 5
SERVICES = ("coordinator", "referee")


@dataclass(frozen=True)
class Failure:
    run: int | None  # a lost cell has none
    algorithm: str
    instance: str
    seed: int
    phase: Phase
    status: str
    detail: str


@dataclass(frozen=True)
class Progress:
    id: int
    name: str
    state: CampaignState
    phase: Phase
    hardware_class: str | None
    priority: int
    done: int
    total: int  # during a race, an upper estimate
    reused: int  # of those done, how many had been run before
    pending: int
    queued: int
    running: int
    held: int  # failures that do not count yet
    statuses: dict[str, int]
    cells_per_second: float | None
    seconds_left: float | None
    waiting_for: str | None
    races: dict[str, RaceStanding]
    failures: list[Failure]  # the latest first
    stepped_aside: list[SteppedAside]
    exploratory: list[str]
    error: str | None
    verdict: str | None  # only once the grid is complete

    @property
    def failed(self) -> int:
        return sum(self.statuses.get(status, 0) for status in FAILURES)

    @property
    def stage(self) -> str:
        """The state or, while it is active, what it is doing."""
        if self.state != CampaignState.ACTIVE:
            return self.state
        if self.waiting_for:
            return "waiting"
        if self.phase == Phase.TUNING:
            return "tuning"
        return "testing" if self.done < self.total else "analysing"


def progress(db: Database, campaign: CampaignRecord, on_cluster: bool) -> Progress:
    states, statuses = counts.tally(db, campaign.id)
    left = states["pending"] + states["queued"] + states["running"] + states["held"] + campaign.cells_to_come
    active = campaign.state == CampaignState.ACTIVE
    online = workers.classes_online(db) if active else ()
    slots = sum(one.slots for one in online if one.hardware_class == campaign.hardware_class)
    waiting_for = _waiting_for(db, campaign, states, slots, on_cluster) if active else None
    rate = _rate(db, campaign, slots) if slots and not waiting_for else None
    failed = [status for status in FAILURES if status in statuses]
    return Progress(
        id=campaign.id,
        name=campaign.name,
        state=campaign.state,
        phase=campaign.phase,
        hardware_class=campaign.hardware_class,
        priority=campaign.priority,
        done=states["done"],
        total=states["done"] + left,
        reused=states["reused"],
        pending=states["pending"],
        queued=states["queued"],
        running=states["running"],
        held=states["held"],
        statuses=statuses,
        cells_per_second=rate,
        seconds_left=left / rate if rate else None,
        waiting_for=waiting_for,
        races={name: RaceStanding.of(race) for name, race in campaigns.races_of(db, campaign.id).items()},
        failures=[
            _failure(db, campaign, cell) for cell in counts.latest(db, campaign.id, failed, MOST_FAILURES)
        ],
        stepped_aside=aside.of_campaign(db, campaign.id),
        exploratory=campaign.changes,
        error=campaign.error,
        verdict=campaign.verdict if campaign.state == CampaignState.DONE else None,
    )


def _failure(db: Database, campaign: CampaignRecord, cell: EndedCell) -> Failure:
    instance = instance_name(db, campaign, cell.instance)
    return Failure(cell.run_id, cell.name, instance, cell.seed, cell.phase, cell.status, cell.detail or "")


def _rate(db: Database, campaign: CampaignRecord, slots: int) -> float | None:
    """As measured since it was last started, or else as the length of its runs suggests."""
    most = max(200, 10 * slots)
    recent = counts.pace(db, campaign.id, most, since=campaign.touched_at)
    if recent.runs >= 2 * slots and recent.last > recent.first:
        # A campaign that has been overtaken by another must not go on showing its old pace.
        until = max(recent.last, db.time() - 2 * recent.mean_time - 1)
        return recent.runs / (until - recent.first)
    mean_time = counts.pace(db, campaign.id, most).mean_time
    return slots / (mean_time + 0.005) if mean_time else None


def _waiting_for(
    db: Database, campaign: CampaignRecord, states: dict[str, int], slots: int, on_cluster: bool
) -> str | None:
    if not on_cluster:
        return None if workers.classes_online(db) else "`solverbench run` to be started again"
    leaders = current_leaders(db)
    for service in SERVICES:
        if service not in leaders or not leaders[service].alive:
            return f"the {service}, which is not running"
        if leaders[service].trouble:
            return leaders[service].trouble
    if campaign.hardware_class is None:
        return f"a worker with {campaign.threads} thread{'s' * (campaign.threads > 1)} a slot to join"
    if states["running"] or not (states["pending"] or states["queued"]):
        return None
    if not slots:
        for one in workers.present(db):
            is_full = one.state == WorkerState.FULL and one.silent < workers.SILENCE
            if is_full and one.hardware_class == campaign.hardware_class:
                return f"disk space on {one.name}, whose log says where"
        return f"a worker of class {campaign.hardware_class}"
    ahead = [
        other.name
        for other in campaigns.active(db)
        if other.hardware_class == campaign.hardware_class and other.priority > campaign.priority
    ]
    if ahead and not states["queued"]:
        return f"a slot that {ahead[0]}, with its higher priority, does not need"
    return None
