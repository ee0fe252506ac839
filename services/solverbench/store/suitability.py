"""Refusing, before any work is done, a Postgres on which results would be lost or altered."""

import sqlalchemy as sa

from solverbench.errors import SolverbenchError
from solverbench.store.database import Database, Outage

# SQL_ASCII converts nothing, and so keeps our UTF-8 as it is.
ENCODINGS = ("UTF8", "SQL_ASCII")
SETTINGS = sa.text("SELECT current_setting('server_encoding'), current_setting('extra_float_digits')::int")


def require_suitable(db: Database) -> None:
    ((encoding, float_digits),) = db.rows(SETTINGS)
    if encoding not in ENCODINGS:
        raise SolverbenchError(
            f"{db.name} has the encoding {encoding}, which cannot hold all that solvers print or that files are "
            "called; ask for one made by CREATE DATABASE name OWNER role ENCODING 'UTF8' LOCALE 'C' TEMPLATE "
            "template0. deploy/backup.py moves what is already stored"
        )
    if float_digits < 1:  # behind a pooler, where we cannot set it ourselves
        raise SolverbenchError(
            f"{db.name} would round the stored numbers, since its extra_float_digits is {float_digits}; run "
            "ALTER ROLE CURRENT_USER SET extra_float_digits = 1 there, and have the pooler reconnect"
        )
    if db.is_pooled and _refuses_transaction(db) and _refuses_transaction(db):  # once may be an outage
        raise SolverbenchError(
            f"{db.name} is behind a pooler that allows no transactions; in PgBouncer, set pool_mode = transaction"
        )


def _refuses_transaction(db: Database) -> bool:
    db.time()
    try:
        with db.transaction():
            return False
    except Outage:
        return True
