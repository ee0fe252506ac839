"""Shrinking Postgres's files. Only rewriting a table does that, and nobody can use the table meanwhile.

So while a campaign runs, a rewrite gets less time than any lease has left, and is undone if it needs more.
"""

import time

import sqlalchemy as sa

from solverbench.store.database import Database
from solverbench.store.records import CampaignState, CellState
from solverbench.store.schema import campaigns, cells, metadata

LEAST_WASTE = 128 * 2**10
QUICK_TO_REWRITE = 256 * 2**20  # a larger table is rewritten only to win this share of it:
LEAST_SHARE = 0.2
ROW_OVERHEAD = 32
LONGEST_HOLD_UP = 5.0
LOCK_PATIENCE = 0.5  # under Postgres's deadlock_timeout, so that of two who wait for each other, we give way
TRIES = 3
SIZES = sa.text("SELECT pg_table_size(:name), pg_total_relation_size(:name)")
PRIMARY_KEY = sa.text(
    "SELECT CAST(CAST(indexrelid AS regclass) AS text) FROM pg_index "
    "WHERE indrelid = CAST(:name AS regclass) AND indisprimary"
)
LEASE_LEFT = sa.select(sa.func.min(cells.c.lease_until)).where(cells.c.state == CellState.RUNNING)
ANY_ACTIVE = sa.select(sa.exists().where(campaigns.c.state == CampaignState.ACTIVE))


def size(db: Database) -> int:
    return sum(db.rows(SIZES, {"name": name})[0][1] for name in metadata.tables)


def shrink(db: Database) -> bool:
    """Returns whether every table that wastes space has given it back."""
    done = True
    for table in metadata.tables.values():
        if not _waste_is_over(db, table, LEAST_WASTE):
            continue
        # This holds nobody up. It frees the space for new rows, and cuts an empty end off the file.
        vacuum = sa.text(f"VACUUM (SKIP_LOCKED, ANALYZE) {table.name}")
        db.write(vacuum)
        if _is_worth_rewriting(db, table):
            done = _rewrite(db, table) and done
            db.write(vacuum)  # for the map of visible pages, by which counts are quick
    return done


def _waste_is_over(db: Database, table: sa.Table, least: float) -> bool:
    own, _ = db.rows(SIZES, {"name": table.name})[0]
    return own > least and own - _bytes_in_use(db, table) > least


def _is_worth_rewriting(db: Database, table: sa.Table) -> bool:
    own, with_indexes = db.rows(SIZES, {"name": table.name})[0]
    used = _bytes_in_use(db, table)
    if used < QUICK_TO_REWRITE:
        return with_indexes - used > LEAST_WASTE
    return own - used > LEAST_SHARE * own


def _bytes_in_use(db: Database, table: sa.Table) -> int:
    """A large value's stored size is in its row, so none is fetched."""
    sums = db.rows(
        sa.select(sa.func.count(), *(sa.func.sum(sa.func.pg_column_size(one)) for one in table.c))
    )[0]
    return ROW_OVERHEAD * sums[0] + sum(one or 0 for one in sums[1:])


def _rewrite(db: Database, table: sa.Table) -> bool:
    """CLUSTER is a VACUUM FULL that runs in a transaction, where its limits hold behind a pooler too."""
    from psycopg import errors

    index = db.scalar(PRIMARY_KEY, {"name": table.name})
    for _ in range(TRIES):
        with db.transaction(), db.driver() as driver:
            try:
                driver.execute(f"SET LOCAL lock_timeout = {int(1000 * LOCK_PATIENCE)}")
                if (seconds := _time_to_spare(db)) is None:
                    driver.execute("LOCK campaigns IN SHARE MODE")  # so that none starts
                    seconds = _time_to_spare(db)
                driver.execute(f"SET LOCAL statement_timeout = {int(1000 * (seconds or 0))}")
                driver.execute(f"CLUSTER {table.name} USING {index}")
                return True
            except (errors.QueryCanceled, errors.InsufficientPrivilege):
                return False
            except errors.LockNotAvailable:
                pass
        time.sleep(LOCK_PATIENCE)
    return False


def _time_to_spare(db: Database) -> float | None:
    """None if no campaign is active and no cell is running."""
    first_end = db.scalar(LEASE_LEFT)
    if first_end is not None:
        return max(0.001, min(LONGEST_HOLD_UP, (first_end - db.time()) / 3))
    return LONGEST_HOLD_UP if db.scalar(ANY_ACTIVE) else None
