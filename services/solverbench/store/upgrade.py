"""Bringing a store's schema up to date, and refusing one from a newer release."""

from pathlib import Path

import sqlalchemy as sa

from solverbench import __version__
from solverbench.errors import SolverbenchError
from solverbench.store.database import Database
from solverbench.store.schema import REVISION

MIGRATION_LOCK = 0x736F6C76


def revision(db: Database) -> str | None:
    with db.connection() as connection:
        if not sa.inspect(connection).has_table("alembic_version"):
            return None
    return db.scalar(sa.text("SELECT version_num FROM alembic_version"))


def migrate(db: Database) -> None:
    if _is_current(db):
        return
    from alembic import command, config  # slow to import, and seldom needed

    settings = config.Config()
    settings.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
    with db.transaction(), db.connection() as connection:
        if db.is_postgres:
            db.scalar(sa.select(sa.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        settings.attributes["connection"] = connection
        command.upgrade(settings, "head")


def require_current(db: Database) -> None:
    """For a cluster's clients, which must not change the schema under its running services."""
    if revision(db) is None:
        migrate(db)
    elif not _is_current(db):
        raise SolverbenchError(
            f"{db.name} belongs to an older solverbench than this one ({__version__}); "
            "upgrade the head node first, or install its version here"
        )


def _is_current(db: Database) -> bool:
    found = revision(db)
    if found is not None and found > REVISION:
        raise SolverbenchError(
            f"{db.name} was written by a newer solverbench than this one ({__version__}); upgrade this one"
        )
    return found == REVISION
