"""What each `scale` is doing, for whoever wonders why no worker comes."""

import secrets
from dataclasses import asdict, dataclass, field

import sqlalchemy as sa

from solverbench.store.database import Database
from solverbench.store.schema import scalers

s = scalers.c
SILENCE = 45.0  # one that has not been heard of for this long is not counted on


@dataclass(frozen=True, kw_only=True)
class ScalerReport:
    max_jobs: int = 0
    pending: int = 0  # jobs that wait in the batch system's queue
    running: int = 0
    queue_reason: str | None = None  # the batch system's own, such as Priority
    trouble: str | None = None  # why jobs are refused or come to nothing; its first line stands alone
    retry_at: float | None = None
    unserved: dict[int, str] = field(default_factory=dict)  # by campaign: why no job is started for its cells


@dataclass(frozen=True, kw_only=True)
class ScalerRecord(ScalerReport):
    name: str
    silent: float  # seconds since it was last heard of
    stopped: bool  # it said goodbye

    @property
    def is_alive(self) -> bool:
        return not self.stopped and self.silent < SILENCE


def register(db: Database, name: str) -> str:
    """Returns the name of its jobs, which is always the same, and which no other cluster's have."""
    first = {
        "job_name": f"solverbench-{secrets.token_hex(4)}",
        "seen_at": db.now,
        "stopped": False,
        "report": {},
    }
    db.write(db.upsert(scalers).values(name=name, **first).on_conflict_do_nothing())
    return db.scalar(sa.select(s.job_name).where(s.name == name))


def report(db: Database, name: str, news: ScalerReport) -> None:
    db.write(
        sa.update(scalers).where(s.name == name).values(report=asdict(news), seen_at=db.now, stopped=False)
    )


def note_stopped(db: Database, name: str) -> None:
    db.write(sa.update(scalers).where(s.name == name).values(stopped=True))


def every(db: Database) -> list[ScalerRecord]:
    query = sa.select(s.name, s.stopped, s.report, (db.now - s.seen_at).label("silent")).order_by(s.name)
    records = []
    for row in db.rows(query):
        unserved = {int(campaign): why for campaign, why in row.report.get("unserved", {}).items()}
        said = row.report | {"unserved": unserved}
        records.append(ScalerRecord(name=row.name, silent=row.silent, stopped=row.stopped, **said))
    return records
