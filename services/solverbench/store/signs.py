"""What the diagnosis asks of the store beyond the counts: when work last moved, and failures that do not count."""

from collections.abc import Collection

import sqlalchemy as sa

from solverbench.store.cell_choice import of_campaign
from solverbench.store.counts import ENDED, ended_cells
from solverbench.store.database import Database
from solverbench.store.records import CellState, EndedCell, Phase
from solverbench.store.schema import NOT_OK, UNUSED, cells, runs, setups, workers
from solverbench_analysis.study.statuses import RunStatus

c, r = cells.c, runs.c


def oldest_queued(db: Database, campaign_id: int) -> dict[str | None, float]:
    """When the cell that has waited longest was queued, of those that any worker of a class can take.

    By class for a mixed campaign, and otherwise under None.
    """
    plain = [c.state == CellState.QUEUED, c.campaign_id == campaign_id, sa.func.coalesce(c.line, "") == ""]
    query = sa.select(c.hardware_class, sa.func.min(c.queued_at)).where(*plain).group_by(c.hardware_class)
    return {row[0]: row[1] for row in db.rows(query)}


def last_claim(db: Database, campaign_id: int) -> float:
    """0 if no cell has been claimed. It reads all of the campaign's cells."""
    return db.scalar(sa.select(sa.func.max(c.claimed_at)).where(of_campaign(campaign_id))) or 0.0


def productive_workers(db: Database, campaign_ids: Collection[int], since: float) -> set[int]:
    """The ids of those that have finished a run of these campaigns since then."""
    recent = sa.select(r.worker_id).where(r.campaign_id.in_(campaign_ids), r.finished_at > since)
    return set(db.scalars(recent.distinct()))


def replaced_workers(db: Database, ids: Collection[int]) -> set[int]:
    """Of these, the ones under whose name another has joined since they were last heard of."""
    w, later = workers.c, workers.alias("later").c
    successor = sa.exists().where(later.name == w.name, later.id > w.id, later.joined_at >= w.seen_at)
    return set(db.scalars(sa.select(w.id).where(w.id.in_(ids), successor)))


def uncounted_failures(db: Database, campaign_id: int, most: int, run: int | None = None) -> list[EndedCell]:
    """The failed runs that are held, or that were set aside when the campaign stopped. The latest first."""
    columns = [r.status if column is c.status else column for column in ENDED.selected_columns]
    query = ENDED.with_only_columns(*columns).where(c.campaign_id == campaign_id, r.void)
    if run is not None:
        query = query.where(c.run_id == run)
    query = query.order_by(c.id.desc()).limit(most)
    held = ended_cells(db, query.where(c.state == CellState.HELD))
    set_aside = ended_cells(db, query.where(c.state + "" == CellState.DONE, UNUSED))
    return (held + set_aside)[:most]


def set_aside_cells(db: Database, campaign_id: int) -> int:
    """The test cells whose failures were set aside when the campaign stopped. No other cell has taken their place."""
    other = cells.alias("other").c
    same = [other[name] == c[name] for name in ("campaign_id", "position", "setup_id", "instance", "seed")]
    replaced = sa.exists().where(other.state.in_(list(CellState)), *same, other.used)
    counted = ENDED.with_only_columns(sa.func.count()).where(c.campaign_id == campaign_id, UNUSED)
    return db.scalar(counted.where(r.void, setups.c.phase == Phase.TEST, ~replaced))


def lost_test_cells(db: Database, campaign_id: int) -> int:
    """Those that `retry` would run again."""
    lost = sa.and_(c.campaign_id == campaign_id, NOT_OK, c.status == RunStatus.LOST, c.used)
    counted = sa.select(sa.func.count()).join_from(cells, setups, setups.c.id == c.setup_id)
    return db.scalar(counted.where(lost, setups.c.phase == Phase.TEST))
