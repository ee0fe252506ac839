"""One look at the whole cluster, shared by all who watch, so that viewers cannot slow the work."""

import threading
import time
from dataclasses import dataclass

from solverbench.monitor import fleet, lookup
from solverbench.monitor.progress import Progress, progress
from solverbench.store.database import Database

FRESH = 0.5


@dataclass(frozen=True)
class Snapshot:
    campaigns: list[Progress]
    workers: list[fleet.Worker]
    services: dict[str, bool]


class Snapshots:
    def __init__(self, db: Database) -> None:
        self.db, self.lock = db, threading.Lock()
        self.last: Snapshot | None = None
        self.stale_at = 0.0

    def get(self) -> Snapshot:
        with self.lock:
            if self.last is None or time.monotonic() > self.stale_at:
                began, db = time.monotonic(), self.db
                campaigns = [progress(db, row, on_cluster=True) for row in lookup.current(db, every=False)]
                self.last = Snapshot(campaigns, fleet.fleet(db), fleet.services(db))
                self.stale_at = time.monotonic() + min(5, max(FRESH, 5 * (time.monotonic() - began)))
            return self.last
