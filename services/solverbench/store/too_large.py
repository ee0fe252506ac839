"""Instances for which a worker's disk has no room. It gets no more of their cells until the campaign is reopened."""

from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sa

from solverbench.store.database import Database, batches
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


class Waiting(NamedTuple):
    instance: int
    algorithm: str
    hardware_class: str | None  # None unless the campaign uses several
    position: int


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


def waiting(db: Database, campaign_id: int, instances: Iterable[int]) -> list[Waiting]:
    """The cells of these instances that have yet to start, one for each algorithm and class."""
    alike = (c.instance, setups.c.algorithm, c.hardware_class)
    query = sa.select(*alike, sa.func.min(c.position)).join_from(cells, setups, setups.c.id == c.setup_id)
    query = query.where(c.state.in_([CellState.PENDING, CellState.QUEUED]), c.campaign_id == campaign_id)
    found = (db.rows(query.where(c.instance.in_(batch)).group_by(*alike)) for batch in batches(instances))
    return [Waiting._make(row) for rows in found for row in rows]


def forget(db: Database, campaign_id: int) -> None:
    db.write(sa.delete(too_large).where(t.campaign_id == campaign_id))
