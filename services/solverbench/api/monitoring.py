"""What a store tells of campaigns that are under way."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from solverbench.api import notebook
from solverbench.errors import SolverbenchError
from solverbench.monitor import fleet, lookup
from solverbench.monitor.fleet import Worker
from solverbench.monitor.progress import Progress, progress
from solverbench.store import campaigns
from solverbench.store.database import Database, Outage

T = TypeVar("T")


@dataclass(frozen=True)
class Status:
    """The progress of campaigns. Only a cluster has `workers` and `services`."""

    campaigns: list[Progress]
    workers: list[Worker] | None = None
    services: dict[str, bool] | None = None

    def _repr_html_(self) -> str:
        return notebook.card(
            f"{len(self.campaigns)} campaign(s)",
            header=("id", "campaign", "state", "cells done", "of", "failed"),
            rows=((one.id, one.name, one.stage, one.done, one.total, one.failed) for one in self.campaigns),
        )


def status(db: Database, name: str | None, every: bool) -> Status:
    chosen = [lookup.find(db, name)] if name else lookup.current(db, every)
    if name and every:
        chosen = campaigns.named(db, chosen[0].name)
    found = [progress(db, campaign, db.is_postgres) for campaign in chosen]
    return Status(found, fleet.fleet(db), fleet.services(db)) if db.is_postgres else Status(found)


def repeatedly(look: Callable[[], T]) -> Iterator[T | SolverbenchError]:
    """Look again and again, for ever. While the database does not answer, the error is yielded."""
    while True:
        began = time.monotonic()
        try:
            yield look()
        except Outage as error:
            yield error
        time.sleep(min(10, max(1, 10 * (time.monotonic() - began))))  # watching must not slow the work
