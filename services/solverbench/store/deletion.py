"""Removing a campaign, or all that it has done so far."""

import sqlalchemy as sa

from solverbench.store import aside, held
from solverbench.store.cells import of_campaign
from solverbench.store.database import Database
from solverbench.store.queue import RUNS_LOCK
from solverbench.store.schema import (
    accepted_read_sets,
    campaign_files,
    campaigns,
    cells,
    chunks,
    documents,
    races,
    runs,
    setups,
)


def clear(db: Database, campaign_id: int) -> None:
    """Forget the cells and races. The runs stay."""
    db.write(sa.delete(cells).where(of_campaign(campaign_id)))
    for table in (races, setups):
        db.write(sa.delete(table).where(table.c.campaign_id == campaign_id))


def delete(db: Database, campaign_id: int) -> None:
    """Runs and files go too, unless another campaign uses them. That its results were reported is remembered."""
    with db.transaction():
        clear(db, campaign_id)
        aside.forget(db, campaign_id)
        held.forget(db, campaign_id)
        db.write(sa.delete(accepted_read_sets).where(accepted_read_sets.c.campaign_id == campaign_id))
        db.write(sa.delete(documents).where(documents.c.campaign_id == campaign_id))
        db.write(sa.delete(campaigns).where(campaigns.c.id == campaign_id))
        if db.is_postgres:
            db.scalar(sa.select(sa.func.pg_advisory_xact_lock(RUNS_LOCK)))
        ownerless = runs.c.campaign_id.not_in(sa.select(campaigns.c.id))
        unused = sa.select(runs.c.id).where(ownerless).except_(sa.select(cells.c.run_id))
        db.write(sa.delete(runs).where(runs.c.id.in_(unused)))
        link = campaign_files.c
        its, others = (
            sa.select(link.sha256).where(test)
            for test in (link.campaign_id == campaign_id, link.campaign_id != campaign_id)
        )
        db.write(sa.delete(chunks).where(chunks.c.sha256.in_(its.except_(others))))
        db.write(sa.delete(campaign_files).where(link.campaign_id == campaign_id))
