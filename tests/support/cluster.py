"""An empty store of each kind, and real service processes on the session's Postgres and Redis."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest
import sqlalchemy as sa

from solverbench.store import campaigns, counts, upgrade, workers
from solverbench.store.database import Database
from solverbench.store.records import NewWorker
from solverbench.store.schema import cells
from support.campaigns import SOLVERBENCH, Project, wait_for
from support.servers import fresh_cluster

# Notes its start, and answers once it has been given a ticket at the gate.
GATED_SOLVER = """#!/bin/sh
read value < "$1"
echo "$$ $value $2 $3" >> "$CALLS"
read ticket < "$GATE"
echo $((value + 2 * $3 + (value / 50 * 7 + $2 * 13 + $3 * value / 50 * 11) % 19))
"""


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    if request.param == "sqlite":
        database = Database.embedded(tmp_path / "store.sqlite")
    else:
        database = Database.of_cluster(fresh_cluster(request.getfixturevalue("servers")))
    with database:
        upgrade.migrate(database)
        yield database


class GatedProject(Project):
    """A project whose runs end when the test says so, whatever the load on the machine."""

    def __init__(self, folder, name="small", **sizes):
        super().__init__(folder, **sizes)
        self.write("solver.sh", GATED_SOLVER, executable=True)
        self.spec |= {"name": name, "limits": {"time": 600}}
        os.mkfifo(self.folder / "log" / "gate")
        self.gate = open(self.folder / "log" / "gate", "r+b", buffering=0)  # noqa: SIM115

    def algorithm(self, offset, **more):
        made = super().algorithm(offset, **more)
        made["env"]["GATE"] = str(self.folder / "log" / "gate")
        return made

    def admit(self, runs=10_000):
        self.gate.write(b"\n" * runs)

    def solvers(self):
        """Those that are alive."""
        found = []
        for call in self.calls():
            with suppress(psutil.Error):
                process = psutil.Process(int(call.split()[0]))
                if "solver.sh" in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def await_solvers(self, count):
        wait_for(lambda: len(self.solvers()) == count)
        return self.solvers()


class Processes:
    """solverbench commands in the background, which keep all their files in one folder."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        (folder / "tmp").mkdir()
        self.env = os.environ | {"TMPDIR": str(folder / "tmp"), "SOLVERBENCH_LOCK_DIR": str(folder / "locks")}

    def launch(self, *words, env=None):
        log = self.folder / f"{words[0]}-{len(self.processes)}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                [*SOLVERBENCH, *map(str, words)],
                stdout=file,
                stderr=file,
                cwd=self.folder,
                env=self.env | (env or {}),
                start_new_session=True,
            )
        process.log = log
        self.processes.append(process)
        return process

    def logs(self):
        return "".join(f"--- {process.log.name}\n{process.log.read_text()}" for process in self.processes)

    def strays(self):
        """Every process that works in the folder, as all that descend from these commands do."""
        found = []
        for process in psutil.process_iter(["cwd"]):
            if f"{process.info['cwd']}/".startswith(f"{self.folder}/"):
                found.append(process)
        return found

    def stop(self):
        """As an administrator would, and see that nothing is left."""
        alive = [process for process in self.processes if process.poll() is None]
        for process in alive:
            process.terminate()
        assert [process.wait(120) for process in alive] == [0] * len(alive)
        wait_for(lambda: not self.strays())
        assert "Traceback" not in self.logs()
        assert not list((self.folder / "tmp").glob("*/solverbench-*"))

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
        for stray in self.strays():
            with suppress(psutil.Error):
                stray.resume()  # so that it can notice that its parent has gone
        print(self.logs(), file=sys.stderr)


class Lab(Processes):
    """A cluster whose services are started one by one, and all ended with the test."""

    def __init__(self, servers, folder, **settings):
        super().__init__(folder)
        self.servers, self.cluster = servers, fresh_cluster(servers, **settings)
        self.file = folder / "cluster.toml"
        self.cluster.write(self.file)
        self.db = Database.of_cluster(self.cluster)
        upgrade.migrate(self.db)

    def start(self, *words, **options):
        return self.launch(*words, "--cluster", self.file, **options)

    def worker(self, *words, slots=1, **options):
        cache = self.folder / f"cache-{len(self.processes)}"
        process = self.start(
            "worker", "--slots", slots, "--oversubscribe", "--cache", cache, *words, **options
        )
        process.cache = cache
        return process

    def ask(self, project, *words, status=0):
        """A client's command, in this process."""
        return project.invoke(*words, "--cluster", self.file, status=status)

    def submit(self, project, *words):
        return int(self.ask(project, "submit", project.save(), *words).stdout)

    def campaign(self, campaign_id):
        return campaigns.get(self.db, campaign_id)

    def count(self, campaign_id, state):
        return counts.tally(self.db, campaign_id)[0][state]

    def cells(self, campaign_id):
        return self.db.rows(sa.select(cells).where(cells.c.campaign_id == campaign_id).order_by(cells.c.id))

    def await_workers(self, count):
        wait_for(lambda: len(workers.present(self.db)) == count)

    def close(self):
        super().close()
        self.db.close()


def enrol(db, hardware_class, slots=1, threads=1, name="elsewhere", speed=10):
    """The row of a worker on hardware that this machine does not have."""
    facts = {"slots": slots, "threads": threads, "oversubscribed": False, "speed": speed, "hardware": {}}
    return workers.register(db, NewWorker(name, hardware_class, **facts))


def await_log(process, words):
    def said():
        ended = process.poll() is not None
        found = words in process.log.read_text()
        assert found or not ended, process.log.read_text()
        return found

    wait_for(said)


@contextmanager
def frozen(*processes):
    """Stop these processes, as a suspended machine or job would be."""

    def send(action):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                action(process)

    send(psutil.Process.suspend)
    try:
        yield
    finally:
        send(psutil.Process.resume)


def family(process):
    top = psutil.Process(process.pid)
    return [top, *top.children(recursive=True)]


@pytest.fixture
def make_lab(servers, tmp_path_factory):
    """Call it with the cluster's settings, such as lease=2."""
    with ExitStack() as stack:

        def make(**settings):
            lab = Lab(servers, tmp_path_factory.mktemp("lab"), **settings)
            stack.callback(lab.close)
            return lab

        yield make
