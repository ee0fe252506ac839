"""The workers that have joined, their heartbeats and their states."""

from collections.abc import Sequence
from dataclasses import asdict

import sqlalchemy as sa

from solverbench import __version__
from solverbench.store.database import Database, Row
from solverbench.store.records import NewWorker, OnlineClass, WorkerRecord, WorkerState
from solverbench.store.schema import workers

w = workers.c
STAYING = (WorkerState.ACTIVE, WorkerState.FULL)
HEARTBEAT = 2.0
SILENCE = 15.0  # a worker not heard of for this long is not counted on


def register(db: Database, worker: NewWorker) -> int:
    start = {"state": WorkerState.ACTIVE, "version": __version__, "joined_at": db.now, "seen_at": db.now}
    return db.scalar(sa.insert(workers).values(start | asdict(worker)).returning(w.id))


def heartbeat(db: Database, worker_id: int) -> WorkerState | None:
    """Returns the worker's state, which is how it learns that it is to drain."""
    state = db.scalar(sa.update(workers).where(w.id == worker_id).values(seen_at=db.now).returning(w.state))
    return None if state is None else WorkerState(state)


def set_state(db: Database, worker_id: int, state: WorkerState) -> None:
    db.write(sa.update(workers).where(w.id == worker_id, w.state != WorkerState.LEFT).values(state=state))


def set_full(db: Database, worker_id: int, full: bool) -> bool:
    """Say whether its disk is full. Returns False if it has been told to leave."""
    staying = sa.update(workers).where(w.id == worker_id, w.state.in_(STAYING))
    return db.write(staying.values(state=WorkerState.FULL if full else WorkerState.ACTIVE)) == 1


def present(db: Database) -> list[WorkerRecord]:
    """Those that have not said goodbye."""
    return _records(db, w.state != WorkerState.LEFT)


def by_ids(db: Database, ids: Sequence[int]) -> list[WorkerRecord]:
    return _records(db, w.id.in_(ids))


def _records(db: Database, chosen: sa.ColumnElement[bool]) -> list[WorkerRecord]:
    query = sa.select(workers, (db.now - w.seen_at).label("silent")).where(chosen).order_by(w.id)
    return [_record(row) for row in db.rows(query)]


def _record(row: Row) -> WorkerRecord:
    fields = row._asdict()
    fields.update(state=WorkerState(row.state))
    return WorkerRecord(**fields)


def classes_online(db: Database) -> list[OnlineClass]:
    """In the order in which the classes joined."""
    query = sa.select(w.hardware_class, w.threads, sa.func.sum(w.slots).label("slots"))
    query = query.where(w.state == WorkerState.ACTIVE, w.seen_at > db.now - SILENCE)
    query = query.group_by(w.hardware_class, w.threads).order_by(sa.func.min(w.id))
    return [OnlineClass._make(row) for row in db.rows(query)]


def able(db: Database, hardware_class: str | None) -> set[int]:
    """The ids of the workers that take this class's cells, or will once their disks have room."""
    here = [w.hardware_class == hardware_class, w.state.in_(STAYING), w.seen_at > db.now - SILENCE]
    return set(db.scalars(sa.select(w.id).where(*here)))


def retire_all(db: Database) -> None:
    db.write(sa.update(workers).where(w.state != WorkerState.LEFT).values(state=WorkerState.LEFT))
