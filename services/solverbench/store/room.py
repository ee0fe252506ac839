"""The time and memory that workers in batch jobs have, and the cells that need more.

A worker notes a cell's needs when it has no room for it. From then on, the cell is queued only while a worker has.
"""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from solverbench.store import workers as worker_rows
from solverbench.store.cell_choice import of_campaign
from solverbench.store.database import Database
from solverbench.store.records import MIXED, CampaignRecord, CampaignState, CellState, WorkerState
from solverbench.store.schema import allocations, campaigns, cells, setups, workers

a, c, w = allocations.c, cells.c, workers.c
ENDLESS = 1e18  # stands for no limit, where the largest is sought
WHOLE_STAY = 0.85  # a cell that had this share of a worker's time cannot hope for more from such a worker
CELL = sa.bindparam("cell", type_=sa.BigInteger)
# The time to within a heartbeat, while any worker is online, for a statement that is built before its database.
LAST_HEARTBEAT = sa.select(sa.func.max(workers.alias("heard").c.seen_at)).scalar_subquery()
WAITING_CELL = (
    sa.select(c.campaign_id, campaigns.c.revision, setups.c.algorithm, c.instance, c.cap, c.needs_seconds)
    .join_from(cells, campaigns, campaigns.c.id == c.campaign_id)
    .join(setups, setups.c.id == c.setup_id)
    .where(c.id == CELL, c.state + "" == CellState.QUEUED, campaigns.c.state == CampaignState.ACTIVE)
)


class WaitingCell(NamedTuple):
    campaign_id: int
    revision: int
    algorithm: str
    instance: int
    cap: float | None
    needs_seconds: float | None


class AllocationRecord(NamedTuple):
    """A worker, and what its job gave it."""

    worker_id: int
    job_id: str
    seconds: float | None
    memory: int | None
    working: bool  # it has claimed a cell
    hardware_class: str
    slots: int
    state: WorkerState


class Unfit(NamedTuple):
    """A campaign's cells that wait for a worker with more time or memory than any has."""

    cells: int
    seconds: float  # the most that one of them needs; 0 if unknown
    memory: int
    most_seconds: float | None  # that an online worker has left; None: no limit
    most_memory: int | None
    hardware_class: str | None  # in a mixed campaign, that of the cells and the workers


def allocate(
    db: Database,
    worker_id: int,
    job_name: str | None,
    job_id: str | None,
    seconds: float | None,
    memory: int | None,
) -> None:
    ends_at = None if seconds is None else db.now + seconds
    given = {"job_name": job_name, "job_id": job_id, "seconds": seconds, "memory": memory, "ends_at": ends_at}
    db.write(
        db.upsert(allocations).values(worker_id=worker_id, working=False, **given).on_conflict_do_nothing()
    )


def move_end(db: Database, worker_id: int, seconds_left: float | None) -> None:
    ends_at = None if seconds_left is None else db.now + seconds_left
    db.write(sa.update(allocations).where(a.worker_id == worker_id).values(ends_at=ends_at))


def note_working(db: Database, worker_id: int) -> None:
    db.write(sa.update(allocations).where(a.worker_id == worker_id, ~a.working).values(working=True))


def of_jobs(db: Database, job_name: str, job_ids: Collection[str]) -> dict[str, AllocationRecord]:
    """By job: its latest worker."""
    columns = (a.worker_id, a.job_id, a.seconds, a.memory, a.working, w.hardware_class, w.slots, w.state)
    query = sa.select(*columns).join_from(allocations, workers, w.id == a.worker_id)
    query = query.where(a.job_name == job_name, a.job_id.in_(job_ids)).order_by(a.worker_id)
    records = map(AllocationRecord._make, db.rows(query))
    return {record.job_id: record._replace(state=WorkerState(record.state)) for record in records}


def waiting_cell(db: Database, cell: int) -> WaitingCell | None:
    row = db.row(WAITING_CELL, {"cell": cell})
    return None if row is None else WaitingCell._make(row)


def turn_away(
    db: Database, cell: int, seconds: float | None, memory: int | None, hardware_class: str
) -> bool:
    """Note what a queued cell needs. Returns whether it stays queued, for another worker that has the room."""
    chosen = sa.update(cells).where(c.id == cell, c.state + "" == CellState.QUEUED)
    db.write(chosen.values(needs_seconds=seconds, needs_memory=memory, queued_at=db.now))
    # Only the coordinator knows where a cell that needs a device or a seat can go.
    is_needy = sa.func.coalesce(c.line, "") != ""
    return not db.write(
        chosen.where(is_needy | ~fits(db.now, hardware_class)).values(state=CellState.PENDING)
    )


def too_small_for(db: Database, cell: int) -> list[int]:
    """The workers that lack what the cell is known to need."""
    lacking = (a.ends_at - db.now < c.needs_seconds) | (a.memory < c.needs_memory)
    query = sa.select(a.worker_id).join_from(cells, allocations, lacking).join(workers, w.id == a.worker_id)
    noted = c.needs_seconds.is_not(None) | c.needs_memory.is_not(None)
    return db.scalars(query.where(c.id == cell, noted, w.state == WorkerState.ACTIVE))


def note_cut_short(db: Database, worker_id: int, stay: float) -> None:
    """The worker's time, `stay` seconds in all, is up. Its running cells need more than they have had."""
    its = (c.state == CellState.RUNNING) & (c.worker_id == worker_id)
    for cell, had in db.rows(sa.select(c.id, db.now - c.claimed_at).where(its)):
        needed = 1.1 * max(stay, had) if had >= WHOLE_STAY * stay else min(2 * had, WHOLE_STAY * stay)
        db.write(sa.update(cells).where(c.id == cell, its).values(needs_seconds=needed))


def fits(
    now: sa.ColumnElement[float], hardware_class: str | sa.BindParameter[str], when_new: bool = False
) -> sa.ColumnElement[bool]:
    """For a statement on cells: whether a worker of the class has what the cell is known to need.

    With `when_new`, whether one had it as its job began, so that the next job will.
    """
    seconds, memory = _most(now, w.hardware_class == hardware_class, when_new)
    in_time = c.needs_seconds.is_(None) | (c.needs_seconds <= seconds)
    return in_time & (c.needs_memory.is_(None) | (c.needs_memory <= memory))


def unfit(db: Database, campaign: CampaignRecord) -> Unfit | None:
    """None too if no worker is online."""
    if campaign.hardware_class != MIXED:
        return _unfit_on(db, campaign, None)
    names = db.scalars(sa.select(w.hardware_class).where(w.state == WorkerState.ACTIVE).distinct())
    return next(filter(None, (_unfit_on(db, campaign, name) for name in sorted(names))), None)


def _unfit_on(db: Database, campaign: CampaignRecord, placed_on: str | None) -> Unfit | None:
    of_class = w.hardware_class == (placed_on or campaign.hardware_class)
    suited = of_class if db.scalar(sa.select(sa.exists().where(of_class))) else sa.true()
    [(seconds, memory)] = db.rows(sa.select(*_most(db.now, suited & (w.threads == campaign.threads))))
    if seconds < 0 or min(seconds, memory) == ENDLESS:
        return None
    query = sa.select(sa.func.count(), sa.func.max(c.needs_seconds), sa.func.max(c.needs_memory))
    too_large = (c.needs_seconds > seconds) | (c.needs_memory > int(memory))
    if placed_on:
        too_large &= c.hardware_class == placed_on
    [(count, longest, largest)] = db.rows(
        query.where(of_campaign(campaign.id, [CellState.PENDING]), too_large)
    )
    if not count:
        return None
    most_seconds, most_memory = (
        None if seconds == ENDLESS else seconds,
        None if memory == ENDLESS else int(memory),
    )
    return Unfit(count, longest or 0.0, largest or 0, most_seconds, most_memory, placed_on)


def _most(
    now: sa.ColumnElement[float], chosen: sa.ColumnElement[bool], when_new: bool = False
) -> tuple[sa.ScalarSelect[float], sa.ScalarSelect[float]]:
    """The most seconds left, and the most memory, among the online workers. With none, each is -1."""

    def largest(amount: sa.ColumnElement[float]) -> sa.ScalarSelect[float]:
        most = sa.func.max(sa.func.coalesce(sa.cast(amount, sa.Double), ENDLESS))
        query = sa.select(sa.func.coalesce(most, -1.0))
        query = query.select_from(workers.outerjoin(allocations, a.worker_id == w.id))
        online = (w.state == WorkerState.ACTIVE) & (w.seen_at > now - worker_rows.SILENCE)
        return query.where(online, chosen).correlate(None).scalar_subquery()

    return largest(a.seconds if when_new else a.ends_at - now), largest(a.memory)
