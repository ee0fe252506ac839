"""The server's supply of connections. Workers leave some, or nobody could submit, watch or conclude a campaign."""

import logging
import math
import random
import time

import sqlalchemy as sa

from solverbench.store import leaders, workers
from solverbench.store.database import Database, Outage

log = logging.getLogger(__name__)

FOR_COMMANDS = 4  # and for the referee's verdicts and reports
FOR_A_SERVICE = 3  # that has yet to start
SERVICES = ("coordinator", "referee")
FIRST_PAUSE, LONGEST_PAUSE = 1.25 * workers.HEARTBEAT, 30.0
# Under the least of three limits: the server's, the database's and the role's. A limit of -1 is none.
FREE = sa.text("""
WITH clients AS (SELECT datname, usename FROM pg_stat_activity WHERE datname IS NOT NULL AND usename IS NOT NULL)
SELECT least(
    current_setting('max_connections')::int
        - current_setting('superuser_reserved_connections')::int
        - coalesce(current_setting('reserved_connections', true)::int, 0)
        - (SELECT count(*) FROM clients),
    (SELECT nullif(datconnlimit, -1) FROM pg_database WHERE datname = current_database())
        - (SELECT count(*) FROM clients WHERE datname = current_database()),
    (SELECT nullif(rolconnlimit, -1) FROM pg_roles WHERE rolname = session_user)
        - (SELECT count(*) FROM clients WHERE usename = session_user)
)
""")
WAY_OUT = (
    "raise max_connections or the role's CONNECTION LIMIT, run fewer and larger workers, or use PgBouncer"
)


def free(db: Database) -> int | None:
    """How many more the server would give. None where that is not known, as behind a pooler."""
    with db.connection():
        return db.scalar(FREE) if db.is_postgres and not db.is_pooled else None


def are_used_up(db: Database) -> bool:
    """If so, a worker that has fallen silent may only have been locked out."""
    return (left := free(db)) is not None and left <= 1


def await_turn(db: Database, patience: float = math.inf) -> None:
    """Return, connected, once a worker may keep this connection. While it waits, it holds none."""
    said, pause, has_waited = None, FIRST_PAUSE, False
    deadline = time.monotonic() + patience
    while True:
        try:
            shortage = _shortage(db)
        except Outage as error:
            shortage = str(error)
        if shortage is None and not has_waited:
            return
        if shortage and time.monotonic() >= deadline:
            raise Outage(shortage)
        # One that has waited looks twice, since the room may be that of running workers who are reconnecting.
        has_waited = shortage is not None
        if shortage and shortage != said:
            log.warning("%s; waiting for a connection", said := shortage)
        db.close()
        time.sleep((pause if shortage else FIRST_PAUSE) * random.uniform(1, 1.5))
        pause = min(1.5 * pause, LONGEST_PAUSE)


def _shortage(db: Database) -> str | None:
    alive = {name for name, leader in leaders.current_leaders(db).items() if leader.alive}
    kept = FOR_COMMANDS + FOR_A_SERVICE * len(set(SERVICES) - alive)
    if (left := free(db)) is None or left >= kept:
        return None
    return f"{db.name} is short of connections, and workers leave its last {kept} to commands and services ({WAY_OUT})"
