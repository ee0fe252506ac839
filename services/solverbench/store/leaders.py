"""Who is the coordinator and who the referee."""

import sqlalchemy as sa

from solverbench import __version__
from solverbench.store.database import Database
from solverbench.store.records import LeaderRecord
from solverbench.store.schema import services

s = services.c


def lead(db: Database, service: str, holder: int, seconds: float) -> bool:
    """Take or keep charge of a service, unless another copy has it."""
    # Taking over deletes the row and renewing does not, so `holds` keeps out the one and not the other.
    db.write(sa.delete(services).where(s.name == service, s.holder != holder, s.lease_until < db.now))
    first = db.upsert(services).values(
        name=service, holder=holder, version=__version__, lease_until=db.now + seconds
    )
    db.write(first.on_conflict_do_nothing())
    return still_leads(db, service, holder, seconds)


def still_leads(db: Database, service: str, holder: int, seconds: float, trouble: str | None = None) -> bool:
    """Renew, if nobody else has been in charge since this holder took it."""
    held = sa.update(services).where(s.name == service, s.holder == holder)
    return db.write(held.values(lease_until=db.now + seconds, trouble=trouble)) == 1


def holds(db: Database, service: str, holder: int) -> bool:
    held = sa.select(s.name).where(s.name == service, s.holder == holder)
    return bool(db.rows(held.with_for_update(read=True, key_share=True)))


def resign(db: Database, service: str, holder: int) -> None:
    db.write(sa.delete(services).where(s.name == service, s.holder == holder))


def depose_all(db: Database) -> None:
    """A copy that is still alive finds out, and stands by."""
    db.write(sa.delete(services))


def current_leaders(db: Database) -> dict[str, LeaderRecord]:
    """For each service that has a holder."""
    query = sa.select(s.name, s.version, s.trouble, (s.lease_until > db.now).label("alive"))
    return {
        row.name: LeaderRecord(row.name, row.version, row.trouble, bool(row.alive)) for row in db.rows(query)
    }
