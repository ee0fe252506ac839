"""Instances for which a worker's disk has no room. It gets no more of their cells until the campaign is reopened."""

from typing import NamedTuple

import sqlalchemy as sa

from solverbench.store.database import Database
from solverbench.store.records import CellState
from solverbench.store.schema import cells, setups, too_large, workers

t, c = too_large.c, cells.c
OF_CAMPAIGN = (
    sa.select(t.instance, t.worker_id, workers.c.name, t.reason)
    .join_from(too_large, workers, workers.c.id == t.worker_id)
    .where(t.campaign_id == sa.bindparam("campaign"))
    .order_by(t.instance, t.worker_id)
)


class Misfit(NamedTuple):
    instance: int  # an index into the plan's instances
    worker_id: int
    worker: str
    reason: str


def note(db: Database, campaign_id: int, worker_id: int, instance: int, reason: str) -> None:
    row = {"campaign_id": campaign_id, "worker_id": worker_id, "instance": instance, "reason": reason}
    db.write(db.upsert(too_large).values(row).on_conflict_do_nothing())


def bars(worker_id: int) -> sa.Exists:
    """For a statement on cells: whether the cell's instance is too large for the worker."""
    return sa.exists().where(
        t.campaign_id == c.campaign_id, t.worker_id == worker_id, t.instance == c.instance
    )


def of_campaign(db: Database, campaign_id: int) -> list[Misfit]:
    return [Misfit._make(row) for row in db.rows(OF_CAMPAIGN, {"campaign": campaign_id})]


def waits(db: Database, campaign_id: int, instance: int, algorithm: str) -> bool:
    """Whether a cell of the algorithm on this instance has yet to start."""
    waiting = [c.state.in_([CellState.PENDING, CellState.QUEUED]), c.campaign_id == campaign_id]
    chosen = [c.instance == instance, setups.c.id == c.setup_id, setups.c.algorithm == algorithm]
    return bool(db.scalar(sa.select(sa.exists().where(*waiting, *chosen))))


def forget(db: Database, campaign_id: int) -> None:
    db.write(sa.delete(too_large).where(t.campaign_id == campaign_id))
