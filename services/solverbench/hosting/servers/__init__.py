"""A private Postgres and Redis, which need no root and no set-up."""

from solverbench.hosting.servers.private import PrivateServers
from solverbench.hosting.servers.tls import Tls

__all__ = ["PrivateServers", "Tls"]
