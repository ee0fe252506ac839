"""Giving the space of deleted rows back to the disk, without holding up a campaign that is running.

What cannot be done in a moment is owed, and `catch_up` does it once nothing runs.
"""

import os
import time
from contextlib import suppress

import sqlalchemy as sa

from solverbench.store import campaigns, postgres_space, workers
from solverbench.store.database import Database, Outage

OWED = "space owed"  # a document of the store
INCREMENTAL = 2  # SQLite's number for this kind of auto_vacuum
PAGES_AT_ONCE = 5000
TURN = 0.15  # between steps. A writer that waits for SQLite tries every 0.1 s
QUICK_TO_COPY = 200 * 10**6


def size(db: Database) -> int:
    """The bytes on disk. Those of Postgres are its tables and indexes, without the server's write-ahead log."""
    if db.is_postgres:
        return postgres_space.size(db)
    paths = (f"{db.engine.url.database}{suffix}" for suffix in ("", "-wal", "-journal"))
    return sum(os.path.getsize(path) for path in paths if os.path.exists(path))


def give_back(db: Database) -> bool:
    """Returns False if some is still owed. Raises Outage if it cannot be done, as on a disk too full for a copy."""
    # Not owed meanwhile, or what fails for good would be tried for ever.
    campaigns.discard_document(db, campaigns.OF_THE_STORE, OWED)
    done = postgres_space.shrink(db) if db.is_postgres else _shrink_file(db)
    if not done:
        campaigns.save_document(db, campaigns.OF_THE_STORE, OWED, "")
    return done


def is_owed(db: Database) -> bool:
    return campaigns.document(db, campaigns.OF_THE_STORE, OWED) is not None


def catch_up(db: Database) -> None:
    """For when nothing runs."""
    with suppress(Outage):
        if is_owed(db):
            give_back(db)


def _shrink_file(db: Database) -> bool:
    free = _pragma(db, "freelist_count")
    if _pragma(db, "auto_vacuum") == INCREMENTAL:
        for done in range(0, free, PAGES_AT_ONCE):
            time.sleep(TURN if done else 0)
            _script(db, f"PRAGMA incremental_vacuum({PAGES_AT_ONCE})")
    else:
        # An older store is copied once, and no other process can write to it meanwhile.
        kept = (_pragma(db, "page_count") - free) * _pragma(db, "page_size")
        if kept > QUICK_TO_COPY and workers.classes_online(db):
            return False
        _script(db, "PRAGMA auto_vacuum=INCREMENTAL; VACUUM")
    return _empty_the_log(db)


def _empty_the_log(db: Database) -> bool:
    """Only then does the file shrink. It holds up writers while it waits for readers, so it waits briefly."""
    with db.connection():
        patience = _pragma(db, "busy_timeout")
        _pragma(db, "busy_timeout=2000")
        is_busy = _pragma(db, "wal_checkpoint(TRUNCATE)")
        _pragma(db, f"busy_timeout={patience}")
    return not is_busy


def _pragma(db: Database, words: str) -> int:
    return db.scalar(sa.text(f"PRAGMA {words}"))


def _script(db: Database, script: str) -> None:
    with db.driver() as driver:
        driver.executescript(script)
