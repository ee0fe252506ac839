"""Making, counting and steering a campaign's cells."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict

import sqlalchemy as sa

from solverbench.campaign.cells import NewCell, Setup
from solverbench.store import lines
from solverbench.store.cell_choice import UNDER_WAY as UNDER_WAY
from solverbench.store.cell_choice import of_campaign as of_campaign
from solverbench.store.database import Database, Row, batches
from solverbench.store.records import MIXED, UNPLACED, CellRecord, CellState, Phase
from solverbench.store.schema import campaigns, cells, runs, setups
from solverbench_analysis.study.statuses import RunStatus

c = cells.c
WAITING = (CellState.PENDING, CellState.QUEUED)
TO_RUN = (*WAITING, CellState.RUNNING)
OPEN = (*TO_RUN, CellState.HELD)
RECORDS = sa.select(*(c[field] for field in CellRecord._fields))


def in_phase(campaign_id: int, phase: Phase) -> sa.ColumnElement[bool]:
    s = setups.c
    return c.setup_id.in_(sa.select(s.id).where(s.campaign_id == campaign_id, s.phase == phase))


def of_algorithm(campaign_id: int, algorithm: str) -> sa.ColumnElement[bool]:
    s = setups.c
    return c.setup_id.in_(sa.select(s.id).where(s.campaign_id == campaign_id, s.algorithm == algorithm))


def add_setups(db: Database, campaign_id: int, phase: Phase, new: Sequence[Setup]) -> list[int]:
    insert = sa.insert(setups).returning(setups.c.id, sort_by_parameter_order=True)
    values = [asdict(setup) | {"campaign_id": campaign_id, "phase": phase} for setup in new]
    return db.scalars(insert, values) if values else []


def setups_of(db: Database, campaign_id: int, phase: Phase) -> dict[int, Setup]:
    query = sa.select(setups).where(setups.c.campaign_id == campaign_id, setups.c.phase == phase)
    return {row.id: _setup(row) for row in db.rows(query.order_by(setups.c.id))}


def get_setup(db: Database, setup_id: int) -> Setup | None:
    row = db.row(sa.select(setups).where(setups.c.id == setup_id))
    return _setup(row) if row else None


def _setup(row: Row) -> Setup:
    return Setup(row.name, row.variant, row.algorithm, row.params, tuple(row.switches))


def _first_class(db: Database, campaign_id: int) -> str | None:
    """What a new cell has for its hardware class."""
    own = db.scalar(sa.select(campaigns.c.hardware_class).where(campaigns.c.id == campaign_id))
    return UNPLACED if own == MIXED else None


def add_grid(db: Database, campaign_id: int, new: Iterable[NewCell]) -> None:
    common = (campaign_id, _first_class(db, campaign_id))
    if line_of := lines.of_setups(db, campaign_id):
        rows = ((*common, *cell, line_of[cell.setup_id]) for cell in new)
        db.copy(cells, ("campaign_id", "hardware_class", *NewCell._fields, "line"), rows)
    else:
        db.copy(
            cells, ("campaign_id", "hardware_class", *NewCell._fields), ((*common, *cell) for cell in new)
        )
    if db.is_postgres:
        db.write(sa.text("ANALYZE (SKIP_LOCKED) cells (state, campaign_id, position)"))


def add_to_race(db: Database, campaign_id: int, new: Sequence[NewCell]) -> list[int]:
    """These count as unused until the referee says that a decision needed them."""
    insert = sa.insert(cells).returning(c.id, sort_by_parameter_order=True)
    common = {"campaign_id": campaign_id, "used": False, "hardware_class": _first_class(db, campaign_id)}
    line_of = lines.of_setups(db, campaign_id)
    values = [cell._asdict() | common | {"line": line_of.get(cell.setup_id)} for cell in new]
    return db.scalars(insert, values) if values else []


def mark_used(db: Database, ids: Iterable[int]) -> None:
    for batch in batches(ids):
        db.write(sa.update(cells).where(c.id.in_(batch)).values(used=True))


def unmark_used(db: Database, campaign_id: int) -> None:
    """For a campaign that is still tuning, and so has no other cells."""
    db.write(sa.update(cells).where(of_campaign(campaign_id), c.used).values(used=False))


def withdraw(db: Database, ids: Iterable[int]) -> None:
    """Cancel cells that a race no longer wants. A running one ends when its lease is next renewed."""
    for batch in batches(ids):
        still_open = [c.id.in_(batch), c.state != CellState.DONE]
        db.write(
            sa.update(cells).where(*still_open).values(state=CellState.CANCELLED, status=RunStatus.CANCELLED)
        )


def recall(db: Database, campaign_id: int, states: Sequence[CellState]) -> None:
    """Put queued or running cells back among the pending. It is not held against them."""
    db.write(sa.update(cells).where(of_campaign(campaign_id, states)).values(state=CellState.PENDING))


OPEN_IDS = sa.select(c.id).where(of_campaign(sa.bindparam("campaign"), OPEN))
ANY_OPEN = sa.select(
    sa.or_(*(sa.exists().where(of_campaign(sa.bindparam("campaign"), [state])) for state in OPEN))
)


def open_ids(db: Database, campaign_id: int) -> set[int]:
    return set(db.scalars(OPEN_IDS, {"campaign": campaign_id}))


def any_open(db: Database, campaign_id: int) -> bool:
    return bool(db.scalar(ANY_OPEN, {"campaign": campaign_id}))


def any_of(db: Database, campaign_id: int, algorithm: str, states: Sequence[CellState]) -> bool:
    found = sa.exists().where(of_campaign(campaign_id, states), of_algorithm(campaign_id, algorithm))
    return bool(db.scalar(sa.select(found)))


def race_cells(db: Database, campaign_id: int) -> list[CellRecord]:
    mine = of_campaign(campaign_id, (*OPEN, CellState.DONE))
    query = RECORDS.where(mine, in_phase(campaign_id, Phase.TUNING)).order_by(c.id)
    return [CellRecord._make(row) for row in db.rows(query)]


def extra_runs(db: Database, campaign_id: int) -> dict[int, int]:
    """For each setup, how many of its cells were started although no decision needed them."""
    started = [of_campaign(campaign_id), ~c.used, c.attempts > 0]
    query = sa.select(c.setup_id, sa.func.count()).where(*started).group_by(c.setup_id)
    return {row[0]: row[1] for row in db.rows(query)}


def get(db: Database, cell_id: int) -> CellRecord | None:
    row = db.row(RECORDS.where(c.id == cell_id))
    return None if row is None else CellRecord._make(row)


def first_done(db: Database, campaign_id: int, limit: int, algorithm: str | None = None) -> list[CellRecord]:
    query = RECORDS.where(of_campaign(campaign_id, [CellState.DONE])).order_by(c.position).limit(limit)
    if algorithm is not None:
        query = query.where(of_algorithm(campaign_id, algorithm))
    return [CellRecord._make(row) for row in db.rows(query)]


def retry(db: Database, campaign_id: int, statuses: Collection[str], disturbed: bool) -> dict[str, int]:
    """Add a fresh cell for each matching test cell, and keep the old one as unused. Counts them by status."""
    was_disturbed = sa.exists().where(runs.c.id == c.run_id, runs.c.disturbed) if disturbed else sa.false()
    chosen = [of_campaign(campaign_id, [CellState.DONE]), in_phase(campaign_id, Phase.TEST), c.used]
    put_aside = sa.update(cells).where(*chosen, c.status.in_(statuses) | was_disturbed).values(used=False)
    kept = ("hardware_class", "line", *NewCell._fields)
    old = db.rows(put_aside.returning(c.status, *(c[field] for field in kept)))
    db.copy(cells, ("campaign_id", "fresh", *kept), ((campaign_id, True, *row[1:]) for row in old))
    return {status: sum(row.status == status for row in old) for status in {row.status for row in old}}


def void_runs(db: Database, campaign_id: int) -> list[int]:
    """The failures with which cells have ended, although they were not shown to be an algorithm's own."""
    void = [of_campaign(campaign_id, [CellState.DONE]), runs.c.id == c.run_id, runs.c.void]
    return db.scalars(sa.select(runs.c.id).where(*void))


def is_false_start(db: Database, campaign_id: int) -> bool:
    return bool(void_runs(db, campaign_id))


def any_done_other_than(db: Database, campaign_id: int, statuses: Collection[str]) -> bool:
    return bool(
        db.scalar(
            sa.select(
                sa.exists().where(of_campaign(campaign_id, [CellState.DONE]), c.status.not_in(statuses))
            )
        )
    )
