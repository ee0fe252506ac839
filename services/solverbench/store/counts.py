"""Counts, recent failures and pace: what progress is shown from. It imports little, so `status` starts quickly."""

from collections.abc import Collection

import sqlalchemy as sa

from solverbench.store.database import Database
from solverbench.store.records import (
    CampaignState,
    CellState,
    EndedCell,
    Pace,
    Phase,
    RunningCellRecord,
    Tally,
)
from solverbench.store.schema import NOT_OK, REUSED, UNUSED, campaigns, cells, documents, runs, setups

c = cells.c
STATES = (CellState.PENDING, CellState.QUEUED, CellState.RUNNING, CellState.HELD, CellState.DONE)
COUNT = sa.select(sa.func.count()).select_from(cells).where(c.campaign_id == sa.bindparam("campaign"))
_parts = [
    *(
        COUNT.add_columns(sa.literal_column(f"'{state}'")).where(c.state == sa.literal_column(f"'{state}'"))
        for state in STATES
    ),
    COUNT.add_columns(sa.literal_column("'reused'")).where(REUSED),
    COUNT.add_columns(c.status).where(NOT_OK).group_by(c.status),
]
TALLY = sa.union_all(*_parts)  # one statement, so that the counts are of one moment

# Test cells whose place a retry has taken.
REPLACED = (
    sa.select(c.status, (c.run_id != c.id).label("reused"), sa.func.count().label("cells"))
    .select_from(cells.join(setups, setups.c.id == c.setup_id))
    .where(c.campaign_id == sa.bindparam("campaign"), UNUSED, setups.c.phase == Phase.TEST)
    .group_by(c.status, "reused")
)


def tally(db: Database, campaign_id: int) -> Tally:
    replaced = db.rows(REPLACED, {"campaign": campaign_id})
    counts = {name: count for count, name in db.rows(TALLY, {"campaign": campaign_id})}
    states: dict[str, int] = {name: counts.pop(name) for name in (*STATES, "reused")}
    counts.pop("cancelled", None)  # withdrawn by a race, and not done
    counts["ok"] = states[CellState.DONE] - sum(counts.values())
    for group in replaced:
        states[CellState.DONE] -= group.cells
        states["reused"] -= group.cells * bool(group.reused)
        counts[group.status] = counts.get(group.status, group.cells) - group.cells
    commonest_first = sorted(counts, key=lambda status: -counts[status])
    return Tally(states, {status: counts[status] for status in commonest_first if counts[status]})


ENDED = sa.select(
    *(c.id, c.run_id, setups.c.name, setups.c.phase, c.instance, c.seed, c.status, runs.c.objective),
    sa.func.coalesce(runs.c.detail, c.fault).label("detail"),
    sa.func.coalesce(runs.c.finished_at, c.claimed_at).label("ended"),
).select_from(cells.join(setups, setups.c.id == c.setup_id).outerjoin(runs, runs.c.id == c.run_id))


def ended_cells(db: Database, query: sa.Executable) -> list[EndedCell]:
    """Of a query that narrows `ENDED`."""
    return [EndedCell._make(row)._replace(phase=Phase(row.phase)) for row in db.rows(query)]


def latest(db: Database, campaign_id: int, statuses: Collection[str], most: int) -> list[EndedCell]:
    """The cells furthest on in the run order that have these statuses, of which none may be ok."""
    query = (
        ENDED.where(c.campaign_id == campaign_id, NOT_OK, c.used | (setups.c.phase == Phase.TUNING))
        .order_by(c.id.desc())
        .limit(most)
    )
    found = [cell for status in statuses for cell in ended_cells(db, query.where(c.status == status))]
    return sorted(found, key=lambda cell: -(cell.ended or 0))[:most]


def running(db: Database) -> list[RunningCellRecord]:
    query = sa.select(c.id, c.campaign_id, c.worker_id, setups.c.name, c.instance, c.seed, c.attempts)
    query = query.add_columns((db.now - c.claimed_at).label("seconds")).join(
        setups, setups.c.id == c.setup_id
    )
    query = query.where(c.state == CellState.RUNNING).order_by(c.claimed_at)
    return [RunningCellRecord._make(row) for row in db.rows(query)]


def has_report(db: Database, campaign_id: int) -> bool:
    d = documents.c
    return bool(db.rows(sa.select(d.kind).where(d.campaign_id == campaign_id, d.kind == "report.html")))


def next_without_report(db: Database) -> int | None:
    """The campaign that finished last, of those whose page is still to be drawn."""
    d, k = documents.c, campaigns.c
    drawn = sa.exists().where(d.campaign_id == k.id, d.kind == "report.html")
    query = sa.select(k.id).where(k.state == CampaignState.DONE, k.error.is_(None), ~drawn)
    return db.scalar(query.order_by(k.finished_at.desc()).limit(1))


_latest = (
    sa.select(runs.c.finished_at, runs.c.wall_time)
    .where(runs.c.campaign_id == sa.bindparam("campaign"), runs.c.finished_at > sa.bindparam("since"))
    .order_by(runs.c.finished_at.desc())
    .limit(sa.bindparam("most"))
    .subquery()
)
PACE = sa.select(
    sa.func.count().label("runs"),
    sa.func.min(_latest.c.finished_at - _latest.c.wall_time).label("first"),
    sa.func.max(_latest.c.finished_at).label("last"),
    sa.func.avg(_latest.c.wall_time).label("mean_time"),
)


def pace(db: Database, campaign_id: int, most: int, since: float = 0.0) -> Pace:
    """Of the `most` latest runs that ended after `since`."""
    (row,) = db.rows(PACE, {"campaign": campaign_id, "most": most, "since": since})
    return Pace._make(row) if row.runs else Pace(0, 0.0, 0.0, 0.0)
