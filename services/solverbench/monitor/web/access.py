"""Who may read the page: whoever has the token or, on plain loopback, the user who runs it."""

import base64
import hmac
import ipaddress
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from starlette.requests import Request

PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-real-ip", "via")
ESTABLISHED = "01"


@dataclass(frozen=True)
class Access:
    token: str | None
    local: bool  # it listens on loopback, with no TLS and no proxy in front

    def host_is_ours(self, request: Request) -> bool:
        """A foreign site can point its own name at 127.0.0.1, and would then read the page as the user."""
        host = request.headers.get("host", "")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        return not self.local or is_loopback(name)

    def admits(self, request: Request) -> bool:
        offered = _offered_token(request.headers.get("authorization", ""))
        if self.token and hmac.compare_digest(offered, self.token.encode()):
            return True
        direct = not any(name in request.headers for name in PROXY_HEADERS)
        return (
            self.local and direct and _owner(request.scope["client"], request.scope["server"]) == os.geteuid()
        )


def is_from_elsewhere(request: Request) -> bool:
    """Whether a browser says that another origin made the request: a site, a port of this host, or a report."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _offered_token(header: str) -> bytes:
    """A cookie would not do: a browser sends it to every port of the host, other users' servers included."""
    scheme, _, value = header.partition(" ")
    if scheme.lower() == "bearer":
        return value.strip().encode()
    try:
        return base64.b64decode(value).partition(b":")[2].strip()
    except ValueError:
        return b""


def _owner(client: tuple[str, int], server: tuple[str, int]) -> int | None:
    """The user at the other end of a loopback connection, from Linux's table of sockets."""
    for table, prefix in (
        ("tcp", b""),
        ("tcp6", b""),
        ("tcp6", bytes(10) + b"\xff\xff"),
    ):  # last: IPv4 in IPv6
        wanted = [_as_listed(prefix, *client), _as_listed(prefix, *server), ESTABLISHED]
        path = Path("/proc/net", table)
        for line in path.read_text().splitlines() if path.exists() else ():
            if (fields := line.split())[1:4] == wanted:
                return int(fields[7])
    return None


def _as_listed(prefix: bytes, host: str, port: int) -> str:
    packed = prefix + ipaddress.ip_address(host).packed
    words = (int.from_bytes(packed[at : at + 4], sys.byteorder) for at in range(0, len(packed), 4))
    return "".join(f"{word:08X}" for word in words) + f":{port:04X}"
