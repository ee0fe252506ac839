"""The results of a setup's cells, beside the output that they were read from."""

import json
from collections.abc import Iterator
from typing import NamedTuple

import sqlalchemy as sa

from solverbench.store.cells import of_campaign
from solverbench.store.database import Database, batches
from solverbench.store.records import CellState
from solverbench.store.schema import cells, runs
from solverbench_worker.records.execution import Execution

c, r = cells.c, runs.c
BATCH = 50  # a run's output can be large


class ReadRun(NamedTuple):
    execution: Execution
    status: str
    objective: float | None
    answer: str | None
    measures: dict[str, float]


def of_setup(db: Database, campaign_id: int, setup_id: int) -> Iterator[ReadRun]:
    query = sa.select(r.execution, r.status, r.objective, r.answer, r.measures)
    for batch in batches(db.scalars(_run_ids(campaign_id, setup_id)), BATCH):
        for stored, status, objective, answer, measures in db.rows(query.where(r.id.in_(batch))):
            yield ReadRun(
                Execution.from_bytes(stored), status, objective, answer, json.loads(measures or "{}")
            )


def confirm(db: Database, campaign_id: int, setup_id: int, reading: bytes) -> None:
    """Record that this reading gives the stored results, and is the one for the cells to come."""
    db.write(sa.update(runs).where(r.id.in_(_run_ids(campaign_id, setup_id))).values(reading=reading))
    db.write(sa.update(cells).where(of_campaign(campaign_id), c.setup_id == setup_id).values(reading=reading))


def _run_ids(campaign_id: int, setup_id: int) -> sa.Select[tuple[int]]:
    done = of_campaign(campaign_id, [CellState.DONE])
    return sa.select(c.run_id).where(done, c.setup_id == setup_id, c.run_id.is_not(None))
