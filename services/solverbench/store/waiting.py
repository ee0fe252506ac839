"""Waiting for a database that is not up yet, as when a whole lab starts at once."""

import logging
import math
import time
from collections.abc import Callable
from typing import TypeVar

from solverbench.store.database import Database, Outage

log = logging.getLogger(__name__)
T = TypeVar("T")

# The server has answered, and waiting would not change its mind.
REFUSALS = ("authentication failed", "no password supplied", "does not exist", "pg_hba.conf", "certificate")


def await_database(db: Database, first_use: Callable[[Database], T], patience: float = math.inf) -> T:
    said, deadline = None, time.monotonic() + patience
    while True:
        try:
            return first_use(db)
        except Outage as error:
            if time.monotonic() > deadline or any(words in str(error) for words in REFUSALS):
                raise
            if str(error) != said:
                log.warning("%s; waiting for it", said := str(error))
        time.sleep(0.5)
