"""The chaos run's faults. Each strikes one machine, and returns once that machine has been put right."""

import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import psutil
from chaos_hosts import dropping, inside, unplugged
from harness import SOLVERBENCH

from solverbench.errors import InputError
from solverbench.lifecycle import steering
from solverbench.store import campaigns
from solverbench.store.database import Database
from solverbench.store.waiting import await_database

TESTS = Path(__file__).parents[1] / "tests"
sys.path.insert(0, str(TESTS))
from support.slurm import Slurm  # noqa: E402

JOB_PATIENCE = 30.0


class NothingToStrike(Exception):
    """The fault is to be tried again later."""


class Machine:
    """One solverbench command in a namespace. Its session is its own, so that only we signal it."""

    def __init__(
        self, host: str, log: Path, ready: str, *words: object, program: Sequence[str] = SOLVERBENCH
    ) -> None:
        self.host, self.log, self.ready = host, log, ready
        self.command = [*inside(host), *program, *map(str, words)]
        self.log.touch()

    def start(self) -> None:
        before = self.log.read_text().count(self.ready)
        with self.log.open("a") as file:
            self.process = subprocess.Popen(
                self.command, stdout=file, stderr=file, cwd=self.log.parent, start_new_session=True
            )
        while self.log.read_text().count(self.ready) == before:
            if self.process.poll() is not None:
                raise SystemExit(f"{self.log.name}:\n{self.log.read_text()[-3000:]}")
            time.sleep(0.1)

    def restart(self, number: int) -> None:
        self.process.send_signal(number)
        self.process.wait()
        self.start()

    def generation(self, depth: int) -> list[psutil.Process]:
        """Waits until there are processes this far below the command."""
        while True:
            with suppress(psutil.Error):
                found = [psutil.Process(self.process.pid)]
                for _ in range(depth):
                    found = [child for parent in found for child in parent.children()]
                if found := [one for one in found if one.status() != psutil.STATUS_ZOMBIE]:
                    return found
            time.sleep(0.1)

    def family(self) -> list[psutil.Process]:
        top = psutil.Process(self.process.pid)
        return [top, *top.children(recursive=True)]

    def service(self, name: str) -> psutil.Process:
        while True:
            pid = int(re.findall(rf"the {name} is process (\d+)", self.log.read_text())[-1])
            if found := [one for one in self.generation(1) if one.pid == pid]:
                return found[0]
            time.sleep(0.1)

    def server(self, name: str) -> psutil.Process:
        while True:
            with suppress(psutil.Error, StopIteration):
                return next(one for one in self.generation(1) if re.match(name, one.name()))
            time.sleep(0.1)


def send(number: int, *processes: psutil.Process) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def freeze(seconds: float, *processes: psutil.Process) -> None:
    send(signal.SIGSTOP, *processes)
    try:
        time.sleep(seconds)
    finally:
        send(signal.SIGCONT, *processes)


def endure(seconds: float, partition: AbstractContextManager[None]) -> None:
    with partition:
        time.sleep(seconds)


Fault = Callable[[Machine, float], None]  # given how long it lasts, if it lasts
KILL, REDIS = signal.SIGKILL, "redis|valkey"

HEAD_FAULTS: dict[str, Fault] = {
    "coordinator killed": lambda head, _: send(KILL, head.service("coordinator")),
    "referee killed": lambda head, _: send(KILL, head.service("referee")),
    "coordinator frozen": lambda head, seconds: freeze(seconds, head.service("coordinator")),
    "Redis killed and back empty": lambda head, _: send(KILL, head.server(REDIS)),
    "Redis frozen": lambda head, seconds: freeze(seconds, head.server(REDIS)),
    "Postgres restarted": lambda head, _: send(signal.SIGINT, head.server("postgres")),
    "Postgres killed": lambda head, _: send(KILL, server := head.server("postgres"), *server.children()),
    "serve killed": lambda head, _: head.restart(KILL),
}


def worker_faults(postgres_port: int, redis_port: int) -> dict[str, Fault]:
    def deaf_to(port: int) -> Fault:
        return lambda worker, seconds: endure(seconds, dropping(worker.host, f"tcp sport {port}"))

    return {
        "pool killed": lambda worker, _: send(KILL, worker.generation(1)[0]),
        "guardian killed": lambda worker, _: send(KILL, worker.generation(2)[0]),
        "supervisor killed": lambda worker, _: send(KILL, worker.generation(3)[-1]),
        "pool frozen": lambda worker, seconds: freeze(seconds, *worker.generation(1)),
        "worker killed": lambda worker, _: worker.restart(KILL),
        "worker terminated": lambda worker, _: worker.restart(signal.SIGTERM),
        "worker frozen": lambda worker, seconds: freeze(seconds, *worker.family()),
        "partition": lambda worker, seconds: endure(seconds, unplugged(worker.host)),
        "Postgres's answers dropped": deaf_to(postgres_port),
        "Redis's answers dropped": deaf_to(redis_port),
    }


def steering_faults(db: Database, campaign_id: int) -> dict[str, Fault]:
    def steer(action: Callable[..., None]) -> None:
        with suppress(InputError):  # it is done, or an answer was lost and it has been steered already
            await_database(db, lambda db: action(db, campaigns.get(db, campaign_id)))

    def halted_by(action: Callable[..., None]) -> Fault:
        def fault(_: Machine, seconds: float) -> None:
            steer(action)
            time.sleep(seconds / 10)
            steer(steering.resume)

        return fault

    return {
        "paused and resumed": halted_by(steering.pause),
        "cancelled and resumed": halted_by(steering.cancel),
    }


def slurm_faults(slurm: Slurm) -> dict[str, Fault]:
    """These strike the scaler, or the oldest of its jobs whose worker has joined."""

    def cancelled(*options: str) -> Fault:
        def fault(scaler: Machine, _: float) -> None:
            deadline = time.monotonic() + JOB_PATIENCE
            while not (jobs := [job.id for job in slurm.jobs("running") if _has_joined(scaler, job.id)]):
                if time.monotonic() > deadline:
                    raise NothingToStrike
                time.sleep(0.5)
            slurm.run("scancel", *options, jobs[0])

        return fault

    return {
        "Slurm job cancelled": cancelled(),
        "Slurm job killed": cancelled("--full", "--signal=KILL"),
        "scaler killed": lambda scaler, _: scaler.restart(KILL),
    }


def _has_joined(scaler: Machine, job: int) -> bool:
    logs = (scaler.log.parent / "jobs").rglob(f"{job}.log")
    return any("joined" in log.read_text() for log in logs)
