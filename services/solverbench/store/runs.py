"""Stored runs: their measurements, output and trajectories."""

import json
import math
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from solverbench.store import counts
from solverbench.store.cells import of_algorithm, of_campaign
from solverbench.store.database import Database, Row, batches
from solverbench.store.records import CellState, EndedCell, NewRun, RunOrigin, RunRecord, StoredRun
from solverbench.store.schema import cells, runs
from solverbench_analysis.study.statuses import RunStatus
from solverbench_worker.records.execution import Execution

c, r = cells.c, runs.c
POINT = struct.Struct("<3d")
MEASURED = (
    "wall_time",
    "cpu_time",
    "peak_memory",
    "exit_code",
    "wait_time",
    "steal_time",
    "swapped",
    "disturbed",
)
# A cell that is still to be read again has a run_id, but no result yet.
WITH_RUN = cells.outerjoin(runs, (r.id == c.run_id) & (c.state == CellState.DONE))
COLUMNS = sa.select(
    *(c.id, c.setup_id, c.instance, c.seed, c.status, c.used, c.key, c.position, c.cap),
    *(r.id.label("run"), r.objective, *(r[name] for name in MEASURED), r.answer),
    sa.func.coalesce(r.detail, c.fault).label("detail"),
    *(r.measures, r.code_hash, r.git_commit, r.worker_id, r.hardware_class, r.finished_at),
)
TABLE = COLUMNS.select_from(WITH_RUN)
ROWS_AT_ONCE = 1_000


@dataclass(frozen=True)
class RunSearch:
    """For each field that is not None, the values of which a cell must have one."""

    run_id: Sequence[int] | None = None
    setup_id: Sequence[int] | None = None
    instance: Sequence[int] | None = None
    seed: Sequence[int] | None = None
    status: Sequence[str] | None = None


def columns(run: NewRun, hardware_class: str) -> dict[str, object]:
    """The row that `Leases` inserts."""
    claim, code_hash, origin, execution, result, validator_read_set_id = run
    points = (POINT.pack(time, math.nan if n is None else n, value) for time, n, value in result.trajectory)
    return {
        "campaign_id": claim.campaign_id,
        "key": claim.key,
        "reading": claim.reading,
        "hardware_class": hardware_class,
        "code_hash": code_hash,
        **origin._asdict(),
        "validator_read_set_id": validator_read_set_id,
        **{name: getattr(execution, name) for name in MEASURED},
        "status": result.status,
        "objective": result.objective,
        "answer": storable(result.answer),
        "detail": storable(result.detail),
        "measures": json.dumps(result.measures) if result.measures else None,
        "trajectory": b"".join(points) or None,
        "execution": execution.to_bytes(),
    }


def storable(text: str | None) -> str | None:
    """Postgres takes neither NUL nor a lone surrogate, and a solver can print anything."""
    return text.replace("\0", "").encode(errors="replace").decode() if text else None


def get(db: Database, run_id: int) -> StoredRun | None:
    query = sa.select(r.execution, r.void, *(r[field] for field in RunOrigin._fields)).where(r.id == run_id)
    row = db.row(query)
    if row is None:
        return None
    return StoredRun(RunOrigin._make(row[2:]), Execution.from_bytes(row.execution), row.void)


def execution(db: Database, run_id: int) -> Execution | None:
    stored = db.scalar(sa.select(r.execution).where(r.id == run_id))
    return Execution.from_bytes(stored) if stored else None


def outcome(db: Database, run_id: int) -> tuple[str, str | None]:
    """Its status and detail."""
    (row,) = db.rows(sa.select(r.status, r.detail).where(r.id == run_id))
    return row.status, row.detail


def of_cells(db: Database, ids: Iterable[int]) -> list[RunRecord]:
    return [RunRecord._make(row) for batch in batches(ids) for row in db.rows(TABLE.where(c.id.in_(batch)))]


def _ended(campaign_id: int) -> sa.ColumnElement[bool]:
    started = (c.state == CellState.DONE) | (c.attempts > 0)
    return of_campaign(campaign_id, [CellState.DONE, CellState.CANCELLED]) & started


def table_length(db: Database, campaign_id: int) -> int:
    return db.scalar(sa.select(sa.func.count(c.id)).where(_ended(campaign_id)))


def table(db: Database, campaign_id: int) -> Iterator[Sequence[Row]]:
    """The run table in batches: every finished cell, and each cancelled one that had started.

    Rows have the fields of a RunRecord as the driver gives them, so a flag may be 0 or 1.
    """
    with db.transaction(write=False), db.connection() as connection:
        query = TABLE.where(_ended(campaign_id)).compile(connection, compile_kwargs={"literal_binds": True})
        if db.is_postgres:
            connection.exec_driver_sql(f"DECLARE run_table NO SCROLL CURSOR FOR {query}")
            while rows := connection.exec_driver_sql(f"FETCH {ROWS_AT_ONCE} FROM run_table").all():
                yield rows
        else:
            yield from connection.exec_driver_sql(str(query)).partitions(ROWS_AT_ONCE)


def trajectories(db: Database, run_ids: Iterable[int]) -> Iterator[tuple[int, bytes]]:
    for batch in batches(run_ids, 500):
        query = sa.select(r.id, r.trajectory).where(r.id.in_(batch), r.trajectory.is_not(None))
        yield from ((row.id, row.trajectory) for row in db.rows(query))


def search(db: Database, campaign_id: int, most: int, wanted: RunSearch) -> list[EndedCell]:
    """The finished cells that match, the furthest on in the run order first."""
    matches = [c[column].in_(values) for column, values in vars(wanted).items() if values is not None]
    query = counts.ENDED.where(of_campaign(campaign_id, [CellState.DONE]), *matches)
    return counts.ended_cells(db, query.order_by(c.position.desc()).limit(most))


def count_before(db: Database, campaign_id: int, moment: float) -> int:
    """The campaign's results whose solver had finished by then, whether or not they were read again since."""
    done = sa.select(sa.func.count()).select_from(WITH_RUN).where(of_campaign(campaign_id, [CellState.DONE]))
    return db.scalar(done.where(r.finished_at < moment))


def void(db: Database, campaign_id: int, algorithm: str) -> None:
    """Keep an algorithm's runs from being reused as they are, and likewise the crashes that they were read from."""
    theirs = [of_campaign(campaign_id, [CellState.DONE]), of_algorithm(campaign_id, algorithm)]
    failed = (r.id == c.run_id) | (r.status == RunStatus.CRASH)
    db.write(sa.update(runs).where(*theirs, r.key == c.key, failed).values(void=True))
