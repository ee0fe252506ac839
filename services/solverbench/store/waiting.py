"""Waiting for a database that is not up yet, as when a whole lab starts at once."""

import logging
import math
import random
import time
from collections.abc import Callable
from typing import TypeVar

from solverbench.store import connections
from solverbench.store.database import Database, Outage
from solverbench.store.suitability import require_suitable

log = logging.getLogger(__name__)
T = TypeVar("T")

PAUSE, LONGEST_PAUSE = 0.5, 10.0
UNTRUSTED_PATIENCE = 1.0  # it may have come up between our two looks
UNEXPLAINED_PATIENCE = 60.0


def await_database(db: Database, first_use: Callable[[Database], T], patience: float = math.inf) -> T:
    """Raises Outage if the server refuses us, and SolverbenchError if it is not fit to hold results."""
    wait = _Wait(db, patience)
    while True:
        try:
            require_suitable(db)
            return first_use(db)
        except Outage as error:
            wait.after(error)


class _Wait:
    def __init__(self, db: Database, patience: float) -> None:
        self.db, self.deadline = db, time.monotonic() + patience
        self._said, self._pause = "", PAUSE
        self._cause: object = None
        self._cause_since = 0.0

    def after(self, error: Outage) -> None:
        """Pause, or raise the error if that would not help."""
        from solverbench.store.refusals import Cause, diagnose  # a local store needs no psycopg

        cause, now = diagnose(self.db.libpq_parameters()), time.monotonic()
        if cause != self._cause:
            self._cause, self._cause_since, self._pause = cause, now, PAUSE
        if cause is Cause.FULL:
            error = Outage(f"{error} (it is out of connections: {connections.WAY_OUT})")
            self._pause = min(self._pause * random.uniform(1, 1.5), LONGEST_PAUSE)  # so as not to mob it
        limits = {
            Cause.REFUSED: 0,
            Cause.UNTRUSTED: UNTRUSTED_PATIENCE,
            Cause.UNEXPLAINED: UNEXPLAINED_PATIENCE,
        }
        if now >= min(self.deadline, self._cause_since + limits.get(cause, math.inf)):
            raise error from None
        if str(error) != self._said and cause is not Cause.UNTRUSTED:
            self._said = str(error)
            log.warning("%s; waiting for it", error)
        time.sleep(min(self._pause, self.deadline - now))
