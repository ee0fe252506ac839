"""A server process: started, awaited, and never left behind."""

import errno
import os
import socket
import subprocess
import sys
import threading
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from solverbench.errors import SolverbenchError
from solverbench.hosting.servers import watchdog
from solverbench.hosting.servers.account import Home
from solverbench.hosting.servers.tls import Tls

LOOPBACK = "127.0.0.1"
START_PATIENCE = 600  # recovery after a crash can take minutes
LARGEST_LOG = 10_000_000


@dataclass(frozen=True)
class Endpoint:
    addresses: tuple[str, ...]  # they always cover LOOPBACK
    port: int
    tls: Tls | None


def is_free(address: str, port: int) -> bool:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with socket.socket(family) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((address, port))
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
            return False
    return True


class Server(ABC):
    name: str

    def __init__(self, home: Home, endpoint: Endpoint) -> None:
        self.home = home
        self.endpoint = endpoint
        self.log = home.path.with_suffix(".log")
        self._process: subprocess.Popen[bytes] | None = None
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._lock = threading.RLock()

    @abstractmethod
    def prepare(self) -> list[str | Path]:
        """Write the server's files, and give its command."""

    @abstractmethod
    def ready(self) -> bool: ...

    @abstractmethod
    def working_folder(self) -> Path:
        """Where all of the server's processes work, by which leftovers are known."""

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def alive(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self) -> None:
        """Return once the server answers."""
        with self._lock:
            if not self.alive():
                self.stop()
                self._launch()
            deadline = time.monotonic() + START_PATIENCE
            while not self.ready():
                if not self.alive() or time.monotonic() > deadline:
                    self.stop()
                    tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-8:])
                    raise SolverbenchError(f"{self.name} did not start. The end of {self.log}:\n{tail}")
                time.sleep(0.02)

    def stop(self) -> None:
        """End the server, and whatever a killed server or an earlier owner left of it."""
        with self._lock:
            if self._process and self.alive():
                watchdog.end([psutil.Process(self._process.pid)])
            while leftovers := self._leftovers():
                watchdog.end(leftovers, patience=5)
            for process in (self._process, self._watchdog):
                if process:
                    process.kill()
                    process.wait()
            self._process = self._watchdog = None

    def _launch(self) -> None:
        port = self.endpoint.port
        if not all(is_free(address, port) for address in self.endpoint.addresses):
            raise SolverbenchError(
                f"{self.name}'s port {port} is in use; stop what uses it, or change the port in "
                f"{self.home.path.parent / 'servers.json'} and give the workers the new cluster.toml"
            )
        command = self.prepare()
        if self.log.exists() and self.log.stat().st_size > LARGEST_LOG:
            self.log.replace(self.log.with_suffix(".log.old"))
        with open(os.open(self.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab") as log:
            # Sessions of their own, so that Ctrl-C stops the services before it stops the database.
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self.home.options(),
            )
            self._watchdog = subprocess.Popen(
                [sys.executable, "-P", watchdog.__file__, str(os.getpid()), str(self._process.pid)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def _leftovers(self) -> list[psutil.Process]:
        folder = str(self.working_folder().resolve())
        found = []
        for pid in psutil.pids():
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if (
                    process.name() in ("postgres", "redis-server", "valkey-server")
                    and process.cwd() == folder
                ):
                    found.append(process)
        return found
