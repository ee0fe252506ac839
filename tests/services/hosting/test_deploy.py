"""deploy/ and docker-compose.yml, as far as they can be run without a Docker engine or systemd."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
import tomllib
import urllib.error
import urllib.request
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import psycopg
import pytest
import redis
import yaml

from solverbench.hosting.servers import PrivateServers
from solverbench.hosting.servers.programs import find_program
from solverbench.settings.cluster_file import Cluster
from solverbench.settings.folders import cache_folder
from support.servers import fresh_cluster

ROOT = Path(__file__).parents[3]
DEPLOY = ROOT / "deploy"
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())
SCRIPTS = sorted(DEPLOY.rglob("*.sh"))
SOLVERBENCH = Path(sys.executable).with_name("solverbench")

CAMPAIGN = """
name = "small"
objective = "minimize"
seeds = 1
[instances]
test = "*.in"
[limits]
time = 60
[algorithms.plain]
command = "cat {instance}"
[algorithms.constant]
command = "sh -c 'echo 100' {instance}"
[analysis]
metric = "objective"
control = "plain"
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def backup(*arguments):
    return subprocess.run([sys.executable, DEPLOY / "backup.py", *arguments], capture_output=True, text=True)


def start(stack, command, **options):
    process = stack.enter_context(subprocess.Popen(command, **options))
    stack.callback(process.terminate)
    return process


def eventually(attempt, errors):
    deadline = time.monotonic() + 120
    while True:
        try:
            return attempt()
        except errors:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def moved(text, changes):
    """Text from a container, with defaults filled in, and paths and addresses moved to this machine."""
    text = re.sub(r"\$\{\w+:-([^}]*)\}", r"\1", text).replace("$$", "$")
    return re.sub("|".join(map(re.escape, changes)), lambda match: str(changes[match[0]]), text)


@pytest.fixture
def secrets(tmp_path):
    shutil.copytree(DEPLOY / "compose", tmp_path / "compose", ignore=shutil.ignore_patterns("secrets"))
    run(tmp_path / "compose" / "make-secrets.sh")
    return tmp_path / "compose" / "secrets"


def test_secrets_are_generated_once_and_have_no_default(secrets):
    made = {path.name: path.read_text() for path in secrets.iterdir()}
    assert made.keys() == COMPOSE["secrets"].keys()
    assert len(set(made.values())) == 4 and all(re.fullmatch("[0-9a-f]{48}", text) for text in made.values())
    assert secrets.stat().st_mode & 0o777 == 0o700
    run(secrets.with_name("make-secrets.sh"))
    assert made == {path.name: path.read_text() for path in secrets.iterdir()}
    ports = [port for service in COMPOSE["services"].values() for port in service.get("ports", [])]
    assert [port.split(":")[0] for port in ports] == ["127.0.0.1"]


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.name)
def test_scripts_parse(script):
    assert os.access(script, os.X_OK)
    assert run("bash", "-n", script) == ""
    assert run("shellcheck", script) == ""


def test_the_image_is_given_what_the_wheel_needs():
    copied = re.findall(r"^COPY (?!--)(.+) \S+$", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)
    names = set(" ".join(copied).split())
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert {path.split("/")[0] for path in [*wheel["packages"], *wheel.get("force-include", {})]} <= names
    assert names == set(re.findall(r"^!(.+)", (DEPLOY / "Dockerfile.dockerignore").read_text(), re.MULTILINE))
    assert all((ROOT / name).exists() for name in names)


def test_compose_accepts_the_file():
    def is_current(program):  # the first version, written in Python, had no JSON output
        return not run(program, "version", "--short").startswith("1.")

    compose = find_program(
        ["docker-compose"], [], is_current, "docker-compose >=2", cache_folder() / "programs"
    )
    config = json.loads(run(compose, "--profile", "client", "config", "--format", "json", cwd=ROOT))
    assert config["services"].keys() == COMPOSE["services"].keys()


def test_systemd_accepts_the_units(tmp_path):
    for unit in (DEPLOY / "systemd").iterdir():
        text = unit.read_text().replace("/opt/solverbench/bin/solverbench", str(SOLVERBENCH))
        (tmp_path / unit.name).write_text(text)
    done = subprocess.run(["systemd-analyze", "verify", *tmp_path.iterdir()], capture_output=True, text=True)
    assert done.returncode == 0 and "solverbench" not in done.stderr, done.stderr


@pytest.fixture
def composed(tmp_path, secrets):
    """Runs the compose file's database set-up and Redis command, and gives its cluster file for them."""
    with PrivateServers(tmp_path / "servers") as servers, ExitStack() as stack:
        port = free_port()
        changes = {
            "/run/secrets": secrets,
            "postgres:5432": f"127.0.0.1:{servers.postgres.endpoint.port}",
            "redis:6379": f"127.0.0.1:{port}",
            "appendonly no": f"appendonly no\nbind 127.0.0.1\nport {port}",
            "redis-cli": f"redis-cli -p {port}",
        }
        with servers.postgres.admin() as admin:
            admin.execute("DROP DATABASE solverbench")
            admin.execute("DROP ROLE solverbench")
            env = {"PGPASSWORD": admin.info.password, "PATH": f"{servers.redis.program.parent}:{os.defpath}"}
            address = f"postgresql://{admin.info.user}@127.0.0.1:{admin.info.port}/postgres"
        psql = [servers.postgres.programs / "psql", "-X", "-v", "ON_ERROR_STOP=1", address]
        run(*psql, input=moved((DEPLOY / "compose" / "database.sql").read_text(), changes), env=env)
        service = COMPOSE["services"]["redis"]
        start(stack, [*service["entrypoint"], moved(service["command"][0], changes)], env=env, cwd=tmp_path)
        file = tmp_path / "cluster.toml"
        file.write_text(moved((DEPLOY / "compose" / "containers.toml").read_text(), changes))
        eventually(Cluster.load(file).redis().ping, redis.ConnectionError)
        run("sh", "-c", moved(service["healthcheck"]["test"][1], changes), env=env)
        with pytest.raises(redis.AuthenticationError):
            redis.Redis(port=port).ping()
        yield file


def test_the_compose_files_commands_run_a_campaign_that_a_backup_restores(composed, tmp_path):
    port = free_port()
    changes = {
        "/etc/solverbench/cluster.toml": composed,
        "/var/cache/solverbench": tmp_path / "cache",
        "/var/lib/solverbench": tmp_path / "lib",
        "0.0.0.0": "127.0.0.1",
        "8000": port,
    }
    (tmp_path / "campaign.toml").write_text(CAMPAIGN)
    for number in range(1, 9):
        (tmp_path / f"{number}.in").write_text(f"{number}\n")

    def environment(service):
        return os.environ | {key: moved(value, changes) for key, value in service["environment"].items()}

    with ExitStack() as stack:
        processes, checks = [], []
        for name in ("worker", "web", "referee", "coordinator"):  # compose promises no order among these
            service = COMPOSE["services"][name]
            changes["/tmp/heartbeat"] = tmp_path / f"{name}.heartbeat"
            if "healthcheck" in service:
                kind, *words = (moved(word, changes) for word in service["healthcheck"]["test"])
                checks.append(["sh", "-c", *words] if kind == "CMD-SHELL" else [sys.executable, *words[1:]])
                assert subprocess.run(checks[-1], capture_output=True).returncode != 0
            command = [SOLVERBENCH, *(moved(word, changes) for word in service["command"])]
            processes.append(start(stack, command, env=environment(service)))
        for check in checks:
            eventually(partial(run, *check), AssertionError)
        with pytest.raises(urllib.error.HTTPError, match="40[13]"):
            urllib.request.urlopen(f"http://127.0.0.1:{port}/")
        client = {
            "cwd": tmp_path,
            "env": environment(COMPOSE["services"]["client"]) | {"HOME": str(tmp_path)},
        }
        run(SOLVERBENCH, "submit", "campaign.toml", "--wait", "--out", "before", "--no-figures", **client)
        assert backup("save", tmp_path / "dump", "--cluster", composed).returncode == 0
        assert [process.poll() for process in processes] == [None] * 4
    assert [process.returncode for process in processes] == [0] * 4
    assert json.loads((tmp_path / "before" / "report.json").read_text())["verdict"]["supported"]

    assert backup("restore", tmp_path / "dump", "--dir", tmp_path / "new").returncode == 0
    with PrivateServers(tmp_path / "new") as servers:
        report = ["report", "small", "--cluster", servers.cluster_file, "--out", "after", "--no-figures"]
        run(SOLVERBENCH, *report, cwd=tmp_path)
    assert (tmp_path / "after" / "runs.csv").read_text() == (tmp_path / "before" / "runs.csv").read_text()


def test_a_backup_overwrites_nothing_and_restores_all_or_nothing(servers, tmp_path):
    source, target = fresh_cluster(servers), fresh_cluster(servers)
    source.write(tmp_path / "source.toml")
    target.write(tmp_path / "target.toml")
    with psycopg.connect(source.libpq_url) as connection:
        connection.execute("CREATE TABLE runs AS SELECT n, md5(n::text) FROM generate_series(1, 5000) n")
    dump, cut = tmp_path / "dump", tmp_path / "cut"
    assert backup("save", dump, "--cluster", tmp_path / "source.toml").returncode == 0
    assert dump.stat().st_mode & 0o777 == 0o600
    assert "exists" in backup("save", dump, "--cluster", tmp_path / "target.toml").stderr
    assert "already has tables" in backup("restore", dump, "--cluster", tmp_path / "source.toml").stderr
    cut.write_bytes(dump.read_bytes()[:-20_000])
    assert backup("restore", cut, "--cluster", tmp_path / "target.toml").returncode == 1
    assert backup("restore", dump, "--cluster", tmp_path / "target.toml").returncode == 0
    with psycopg.connect(target.libpq_url) as connection:
        assert connection.execute("SELECT count(*) FROM runs").fetchone() == (5000,)
