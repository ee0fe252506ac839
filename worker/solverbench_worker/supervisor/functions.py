"""Starting a Python program's template, and cells from it."""

import mmap
import os
import signal
import socket
from typing import Any

from solverbench_worker.errors import SetupError
from solverbench_worker.records import wire
from solverbench_worker.supervisor.attempt import Started
from solverbench_worker.supervisor.capture import Capture
from solverbench_worker.supervisor.forked_call import ForkedCall
from solverbench_worker.supervisor.reporter import PLACES, Reporter
from solverbench_worker.supervisor.template import Template
from solverbench_worker.supervisor.tracing.handle import ImportAnnouncer, Tracer
from solverbench_worker.supervisor.tree import Parent, Tree


class FunctionLauncher:
    def __init__(
        self, request: dict[str, Any], slot: int, stdout: Capture, stderr: Capture, tracer: Tracer | None
    ) -> None:
        self._channel, reports = os.pipe()
        os.set_blocking(self._channel, False)
        self._board = memoryview(mmap.mmap(-1, 8 * PLACES)).cast("d")
        self.link, theirs = (end.detach() for end in socket.socketpair())
        pid = os.fork()
        if pid == 0:
            try:
                for descriptor in (slot, self.link, self._channel, stdout.reader, stderr.reader):
                    os.close(descriptor)
                refusal = tracer.attach() if tracer else None
                if tracer and not refusal:
                    ImportAnnouncer()
                template = Template(request["load"], request["folder"], request["preload"])
                os.dup2(stdout.writer, 1)
                os.dup2(stderr.writer, 2)
                wire.send(theirs, {"signature": template.signature, "refusal": refusal})
                template.serve(theirs, Reporter(reports, self._board))
            except SetupError as error:
                wire.send(theirs, {"refused": str(error)})
            finally:
                os._exit(1)
        os.close(theirs)
        self.greeting = self._await_import(request["load"], pid)
        self._parent = Parent(pid, self.link, {process.pid for process in Tree().processes()})

    def launch(self, request: dict[str, Any]) -> tuple[Started, Tree]:
        cell = ForkedCall(self._parent.pid, self._channel, self._board)
        wire.send(self.link, request)
        return cell, Tree(self._parent)

    def _await_import(self, name: str, pid: int) -> dict[str, Any]:
        try:
            answer = wire.receive(self.link)
        except EOFError:
            code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            if code in (-signal.SIGKILL, -signal.SIGTERM):
                raise ChildProcessError(f"the import of {name} was killed") from None
            cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            raise SetupError(f"{name}: Python died during the import ({cause})") from None
        if "refused" in answer:
            raise SetupError(answer["refused"])
        return answer
