"""Frozen plans, and the memory of which have had their results reported."""

from collections.abc import Iterator
from datetime import UTC, datetime

import sqlalchemy as sa

from solverbench.campaign.plan import Plan
from solverbench.errors import CampaignDeleted
from solverbench.store import campaigns, read_counts
from solverbench.store.database import Database, batches
from solverbench.store.schema import documents, reported_instances, reported_plans


def load(db: Database, campaign_id: int) -> Plan:
    if (text := campaigns.document(db, campaign_id, "plan")) is None:
        raise CampaignDeleted(f"campaign {campaign_id} has been deleted")
    return Plan.model_validate_json(text)


def save(db: Database, campaign_id: int, plan: Plan) -> None:
    campaigns.save_document(db, campaign_id, "plan", plan.model_dump_json())


def upgraded(db: Database) -> Iterator[Plan]:
    """The plans that an earlier release stored or reported, each once."""
    d, marker = documents.c, '{"format":2,"stored_hash":"%'
    stored = sa.select(d.text).where(d.kind == "plan", d.text.like(marker))
    reported = sa.select(reported_plans.c.plan).where(reported_plans.c.plan.like(marker))
    return map(Plan.model_validate_json, db.scalars(sa.union(stored, reported)))


def mark_reported(db: Database, campaign_id: int, plan: Plan) -> None:
    """From now on none of the plan's instances is untouched."""
    insert = db.upsert(reported_plans).values(
        plan_hash=plan.hash, plan=plan.model_dump_json(), reported_at=db.now
    )
    with db.transaction():
        if db.rows(insert.on_conflict_do_nothing().returning(reported_plans.c.plan_hash)):
            # Mending a set-up that never worked is no second try.
            read_set_ids = sorted(read_counts.in_use(db, campaign_id, with_void=False))
            its_row = reported_plans.c.plan_hash == plan.hash
            db.write(sa.update(reported_plans).where(its_row).values(read_set_ids=read_set_ids))
            seen = {digest for instance in plan.instances for digest in instance.remembered_by}
            db.copy(reported_instances, ("sha256", "plan_hash"), ((digest, plan.hash) for digest in seen))


def reported_on(db: Database, plan: Plan) -> str | None:
    p = reported_plans.c
    moment = db.scalar(sa.select(p.reported_at).where(p.plan_hash == plan.hash))
    return None if moment is None else _day(moment)


def reported_read_sets(db: Database, plan: Plan) -> list[int]:
    """Those of the runs with which the plan was first reported."""
    p = reported_plans.c
    return db.scalar(sa.select(p.read_set_ids).where(p.plan_hash == plan.hash)) or []


def first_reported_before(db: Database, plan: Plan) -> tuple[Plan, str] | None:
    return next(reported_before(db, plan), None)


def reported_before(db: Database, plan: Plan) -> Iterator[tuple[Plan, str]]:
    """In order, the plans that reported on one of this plan's test instances before it did, each with the day."""
    p, i = reported_plans.c, reported_instances.c
    times: dict[str, float] = {}
    test = (instance for instance in plan.instances if instance.phase == "test")
    for batch in batches(digest for instance in test for digest in instance.remembered_by):
        sharing = sa.select(i.plan_hash).where(i.sha256.in_(batch))
        query = sa.select(p.plan_hash, p.reported_at).where(p.plan_hash.in_(sharing))
        times |= {row.plan_hash: row.reported_at for row in db.rows(query)}
    for earlier in sorted(times, key=times.__getitem__):
        if earlier == plan.hash:
            return
        text = db.scalar(sa.select(p.plan).where(p.plan_hash == earlier))
        yield Plan.model_validate_json(text), _day(times[earlier])


def _day(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).date().isoformat()
