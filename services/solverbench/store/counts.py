"""What a campaign's progress is made of. Each count reads only an index, and the module imports little."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from solverbench.store.database import Database, Row
from solverbench.store.schema import NOT_OK, REUSED, UNUSED, campaigns, cells, documents, runs, setups

c = cells.c
STATES = ("pending", "queued", "running", "done")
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
    .where(c.campaign_id == sa.bindparam("campaign"), UNUSED, setups.c.phase == "test")
    .group_by(c.status, "reused")
)


def tally(db: Database, campaign_id: int) -> tuple[dict[str, int], dict[str, int]]:
    """Cells by state, with those done that were `reused`; and those done, by status."""
    replaced = db.rows(REPLACED, {"campaign": campaign_id})
    counts = {name: count for count, name in db.rows(TALLY, {"campaign": campaign_id})}
    states = {name: counts.pop(name) for name in (*STATES, "reused")}
    counts.pop("cancelled", None)  # withdrawn by a race, and not done
    counts["ok"] = states["done"] - sum(counts.values())
    for group in replaced:
        states["done"] -= group.cells
        states["reused"] -= group.cells * bool(group.reused)
        counts[group.status] = counts.get(group.status, group.cells) - group.cells
    return states, {
        status: counts[status] for status in sorted(counts, key=lambda s: -counts[s]) if counts[status]
    }


def latest(db: Database, campaign_id: int, statuses: Collection[str], most: int) -> list[Row]:
    """The cells furthest on in the run order that have these statuses, of which none may be ok."""
    detail = sa.func.coalesce(runs.c.detail, c.fault).label("detail")
    query = (
        sa.select(c.id, c.run_id, setups.c.name, setups.c.phase, c.instance, c.seed, c.status, detail)
        .add_columns(sa.func.coalesce(runs.c.finished_at, c.claimed_at).label("ended"))
        .select_from(cells.join(setups, setups.c.id == c.setup_id).outerjoin(runs, runs.c.id == c.run_id))
        .where(c.campaign_id == campaign_id, NOT_OK, c.used | (setups.c.phase == "tuning"))
        .order_by(c.id.desc())
        .limit(most)
    )
    found = [row for status in statuses for row in db.rows(query.where(c.status == status))]
    return sorted(found, key=lambda row: -(row.ended or 0))[:most]


def running(db: Database) -> Sequence[Row]:
    query = sa.select(c.id, c.campaign_id, c.worker_id, setups.c.name, c.instance, c.seed, c.attempts)
    query = query.add_columns((db.now - c.claimed_at).label("seconds")).join(
        setups, setups.c.id == c.setup_id
    )
    return db.rows(query.where(c.state == "running").order_by(c.claimed_at))


def has_report(db: Database, campaign_id: int) -> bool:
    d = documents.c
    return bool(db.rows(sa.select(d.kind).where(d.campaign_id == campaign_id, d.kind == "report.html")))


def next_without_report(db: Database) -> int | None:
    """The campaign that finished last, of those whose page is still to be drawn."""
    d, k = documents.c, campaigns.c
    drawn = sa.exists().where(d.campaign_id == k.id, d.kind == "report.html")
    query = sa.select(k.id).where(k.state == "done", k.error.is_(None), ~drawn)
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


def pace(db: Database, campaign_id: int, most: int, since: float = 0.0) -> Row:
    """How many `runs`, when the `first` began and the `last` ended, and their `mean_time`."""
    return db.rows(PACE, {"campaign": campaign_id, "most": most, "since": since})[0]
