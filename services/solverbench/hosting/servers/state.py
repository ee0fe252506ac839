"""servers.json: the ports and secrets, chosen once, so that workers' copies of cluster.toml stay valid."""

import json
import secrets
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from solverbench.errors import InputError
from solverbench.hosting.servers.server import is_free
from solverbench.settings.cluster_file import write_private

# Below the range that the kernel lends to outgoing connections, which could take a port during a restart.
PORTS = range(20000, 32000)
PORT_KEYS = ("postgres_port", "redis_port", "web_port")
SECRET_KEYS = ("postgres_password", "admin_password", "redis_password", "web_token")


@dataclass(frozen=True, repr=False)
class State:
    postgres_port: int
    redis_port: int
    web_port: int
    postgres_password: str
    admin_password: str
    redis_password: str
    web_token: str


def ensure_state(path: Path, addresses: tuple[str, ...], ports: dict[str, int]) -> State:
    """The stored state, or a new one. `ports` are the user's own choices, and are remembered."""
    stored = _load(path) if path.exists() else None
    state = replace(stored or _generate(addresses), **ports)  # type: ignore[arg-type]
    for key in PORT_KEYS:
        port = getattr(state, key)
        if type(port) is not int or not 1024 <= port <= 65535:
            raise InputError(f"{path}: {key}: {port!r} is not a port from 1024 to 65535")
    if len({getattr(state, key) for key in PORT_KEYS}) < len(PORT_KEYS):
        raise InputError(f"{path}: Postgres, Redis and the web page each need a port of their own")
    if state != stored:
        write_private(path, json.dumps(asdict(state), indent=2) + "\n")
    return state


def _load(path: Path) -> State:
    try:
        return State(**json.loads(path.read_text()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}: damaged ({error}); mend it or put back a copy") from None


def _generate(addresses: tuple[str, ...]) -> State:
    while True:
        first = secrets.choice(PORTS)
        if all(is_free(address, first + step) for address in addresses for step in range(3)):
            return State(first, first + 1, first + 2, *(secrets.token_hex(24) for _ in SECRET_KEYS))
