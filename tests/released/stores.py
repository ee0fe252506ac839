"""Copies of the stores that 0.1.0 wrote, used through the command line alone."""

import gzip
import hashlib
import importlib.metadata
import json
import platform
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from support.campaigns import Project
from support.cluster import Processes, await_log

RELEASE = Path(__file__).parent / "v0_1_0"
FILES = {
    "raced": "files/raced.toml",
    "functions": "functions/functions.toml",
    "half-confirmed": "files/half-confirmed.toml",
    "half-raced": "functions/half-raced.toml",
}
FINISHED = ["raced", "functions"]
ON_FUNCTIONS = ["functions", "half-raced"]


def unpacked(name):
    return gzip.decompress((RELEASE / name).read_bytes())


def recorded(kind):
    """What 0.1.0 said: `status` of the store as saved, and at `ends` each campaign's final runs and report."""
    return json.loads(unpacked(f"expected/{kind}.json.gz"))


def member(bundle, name):
    with zipfile.ZipFile(bundle) as archive:
        return json.loads(archive.read(name))


def installed(package):
    """A package's version and content, spelt as 0.1.0 recorded them."""
    if package == "python":
        return platform.python_version()
    content = []
    for file in importlib.metadata.files(package):
        if file.hash and file.parts[0].split(".")[0] == package and file.suffix != ".pyc":
            content.append((str(file), file.hash.value))
    digest = hashlib.sha256(json.dumps(sorted(content), separators=(",", ":")).encode()).hexdigest()
    return f"{importlib.metadata.version(package)} ({digest[:12]})"


def has_recorded_packages():
    """A function under another Python, NumPy, SciPy or pymoo is other code, and is rightly run again."""
    packages = member(RELEASE / "functions.zip", "plan.json")["algorithms"]["de"]["code"]["packages"]
    return all(packages[name] == installed(name) for name in ("python", "numpy", "scipy", "pymoo"))


def assert_holds(now, then, place="top"):
    """All that 0.1.0 gave is still given. Later releases may add keys, and a migration renews cells' keys."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{place}.{key}"
            if key != "cell":
                assert_holds(now[key], value, f"{place}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for number, value in enumerate(then):
            assert_holds(now[number], value, f"{place}[{number}]")
    elif isinstance(then, float):
        assert now == pytest.approx(then, rel=1e-9), place
    else:
        assert now == then, place


def only(row, *keys):
    return {key: row[key] for key in keys}


def assert_same_findings(now, then):
    """The numbers and decisions of a report, without its wording and its times."""
    findings = only(then, "metric", "n_instances", "mode", "exploratory", "average_ranks", "comparisons")
    findings |= only(then, "friedman", "pairs", "summary", "statuses")
    findings["verdict"] = only(then["verdict"], "supported", "outcome")
    findings["races"] = {}
    for name, race in then["races"].items():
        decisions = only(race, "winner", "survivors", "eliminated", "runs_used", "blocks_used", "steps")
        findings["races"][name] = decisions
    assert_holds(now, findings, "report")


class Store:
    """A store beside a copy of its campaign files, in another folder than they were run from."""

    def __init__(self, folder, kind, hardware_class):
        self.project = Project(folder, test=0)
        shutil.copytree(RELEASE / "campaigns", folder, dirs_exist_ok=True)
        self.folder, self.hardware_class, self.options = folder, hardware_class, []
        self.recorded = recorded(kind)
        for end in self.recorded["ends"].values():
            for run in end["runs"]:
                run["hardware"] = hardware_class

    def adopt(self, connection):
        """Runs are reused within a hardware class only, so say that this machine's class made them."""
        for table in ("campaigns", "runs", "workers"):
            connection.execute(f"UPDATE {table} SET hardware_class = '{self.hardware_class}'")
        self.plan_hashes = dict(connection.execute("SELECT name, plan_hash FROM campaigns").fetchall())
        connection.commit()

    def ask(self, *words):
        return self.project.invoke(*words, *self.options)

    def campaigns(self):
        return json.loads(self.ask("status", "--all", "--json").stdout)["campaigns"]

    def results(self, out):
        return self.project.runs(out), self.project.report(out)

    def report(self, campaign):
        self.ask("report", campaign, "--out", f"report-{campaign}", "--no-figures")
        return self.results(f"report-{campaign}")


class SqliteStore(Store):
    def __init__(self, folder, hardware_class):
        super().__init__(folder, "sqlite", hardware_class)
        file = folder / ".solverbench" / "store.sqlite"
        file.parent.mkdir()
        file.write_bytes(unpacked("store.sqlite.gz"))
        with closing(sqlite3.connect(file)) as connection:
            self.adopt(connection)

    def enter(self, file):
        self.ask("run", file, "--slots", 1, "--no-figures")

    def finish(self, file, out):
        self.ask("run", file, "--slots", 1, "--no-figures", "--out", out)
        return self.results(out)


class PostgresStore(Store):
    def __init__(self, folder, hardware_class, cluster):
        super().__init__(folder, "postgres", hardware_class)
        with psycopg.connect(cluster.database_url.replace("+psycopg", "")) as connection:
            connection.execute(unpacked("postgres.sql.gz"))
            connection.execute("RESET search_path")
            connection.execute("UPDATE services SET lease_until = 0")  # whatever this machine's clock says
            connection.execute("UPDATE workers SET seen_at = 0")
            self.adopt(connection)
        cluster.write(folder / "cluster.toml")
        self.options = ["--cluster", folder / "cluster.toml"]
        self.services, self.worker = Processes(folder), None

    def start(self):
        await_log(self.services.launch("coordinator", *self.options), "in charge")

    def enter(self, file):
        self.ask("submit", file)

    def finish(self, file, out):
        if self.worker is None:
            self.services.launch("referee", *self.options)
            slots = ["--slots", 1, "--oversubscribe", "--cache", self.folder / "cache"]
            calls = {"CALLS": str(self.project.calls_file)}
            self.worker = self.services.launch("worker", *slots, *self.options, env=calls)
            await_log(self.worker, "joined")
        self.ask("submit", file, "--no-figures", "--out", out)
        return self.results(out)
