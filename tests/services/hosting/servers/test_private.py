"""One pair of servers' life: starts, deaths and restarts."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time

import psutil
import psycopg
import pytest

from solverbench.errors import InputError, SolverbenchError
from solverbench.hosting.servers import PrivateServers
from solverbench.hosting.servers.watchdog import running
from solverbench.settings.cluster_file import Cluster

OWNER = """
import sys
from solverbench.hosting.servers import PrivateServers
with PrivateServers(sys.argv[1]) as servers:
    print(servers.postgres.pid, servers.redis.pid, flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    closed = tmp_path_factory.mktemp("closed")
    closed.chmod(0o700)
    with PrivateServers(closed / 'Müller\'s "lab" 1') as servers:
        query(servers.cluster, "CREATE TABLE kept AS SELECT 42 AS answer")
    return servers.dir


def query(cluster, statement):
    with psycopg.connect(cluster.libpq_url, **cluster.connect_args()) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchone()[0] if cursor.description else None


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def family(*pids):
    return [one for pid in pids for one in (psutil.Process(pid), *psutil.Process(pid).children())]


def test_a_restart_keeps_data_secrets_and_the_users_settings(folder):
    file = folder / "cluster.toml"
    file.write_text(file.read_text() + "lease = 7  # a slow network\n")
    before = Cluster.load(file)
    with PrivateServers(folder) as servers:
        assert servers.cluster == before and before.lease == 7
        assert query(before, "SELECT answer FROM kept") == 42
        processes = family(servers.postgres.pid, servers.redis.pid)
    assert not any(map(running, processes))
    assert "a slow network" in file.read_text()
    with PrivateServers(folder, web_port=servers.web_port + 1):
        after = Cluster.load(file)
    assert after.lease == 7 and after.web_url != before.web_url and after.broker_url == before.broker_url


def test_a_second_owner_is_refused_and_disturbs_nothing(folder):
    with PrivateServers(folder) as servers:
        with (
            pytest.raises(InputError, match=f"already served by process {os.getpid()}"),
            PrivateServers(folder),
        ):
            pass
        assert servers.revive() == []


def test_killed_servers_are_revived_with_the_data_and_an_empty_queue(folder):
    with PrivateServers(folder) as servers:
        cluster = servers.cluster
        query(cluster, "CREATE TABLE fresh AS SELECT 1 AS one")
        cluster.redis().set("cell", 1)
        old = family(servers.postgres.pid, servers.redis.pid)
        old[1].suspend()  # a child that outlives Postgres holds its shared memory
        for server in (servers.postgres, servers.redis):
            os.kill(server.pid, signal.SIGKILL)
        wait_until(lambda: not servers.postgres.alive() and not servers.redis.alive())
        revived = []
        thread = threading.Thread(target=lambda: revived.extend(servers.revive()))
        thread.start()
        thread.join()
        assert revived == ["Postgres", "Redis"]
        assert query(cluster, "SELECT one FROM fresh") == 1
        assert cluster.redis().dbsize() == 0
        assert not any(map(running, old))
        frozen = psutil.Process(servers.redis.pid)
        frozen.suspend()
    assert not running(frozen)


@pytest.mark.parametrize("watchdogs_too", [False, True])
def test_a_killed_owner_leaves_nothing_in_the_way(folder, watchdogs_too):
    before = Cluster.load(folder / "cluster.toml")
    with subprocess.Popen([sys.executable, "-c", OWNER, folder], stdin=-1, stdout=-1, text=True) as owner:
        pids = [int(pid) for pid in owner.stdout.readline().split()]
        left = psutil.Process(owner.pid).children(recursive=True)
        if watchdogs_too:
            for child in psutil.Process(owner.pid).children():
                if child.pid not in pids:
                    child.kill()
        owner.kill()
    assert len(pids) == 2
    if not watchdogs_too:
        wait_until(lambda: not any(map(running, left)))
    with PrivateServers(folder) as servers:
        assert not any(map(running, left))
        assert servers.cluster == before
        assert query(before, "SELECT answer FROM kept") == 42


def test_a_taken_port_is_named_and_the_other_server_is_stopped(folder):
    port = int(Cluster.load(folder / "cluster.toml").broker_url.rpartition(":")[2].removesuffix("/0"))
    servers = PrivateServers(folder)
    taken = pytest.raises(SolverbenchError, match=f"Redis's port {port} is in use")
    with socket.create_server(("127.0.0.1", port)), taken, servers:
        pass
    assert not servers.postgres.alive()


def test_a_server_that_cannot_start_shows_its_log(folder):
    settings = folder / "postgres" / "data" / "postgresql.conf"
    text = settings.read_text()
    settings.write_text(text + "work_memory = 1\n")
    try:
        with (
            pytest.raises(SolverbenchError, match='(?s)did not start.*"work_memory"'),
            PrivateServers(folder),
        ):
            pass
    finally:
        settings.write_text(text)


def test_a_labs_own_cluster_file_is_not_overwritten(tmp_path):
    text = 'database_url = "postgresql://db.invalid/x"\nbroker_url = "redis://queue.invalid"\n'
    (tmp_path / "cluster.toml").write_text(text)
    with pytest.raises(InputError, match="holds cluster.toml but no servers.json"), PrivateServers(tmp_path):
        pass
    assert (tmp_path / "cluster.toml").read_text() == text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"listen": "localhost:8000"}, "`listen`.*with no port"),
        ({"listen": ""}, "`listen`.*is not a host"),
        ({"advertise": "head"}, "`advertise` needs `listen`"),
        ({"web_port": 80}, "web_port: 80 is not a port"),
        ({"web_port": 23456, "redis_port": 23456}, "a port of their own"),
    ],
)
def test_wrong_options_are_refused(tmp_path, options, message):
    with pytest.raises(InputError, match=message), PrivateServers(tmp_path, **options):
        pass
