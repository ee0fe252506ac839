"""The part of a test grid that a sequential confirmation did not need."""

import sqlalchemy as sa

from solverbench.store.cells import in_phase, of_campaign
from solverbench.store.database import Database
from solverbench.store.records import CellState, Phase
from solverbench.store.schema import cells
from solverbench_analysis.study.statuses import RunStatus

c = cells.c
UNFINISHED = [state for state in CellState if state not in (CellState.DONE, CellState.CANCELLED)]


def first_open(db: Database, campaign_id: int) -> int | None:
    """The position of the first cell that has yet to end."""
    firsts = (sa.select(sa.func.min(c.position)).where(of_campaign(campaign_id, [one])) for one in UNFINISHED)
    return min((first for first in db.scalars(sa.union_all(*firsts)) if first is not None), default=None)


def withdraw(db: Database, campaign_id: int, position: int) -> None:
    """Cancel the unfinished cells from that position on. A running one ends when its lease is next renewed."""
    chosen = sa.update(cells).where(of_campaign(campaign_id, UNFINISHED), c.position >= position)
    db.write(chosen.values(state=CellState.CANCELLED, status=RunStatus.CANCELLED))


def restore(db: Database, campaign_id: int) -> int:
    """Make the withdrawn cells pending again. Returns how many there were."""
    withdrawn = [of_campaign(campaign_id, [CellState.CANCELLED]), in_phase(campaign_id, Phase.TEST)]
    return db.write(sa.update(cells).where(*withdrawn).values(state=CellState.PENDING, status=None))
