"""`serve` as a user starts it: with TLS on a loopback address, killed, and started again."""

import json
import signal
import socket
import ssl
import urllib.error
import urllib.request

import psutil
import pytest

from solverbench.settings.cluster_file import Cluster
from solverbench.store import counts
from solverbench.store.database import Database
from support.campaigns import wait_for
from support.cluster import await_log


def fetch(cluster, path, token=None):
    request = urllib.request.Request(cluster.web_url + path, headers={"Authorization": f"Bearer {token}"})
    trust = urllib.request.HTTPSHandler(context=ssl.create_default_context(cadata=cluster.ca_certificate))
    with urllib.request.build_opener(urllib.request.ProxyHandler({}), trust).open(request) as answer:
        return answer.read().decode()


def test_a_cluster_outlives_its_head_and_shows_no_secret(processes, race):
    file = processes.folder / "head" / "cluster.toml"
    file.parent.mkdir()
    file.write_text("lease = 3\nqueue_grace = 0.5\nmax_attempts = 10\n")
    serve = ("serve", "--dir", file.parent, "--listen", "127.0.0.2")
    head = processes.launch(*serve)
    wait_for(lambda: head.poll() is not None or "database_url" in file.read_text())

    # The file means ready.
    cluster = Cluster.load(file)
    assert file.stat().st_mode & 0o777 == 0o600 and cluster.web_url.startswith("https://127.0.0.2:")
    assert all(json.loads(fetch(cluster, "/status.json", cluster.web_token))["services"].values())
    for path in ("/", "/metrics", "/status.json"):
        with pytest.raises(urllib.error.HTTPError, match="401"):
            fetch(cluster, path, "wrong")

    race.invoke("submit", race.save(), "--cluster", file)
    assert "a worker with 1 thread a slot to join" in race.invoke("status", "--cluster", file).stdout
    work = ("worker", "--slots", 2, "--oversubscribe", "--cache", "cache", "--cluster", file)
    processes.launch(*work, env={"LAB_TOKEN": "a-token-in-the-environment", "CELERY_BROKER_URL": "memory://"})
    race.admit(12)
    wait_for(lambda: len(race.calls()) > 12)
    shown = [json.dumps(solver.environ()) for solver in race.await_solvers(2)]
    shown += [" ".join(process.cmdline()) for process in processes.strays()]

    below = psutil.Process(head.pid).children()
    head.send_signal(signal.SIGKILL)
    head.wait()
    race.admit(2)
    wait_for(lambda: not set(below) & set(processes.strays()))
    await_log(processes.launch(*serve), "Ready")
    assert Cluster.load(file) == cluster
    race.ends_undisturbed(file)

    with Database.of_cluster(cluster) as db:
        wait_for(lambda: counts.has_report(db, 1))
    pages = ("/", "/campaigns/1", "/campaigns/1/report", "/campaigns/1/runs/1", "/metrics", "/status.json")
    shown += [fetch(cluster, path, cluster.web_token) for path in pages]
    processes.stop()
    shown += [path.read_text() for path in (*race.folder.glob("out/*.*"), *processes.folder.rglob("*.log"))]
    state = json.loads((file.parent / "servers.json").read_text())
    secrets = [value for value in state.values() if isinstance(value, str)] + ["a-token-in-the-environment"]
    assert len(secrets) == 5 and not [secret for secret in secrets if secret in "".join(shown)]


def test_no_cluster_file_appears_when_the_page_cannot_start(processes):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        head = processes.launch("serve", "--dir", "head", "--web-port", taken.getsockname()[1])
        assert head.wait(120) in (1, 2)
    assert "port" in head.log.read_text() and not (processes.folder / "head" / "cluster.toml").exists()
    processes.stop()


def test_a_worker_waits_for_its_database_but_not_for_a_better_password(make_lab, servers):
    lab = make_lab()
    servers.postgres.stop()
    worker = lab.worker()
    await_log(worker, "waiting for it")
    client = lab.start("status")  # as after a restart of `serve`, whose old file is still there
    await_log(client, "waiting for it")
    servers.postgres.start()
    assert client.wait(120) == 0
    await_log(worker, "joined")
    password = lab.cluster.database_url.split(":")[2].split("@")[0]
    lab.file.write_text(lab.file.read_text().replace(password, "not-the-password"))
    refused = lab.worker()
    assert refused.wait(120) == 1 and "password authentication failed" in refused.log.read_text()
    assert "not-the-password" not in refused.log.read_text()
    lab.stop()
