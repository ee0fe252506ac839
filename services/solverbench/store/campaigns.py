"""Campaigns' rows, plans and races."""

from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa

from solverbench.errors import InputError
from solverbench.store.database import Database, Row
from solverbench.store.records import CampaignRecord, CampaignState, Phase
from solverbench.store.schema import campaigns, documents, races

c = campaigns.c
OF_THE_STORE = 0  # in place of a campaign, for documents that outlive them all
ACTIVE = sa.select(campaigns).where(c.state == "active").order_by(c.id)
BY_ID = sa.select(campaigns).where(c.id == sa.bindparam("id"))


def create(db: Database, **values: Any) -> int:
    start = {"revision": 1, "state": "active", "submitted_at": db.now, "touched_at": db.now}
    return db.scalar(sa.insert(campaigns).values(start | values).returning(c.id))


def get(db: Database, campaign_id: int) -> CampaignRecord:
    if (row := db.row(BY_ID, {"id": campaign_id})) is None:
        raise InputError(f"campaign {campaign_id} has been deleted")
    return _record(row)


def every(db: Database) -> list[CampaignRecord]:
    """The most recently submitted comes last."""
    return [_record(row) for row in db.rows(sa.select(campaigns).order_by(c.touched_at, c.id))]


def active(db: Database) -> list[CampaignRecord]:
    return [_record(row) for row in db.rows(ACTIVE)]


def named(db: Database, name: str) -> list[CampaignRecord]:
    return [
        _record(row)
        for row in db.rows(sa.select(campaigns).where(c.name == name).order_by(c.touched_at, c.id))
    ]


def _record(row: Row) -> CampaignRecord:
    return CampaignRecord(**row._asdict() | {"state": CampaignState(row.state), "phase": Phase(row.phase)})


def lock_name(db: Database, name: str) -> None:
    """Within a transaction: let submissions under one name take turns."""
    if db.is_postgres:
        db.scalar(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(name))))


def update(
    db: Database, campaign_id: int, when: Mapping[str, Collection[Any]] | None = None, **values: Any
) -> bool:
    """Change a campaign, if each column in `when` has one of the listed values."""
    conditions = [
        sa.or_(*(c[column] == value for value in allowed)) for column, allowed in (when or {}).items()
    ]
    return db.write(sa.update(campaigns).where(c.id == campaign_id, *conditions).values(values)) == 1


def fail(db: Database, campaign_id: int, error: str) -> bool:
    return update(db, campaign_id, {"state": ["active", "paused"]}, state="failed", error=error)


def document(db: Database, campaign_id: int, kind: str) -> str | None:
    d = documents.c
    return db.scalar(sa.select(d.text).where(d.campaign_id == campaign_id, d.kind == kind))


def save_document(db: Database, campaign_id: int, kind: str, text: str) -> None:
    insert = db.upsert(documents).values(campaign_id=campaign_id, kind=kind, text=text)
    db.write(
        insert.on_conflict_do_update(
            index_elements=["campaign_id", "kind"], set_={"text": insert.excluded.text}
        )
    )


def written(db: Database, path: str) -> str | None:
    """What stands for a file that a worker saw its runs write."""
    return document(db, OF_THE_STORE, f"written {path}")


def mark_written(db: Database, path: str, stand_in: str) -> None:
    save_document(db, OF_THE_STORE, f"written {path}", stand_in)


def reopen(db: Database, campaign_id: int, **values: Any) -> None:
    """Make a campaign active again. Its report no longer holds."""
    update(db, campaign_id, state="active", error=None, verdict=None, finished_at=None, **values)
    db.write(sa.delete(documents).where(documents.c.campaign_id == campaign_id, documents.c.kind != "plan"))


def races_of(db: Database, campaign_id: int) -> dict[str, dict[str, Any]]:
    query = sa.select(races.c.name, races.c.race).where(races.c.campaign_id == campaign_id)
    return {row.name: row.race for row in db.rows(query.order_by(races.c.name))}


def save_race(db: Database, campaign_id: int, name: str, race: Mapping[str, Any]) -> None:
    insert = db.upsert(races).values(campaign_id=campaign_id, name=name, race=race)
    db.write(
        insert.on_conflict_do_update(
            index_elements=["campaign_id", "name"], set_={"race": insert.excluded.race}
        )
    )
