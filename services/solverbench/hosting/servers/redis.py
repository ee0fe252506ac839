"""The private Redis. It keeps nothing: the coordinator refills an empty queue from the database."""

import json
from pathlib import Path

import redis

from solverbench.hosting.servers.account import Home
from solverbench.hosting.servers.programs import find_redis
from solverbench.hosting.servers.server import Endpoint, Server
from solverbench.settings.cluster_file import Cluster

DATABASES = 256
# With these, a client could write files or load code on this machine.
REMOVED_COMMANDS = ("CONFIG", "MODULE", "DEBUG", "REPLICAOF", "SLAVEOF", "SAVE", "BGSAVE", "BGREWRITEAOF")


class Redis(Server):
    name = "Redis"

    def __init__(
        self, home: Home, endpoint: Endpoint, password: str, local: Cluster, cache: Path | None
    ) -> None:
        super().__init__(home, endpoint)
        self._password = password
        self._local = local
        self.program = find_redis(home.account, endpoint.tls is not None, cache)

    def working_folder(self) -> Path:
        return self.home.path

    def prepare(self) -> list[str | Path]:
        lines = [
            f"bind {' '.join(self.endpoint.addresses)}",
            f"requirepass {self._password}",
            f"dir {_quoted(self.home.seen('.'))}",
            'save ""',
            "appendonly no",
            f"databases {DATABASES}",
            "tcp-keepalive 30",
            *(f'rename-command {command} ""' for command in REMOVED_COMMANDS),
        ]
        if tls := self.endpoint.tls:
            certificate = _quoted(self.home.write("server.crt", tls.certificate.read_text()))
            lines += [
                "port 0",
                f"tls-port {self.endpoint.port}",
                f"tls-cert-file {certificate}",
                f"tls-ca-cert-file {certificate}",
                f"tls-key-file {_quoted(self.home.write('server.key', tls.key.read_text()))}",
                "tls-auth-clients no",
            ]
        else:
            lines.append(f"port {self.endpoint.port}")
        return [self.program, self.home.write("redis.conf", "\n".join(lines) + "\n")]

    def ready(self) -> bool:
        try:
            with self._local.redis() as client:
                return bool(client.ping())
        except (redis.ConnectionError, redis.TimeoutError):
            return False


def _quoted(path: str) -> str:
    return json.dumps(path, ensure_ascii=False)
