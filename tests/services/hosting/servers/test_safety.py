"""Who can reach the servers, with and without TLS. Every address here is on loopback."""

import json
from dataclasses import replace

import kombu
import psutil
import psycopg
import pytest
import redis
from cryptography import x509

from solverbench.hosting.servers import PrivateServers
from solverbench.hosting.servers.network import choose_network
from solverbench.hosting.servers.state import SECRET_KEYS
from solverbench.hosting.servers.tls import ensure_certificates
from solverbench.settings.cluster_file import Cluster
from solverbench.store.database import Database, Outage
from solverbench.store.waiting import await_database
from support.servers import fresh_cluster

HOST = "127.0.0.2"


@pytest.fixture(scope="module")
def listening(tmp_path_factory):
    with PrivateServers(tmp_path_factory.mktemp("listening"), HOST) as running:
        yield running


@pytest.fixture(params=["servers", "listening"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def connect(cluster, **changes):
    return psycopg.connect(cluster.libpq_url, **cluster.connect_args() | changes)


def test_by_default_only_loopback_is_open(servers):
    for server in (servers.postgres, servers.redis):
        process = psutil.Process(server.pid)
        assert {c.laddr.ip for c in process.net_connections("tcp") if c.status == "LISTEN"} == {"127.0.0.1"}
        assert not [c for c in process.net_connections("unix") if c.laddr]
        assert 0 not in process.uids()
    assert (servers.tls, servers.web_host) == (None, "127.0.0.1")


def test_passwords_are_required(either):
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        connect(either.cluster, password="wrong")
    scheme, address = either.cluster.broker_url.split(":")[0], either.cluster.broker_url.split("@")[1]
    with pytest.raises(redis.AuthenticationError):
        replace(either.cluster, broker_url=f"{scheme}://{address}").redis().ping()


def test_no_secret_is_in_a_process_list_a_log_or_an_open_file(either):
    state = json.loads((either.dir / "servers.json").read_text())
    processes = [psutil.Process(server.pid) for server in (either.postgres, either.redis)]
    seen = [str(process.cmdline()) + str(process.environ()) for process in processes]
    seen += [server.log.read_text() for server in (either.postgres, either.redis)]
    assert not [key for key in SECRET_KEYS for text in seen if state[key] in text]
    assert [path for path in either.dir.iterdir() if path.stat().st_mode & 0o077] == []


def test_the_application_is_no_superuser_and_its_commits_last(servers):
    with connect(servers.cluster) as connection:
        powers = "SELECT rolsuper OR rolcreaterole OR rolcreatedb FROM pg_roles WHERE rolname = current_user"
        assert connection.execute(powers).fetchone() == (False,)
        settings = dict(connection.execute("SELECT name, setting FROM pg_settings"))
    assert settings["fsync"] == settings["synchronous_commit"] == "on"
    assert int(settings["max_connections"]) > 2000
    with pytest.raises(redis.ResponseError, match="unknown command"):
        servers.cluster.redis().config_get("dir")


def test_fresh_clusters_share_nothing(servers):
    for cluster in (fresh_cluster(servers), fresh_cluster(servers)):
        with connect(cluster) as connection:
            connection.execute("CREATE TABLE once (x int)")
        assert cluster.redis().incr("once") == 1


def test_the_file_alone_opens_both_servers_over_tls(listening):
    cluster = Cluster.load(listening.cluster_file)
    assert cluster == listening.cluster
    assert cluster.web_url == f"https://{HOST}:{listening.web_port}" and len(cluster.web_token) >= 32
    for one in (cluster, listening.local):
        with connect(one) as connection:
            assert connection.pgconn.ssl_in_use
        assert one.redis().ping()
    with kombu.Connection(cluster.broker_url, ssl=cluster.broker_ssl()) as broker:
        queue = broker.SimpleQueue("cells")
        queue.put({"cell": 7})
        assert queue.get(timeout=30).payload == {"cell": 7}


def test_plain_connections_are_refused(listening):
    cluster = listening.cluster
    with pytest.raises(psycopg.OperationalError, match="no pg_hba.conf entry"):
        connect(cluster, sslmode="disable")
    with pytest.raises(redis.ConnectionError):
        replace(cluster, broker_url=cluster.broker_url.replace("rediss", "redis")).redis().ping()


def test_another_authoritys_server_is_not_trusted(listening, tmp_path):
    other = ensure_certificates(tmp_path / "tls", [HOST])
    cluster = replace(listening.cluster, ca_certificate=other.authority.read_text())
    with pytest.raises(psycopg.OperationalError, match="certificate verify failed"):
        connect(cluster)
    with pytest.raises(Outage, match="certificate verify failed"):
        await_database(Database.of_cluster(cluster), Database.time)  # which waits for ever for an outage
    with pytest.raises(redis.ConnectionError, match="certificate verify failed"):
        cluster.redis().ping()


def test_the_servers_name_is_checked(listening):
    with pytest.raises(psycopg.OperationalError, match="does not match host name"):
        connect(listening.cluster, host="other.invalid", hostaddr=HOST)


def test_a_new_name_gets_a_new_certificate_from_the_same_authority(tmp_path):
    tls = ensure_certificates(tmp_path, ["head"])
    authority, first = tls.authority.read_bytes(), tls.certificate.read_bytes()
    assert ensure_certificates(tmp_path, ["head"]).certificate.read_bytes() == first
    second = ensure_certificates(tmp_path, ["head", "::1"]).certificate.read_bytes()
    assert second != first
    x509.load_pem_x509_certificate(second).verify_directly_issued_by(
        x509.load_pem_x509_certificate(authority)
    )


def test_workers_are_told_the_advertised_name():
    network = choose_network(HOST, "head.invalid")
    assert (network.host, network.addresses) == ("head.invalid", (HOST, "127.0.0.1"))
    assert {"head.invalid", HOST, "127.0.0.1"} <= set(network.names)
