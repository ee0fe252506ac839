"""Failures that do not count yet, and the workers that are known to run an algorithm soundly.

A held cell has its run, which is void: no other cell reuses it as it is. The cell leaves that state in one of
three ways. It counts, it is run again, or the campaign gives up on it.
"""

import json
from collections.abc import Collection, Sequence
from itertools import takewhile

import sqlalchemy as sa

from solverbench.store import runs as stored_runs
from solverbench.store.cells import of_algorithm, of_campaign
from solverbench.store.database import Database, batches
from solverbench.store.records import CellState, HeldCells, Phase, RunRecord
from solverbench.store.schema import cells, runs, setups, sound_workers
from solverbench_analysis.study import soundness

c, r, s, w = cells.c, runs.c, setups.c, sound_workers.c
LOOKED_AT = 200  # runs among which to find a quick sound one, or the start of a row of failures
IS_HELD = of_campaign(sa.bindparam("campaign"), [CellState.HELD])
GROUPS = (
    sa.select(c.worker_id, s.algorithm, sa.func.count(), sa.func.count(c.instance.distinct()))
    .add_columns(sa.func.count(c.setup_id.distinct()), sa.func.max(c.id))
    .join_from(cells, setups, s.id == c.setup_id)
    .where(IS_HELD)
    .group_by(c.worker_id, s.algorithm)
    .order_by(s.algorithm, c.worker_id)
)
SHOWN_AT = sa.select(w.shown_at).where(
    w.campaign_id == sa.bindparam("campaign"),
    w.worker_id == sa.bindparam("worker"),
    w.algorithm == sa.bindparam("algorithm"),
)


def mark_sound(db: Database, campaign_id: int, worker_id: int, algorithm: str) -> None:
    insert = db.upsert(sound_workers).values(
        campaign_id=campaign_id, worker_id=worker_id, algorithm=algorithm, shown_at=db.now
    )
    db.write(insert.on_conflict_do_nothing())


def sound_since(db: Database, campaign_id: int, worker_id: int, algorithm: str) -> float | None:
    return db.scalar(SHOWN_AT, {"campaign": campaign_id, "worker": worker_id, "algorithm": algorithm})


def doubt(db: Database, campaign_id: int, worker_id: int, algorithm: str) -> None:
    """The worker has to show again that it is sound."""
    chosen = [w.campaign_id == campaign_id, w.worker_id == worker_id, w.algorithm == algorithm]
    db.write(sa.delete(sound_workers).where(*chosen))


def forget(db: Database, campaign_id: int) -> None:
    db.write(sa.delete(sound_workers).where(w.campaign_id == campaign_id))


def groups(db: Database, campaign_id: int) -> list[HeldCells]:
    return [HeldCells._make(row) for row in db.rows(GROUPS, {"campaign": campaign_id})]


def campaigns_of(db: Database, worker_id: int) -> list[int]:
    """Those in which the worker has held cells."""
    query = sa.select(c.campaign_id).where(c.state == CellState.HELD, c.worker_id == worker_id)
    return db.scalars(query.distinct())


def is_sound(run: RunRecord, required: Collection[str]) -> bool:
    found = json.loads(run.measures or "{}") | {"objective": run.objective}
    return soundness.is_sound(run.status, run, found, required)


def sound_runs(db: Database, campaign_id: int, algorithm: str, required: Collection[str]) -> list[RunRecord]:
    """Some of the campaign's sound runs of this algorithm, wherever and whenever they were made. The quickest first."""
    done = stored_runs.TABLE.where(
        of_campaign(campaign_id, [CellState.DONE]), of_algorithm(campaign_id, algorithm), ~r.void
    )
    for statuses in (soundness.ALWAYS_SOUND, soundness.SOMETIMES_SOUND):
        found = map(RunRecord._make, db.rows(done.where(c.status.in_(statuses)).limit(LOOKED_AT)))
        if sound := [run for run in found if is_sound(run, required)]:
            return sorted(sound, key=lambda run: run.wall_time or 0.0)
    return []


def failures_in_a_row(
    db: Database,
    campaign_id: int,
    algorithm: str,
    required: Collection[str],
    *,
    worker_id: int | None,
    since: float = 0.0,
    most: int = LOOKED_AT,
) -> list[int]:
    """The cells whose failures have counted since the latest sound run, on this worker or on any."""
    query = (
        stored_runs.COLUMNS.select_from(runs.join(cells, c.id == r.id))
        .where(r.campaign_id == campaign_id, r.finished_at > since, c.state + "" == CellState.DONE)
        .where(of_algorithm(campaign_id, algorithm))
        .order_by(r.finished_at.desc(), r.id.desc())
        .limit(most)
    )
    if worker_id is not None:
        query = query.where(r.worker_id == worker_id)
    latest = map(RunRecord._make, db.rows(query))
    return [run.id for run in takewhile(lambda run: not is_sound(run, required), latest)]


def hold_again(db: Database, ids: Sequence[int]) -> None:
    """Take back failures that have counted. A race keeps those that it was told, until it starts again."""
    in_test = c.setup_id.in_(sa.select(s.id).where(s.phase == Phase.TEST))
    db.write(sa.update(runs).where(r.id.in_(ids)).values(void=True))
    db.write(sa.update(cells).where(c.id.in_(ids), in_test, c.used).values(state=CellState.HELD, status=None))


def count_those_of_sound_workers(db: Database, campaign_id: int) -> None:
    shown = sa.exists().where(
        w.campaign_id == campaign_id, w.worker_id == c.worker_id, w.algorithm == s.algorithm
    )
    query = sa.select(c.id).join_from(cells, setups, s.id == c.setup_id).where(IS_HELD, shown)
    for batch in batches(db.scalars(query, {"campaign": campaign_id})):
        with db.transaction():
            counted = db.scalars(_ending(c.id.in_(batch)).returning(c.id))
            db.write(sa.update(runs).where(r.id.in_(counted)).values(void=False))


def run_again(db: Database, campaign_id: int, group: HeldCells) -> None:
    """The failed runs stay under negated ids, so that a mended reading of their output reruns no solver."""
    theirs = [of_campaign(campaign_id, [CellState.HELD]), of_algorithm(campaign_id, group.algorithm)]
    reopen = sa.update(cells).where(*theirs, c.worker_id == group.worker_id)
    with db.transaction():
        ids = db.scalars(reopen.values(state=CellState.PENDING, run_id=None).returning(c.id))
        for batch in batches(ids):
            db.write(sa.delete(runs).where(r.id.in_([-cell for cell in batch])))
            db.write(sa.update(runs).where(r.id.in_(batch)).values(id=-r.id))


def record_unproven(db: Database, campaign_id: int, algorithm: str) -> None:
    """End the cells as the failures that they seem. Their runs stay void."""
    db.write(_ending(of_campaign(campaign_id, [CellState.HELD]), of_algorithm(campaign_id, algorithm)))


def set_aside(db: Database, campaign_id: int) -> None:
    """When the campaign stops: its held runs can be looked at, and no analysis uses them."""
    db.write(_ending(of_campaign(campaign_id, [CellState.HELD])).values(used=False))


def _ending(*chosen: sa.ColumnElement[bool]) -> sa.Update:
    status = sa.select(r.status).where(r.id == c.run_id).scalar_subquery()
    still_held = c.state + "" == CellState.HELD
    return sa.update(cells).where(*chosen, still_held).values(state=CellState.DONE, status=status)
