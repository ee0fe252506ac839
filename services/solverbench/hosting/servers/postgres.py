"""The private Postgres."""

import shutil
import subprocess
from pathlib import Path

import psycopg
from psycopg import sql

from solverbench.errors import SolverbenchError
from solverbench.hosting.servers.account import Home
from solverbench.hosting.servers.programs import find_postgres
from solverbench.hosting.servers.server import LOOPBACK, Endpoint, Server

ROLE = "solverbench"
ADMIN = "solverbench_admin"

SETTINGS = {
    "max_connections": "2100",  # 2,000 workers of one slot, and the services
    "shared_buffers": "128MB",
    "unix_socket_directories": "",
    "password_encryption": "scram-sha-256",
    "fsync": "on",
    "synchronous_commit": "on",
    "jit": "off",
    "log_checkpoints": "off",
    "timezone": "UTC",
    # A worker that is cut off must not hold its connections and row locks for the system's two hours.
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
    "tcp_user_timeout": "25000",
}


class Postgres(Server):
    name = "Postgres"

    def __init__(
        self, home: Home, endpoint: Endpoint, password: str, admin_password: str, cache: Path | None
    ) -> None:
        super().__init__(home, endpoint)
        self._password = password
        self._admin_password = admin_password
        version = self.working_folder() / "PG_VERSION"
        self.programs = find_postgres(
            home.account, int(version.read_text()) if version.exists() else None, cache
        )

    def working_folder(self) -> Path:
        return self.home.path / "data"

    def prepare(self) -> list[str | Path]:
        if not self.working_folder().exists():
            self._initialise()
        # Nothing works in the folder any more, but the process id in here may be someone else's by now.
        (self.working_folder() / "postmaster.pid").unlink(missing_ok=True)
        tls = self.endpoint.tls
        rules = [f"host all {ADMIN} {LOOPBACK}/32 scram-sha-256"]
        rules += [
            f"hostssl all {ROLE} all scram-sha-256" if tls else f"host all {ROLE} {LOOPBACK}/32 scram-sha-256"
        ]
        settings = SETTINGS | {
            "listen_addresses": ",".join(self.endpoint.addresses),
            "port": str(self.endpoint.port),
            "hba_file": self.home.write("pg_hba.conf", "\n".join(rules) + "\n"),
            "ssl": "on" if tls else "off",
        }
        if tls:
            settings["ssl_cert_file"] = self.home.write("server.crt", tls.certificate.read_text())
            settings["ssl_key_file"] = self.home.write("server.key", tls.key.read_text())
        options = [f"--{key}={value}" for key, value in settings.items()]
        return [self.programs / "postgres", "-D", self.home.seen("data"), *options]

    def ready(self) -> bool:
        try:
            status = (self.working_folder() / "postmaster.pid").read_text().splitlines()
        except FileNotFoundError:
            return False
        return self.alive() and len(status) > 7 and status[7].strip() == "ready"  # as pg_ctl reads it

    def create_database(self, name: str) -> None:
        """Make the application's role and a database that it owns, unless they exist."""
        with self.admin() as admin:
            role, database = sql.Identifier(ROLE), sql.Identifier(name)
            known = admin.execute("SELECT FROM pg_roles WHERE rolname = %s", [ROLE]).rowcount
            # Hashed here, so that no server log can hold the password.
            hashed = admin.pgconn.encrypt_password(self._password.encode(), ROLE.encode(), b"scram-sha-256")
            statement = "ALTER ROLE {} LOGIN PASSWORD {}" if known else "CREATE ROLE {} LOGIN PASSWORD {}"
            admin.execute(sql.SQL(statement).format(role, hashed.decode()))
            if not admin.execute("SELECT FROM pg_database WHERE datname = %s", [name]).rowcount:
                admin.execute(sql.SQL("CREATE DATABASE {} OWNER {}").format(database, role))

    def admin(self) -> psycopg.Connection:
        """A superuser's connection, which is accepted on loopback only."""
        try:
            return psycopg.connect(
                host=LOOPBACK,
                port=self.endpoint.port,
                user=ADMIN,
                password=self._admin_password,
                dbname="postgres",
                sslmode="disable",
                connect_timeout=30,
                autocommit=True,
            )
        except psycopg.OperationalError as error:
            raise SolverbenchError(f"the Postgres in {self.home.path} cannot be reached: {error}") from None

    def _initialise(self) -> None:
        """Made beside its place and then moved, so that an interrupted start leaves no half a database."""
        new = self.home.path / "new"
        shutil.rmtree(new, ignore_errors=True)
        command: list[str | Path] = [self.programs / "initdb", "-D", self.home.seen("new"), "-U", ADMIN]
        command += ["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--data-checksums"]
        command += ["--pwfile", self.home.write("password", self._admin_password)]
        try:
            done = subprocess.run(command, capture_output=True, text=True, **self.home.options())
        finally:
            (self.home.path / "password").unlink()
        if done.returncode:
            raise SolverbenchError(
                f"Postgres could not be set up in {self.home.path}:\n{done.stderr.strip()}"
            )
        new.rename(self.working_folder())
