"""Telling a validator's verdict from its own failure, which must not make a solver look wrong."""

import builtins
import re
import shlex
import signal
from collections.abc import Collection

from solverbench_worker.errors import CampaignFault, SetupError, ValidatorKilled
from solverbench_worker.reading.result import Result
from solverbench_worker.records.execution import Execution
from solverbench_worker.records.job import Job

REJECTIONS = ("ValueError", "AssertionError", "SystemExit")
SHELL_CANNOT_RUN = (126, 127)
SHELL_SIGNALS = range(128 + 1, 128 + 32)  # how a shell reports a child's death by a signal
SHUTDOWN_SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP)
SHOWN_LINES, SHOWN_BYTES = 30, 2000

_TRACEBACK = "Traceback (most recent call last):\n"
_EXCEPTION = re.compile(r"^(?:[\w.<>]+\.)?(\w+)(?::|$)", re.MULTILINE)


def require_a_verdict(verdict: Execution, said: Result, job: Job, run: Execution, solution: bytes) -> None:
    """`verdict` is the validator's execution and `said` its reading. `job` and `run` are the solver's."""
    if (fault := _fault(verdict, said, job.reading.rejects or ())) is None:
        return
    lines = [
        f"the validator is at fault on {job.instance.name}: {said.detail}",
        *_quoted("its error output", verdict.stderr_text.strip().splitlines()[-SHOWN_LINES:]),
        f"  the run: {shlex.join(run.command) if not run.python else run.command[0]}",
        *_quoted(f"the solution ({len(solution):,} bytes)", _beginning(solution)),
        "This counts against no algorithm. Mend the validator and start it again: no solver will run again.",
    ]
    if classes := _exception_classes(verdict):
        lines.append(
            f'If {classes[0]} means a wrong solution, add rejects = ["{classes[0]}"] to [validator].'
        )
    raise fault("\n".join(lines))


def _fault(verdict: Execution, said: Result, rejects: Collection[str]) -> type[SetupError] | None:
    code = verdict.exit_code
    if verdict.ended != "exit":
        return CampaignFault
    if code < 0 or code in SHELL_SIGNALS:
        killer = -code if code < 0 else code - 128
        return ValidatorKilled if killer in SHUTDOWN_SIGNALS else CampaignFault
    if classes := _exception_classes(verdict):
        return None if _is_rejection(classes, rejects) else CampaignFault
    if code in SHELL_CANNOT_RUN and not verdict.python:
        return SetupError  # another worker may have what it lacks
    return CampaignFault if verdict.error or _is_unreadable(verdict, said) else None


def _is_rejection(classes: Collection[str], declared: Collection[str]) -> bool:
    rejections = {*REJECTIONS, *(name.rpartition(".")[2] for name in declared)}
    return not rejections.isdisjoint(classes)


def _exception_classes(verdict: Execution) -> list[str]:
    """The class of the exception that ended it, and then its bases as far as they are known."""
    if verdict.python:
        answers = [report.measures["answer"] for report in verdict.reports if "answer" in report.measures]
        return answers[-1].split() if answers and verdict.error else []
    # A Python script that is run as a command exits with 1 for a bug too, but then it prints the exception.
    text = verdict.stderr_text.strip()
    _, has_traceback, rest = text.rpartition(_TRACEBACK)
    found = _EXCEPTION.search(rest if has_traceback else text.rpartition("\n")[2])
    if verdict.exit_code != 1 or not found:
        return []
    known = ValueError if found[1] == "JSONDecodeError" else getattr(builtins, found[1], None)
    if isinstance(known, type) and issubclass(known, BaseException):
        return [found[1], *(kind.__name__ for kind in known.__mro__)]
    return [found[1]] if has_traceback else []


def _is_unreadable(verdict: Execution, said: Result) -> bool:
    """A command that exits with 0 has rejected nothing, unless the objective that it gives is nan."""
    return said.status == "no_result" and not verdict.python and "nan" not in verdict.stdout_text.lower()


def _beginning(solution: bytes) -> list[str]:
    lines = solution[:SHOWN_BYTES].decode(errors="replace").splitlines()
    is_cut = len(solution) > SHOWN_BYTES or len(lines) > SHOWN_LINES
    return lines[:SHOWN_LINES] + ["..."] * is_cut


def _quoted(title: str, lines: list[str]) -> list[str]:
    return [f"  {title}:", *(f"    {_printable(line)}" for line in lines)] if lines else []


def _printable(line: str) -> str:
    return "".join(character if character.isprintable() else " " for character in line[:SHOWN_BYTES])
