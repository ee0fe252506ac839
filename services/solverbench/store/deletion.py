"""Removing a campaign, or all that it has done so far."""

import time
from collections.abc import Collection

import sqlalchemy as sa

from solverbench.store import files, questions, read_sets, schema
from solverbench.store.campaigns import OF_THE_STORE
from solverbench.store.cells import of_campaign
from solverbench.store.database import Database, batches
from solverbench.store.queue import RUNS_LOCK
from solverbench.store.records import CampaignState, CellState, WorkerState
from solverbench.store.schema import campaign_files, campaigns, cells, races, runs, setups, workers
from solverbench.store.space import TURN

r = runs.c
RUNS_AT_ONCE = 10_000
EXISTING = sa.select(campaigns.c.id)
# The running cells of a paused or superseded campaign finish too.
ANY_RUN_MAY_END = sa.select(
    sa.exists().where(campaigns.c.state == CampaignState.ACTIVE)
    | sa.exists().where(cells.c.state == CellState.RUNNING)
)
# The rows of these three are dealt with below. Any other table with a campaign_id is simply cleared.
APART = (cells, runs, campaign_files)
OWNED = [
    table for table in schema.metadata.tables.values() if "campaign_id" in table.c and table not in APART
]


def clear(db: Database, campaign_id: int) -> None:
    """Forget the cells and races. The runs stay."""
    db.write(sa.delete(cells).where(of_campaign(campaign_id)))
    for table in (races, setups):
        db.write(sa.delete(table).where(table.c.campaign_id == campaign_id))


def delete(db: Database, campaign_id: int) -> None:
    """Runs, read sets and files go too, unless another campaign uses them. What was reported is remembered.

    Those go in short steps, which let other campaigns go on. What an interruption leaves, the next deletion takes.
    """
    with db.transaction():
        its_read_sets = {one.read_set_id for one in read_sets.accepted_after(db, campaign_id).values()}
        clear(db, campaign_id)
        db.write(sa.delete(campaigns).where(campaigns.c.id == campaign_id))
        for table in OWNED:
            owner = table.c.campaign_id
            db.write(sa.delete(table).where(owner.not_in(EXISTING), owner != OF_THE_STORE))
        questions.withdraw(db, questions.submitter_of(campaign_id))
    _delete_unused_runs(db)
    _delete_unused_read_sets(db, its_read_sets)
    files.delete_unused(db)
    if not db.is_postgres:
        _forget_past_workers(db)


def _delete_unused_runs(db: Database) -> None:
    ownerless = sa.select(r.id).where(r.campaign_id.not_in(EXISTING))
    unused = sorted(db.scalars(ownerless.except_(sa.select(cells.c.run_id))))
    for number, batch in enumerate(batches(unused, RUNS_AT_ONCE)):
        time.sleep(TURN if number else 0)
        adopted = sa.select(cells.c.run_id).where(cells.c.run_id.between(batch[0], batch[-1]))
        still_unused = ownerless.where(r.id.between(batch[0], batch[-1])).except_(adopted)
        with db.transaction():
            if db.is_postgres:
                db.scalar(sa.select(sa.func.pg_advisory_xact_lock(RUNS_LOCK)))
            db.write(sa.delete(runs).where(r.id.in_(still_unused)))


def _delete_unused_read_sets(db: Database, its_own: Collection[int]) -> None:
    """Another that nothing refers to may be that of a run which is just ending, so it waits until none is."""
    s = schema.read_sets.c
    # Looked for before the lock is taken, since it takes long. A new run's read set is accepted first.
    used = {
        key for pair in db.rows(sa.select(r.read_set_id, r.validator_read_set_id).distinct()) for key in pair
    }
    with db.transaction():
        read_sets.lock(db)
        used.update(db.scalars(sa.select(schema.accepted_read_sets.c.read_set_id)))
        for reported in db.scalars(sa.select(schema.reported_plans.c.read_set_ids)):
            used.update(reported or ())
        bases = {row.id: row.base for row in db.rows(sa.select(s.id, s.base))}
        unused = bases.keys() - used
        if db.scalar(ANY_RUN_MAY_END):
            unused &= {*its_own, *(bases.get(key) for key in its_own)}
        unused -= {base for key, base in bases.items() if key not in unused}
        for batch in batches(unused):
            db.write(sa.delete(schema.read_sets).where(s.id.in_(batch)))


def _forget_past_workers(db: Database) -> None:
    """On one machine, each `run` is a worker of its own. A cluster's workers belong to no campaign."""
    past = sa.select(workers.c.id).where(workers.c.state == WorkerState.LEFT)
    unknown = past.except_(sa.select(r.worker_id), sa.select(cells.c.worker_id))
    db.write(sa.delete(workers).where(workers.c.id.in_(unknown)))
