"""The page's one connection to the database, which must never leave a visitor waiting for a server that is gone."""

import math
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from solverbench.monitor import lookup
from solverbench.monitor.snapshot import Snapshot, snapshot
from solverbench.store.database import Database, Outage
from solverbench.store.watchdog import watched

T = TypeVar("T")
FRESH = 0.5
LONGEST_READ = 30.0  # as when a table is locked
RECONNECTION = 1.0


class Link:
    """During an outage one thread tries to connect, and every request is told at once what it last heard."""

    def __init__(self, db: Database) -> None:
        self._db, self._turn = db, threading.RLock()
        self._outage: str | None = None
        self._last: Snapshot | None = None
        self._stale_at = 0.0

    def read(self, work: Callable[[Database], T]) -> T:
        with self._turn:
            began = time.monotonic()
            try:
                return self._use(work, LONGEST_READ)
            except Outage:
                if self._outage or time.monotonic() - began > LONGEST_READ:
                    raise
            return self._use(work, LONGEST_READ)  # only the connection was old, as after a restart

    def write(self, work: Callable[[Database], T]) -> T:
        """Tried once, since it may have taken effect."""
        self.read(Database.time)
        with self._turn:
            return self._use(work, math.inf)

    def snapshot(self) -> Snapshot:
        """Shared by all who watch, so that viewers cannot slow the work."""
        with self._turn:
            if self._last is None or time.monotonic() > self._stale_at:
                began = time.monotonic()
                self._last = self.read(lambda db: snapshot(db, lookup.current(db, every=False)))
                self._stale_at = time.monotonic() + min(5, max(FRESH, 5 * (time.monotonic() - began)))
            return self._last

    def forget_snapshot(self) -> None:
        with self._turn:
            self._last = None

    def _use(self, work: Callable[[Database], T], longest: float) -> T:
        if (outage := self._outage) is not None:
            raise Outage(outage)
        began = time.monotonic()
        try:
            with watched(self._db, longest):
                return work(self._db)
        except Outage as error:
            self._outage, self._last = str(error), None
            reconnecting = threading.Thread(target=self._reconnect, daemon=True)
            reconnecting.start()
            if time.monotonic() - began < RECONNECTION:
                reconnecting.join(RECONNECTION)
            raise

    def _reconnect(self) -> None:
        while True:
            try:
                with watched(self._db):
                    self._db.time()
            except Outage as error:
                self._outage = str(error)
                time.sleep(RECONNECTION)
            else:
                self._outage = None
                return
