"""A slot's handle on one supervisor process."""

import contextlib
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from solverbench_worker.errors import SetupError, SlotError
from solverbench_worker.machine import scratch
from solverbench_worker.records import wire

IMPORT_SECONDS = 600
_IMPORT_OUTPUT = 64_000_000
_CANCEL_POLL_MS = 200
_START = (
    "import sys; sys.path.append(sys.argv[1]); import solverbench_worker; sys.path.pop(); "
    "from solverbench_worker.supervisor.main import main; main(*sys.argv[2:])"
)


class Cancelled(Exception):
    """The attempt was cancelled before its program had been imported."""


class Connection:
    """Starts a supervisor, with a folder of its own. Closing it ends every process below it."""

    def __init__(self, cpus: tuple[int, ...], parent: Path | None, env: Mapping[str, str]) -> None:
        self.signature: dict[str, list[str]] = {}
        if parent is not None:
            parent.mkdir(parents=True, exist_ok=True)
        self.folder = os.path.realpath(tempfile.mkdtemp(prefix="solverbench-", dir=parent))
        self.scratch = scratch.Scratch(self.folder)
        self._log = os.path.join(self.folder, "log")
        self._socket, theirs = socket.socketpair()
        arguments = [str(Path(__file__).parents[2]), self.folder, ",".join(map(str, cpus))]
        try:
            with theirs, open(self._log, "wb") as log:
                self._process = subprocess.Popen(
                    # -P: no folder of ours hides a user's module. -u: a killed cell loses no output.
                    [sys.executable, "-P", "-u", "-c", _START, *arguments],
                    stdin=theirs.fileno(),
                    stdout=log,
                    stderr=log,
                    env=env,
                    start_new_session=True,
                )
        except BaseException:
            self._socket.close()
            scratch.remove(self.folder)
            raise
        self._poll = select.poll()
        self._poll.register(self._socket, select.POLLIN)

    def usable(self) -> bool:
        """An idle supervisor says nothing, so anything to read means that it has gone."""
        return self._process.poll() is None and not self._poll.poll(0) and os.path.isdir(self.folder)

    def load(
        self, function: str, shipped: Path, cancel: threading.Event | None, preload: tuple[str, ...] = ()
    ) -> None:
        """Import a Python program, so that this supervisor becomes its template."""
        request = {"load": function, "path": os.path.abspath(shipped), "folder": self.scratch.take(shipped)}
        deadline = time.monotonic() + IMPORT_SECONDS
        try:
            wire.send(self._socket.fileno(), request | {"preload": preload})
            while not self._poll.poll(_CANCEL_POLL_MS):
                if cancel is not None and cancel.is_set():
                    raise Cancelled
                if time.monotonic() > deadline or os.path.getsize(self._log) > _IMPORT_OUTPUT:
                    raise SetupError(
                        f"{function}: the import goes on and on; "
                        'put the work that the module does under `if __name__ == "__main__":`'
                    )
            self.signature = self._answer()
        except (EOFError, ConnectionError):
            raise SlotError(
                f"the supervisor ended while it imported {function}{self._last_words()}"
            ) from None

    def run(self, request: dict[str, Any], cancel: threading.Event | None) -> dict[str, Any]:
        try:
            wire.send(self._socket.fileno(), request)
            while cancel is not None and not self._poll.poll(_CANCEL_POLL_MS):
                if cancel.is_set():
                    wire.send(self._socket.fileno(), wire.CANCEL)
                    break
            return self._answer()
        except (EOFError, ConnectionError):
            raise SlotError(f"the slot's supervisor ended during the attempt{self._last_words()}") from None

    def hang_up(self) -> None:
        """Make the supervisor end. Safe while another thread waits for its answer."""
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.hang_up()
        try:
            self._process.wait(10)
        except subprocess.TimeoutExpired:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        if self._process.returncode < 0:
            self._kill_strays()
        self._socket.close()
        scratch.remove(self.folder)

    def _answer(self) -> dict[str, Any]:
        answer = wire.receive(self._socket.fileno())
        if "refused" in answer:
            raise SetupError(answer["refused"])
        if "failed" in answer:
            raise SlotError(f"the slot's supervisor failed: {answer['failed']}")
        return answer

    def _last_words(self) -> str:
        with contextlib.suppress(OSError), open(self._log, "rb") as log:
            log.seek(max(0, os.path.getsize(self._log) - 300))
            if lines := log.read().decode(errors="replace").strip().splitlines():
                return f": {lines[-1]}"
        return ""

    def _kill_strays(self) -> None:
        """With the guardian killed too, the attempt's processes are known by their working folder."""
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError):
                if os.readlink(f"/proc/{pid}/cwd").startswith(self.folder + os.sep):
                    os.kill(int(pid), signal.SIGKILL)
