"""Which read sets a campaign's runs have, and what it costs to make the stale ones again."""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from solverbench.store.cells import of_campaign
from solverbench.store.database import Database
from solverbench.store.read_sets import is_accepted
from solverbench.store.records import MIXED, CellState
from solverbench.store.schema import cells, runs, setups

c, r = cells.c, runs.c


class Cost(NamedTuple):
    cells: int
    seconds: float


def in_use(db: Database, campaign_id: int, with_void: bool = True) -> set[int]:
    """Of its solvers' runs and its validator's. A void run is a failure that has not counted."""
    pairs = sa.select(r.read_set_id, r.validator_read_set_id).join_from(cells, runs, r.id == c.run_id)
    if not with_void:
        pairs = pairs.where(~r.void)
    rows = db.rows(pairs.where(of_campaign(campaign_id)).distinct())
    return {read_set_id for row in rows for read_set_id in row if read_set_id is not None}


def stale_runs(db: Database, campaign_id: int, hardware_class: str, cells_of: int) -> dict[int, Cost]:
    """By read set, the latest run of each cell of `cells_of` for which the campaign accepts no run."""
    keys = sa.select(c.key).where(of_campaign(cells_of, [CellState.PENDING, CellState.DONE]))
    if cells_of == campaign_id:
        keys = keys.where(of_campaign(cells_of, [CellState.PENDING]))
    usable = sa.case((is_accepted(campaign_id, r.read_set_id), 1), else_=0)
    latest = (
        sa.select(sa.func.max(r.id))
        .where(
            r.key.in_(keys),
            sa.true() if hardware_class == MIXED else r.hardware_class == hardware_class,
            ~r.void,
        )
        .group_by(r.key)
        .having(sa.func.max(usable) == 0)
        .correlate(None)
    )
    query = sa.select(r.read_set_id, sa.func.count(), sa.func.sum(r.wall_time)).where(r.id.in_(latest))
    return {row[0]: Cost(row[1], row[2]) for row in db.rows(query.group_by(r.read_set_id))}


def done(db: Database, campaign_id: int, algorithm: str, instances: Collection[int] | None = None) -> Cost:
    """What a campaign has run of one algorithm, on some instances or on all."""
    its_setups = sa.select(setups.c.id).where(
        setups.c.campaign_id == campaign_id, setups.c.algorithm == algorithm
    )
    query = sa.select(c.instance, sa.func.count(), sa.func.sum(r.wall_time)).join_from(
        cells, runs, r.id == c.run_id
    )
    query = query.where(of_campaign(campaign_id, [CellState.DONE]), c.setup_id.in_(its_setups))
    rows = [row for row in db.rows(query.group_by(c.instance)) if instances is None or row[0] in instances]
    return Cost(sum(row[1] for row in rows), sum(row[2] for row in rows))
