"""The workers and what they are doing, as plain data."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from solverbench.monitor.lookup import instance_name
from solverbench.store import aside, campaigns, counts, signs, workers
from solverbench.store.database import Database
from solverbench.store.leaders import current_leaders
from solverbench.store.records import RunningCellRecord, SteppedAside, WorkerRecord, WorkerState
from solverbench_worker.machine.hardware import outliers

SERVICES = ("coordinator", "referee")
FORGOTTEN = 86_400  # seconds of silence after which a worker is no longer listed


@dataclass(frozen=True)
class RunningCell:
    id: int
    campaign: str
    algorithm: str
    instance: str
    seed: int
    attempt: int
    seconds: float


@dataclass(frozen=True)
class Worker:
    id: int
    name: str
    hardware_class: str
    slots: int
    threads: int
    oversubscribed: bool
    health: str  # ok, full (its disk is), draining or silent
    silent_for: float
    speed: float
    outlier: bool  # its speed is far from its class's
    version: str
    cells: list[RunningCell]
    stepped_aside: list[SteppedAside]
    has: dict[str, int]  # its devices


def fleet(db: Database) -> list[Worker]:
    running = counts.running(db)
    by_id = {row.id: row for row in campaigns.every(db)}
    cells = defaultdict(list)
    for cell in running:
        if campaign := by_id.get(cell.campaign_id):
            instance = instance_name(db, campaign, cell.instance)
            cells[cell.worker_id].append(
                RunningCell(
                    cell.id, campaign.name, cell.name, instance, cell.seed, cell.attempts, cell.seconds
                )
            )
    present, stepped = listed(db, running), aside.in_force(db)
    speeds: dict[str, dict[str, float]] = defaultdict(dict)
    for row in present:
        if _health(row) != "silent":
            speeds[row.hardware_class][str(row.id)] = row.speed
    odd = {key for one_class in speeds.values() for key in outliers(one_class)}
    return [
        Worker(
            id=row.id,
            name=row.name,
            hardware_class=row.hardware_class,
            slots=row.slots,
            threads=row.threads,
            oversubscribed=row.oversubscribed,
            health=_health(row),
            silent_for=max(0.0, row.silent),
            speed=row.speed,
            outlier=str(row.id) in odd,
            version=row.version,
            cells=cells[row.id],
            stepped_aside=[one for one in stepped if one.worker_id == row.id],
            has=row.has or {},
        )
        for row in present
    ]


def listed(db: Database, running: Sequence[RunningCellRecord]) -> list[WorkerRecord]:
    """The workers that have not left, but for those that were killed long since or have been started again."""
    present, busy = workers.present(db), {cell.worker_id for cell in running}
    silent = [row for row in present if _health(row) == "silent" and row.id not in busy]
    gone = {row.id for row in silent if row.silent > FORGOTTEN}
    if recent := [row.id for row in silent if row.id not in gone]:
        gone |= signs.replaced_workers(db, recent)
    return [row for row in present if row.id not in gone]


def services(db: Database) -> dict[str, bool]:
    """Whether a copy of each is in charge."""
    leaders = current_leaders(db)
    return {name: name in leaders and leaders[name].alive for name in SERVICES}


def _health(row: WorkerRecord) -> str:
    if row.silent > workers.SILENCE:
        return "silent"
    return "ok" if row.state == WorkerState.ACTIVE else row.state
