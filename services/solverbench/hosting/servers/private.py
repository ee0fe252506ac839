"""A cluster's folder, with the Postgres and Redis that live in it."""

import fcntl
import logging
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from solverbench.errors import InputError
from solverbench.hosting.servers.account import Account, Home
from solverbench.hosting.servers.network import choose_network
from solverbench.hosting.servers.postgres import ROLE, Postgres
from solverbench.hosting.servers.redis import Redis
from solverbench.hosting.servers.server import LOOPBACK, Endpoint
from solverbench.hosting.servers.shared_folder import LOCAL_FOLDER, guard_against_other_machines
from solverbench.hosting.servers.state import State, ensure_state
from solverbench.hosting.servers.tls import Tls, ensure_certificates
from solverbench.settings.cluster_file import Cluster, read_table, settings

log = logging.getLogger(__name__)

DATABASE = "solverbench"


class PrivateServers:
    """Entering starts both servers and then writes `dir/cluster.toml`. Leaving stops them and keeps the data.

    `listen` is an address or name of this machine, or 0.0.0.0, and turns TLS on. `advertise` is the host that
    workers are told, where that differs. Without `write_file`, the owner calls `write_cluster_file` once ready.
    """

    cluster: Cluster  # as written to cluster.toml
    local: Cluster  # the same over loopback, for services on this machine
    postgres: Postgres
    redis: Redis
    tls: Tls | None
    web_host: str  # the address for the page to bind
    web_port: int

    def __init__(
        self,
        dir: Path,
        listen: str | None = None,
        *,
        advertise: str | None = None,
        postgres_port: int | None = None,
        redis_port: int | None = None,
        web_port: int | None = None,
        cache: Path | None = None,
        write_file: bool = True,
    ) -> None:
        self.dir = Path(dir).resolve()
        self.cluster_file = self.dir / "cluster.toml"
        self._network = choose_network(listen, advertise)
        ports = {"postgres_port": postgres_port, "redis_port": redis_port, "web_port": web_port}
        self._ports = {key: port for key, port in ports.items() if port is not None}
        self._cache, self._write_file = cache, write_file
        self._stack = ExitStack()

    def __enter__(self) -> "PrivateServers":
        with ExitStack() as stack:
            self._claim_folder(stack)
            chosen = self._users_settings()
            network = self._network
            state = ensure_state(self.dir / "servers.json", network.addresses, self._ports)
            self.tls = ensure_certificates(self.dir / "tls", list(network.names)) if network.names else None
            self.web_host, self.web_port = network.addresses[0], state.web_port
            self.cluster = self._describe(state, network.host, chosen)
            self.local = self._describe(state, LOOPBACK, chosen)
            self._start(state, stack)
            if self._write_file:
                self.write_cluster_file()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def revive(self) -> list[str]:
        """Start again whichever server has died, and give the names of those."""
        dead = [server for server in (self.postgres, self.redis) if not server.alive()]
        for server in dead:
            log.warning("%s has stopped; starting it again (see %s)", server.name, server.log)
            server.start()
        return [server.name for server in dead]

    def _claim_folder(self, stack: ExitStack) -> None:
        try:
            self.dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = os.open(self.dir / "servers.lock", os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise InputError(f"{self.dir}: cannot be the cluster's folder: {error.strerror}") from None
        stack.callback(os.close, lock)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            owner = os.read(lock, 20).decode().strip()
            raise InputError(
                f"{self.dir}: already served by process {owner}; stop that one, or choose another folder"
            ) from None
        except OSError as error:
            raise InputError(f"{self.dir}: cannot be locked: {error.strerror}; {LOCAL_FOLDER}") from None
        guard_against_other_machines(self.dir, stack)
        os.ftruncate(lock, 0)
        os.write(lock, f"{os.getpid()}\n".encode())
        if not (self.dir / "servers.json").exists():
            for name in ("cluster.toml", "postgres", "redis", "tls"):
                if (self.dir / name).exists() and not (name == "cluster.toml" and self._only_settings()):
                    raise InputError(
                        f"{self.dir}: holds {name} but no servers.json, so serve did not make it; "
                        "put servers.json back, or choose another folder"
                    )

    def _only_settings(self) -> bool:
        return "database_url" not in read_table(self.cluster_file)

    def _users_settings(self) -> dict[str, Any]:
        return (
            settings(self.cluster_file, read_table(self.cluster_file)) if self.cluster_file.exists() else {}
        )

    def _describe(self, state: State, host: str, chosen: dict[str, Any]) -> Cluster:
        host = f"[{host}]" if ":" in host else host
        secure = "s" if self.tls else ""
        login = f"{ROLE}:{state.postgres_password}"
        return Cluster(
            database_url=f"postgresql+psycopg://{login}@{host}:{state.postgres_port}/{DATABASE}",
            broker_url=f"redis{secure}://:{state.redis_password}@{host}:{state.redis_port}/0",
            web_url=f"http{secure}://{host}:{state.web_port}",
            web_token=state.web_token,
            ca_certificate=self.tls.authority.read_text() if self.tls else None,
            **chosen,
        )

    def _start(self, state: State, stack: ExitStack) -> None:
        account = Account.for_servers(self.dir / "postgres")

        def place(name: str, port: int) -> tuple[Home, Endpoint]:
            home = Home(self.dir / name, account)
            stack.callback(home.close)
            return home, Endpoint(self._network.addresses, port, self.tls)

        self.postgres = Postgres(
            *place("postgres", state.postgres_port),
            state.postgres_password,
            state.admin_password,
            self._cache,
        )
        self.redis = Redis(*place("redis", state.redis_port), state.redis_password, self.local, self._cache)
        for server in (self.postgres, self.redis):
            stack.callback(server.stop)
            server.start()
        self.postgres.create_database(DATABASE)

    def write_cluster_file(self) -> None:
        """A file that already says the same is left as the user wrote it, comments included."""
        try:
            same = Cluster.load(self.cluster_file) == self.cluster
        except InputError:
            same = False
        if same:
            self.cluster_file.chmod(0o600)
        else:
            self.cluster.write(self.cluster_file)
