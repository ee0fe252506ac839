"""How far a campaign has come, as plain data. It holds no p-value from the test instances."""

from dataclasses import dataclass

from solverbench.monitor.diagnosis.campaign import of_campaign
from solverbench.monitor.diagnosis.case import Case
from solverbench.monitor.diagnosis.scene import Scene
from solverbench.monitor.diagnosis.trouble import Trouble
from solverbench.monitor.lookup import instance_name
from solverbench.monitor.race_standing import RaceStanding
from solverbench.store import aside, campaigns, counts, signs
from solverbench.store.database import Database
from solverbench.store.records import (
    CampaignRecord,
    CampaignState,
    EndedCell,
    Phase,
    SteppedAside,
)
from solverbench_analysis.study.statuses import BROKEN

FAILURES = (*BROKEN, "memout", "lost")  # running out of time is an ordinary end
MOST_FAILURES = 5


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
    troubles: list[Trouble]  # its own and, while it is active, the cluster's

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


def progress(
    db: Database, campaign: CampaignRecord, on_cluster: bool, scene: Scene | None = None
) -> Progress:
    """Several campaigns can share a `scene`."""
    states, statuses = tally = counts.tally(db, campaign.id)
    stepped_aside = aside.of_campaign(db, campaign.id)
    case = Case(db, scene or Scene.of(db, on_cluster), campaign, tally, stepped_aside)
    troubles = of_campaign(case)
    left = states["pending"] + states["queued"] + states["running"] + states["held"] + campaign.cells_to_come
    if campaign.state in (CampaignState.FAILED, CampaignState.CANCELLED):
        left += signs.set_aside_cells(db, campaign.id)
    slots = sum(one.slots for one in case.workers) if campaign.state == CampaignState.ACTIVE else 0
    waiting_for = next((one.waiting_for for one in troubles if one.waiting_for), None)
    rate = _rate(db, campaign, slots) if slots and not waiting_for else None
    failed = counts.latest(db, campaign.id, [one for one in FAILURES if one in statuses], MOST_FAILURES)
    if states["held"] or campaign.state == CampaignState.FAILED:
        uncounted = signs.uncounted_failures(db, campaign.id, MOST_FAILURES)
        failed = list(dict.fromkeys(uncounted + failed))[:MOST_FAILURES]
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
        failures=[_failure(db, campaign, cell) for cell in failed],
        stepped_aside=stepped_aside,
        exploratory=campaign.changes,
        error=campaign.error,
        verdict=campaign.verdict if campaign.state == CampaignState.DONE else None,
        troubles=troubles,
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
