"""Workers that have stepped aside for an algorithm, or for a whole campaign, until it is reopened."""

import sqlalchemy as sa

from solverbench.store import too_large
from solverbench.store.database import Database
from solverbench.store.records import CampaignState, SteppedAside
from solverbench.store.schema import campaigns, cells, setups, stepped_aside, workers

a, c = stepped_aside.c, cells.c
EVERY_ALGORITHM = ""
RECORDS = (
    sa.select(a.campaign_id, campaigns.c.name, a.worker_id, workers.c.name, a.algorithm, a.reason)
    .join_from(stepped_aside, campaigns, campaigns.c.id == a.campaign_id)
    .join(workers, workers.c.id == a.worker_id)
    .order_by(a.campaign_id, a.algorithm, a.worker_id)
)
OF_CAMPAIGN = RECORDS.where(a.campaign_id == sa.bindparam("campaign"))


def step_aside(db: Database, campaign_id: int, worker_id: int, algorithm: str | None, reason: str) -> None:
    """With no algorithm, for all of the campaign's. The first reason stands."""
    insert = db.upsert(stepped_aside).values(
        campaign_id=campaign_id, worker_id=worker_id, algorithm=algorithm or EVERY_ALGORITHM, reason=reason
    )
    db.write(insert.on_conflict_do_nothing())


def bars(worker_id: int) -> sa.ColumnElement[bool]:
    """For a statement on cells: whether the worker has stepped aside for the cell, or has no room for it."""
    its_algorithm = sa.select(setups.c.algorithm).where(setups.c.id == c.setup_id).correlate(cells)
    return too_large.bars(worker_id) | sa.exists().where(
        a.campaign_id == c.campaign_id,
        a.worker_id == worker_id,
        (a.algorithm == EVERY_ALGORITHM) | (a.algorithm == its_algorithm.scalar_subquery()),
    )


def of_campaign(db: Database, campaign_id: int) -> list[SteppedAside]:
    return _records(db, OF_CAMPAIGN, {"campaign": campaign_id})


def in_force(db: Database) -> list[SteppedAside]:
    """Of the campaigns that are under way, or that have stopped and wait to be mended."""
    waiting = (CampaignState.ACTIVE, CampaignState.PAUSED, CampaignState.FAILED)
    return _records(db, RECORDS.where(campaigns.c.state.in_(waiting)), {})


def forget(db: Database, campaign_id: int) -> None:
    db.write(sa.delete(stepped_aside).where(a.campaign_id == campaign_id))
    too_large.forget(db, campaign_id)


def _records(db: Database, query: sa.Executable, values: dict[str, int]) -> list[SteppedAside]:
    return [
        SteppedAside(campaign_id, campaign, worker_id, worker, algorithm or None, reason)
        for campaign_id, campaign, worker_id, worker, algorithm, reason in db.rows(query, values)
    ]
