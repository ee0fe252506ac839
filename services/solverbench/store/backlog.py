"""The cells that wait for a slot, as whoever starts workers sees them."""

from typing import NamedTuple

import sqlalchemy as sa

from solverbench.store.cells import of_campaign
from solverbench.store.database import Database
from solverbench.store.records import CellState, SteppedAside, WorkerState
from solverbench.store.schema import allocations, cells, setups, sound_workers, workers
from solverbench.store.workers import SILENCE

a, c, w = allocations.c, cells.c, workers.c


class BacklogCell(NamedTuple):
    algorithm: str
    instance: int
    cap: float | None
    needs_seconds: float | None
    hardware_class: str | None  # in a mixed campaign
    state: str


def waiting(db: Database, campaign_id: int, most: int) -> list[BacklogCell]:
    """Up to `most` of each state, in the run order.

    A cell whose twin is running waits for that run. A failure that a worker held, and left, waits for another worker.
    """
    twins = cells.alias("twins").c
    running = sa.select(twins.key).where(twins.state == CellState.RUNNING)
    heard = sa.select(w.id).where(w.state != WorkerState.LEFT, w.seen_at > db.now - SILENCE)
    conditions = {
        CellState.QUEUED: sa.true(),
        CellState.HELD: c.worker_id.not_in(heard),
        CellState.PENDING: c.key.not_in(running),
    }
    query = sa.select(setups.c.algorithm, *(c[name] for name in BacklogCell._fields[1:]))
    query = query.join_from(cells, setups, setups.c.id == c.setup_id).order_by(c.position).limit(most)
    found: list[BacklogCell] = []
    for state, condition in conditions.items():
        found += map(BacklogCell._make, db.rows(query.where(of_campaign(campaign_id, [state]), condition)))
    return found


def beyond_jobs(db: Database, job_name: str, stepped: list[SteppedAside]) -> dict[str | None, SteppedAside]:
    """Of a campaign's, by algorithm: one for which a worker in these jobs stepped aside, and which none has run."""
    if not stepped:
        return {}
    theirs = sa.select(a.worker_id).where(a.job_name == job_name)
    barred = set(db.scalars(theirs.where(a.worker_id.in_({one.worker_id for one in stepped}))))
    s = sound_workers.c
    sound = sa.select(s.algorithm).where(s.campaign_id == stepped[0].campaign_id, s.worker_id.in_(theirs))
    shown = set(db.scalars(sound.where(s.worker_id.not_in(barred)).distinct()))
    unshown = (one for one in stepped if (one.algorithm not in shown if one.algorithm else not shown))
    return {one.algorithm: one for one in unshown if one.worker_id in barred}
