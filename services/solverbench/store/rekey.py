"""For migrations: bring stored plans to today's format, and cells and runs to today's keys."""

import json

import sqlalchemy as sa

from solverbench.campaign.cells import Setup
from solverbench.campaign.identity import CellKeys
from solverbench.campaign.plan import Plan
from solverbench.campaign.upgrade import read_plan
from solverbench.store.schema import campaigns, cells, documents, reported_plans, runs, setups

BATCH = 20_000


def rekey(connection: sa.Connection) -> None:
    """It names only columns that every revision has."""
    reported = reported_plans.c
    for plan_hash, text in connection.execute(sa.select(reported.plan_hash, reported.plan)).all():
        upgraded = read_plan(json.loads(text), plan_hash).model_dump_json()
        connection.execute(
            sa.update(reported_plans).where(reported.plan_hash == plan_hash).values(plan=upgraded)
        )
    every = sa.select(campaigns.c.id, campaigns.c.plan_hash).order_by(campaigns.c.id)
    readings: dict[bytes, bytes] = {}
    for campaign_id, plan_hash in connection.execute(every).all():
        its_plan = (documents.c.campaign_id == campaign_id, documents.c.kind == "plan")
        text = connection.execute(sa.select(documents.c.text).where(*its_plan)).scalar_one()
        plan = read_plan(json.loads(text), plan_hash)
        connection.execute(sa.update(documents).where(*its_plan).values(text=plan.model_dump_json()))
        readings |= _rekey_cells(connection, campaign_id, _keys(connection, campaign_id, plan))
    if readings:
        known = runs.c.reading.in_(readings)
        translated = sa.case(*((runs.c.reading == old, new) for old, new in readings.items()))
        connection.execute(sa.update(runs).where(known).values(reading=translated))


def _keys(connection: sa.Connection, campaign_id: int, plan: Plan) -> CellKeys:
    keys, s = CellKeys(plan), setups.c
    query = sa.select(s.id, s.name, s.variant, s.algorithm, s.params, s.switches)
    for row in connection.execute(query.where(s.campaign_id == campaign_id)):
        keys.add(row.id, Setup(row.name, row.variant, row.algorithm, row.params, tuple(row.switches)))
    return keys


def _rekey_cells(connection: sa.Connection, campaign_id: int, keys: CellKeys) -> dict[bytes, bytes]:
    """The cells' runs get the new keys too. Returns the new reading for each old one."""
    c, new_key = cells.c, sa.bindparam("new_key", type_=sa.LargeBinary)
    query = sa.select(c.id, c.setup_id, c.instance, c.seed, c.key, c.reading).where(
        c.campaign_id == campaign_id
    )
    update_cell = sa.update(cells).where(c.id == sa.bindparam("cell"))
    update_cell = update_cell.values(key=new_key, reading=sa.bindparam("new_reading"))
    update_runs = sa.update(runs).where(runs.c.key == sa.bindparam("old_key")).values(key=new_key)
    readings: dict[bytes, bytes] = {}
    last = 0
    while rows := connection.execute(query.where(c.id > last).order_by(c.id).limit(BATCH)).all():
        changes = [
            {
                "cell": row.id,
                "old_key": row.key,
                "new_key": keys.key(row.setup_id, row.instance, row.seed),
                "new_reading": keys.reading(row.setup_id),
            }
            for row in rows
        ]
        connection.execute(update_cell, changes)
        connection.execute(update_runs, changes)
        readings |= {row.reading: keys.reading(row.setup_id) for row in rows}
        last = rows[-1].id
    return readings
