"""A slot's handle on one supervisor process."""

import contextlib
import hashlib
import os
import select
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from solverbench_worker.errors import SetupError, SlotError
from solverbench_worker.machine import private_copy, scratch
from solverbench_worker.machine.instance_copy import InstanceCopy
from solverbench_worker.records import wire
from solverbench_worker.records.accesses import Seen
from solverbench_worker.records.job import Program
from solverbench_worker.slot.cancel import Cancel
from solverbench_worker.slot.observing.observer import Observer
from solverbench_worker.slot.observing.places import Places
from solverbench_worker.slot.observing.usage import Scene
from solverbench_worker.supervisor import deadline

IMPORT_SECONDS = 600
NOT_ASKED = "observe = false"
_IMPORT_OUTPUT = 64_000_000
_CANCEL_POLL_MS = 200
_START = (
    # Neither the current folder nor ours stays on the path, where it might hide a user's module.
    "import sys; sys.path[:] = [sys.argv[1], *filter(None, sys.path)]; import solverbench_worker; del sys.path[0]; "
    "from solverbench_worker.supervisor.main import main; main(*sys.argv[2:])"
)


class Cancelled(Exception):
    """The attempt was cancelled before its program had been imported."""


class Connection:
    """Starts a supervisor, with a folder of its own. Closing it ends every process below it."""

    def __init__(
        self, cpus: tuple[int, ...], parent: Path | None, env: Mapping[str, str], observe: bool, python: str
    ) -> None:
        self.observer = Observer(None if observe else NOT_ASKED)
        self.import_copy: private_copy.PrivateCopy | None = None  # where a template's modules lie
        self._env = env
        self._import_wrote = False  # if so, a run may write through a file that is still open
        self._intact = True
        self._listed: tuple[tuple[str, ...], str] = (), ""
        self.signature: dict[str, list[str]] = {}
        if parent is not None:
            parent.mkdir(parents=True, exist_ok=True)
        self.folder = os.path.realpath(tempfile.mkdtemp(prefix="solverbench-", dir=parent))
        self.scratch = scratch.Scratch(self.folder)
        self.instance_copy = InstanceCopy(f"{self.folder}/instance")
        self._log = os.path.join(self.folder, "log")
        self._socket, theirs = socket.socketpair()
        self._deadlines, guardians = socket.socketpair()
        arguments = [
            str(Path(__file__).parents[2]),
            self.folder,
            ",".join(map(str, cpus)),
            "observe" * observe,
            str(guardians.fileno()),
        ]
        try:
            with theirs, guardians, open(self._log, "wb") as log, private_copy.NO_FORK:
                self._process = subprocess.Popen(
                    [python, "-u", "-c", _START, *arguments],  # -u: a killed cell loses no output
                    stdin=theirs.fileno(),
                    stdout=log,
                    stderr=log,
                    pass_fds=[guardians.fileno()],
                    env=env,
                    start_new_session=True,
                )
        except BaseException:
            self._socket.close()
            self._deadlines.close()
            private_copy.remove(self.folder)
            raise
        self._poll = select.poll()
        self._poll.register(self._socket, select.POLLIN)

    def listing_of(self, paths: tuple[str, ...]) -> str:
        """A file that holds them, between NULs. It is written once for as long as the same tuple is given."""
        if paths is not self._listed[0]:
            content = os.fsencode("\0".join(paths))
            file = Path(self.folder, f"instances-{hashlib.sha256(content).hexdigest()[:16]}")
            file.write_bytes(content)
            self._listed = paths, str(file)
        return self._listed[1]

    def usable(self) -> bool:
        """An idle supervisor says nothing, so anything to read means that it has gone."""
        alive = self._process.poll() is None and not self._poll.poll(0) and os.path.isdir(self.folder)
        return alive and self._intact and self.observer.imports_hold()

    def serve_commands(self) -> None:
        self._greet(self.run({}, None))

    def load(self, program: Program, cancel: threading.Event | None) -> None:
        """Import a Python program, so that this supervisor becomes its template."""
        function = program.python
        copy = private_copy.PrivateCopy(os.path.abspath(program.folder), f"{self.folder}/imported")
        copy.fill()
        request = {"load": function, "folder": copy.folder, "preload": program.preload}
        deadline = time.monotonic() + IMPORT_SECONDS
        try:
            wire.send(self._socket.fileno(), request)
            while not self._poll.poll(_CANCEL_POLL_MS):
                if cancel is not None and cancel.is_set():
                    raise Cancelled
                if time.monotonic() > deadline or os.path.getsize(self._log) > _IMPORT_OUTPUT:
                    raise SetupError(
                        f"{function}: the import goes on and on; "
                        'put the work that the module does under `if __name__ == "__main__":`'
                    )
            greeting = self._answer()
        except (EOFError, ConnectionError):
            raise SlotError(
                f"the supervisor ended while it imported {function}{self._last_words()}"
            ) from None
        self._greet(greeting)
        self.signature, self.import_copy = greeting["signature"], copy
        copy.adopt()
        if greeting["seen"]:
            seen = Seen(*greeting["seen"])
            self._import_wrote = seen.wrote
            self.observer.imported(seen, Scene(self.folder, copy.folder), Places(program, base=self._env))

    def run(self, request: dict[str, Any], cancel: threading.Event | None) -> dict[str, Any]:
        try:
            wire.send(self._socket.fileno(), request)
            if isinstance(cancel, Cancel):
                with cancel.calling(self._cancel):
                    return self._answer()
            while cancel is not None and not self._poll.poll(_CANCEL_POLL_MS):
                if cancel.is_set():
                    self._cancel()
                    break
            return self._answer()
        except (EOFError, ConnectionError):
            raise SlotError(f"the slot's supervisor ended during the attempt{self._last_words()}") from None

    def set_deadline(self, at: float) -> None:
        """Return once the guardian keeps it, or has gone."""
        with contextlib.suppress(OSError):
            self._deadlines.sendall(deadline.MESSAGE.pack(at))
            answer = select.poll()
            answer.register(self._deadlines, select.POLLIN)
            while not answer.poll(_CANCEL_POLL_MS) and self._process.poll() is None:
                pass
            self._deadlines.recv(1, socket.MSG_DONTWAIT)

    def clean_up(self, copy: private_copy.PrivateCopy, seen: Seen | None) -> None:
        """Undo what a run wrote to its folders. A template whose own files it altered is not used again."""
        if seen is None or seen.wrote or self._import_wrote:
            copy.clean()
            self._intact = self.import_copy is None or self.import_copy.clean()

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
        self._deadlines.close()
        private_copy.remove(self.folder)

    def _cancel(self) -> None:
        with contextlib.suppress(OSError):  # whoever waits for the answer finds that it has gone
            wire.send(self._socket.fileno(), wire.CANCEL)

    def _greet(self, greeting: dict[str, Any]) -> None:
        if greeting["refusal"] and not self.observer.unobserved:
            self.observer.unobserved = (
                f"{socket.gethostname()} does not let programs be traced ({greeting['refusal']}); allow ptrace "
                "there (kernel.yama.ptrace_scope at most 1, and no debugger on the worker), or set observe = false"
            )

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
