"""A real Postgres and Redis for the tests, started the way `serve` starts them."""

import itertools
from dataclasses import replace

import pytest

from solverbench.hosting.servers import PrivateServers
from solverbench.hosting.servers.redis import DATABASES

numbers = itertools.count(1)


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    """Shared by a whole session. A test that stops a server starts it again, or calls `revive`."""
    with PrivateServers(tmp_path_factory.mktemp("servers")) as running:
        yield running


def fresh_cluster(servers, **settings):
    """A new empty database, and an empty Redis database of its own."""
    servers.revive()
    number = next(numbers)
    servers.postgres.create_database(f"test_{number}")
    cluster = replace(
        servers.cluster,
        database_url=f"{servers.cluster.database_url.rpartition('/')[0]}/test_{number}",
        broker_url=f"{servers.cluster.broker_url.rpartition('/')[0]}/{1 + number % (DATABASES - 1)}",
        **settings,
    )
    with cluster.redis() as client:
        client.flushdb()
    return cluster
