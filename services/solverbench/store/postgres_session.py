"""What a connection to Postgres needs, which depends on whether a pooler such as PgBouncer stands in between."""

from typing import Any

SETTINGS = (
    "idle_in_transaction_session_timeout = '60s'",  # a frozen client must not hold its locks for long
    "jit = off",  # compiling our short queries costs more than it saves
    "extra_float_digits = 1",  # or numbers would be rounded on their way back
)
# Whatever the server's default: whoever has waited for a lock must see what its holder wrote.
BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"
BEGIN_POOLED = "; ".join([BEGIN, *(f"SET LOCAL {setting}" for setting in SETTINGS)])


def start(driver: Any) -> bool:
    """Set up a new psycopg connection. Returns whether it goes through a pooler.

    A pooler gives each transaction to any of its connections, which other clients use too. So nothing may
    outlast a transaction there, neither a setting nor a prepared statement. It is known by the process id
    that it makes up for its clients, which is not that of the process that runs their statements.
    """
    (process,) = driver.execute("SELECT pg_backend_pid()").fetchone()
    if process != driver.info.backend_pid:
        driver.prepare_threshold = None
        return True
    driver.execute("; ".join(f"SET {setting}" for setting in SETTINGS))
    return False
