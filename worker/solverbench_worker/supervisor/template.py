"""The process that has imported a Python program, and forks a fresh cell from itself for each attempt.

It does nothing else. So every cell starts from the same state, and the supervisor runs no user's code.
"""

import _signal  # without enums, whose pages each cell would copy
import contextlib
import gc
import importlib
import inspect
import os
import signal
import sys
import traceback
from collections.abc import Callable
from time import monotonic
from typing import Any, NoReturn

from solverbench_worker.errors import SetupError
from solverbench_worker.machine import garbage
from solverbench_worker.records import wire
from solverbench_worker.supervisor import tree
from solverbench_worker.supervisor.call import call
from solverbench_worker.supervisor.reporter import Reporter
from solverbench_worker.supervisor.seeding import Seeder

_SET_MASK = int(signal.SIG_SETMASK)
_BRIEF_SECONDS = 0.003  # a cell that is over so soon has not waited long enough for it to matter


class Template:
    def __init__(self, name: str, folder: str, preload: tuple[str, ...]) -> None:
        self._seeder = Seeder()
        self._seeder.seed(0)  # what a module draws at import is the same in every template
        os.chdir(folder)
        os.environ["TMPDIR"] = folder
        sys.argv = [name]
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a worker started with `&` ignores it
        with garbage.few_full_passes():
            self._function = _import(name, folder)
            for module in preload:
                _import_module(name, module, folder)
        self.signature = _signature(name, self._function)
        if "numpy" in sys.modules:
            importlib.import_module("numpy.random")  # NumPy would import it at first use, on the clock
        if "tempfile" in sys.modules:
            sys.modules["tempfile"].tempdir = None  # type: ignore[attr-defined]
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        self._offsets = _file_offsets()

    def serve(self, link: int, reporter: Reporter) -> NoReturn:
        gc.collect()
        gc.freeze()  # a collection in a cell would otherwise copy every page of the template
        mask = _signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])  # it would stop us for the tracer
        while True:
            request = wire.receive(link)
            before = monotonic()
            cell = os.fork()
            if cell == 0:
                os.close(link)
                _signal.pthread_sigmask(_SET_MASK, mask)
                self._run(request, reporter)
            os.waitid(os.P_PID, cell, os.WEXITED | os.WNOWAIT)
            wire.send(link, tree.collect(cell, with_delay=monotonic() - before > _BRIEF_SECONDS))

    def _run(self, request: dict[str, Any], reporter: Reporter) -> NoReturn:
        code = 1
        try:
            os.setsid()
            os.chdir(request["folder"])
            os.environ["TMPDIR"] = request["folder"]
            for descriptor, offset in self._offsets:
                os.lseek(descriptor, offset, os.SEEK_SET)
            self._seeder.seed(request["seed"])
            try:
                call(self._function, self.signature["names"], request, reporter)
                code = 0
            except SystemExit as error:
                code = error.code if isinstance(error.code, int) else int(error.code is not None)
                if code:
                    reporter.failed(_one_line(error))
            except BaseException as error:
                signal.signal(signal.SIGINT, signal.SIG_IGN)
                reporter.failed(_one_line(error))
                if not isinstance(error, KeyboardInterrupt):
                    _print_traceback(error)
            reporter.flush()
            if sys.stdout is not sys.__stdout__:  # ours is unbuffered
                sys.stdout.flush()
        finally:
            os._exit(code & 0xFF)


def _import(name: str, path: str) -> Callable[..., Any]:
    module, _, attribute = name.partition(":")
    if not module or not attribute:
        raise SetupError(f'{name!r} does not name a function; write "module:function"')
    top = module.partition(".")[0]
    if top in sys.modules and os.path.exists(os.path.join(path, f"{top}.py")):
        raise SetupError(f"{name}: {top}.py has the name of one of Python's own modules; rename it")
    sys.path.insert(0, path)
    found = _import_module(name, module, path)
    for part in attribute.split("."):
        if not hasattr(found, part):
            raise SetupError(f"{name}: {module} has no function {attribute!r}")
        found = getattr(found, part)
    if not callable(found):
        raise SetupError(f"{name}: {attribute} is a {type(found).__name__}, not a function")
    return found


def _import_module(name: str, module: str, path: str) -> Any:
    try:
        return importlib.import_module(module)
    except BaseException as error:
        frames = [
            frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(path)
        ]
        place = (
            f" at {os.path.relpath(frames[-1].filename, path)}, line {frames[-1].lineno}" if frames else ""
        )
        raise SetupError(f"{name}: cannot import {module}{place}: {_one_line(error)}") from None


def _signature(name: str, function: Callable[..., Any]) -> dict[str, list[str]]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (ValueError, TypeError):
        raise SetupError(f"{name}: its arguments have no names; call it from a Python function") from None
    if unnamed := [p.name for p in parameters if p.kind is p.POSITIONAL_ONLY and p.default is p.empty]:
        raise SetupError(f"{name}: arguments are given by name, but {unnamed[0]} is positional-only")
    named = [p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    return {
        "names": [p.name for p in named] + ["**" for p in parameters if p.kind is p.VAR_KEYWORD],
        "required": [p.name for p in named if p.default is p.empty],
    }


def _file_offsets() -> list[tuple[int, int]]:
    """A file that a module opened at import shares its position with every fork."""
    offsets = []
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):
            if descriptor > 2 and os.path.isfile(f"/proc/self/fd/{descriptor}"):
                offsets.append((descriptor, os.lseek(descriptor, 0, os.SEEK_CUR)))
    return offsets


def _one_line(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:300].removesuffix(":")


def _print_traceback(error: BaseException) -> None:
    """From the user's function down; our own frames would only be in the way."""
    frames = error.__traceback__
    while frames is not None and frames.tb_frame.f_globals.get("__package__") == __package__:
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)
