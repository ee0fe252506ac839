"""One connection to SQLite or Postgres, shared by a process's threads and opened again after an outage."""

import copy
import itertools
import os
import socket
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import sqlalchemy as sa
from sqlalchemy.exc import DatabaseError, DBAPIError, InterfaceError, OperationalError, SQLAlchemyError

from solverbench.errors import SolverbenchError
from solverbench.store import postgres_session, sqlite_file

if TYPE_CHECKING:
    from solverbench.settings.cluster_file import Cluster

    Row: TypeAlias = sa.Row[*tuple[Any, ...]]
else:
    Row = sa.Row

T = TypeVar("T")
READ_ONLY, NOT_PERMITTED = "25006", "42501"  # Postgres's codes; a server is read-only during a failover


class Outage(SolverbenchError):
    """The database did not answer. Whether the last statement took effect is unknown."""


class Prepared:
    """A statement that runs for every cell, and so goes straight to the driver. Its rows are the driver's too."""

    def __init__(self, db: "Database", statement: sa.UpdateBase) -> None:
        compiled: Any = statement.compile(db.engine, column_keys=[])
        fixed = [name for name in compiled.params if not compiled.binds[name].required]
        self._db, self._text, self._order = db, str(compiled), compiled.positiontup
        self._constants = {name: compiled.params[name] for name in fixed}
        dialect = db.engine.dialect
        self._converters = {}
        for name in compiled.params:
            if convert := compiled.binds[name].type.dialect_impl(dialect).bind_processor(dialect):
                self._converters[name] = convert

    def row(self, values: dict[str, Any]) -> tuple[Any, ...] | None:
        with self._db.driver() as driver:
            rows = driver.execute(self._text, self._parameters(values)).fetchall()
        return rows[0] if rows else None

    def write(self, values: dict[str, Any]) -> int:
        """Returns how many rows changed."""
        with self._db.driver() as driver:
            return driver.execute(self._text, self._parameters(values)).rowcount

    def _parameters(self, values: dict[str, Any]) -> dict[str, Any] | list[Any]:
        named = self._constants | values
        for name, convert in self._converters.items():
            named[name] = convert(named[name])
        return named if self._order is None else [named[name] for name in self._order]


class Database:
    def __init__(self, url: str | sa.URL, name: str, connect_args: Mapping[str, Any], **options: Any) -> None:
        self.name, self._connect_args = name, connect_args
        self.engine = sa.create_engine(
            url,
            connect_args=dict(connect_args),
            isolation_level="AUTOCOMMIT",
            poolclass=sa.NullPool,
            hide_parameters=True,
            **options,
        )
        self.is_postgres = self.engine.dialect.name == "postgresql"
        self.now: sa.ColumnElement[float] = sa.literal_column(
            "date_part('epoch', clock_timestamp())"
            if self.is_postgres
            else "((julianday('now') - 2440587.5) * 86400.0)",
            sa.Double,
        )
        self.is_pooled = False  # known once it has connected
        self._lock = threading.RLock()
        self._connection: sa.Connection | None = None
        self._in_transaction = False

    @classmethod
    def embedded(cls, path: Path) -> "Database":
        url = sa.URL.create("sqlite", database=str(path))
        return cls(url, str(path), sqlite_file.connect_args(path), module=sqlite_file.library())

    @classmethod
    def of_cluster(cls, cluster: "Cluster") -> "Database":
        url = sa.make_url(cluster.database_url)
        name = f"the database at {url.host}:{url.port or 5432}"
        return cls(url, name, cluster.connect_args(), use_native_hstore=False)

    def libpq_parameters(self) -> dict[str, Any]:
        """All with which it connects to Postgres, the password included."""
        given = self.engine.dialect.create_connect_args(self.engine.url)[1]
        return {key: value for key, value in given.items() if key != "context"} | dict(self._connect_args)

    @contextmanager
    def connection(self) -> Iterator[sa.Connection]:
        with self._lock:
            if self._connection is not None and self._connection.invalidated and not self._in_transaction:
                self.close()  # Ctrl-C landed inside a statement
            is_new = self._connection is None
            try:
                if is_new:
                    self._connect()
                    is_new = False
                assert self._connection is not None
                yield self._connection
            except DBAPIError as error:
                code, message = getattr(error.orig, "sqlstate", None), str(error.orig).partition("\n")[0]
                if code == NOT_PERMITTED:
                    raise SolverbenchError(
                        f"{self.name}: {message}; the role must own its database and the tables in it"
                    ) from None
                damaged = type(error) is DatabaseError and not self.is_postgres
                gone = isinstance(error, OperationalError | InterfaceError) or error.connection_invalidated
                if not (gone or damaged or code == READ_ONLY or is_new):
                    raise
                self.close()
                raise Outage(f"{self.name} cannot be used: {message}") from None

    def _connect(self) -> None:
        self._connection = self.engine.connect()
        if self.is_postgres:
            with self.driver() as driver:
                self.is_pooled = postgres_session.start(driver)

    @contextmanager
    def or_spare(self, patience: float) -> Iterator["Database"]:
        """This one, or a second for the block if other threads keep it for `patience` seconds, as behind a lock."""
        if self._lock.acquire(timeout=patience if self.is_postgres else -1):
            try:
                yield self
            finally:
                self._lock.release()
            return
        with copy.copy(self)._unconnected() as spare:
            yield spare

    def _unconnected(self) -> "Database":
        self._lock, self._connection, self._in_transaction = threading.RLock(), None, False
        return self

    @contextmanager
    def driver(self) -> Iterator[Any]:
        """The connection as sqlite3 or psycopg has it. Its errors are raised as those of `connection` are."""
        dialect = self.engine.dialect
        with self.connection() as connection:
            driver: Any = connection.connection.driver_connection
            try:
                yield driver
            except dialect.loaded_dbapi.Error as error:
                is_lost = dialect.is_disconnect(error, driver, None)
                raise DBAPIError.instance(
                    None,
                    None,
                    error,
                    dialect.loaded_dbapi.Error,
                    connection_invalidated=is_lost,
                    dialect=dialect,
                ) from error
            except (KeyboardInterrupt, SystemExit):
                self.close()  # it may have landed inside a statement
                raise

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[None]:
        with self.driver() as driver:
            if self._in_transaction:
                yield
                return
            driver.execute(self._begin(write))
            self._in_transaction = True
            try:
                yield
                driver.execute("COMMIT")
            except BaseException:
                self.close()  # which rolls back, whatever state the connection is in
                raise
            finally:
                self._in_transaction = False

    def _begin(self, write: bool) -> str:
        if self.is_postgres:
            return postgres_session.BEGIN_POOLED if self.is_pooled else postgres_session.BEGIN
        return "BEGIN IMMEDIATE" if write else "BEGIN"

    def rows(self, statement: sa.Executable, values: Any = None) -> Sequence[Row]:
        with self.connection() as connection:
            return connection.execute(statement, values).all()

    def row(self, statement: sa.Executable, values: Any = None) -> Row | None:
        return next(iter(self.rows(statement, values)), None)

    def scalars(self, statement: sa.Executable, values: Any = None) -> list[Any]:
        return [row[0] for row in self.rows(statement, values)]

    def scalar(self, statement: sa.Executable, values: Any = None) -> Any:
        return next(iter(self.scalars(statement, values)), None)

    def write(self, statement: sa.Executable, values: Any = None) -> int:
        """Returns how many rows changed."""
        with self.connection() as connection:
            return connection.execute(statement, values).rowcount

    def time(self) -> float:
        return self.scalar(sa.select(self.now))

    def upsert(self, table: sa.Table) -> Any:
        """An INSERT that takes an ON CONFLICT clause."""
        if self.is_postgres:
            from sqlalchemy.dialects import postgresql

            return postgresql.insert(table)
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)

    def copy(self, table: sa.Table, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Insert many rows without holding them all."""
        names = ", ".join(f'"{column}"' for column in columns)
        with self.transaction(), self.connection() as connection:
            if not self.is_postgres:
                statement = f"INSERT INTO {table.name} ({names}) VALUES ({', '.join('?' * len(columns))})"
                for batch in batches(rows, 10_000):
                    connection.exec_driver_sql(statement, list(map(tuple, batch)))
                return
            import psycopg

            cursor: Any = connection.connection.cursor()
            try:
                with cursor.copy(f"COPY {table.name} ({names}) FROM STDIN") as stream:
                    for row in rows:
                        stream.write_row(row)
            except psycopg.OperationalError as error:
                raise OperationalError("COPY", None, error) from None

    def sever(self) -> None:
        """From another thread: make the statement that waits for Postgres end in an Outage."""
        if (connection := self._connection) is None:
            return
        with suppress(OSError, SQLAlchemyError, self.engine.dialect.loaded_dbapi.Error):  # closed meanwhile
            driver: Any = connection.connection.driver_connection
            with socket.socket(fileno=os.dup(driver.fileno())) as line:
                line.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        with self._lock:
            connection, self._connection = self._connection, None
            if connection is not None:
                with suppress(DBAPIError):
                    connection.invalidate()
                    connection.close()

    def __enter__(self) -> "Database":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def batches(items: Iterable[T], size: int = 5000) -> Iterator[list[T]]:
    """Lists short enough to be the parameters of one statement."""
    rest = iter(items)
    while batch := list(itertools.islice(rest, size)):
        yield batch
