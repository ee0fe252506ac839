"""Why Postgres gives no connection. Its messages may be in any language, so only its error codes are read."""

import ctypes
import ctypes.util
import re
import select
import sys
import time
from enum import Enum, auto
from typing import Any

import psycopg
from psycopg import pq
from psycopg.conninfo import make_conninfo

PATIENCE = 10.0
CODES_ONLY = 3  # libpq's PQERRORS_SQLSTATE, under which it gives a server's error as "SEVERITY:  CODE"
CODE = re.compile(rb":  ([0-9A-Z]{5})$", re.MULTILINE)
TOO_MANY_CONNECTIONS, PROTOCOL_VIOLATION = "53300", "08P01"
# The classes for connection exceptions, lack of resources, operators' intervention, and system and internal errors.
PASSING_CLASSES = ("08", "53", "57", "58", "XX")
ADDRESS = ("host", "hostaddr", "port", "user", "dbname", "service", "connect_timeout")


class Cause(Enum):
    PASSING = auto()  # it is down, starting or out of reach, or all is well again
    FULL = auto()  # it has no connection left
    REFUSED = auto()  # it has answered, and waiting would not change its mind
    UNTRUSTED = auto()  # it is up, and our side broke off, as over its certificate
    UNEXPLAINED = (
        auto()
    )  # PgBouncer has one code for a wrong password, a full house and a server that is down


def diagnose(parameters: dict[str, Any]) -> Cause:
    """Connect once more, with libpq's `parameters`, and see what happens."""
    try:
        connection = pq.PGconn.connect_start(make_conninfo("", **parameters).encode())
    except psycopg.ProgrammingError:  # an option that libpq does not know
        return Cause.REFUSED
    try:
        _libpq().PQsetErrorVerbosity(ctypes.c_void_p(connection.pgconn_ptr), CODES_ONLY)
        if not _fails(connection):
            return Cause.PASSING
        codes = {code.decode() for code in CODE.findall(connection.error_message)}
        lacks_password = connection.needs_password
    finally:
        connection.finish()
    # There is a code for each address, and for each try with and without TLS. One hope is enough.
    if TOO_MANY_CONNECTIONS in codes:
        return Cause.FULL
    if any(code.startswith(PASSING_CLASSES) for code in codes - {PROTOCOL_VIOLATION}):
        return Cause.PASSING
    if lacks_password or codes - {PROTOCOL_VIOLATION}:
        return Cause.REFUSED
    if codes:
        return Cause.UNEXPLAINED
    return Cause.UNTRUSTED if _is_up(parameters) else Cause.PASSING


def _fails(connection: pq.abc.PGconn) -> bool:
    """False also if it gets no answer in time."""
    deadline, status = time.monotonic() + PATIENCE, int(pq.PollingStatus.WRITING)
    while connection.status not in (pq.ConnStatus.OK, pq.ConnStatus.BAD):
        poll = select.poll()
        poll.register(
            connection.socket, select.POLLIN if status == pq.PollingStatus.READING else select.POLLOUT
        )
        if not poll.poll(max(0, deadline - time.monotonic()) * 1000):
            return False
        status = connection.connect_poll()
    return connection.status == pq.ConnStatus.BAD


def _is_up(parameters: dict[str, Any]) -> bool:
    """Asked without TLS, and so with no password, not even one from the environment or from ~/.pgpass."""
    address = {key: parameters[key] for key in ADDRESS if key in parameters}
    plain = make_conninfo("", **address, sslmode="disable", password="", passfile="/nonexistent")
    return pq.PGconn.ping(plain.encode()) == pq.Ping.OK


def _libpq() -> ctypes.CDLL:
    """The copy that psycopg uses. It does not wrap the call that we need, and gives `pgconn_ptr` for such cases."""
    if pq.__impl__ == "python":
        return ctypes.CDLL(ctypes.util.find_library("pq"))
    return ctypes.CDLL(sys.modules[f"psycopg_{pq.__impl__}.pq"].__file__)
