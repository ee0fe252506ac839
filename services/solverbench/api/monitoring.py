"""What a store tells of campaigns that are under way."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from solverbench.api import notebook
from solverbench.errors import SolverbenchError
from solverbench.monitor import fleet, lookup
from solverbench.monitor.diagnosis.cluster import of_outage
from solverbench.monitor.diagnosis.trouble import Trouble
from solverbench.monitor.fleet import Worker
from solverbench.monitor.progress import Progress
from solverbench.monitor.snapshot import snapshot
from solverbench.store import campaigns
from solverbench.store.database import Database, Outage
from solverbench.store.watchdog import watched

T = TypeVar("T")


@dataclass(frozen=True)
class Status:
    """The progress of campaigns, and what is wrong. Only a cluster has `workers` and `services`."""

    campaigns: list[Progress]
    workers: list[Worker] | None = None
    services: dict[str, bool] | None = None
    troubles: list[Trouble] = field(default_factory=list)

    def _repr_html_(self) -> str:
        return notebook.card(
            f"{len(self.campaigns)} campaign(s)",
            *map(str, self.troubles),
            header=("id", "campaign", "state", "cells done", "of", "failed"),
            rows=((one.id, one.name, one.stage, one.done, one.total, one.failed) for one in self.campaigns),
        )


def status(db: Database, name: str | None, every: bool) -> Status:
    with diagnosing(db.is_postgres), watched(db):
        chosen = [lookup.find(db, name)] if name else lookup.current(db, every)
        if name and every:
            chosen = campaigns.named(db, chosen[0].name)
        found = snapshot(db, chosen)
    return Status(**vars(found)) if db.is_postgres else Status(found.campaigns, troubles=found.troubles)


def workers(db: Database) -> list[Worker]:
    with diagnosing(db.is_postgres), watched(db):
        return fleet.fleet(db)


@contextmanager
def diagnosing(on_cluster: bool) -> Iterator[None]:
    """Add to an outage of a cluster's database what to do about it."""
    try:
        yield
    except Outage as error:
        if on_cluster:
            raise Outage(f"{error}\n{of_outage(error).advice}") from None
        raise


def repeatedly(look: Callable[[], T]) -> Iterator[T | SolverbenchError]:
    """Look again and again, for ever. While the database does not answer, the error is yielded."""
    while True:
        began = time.monotonic()
        try:
            yield look()
        except Outage as error:
            yield error
        time.sleep(min(10, max(1, 10 * (time.monotonic() - began))))  # watching must not slow the work
