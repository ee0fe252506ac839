"""Workers, and the copies of the coordinator and the referee that are in charge."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from solverbench import __version__
from solverbench.store.database import Database, Row
from solverbench.store.schema import services, workers

w, s = workers.c, services.c
STAYING = ("active", "full")
HEARTBEAT = 2.0
SILENCE = 15.0  # a worker not heard of for this long is not counted on


def register(db: Database, **values: Any) -> int:
    start = {"state": "active", "version": __version__, "joined_at": db.now, "seen_at": db.now}
    return db.scalar(sa.insert(workers).values(start | values).returning(w.id))


def heartbeat(db: Database, worker_id: int) -> str | None:
    """Returns the worker's state, which is how it learns that it is to drain."""
    return db.scalar(sa.update(workers).where(w.id == worker_id).values(seen_at=db.now).returning(w.state))


def set_state(db: Database, worker_id: int, state: str) -> None:
    db.write(sa.update(workers).where(w.id == worker_id, w.state != "left").values(state=state))


def set_full(db: Database, worker_id: int, full: bool) -> bool:
    """Say whether its disk is full. Returns False if it has been told to leave."""
    staying = sa.update(workers).where(w.id == worker_id, w.state.in_(STAYING))
    return db.write(staying.values(state="full" if full else "active")) == 1


def present(db: Database) -> Sequence[Row]:
    """Those that have not said goodbye, with the seconds since each was heard of as `silent`."""
    return db.rows(
        sa.select(workers, (db.now - w.seen_at).label("silent")).where(w.state != "left").order_by(w.id)
    )


def by_ids(db: Database, ids: Sequence[int]) -> Sequence[Row]:
    return db.rows(sa.select(workers).where(w.id.in_(ids)).order_by(w.id))


def classes_online(db: Database) -> Sequence[Row]:
    """Rows of hardware_class, threads and slots, in the order in which the classes joined."""
    query = sa.select(w.hardware_class, w.threads, sa.func.sum(w.slots).label("slots"))
    query = query.where(w.state == "active", w.seen_at > db.now - SILENCE)
    return db.rows(query.group_by(w.hardware_class, w.threads).order_by(sa.func.min(w.id)))


def retire_all(db: Database) -> None:
    db.write(sa.update(workers).where(w.state != "left").values(state="left"))
