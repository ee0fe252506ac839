"""Giving up on a Postgres that hangs. Its machine still acknowledges every packet, so no socket would time out."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy.exc import DBAPIError

from solverbench.store.database import Database, Outage

PATIENCE = 5.0  # for the work, and then as long again for a second connection


@contextmanager
def watched(db: Database, longest: float = math.inf) -> Iterator[None]:
    """Raise Outage out of work that waits for a server which hangs, or that takes more than `longest` seconds.

    Slow work is told from a hung server by whether a second connection gets an answer.
    """
    if not db.is_postgres:
        yield
        return
    began, done, severed = time.monotonic(), threading.Event(), threading.Event()

    def watch() -> None:
        while not done.wait(PATIENCE):
            is_hung = time.monotonic() - began > longest or not _answers(db)
            if is_hung and not done.is_set():
                severed.set()
                db.sever()

    threading.Thread(target=watch, name="watchdog", daemon=True).start()
    try:
        yield
    except Outage:
        if severed.is_set():
            raise Outage(f"{db.name} has not answered for {time.monotonic() - began:.0f} s") from None
        raise
    finally:
        done.set()


def _answers(db: Database) -> bool:
    """A refusal is an answer too: a server with no connection to spare is still working on ours."""

    def ask() -> None:
        with suppress(DBAPIError), db.engine.connect() as connection:
            connection.exec_driver_sql("SELECT 1")

    asking = threading.Thread(target=ask, daemon=True)
    asking.start()
    asking.join(PATIENCE)
    return not asking.is_alive()
