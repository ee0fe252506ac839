"""The coordinator's side of delivery: reusing stored runs, queueing cells and taking back lost ones."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from solverbench.store import lines, room
from solverbench.store.cells import of_campaign
from solverbench.store.database import Database, batches
from solverbench.store.read_sets import is_accepted
from solverbench.store.records import CampaignState, CellState, CellUnderWay
from solverbench.store.schema import PENDING_WITH_CLASS, campaigns, cells, runs
from solverbench_analysis.study.statuses import RunStatus

c, r = cells.c, runs.c
RUNS_LOCK = 0x72756E73  # keeps a run from being deleted as unused while a cell is adopting it
NEVER = 2**30
STATE_NAMED = {state.value: state for state in CellState}  # quicker than calling the enum for each cell
CAMPAIGN = sa.bindparam("campaign", type_=sa.Integer)
CLASS = sa.bindparam("hardware", type_=sa.Text)
IDS = sa.bindparam("ids", expanding=True, type_=sa.BigInteger)


_VALIDATOR_HOLDS = r.validator_read_set_id.is_(None) | is_accepted(c.campaign_id, r.validator_read_set_id)
_READ_ALIKE = (r.reading == c.reading) & _VALIDATOR_HOLDS
# Of a cell and a run that have the same key and class.
REUSABLE = (
    ~c.fresh,
    is_accepted(c.campaign_id, r.read_set_id),
    (r.status != RunStatus.CAPPED) | (r.cap >= c.cap),
    ~(r.void & _READ_ALIKE),
)


class NextCell(NamedTuple):
    key: bytes
    id: int
    faults: int
    position: int


def _adoption(chosen: sa.ColumnElement[bool]) -> sa.Update:
    same = _READ_ALIKE
    rank = sa.func.row_number().over(partition_by=c.id, order_by=[r.finished_at.desc(), same.desc()])
    best = (
        sa.select(c.id.label("cell"), r.id.label("run"), r.status, same.label("same"), rank.label("rank"))
        .join_from(cells, runs, r.key == c.key)
        .where(chosen, r.hardware_class == sa.func.coalesce(c.hardware_class, CLASS), *REUSABLE)
        .subquery()
    )
    return (
        sa.update(cells)
        .where(c.id == best.c.cell, best.c.rank == 1, _is(CellState.PENDING))
        .values(
            run_id=best.c.run,
            state=sa.case((best.c.same, CellState.DONE), else_=CellState.PENDING),
            status=sa.case((best.c.same, best.c.status)),
        )
    )


def _is(state: CellState) -> sa.ColumnElement[bool]:
    """A test of the state that no planner will serve from the index, for cells that are chosen by id."""
    return c.state + "" == state


KEEP_RUNS = sa.select(sa.func.pg_advisory_xact_lock_shared(RUNS_LOCK))
ADOPT_ALL = _adoption(of_campaign(CAMPAIGN, [CellState.PENDING]))
ADOPT_SOME = _adoption(c.id.in_(IDS))
_twins = cells.alias("twins")
_KEYS_UNDER_WAY = (
    sa.select(_twins.c.key)
    .join(campaigns, campaigns.c.id == _twins.c.campaign_id)
    .where(_twins.c.state.in_([CellState.QUEUED, CellState.RUNNING]))
    .where(sa.func.coalesce(_twins.c.hardware_class, campaigns.c.hardware_class) == CLASS)
    .where((campaigns.c.state == CampaignState.ACTIVE) | (_twins.c.state == CellState.RUNNING))
)
_NEXT = (
    sa.select(c.key, c.id, c.faults, c.position)
    .where(c.key.not_in(_KEYS_UNDER_WAY), c.faults < sa.bindparam("barred"))
    .where(room.fits(room.LAST_HEARTBEAT, CLASS))
    .order_by(c.position)
    .limit(sa.bindparam("most"))
)
NEXT = _NEXT.where(of_campaign(CAMPAIGN, [CellState.PENDING]))
NEXT_OF_CLASS = _NEXT.where(PENDING_WITH_CLASS, c.campaign_id == CAMPAIGN, c.hardware_class == CLASS)
NEXT_IN_LINE = NEXT.where(lines.IN_LINE).order_by(None).order_by(*lines.IN_ORDER)
NEXT_OF_CLASS_IN_LINE = NEXT_OF_CLASS.where(c.line + "" == lines.LINE)
UNDER_WAY = sa.select(
    c.id, c.campaign_id, c.state, c.queued_at, c.lease_until, c.faults, c.hardware_class
).where(c.state.in_([sa.literal_column("'queued'"), sa.literal_column("'running'")]))
PENDING = sa.select(sa.func.count()).select_from(
    sa.select(c.id)
    .where(of_campaign(CAMPAIGN, [CellState.PENDING]))
    .order_by(c.position)
    .limit(sa.bindparam("most"))
    .subquery()
)


def adopt(db: Database, campaign_id: int, hardware_class: str) -> None:
    """Give pending cells the stored runs that they equal. One read differently stays pending, to be read again."""
    _adopt(db, ADOPT_ALL, {"campaign": campaign_id, "hardware": hardware_class})


def adopt_some(db: Database, ids: Sequence[int], hardware_class: str) -> None:
    for batch in batches(ids):
        _adopt(db, ADOPT_SOME, {"ids": batch, "hardware": hardware_class})


def _adopt(db: Database, adoption: sa.Update, values: dict[str, object]) -> None:
    with db.transaction():
        if db.is_postgres:
            db.scalar(KEEP_RUNS)
        db.write(adoption, values)


def take(
    db: Database,
    campaign_id: int,
    hardware_class: str,
    most: int,
    suspect_at: int = NEVER,
    admit_suspect: bool = True,
    mixed: bool = False,
    line: str | None = None,
) -> list[int]:
    """Mark the next cells as queued. A cell whose twin is under way waits for that run instead.

    Of the cells with `suspect_at` faults or more, at most one is taken.
    Of a `mixed` campaign, only cells that have been given to this class are. Of one with needs, those in the `line`.
    """
    ids: list[int] = []
    while not ids:
        barred = NEVER if admit_suspect else suspect_at
        found = next_cells(db, campaign_id, hardware_class, most, barred, mixed, line)
        suspects = [row.id for row in found if row.faults >= suspect_at]
        chosen = list({row.key: row.id for row in found if row.id not in suspects[1:]}.values())
        if not chosen:
            break
        adopt_some(db, chosen, hardware_class)
        marked = _mark_queued(db, chosen, CellState.PENDING)
        ids = [cell for cell in chosen if cell in marked]
    return ids


def next_cells(
    db: Database, campaign_id: int, hardware_class: str, most: int, barred: int, mixed: bool, line: str | None
) -> list[NextCell]:
    """Those that `take` chooses from, with fewer than `barred` faults."""
    values = {"campaign": campaign_id, "hardware": hardware_class, "most": most, "barred": barred}
    if line is None:
        rows = db.rows(NEXT_OF_CLASS if mixed else NEXT, values)
    else:
        rows = db.rows(NEXT_OF_CLASS_IN_LINE if mixed else NEXT_IN_LINE, values | {"line_name": line})
    return list(map(NextCell._make, rows))


def take_again(db: Database, ids: Sequence[int]) -> list[int]:
    """Restart the clock of queued cells whose messages are about to be sent again."""
    return [cell for batch in batches(ids) for cell in sorted(_mark_queued(db, batch, CellState.QUEUED))]


def _mark_queued(db: Database, ids: Sequence[int], state: CellState) -> set[int]:
    # One reading of the clock for the whole batch, whose order in the queue is then not taken for a loss.
    now = sa.select(db.now).scalar_subquery()
    mark = sa.update(cells).where(c.id.in_(IDS), _is(state)).values(state=CellState.QUEUED, queued_at=now)
    return set(db.scalars(mark.returning(c.id), {"ids": ids}))


def put_back(db: Database, ids: Sequence[int]) -> None:
    """Their messages stay in the queue, and claim nothing."""
    for batch in batches(ids):
        db.write(
            sa.update(cells).where(c.id.in_(batch), _is(CellState.QUEUED)).values(state=CellState.PENDING)
        )


def recall_halted(db: Database) -> None:
    """Catch the cells that were being queued or claimed just as their campaign was paused, cancelled or failed."""
    k = campaigns.c
    for state, halted in (
        (CellState.QUEUED, k.state != CampaignState.ACTIVE),
        (CellState.RUNNING, k.state == CampaignState.CANCELLED),
    ):
        strays = (c.state == state) & c.campaign_id.in_(sa.select(k.id).where(halted))
        db.write(sa.update(cells).where(strays).values(state=CellState.PENDING))


def under_way(db: Database) -> list[CellUnderWay]:
    return [
        CellUnderWay(cell, campaign, STATE_NAMED[state], queued_at, lease_until or 0.0, faults, own_class)
        for cell, campaign, state, queued_at, lease_until, faults, own_class in db.rows(UNDER_WAY)
    ]


def pending(db: Database, campaign_id: int, most: int) -> int:
    """Counted no further than `most`."""
    return db.scalar(PENDING, {"campaign": campaign_id, "most": most})
