"""The lines in which the cells of a campaign with needs wait.

Each algorithm that needs something has a line of its own, and all others share one. An index leads to the head
of each, so no query passes over cells that wait for a seat. The cells of other campaigns have no line, and are
not in that index.
"""

from collections.abc import Mapping
from typing import NamedTuple

import sqlalchemy as sa

from solverbench.store.database import Database
from solverbench.store.records import CellState
from solverbench.store.schema import campaigns, cells, setups

c = cells.c
PLAIN = ""
LINE = sa.bindparam("line_name", type_=sa.Text)
# As a range, and in this order, so that no planner serves the query from cells_by_state.
IN_LINE, IN_ORDER = c.line.between(LINE, LINE), (c.line, c.position)
_PENDING = c.state == sa.literal_column("'pending'")
PENDING = sa.select(sa.func.count()).select_from(
    sa.select(c.id)
    .where(_PENDING, c.campaign_id == sa.bindparam("campaign"), IN_LINE)
    .order_by(*IN_ORDER)
    .limit(sa.bindparam("most"))
    .subquery()
)
UNDER_WAY = (
    sa.select(c.id, c.campaign_id, c.state, c.worker_id, c.queued_at)
    .add_columns(sa.func.coalesce(c.hardware_class, campaigns.c.hardware_class), c.line, campaigns.c.needs)
    .join_from(cells, campaigns, campaigns.c.id == c.campaign_id)
    .where(c.state.in_([sa.literal_column("'queued'"), sa.literal_column("'running'")]), c.line > PLAIN)
)


class NeedyCell(NamedTuple):
    """A queued or running cell that needs something."""

    id: int
    campaign_id: int
    state: CellState
    worker_id: int | None  # of a queued cell that needs a device, the worker that it was sent to
    queued_at: float
    hardware_class: str
    needs: Mapping[str, int]


def set_needs(db: Database, campaign_id: int, needs: Mapping[str, Mapping[str, int]]) -> None:
    """A licence decides no result, so a campaign may be submitted again with other needs."""
    before = _needs_of(db, campaign_id)
    if before != needs:
        db.write(sa.update(campaigns).where(campaigns.c.id == campaign_id).values(needs=needs or None))
    if before.keys() != needs.keys():
        its = sa.update(cells).where(c.state.in_(CellState), c.campaign_id == campaign_id)
        line = sa.select(_line_of_setup(needs)).where(setups.c.id == c.setup_id).scalar_subquery()
        db.write(its.values(line=line if needs else None))


def of_setups(db: Database, campaign_id: int) -> dict[int, str]:
    """The line of each setup's cells. Empty in a campaign without needs."""
    if not (needs := _needs_of(db, campaign_id)):
        return {}
    query = sa.select(setups.c.id, _line_of_setup(needs)).where(setups.c.campaign_id == campaign_id)
    return {row[0]: row[1] for row in db.rows(query)}


def _needs_of(db: Database, campaign_id: int) -> Mapping[str, Mapping[str, int]]:
    return db.scalar(sa.select(campaigns.c.needs).where(campaigns.c.id == campaign_id)) or {}


def _line_of_setup(needs: Mapping[str, object]) -> sa.ColumnElement[str]:
    return sa.case((setups.c.algorithm.in_(needs), setups.c.algorithm), else_=PLAIN)


def pending(db: Database, campaign_id: int, line: str, most: int) -> int:
    """Counted no further than `most`."""
    return db.scalar(PENDING, {"campaign": campaign_id, "line_name": line, "most": most})


def under_way(db: Database) -> list[NeedyCell]:
    return [
        NeedyCell(cell, campaign, CellState(state), worker, queued_at, hardware_class, needs[line])
        for cell, campaign, state, worker, queued_at, hardware_class, line, needs in db.rows(UNDER_WAY)
    ]


def address(db: Database, workers: Mapping[int, int]) -> None:
    """Note the worker to which each of these queued cells is sent."""
    queued = sa.update(cells).where(c.id == sa.bindparam("cell"), c.state + "" == CellState.QUEUED)
    if values := [{"cell": cell, "worker": worker} for cell, worker in workers.items()]:
        db.write(queued.values(worker_id=sa.bindparam("worker")), values)
