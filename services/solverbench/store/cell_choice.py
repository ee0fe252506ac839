"""Choosing a campaign's cells by state. Apart from `cells`, whose imports would make `status` slow."""

from collections.abc import Sequence

import sqlalchemy as sa

from solverbench.store.records import CellState
from solverbench.store.schema import cells

c = cells.c
UNDER_WAY = (CellState.QUEUED, CellState.RUNNING)


def of_campaign(
    campaign_id: int | sa.BindParameter[int], states: Sequence[CellState] = tuple(CellState)
) -> sa.ColumnElement[bool]:
    """Naming the states lets the one index on cells serve every query."""
    return sa.and_(
        c.state.in_([sa.literal_column(f"'{state}'") for state in states]), c.campaign_id == campaign_id
    )
