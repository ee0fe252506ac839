"""Calling an algorithm on a problem, inside the forked cell. Making the problem is off the clock."""

import contextlib
import copy
import os
import signal
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from solverbench_worker.machine import scratch
from solverbench_worker.problems import factories, faults
from solverbench_worker.problems.harness import HarnessRun, Stop
from solverbench_worker.problems.journal import Journal
from solverbench_worker.records import evaluation_log
from solverbench_worker.supervisor import clock, fatal_signals
from solverbench_worker.supervisor.reporter import Reporter


def solve(
    function: Callable[..., Any], names: list[str], request: dict[str, Any], reporter: Reporter
) -> None:
    """A function that names `tasks` gets them all. One that names `problem` is called on each in turn."""
    wanted, limits, arguments = request["problem"], request["limits"], request["arguments"]
    budget = limits["evaluations"] and int(limits["evaluations"])
    journal = Journal(Path(request["folder"], scratch.SOLUTION), budget, int(limits["output"]))
    fatal_signals.note_in(request["folder"])
    try:
        tasks = factories.tasks_of(factories.make(wanted["factory"], wanted["arguments"]))
    except (Exception, SystemExit) as error:
        journal.fault(faults.of_factory(error), evaluation_log.PROBLEM_FAULT)
        raise
    factories.seed_globals(request["seed"])
    run = HarnessRun(
        journal,
        budget,
        target=None if limits["target"] is None else limits["sign"] * limits["target"],
        frames=wanted["frames"],
        frame_points=wanted["points"],
        together="tasks" in names,
        pooled=bool(wanted.get("pooled")),
        now=clock.now,
    )

    def finish() -> None:
        reporter.stop_clocks("target" if run.ended == "target" else "exit")
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        run.close()

    def leave() -> None:
        if os.getpid() != run.pid:
            os.kill(run.pid, signal.SIGKILL)
        else:
            reporter.stop_clocks("target" if run.ended == "target" else "exit")
            run.close()
            reporter.flush()
        os._exit(0)

    def report(objective: Any = None, solution: Any = None, evaluations: Any = None, **measures: Any) -> None:
        reporter.report(**measures)  # the other three are the harness's to say

    run.leave, problems = leave, run.harness(tasks)
    own: dict[str, Any] = {"report": report} if "report" in names else {}
    turns: list[dict[str, Any]] = [{"problem": problem} for problem in problems]
    turns = [{"tasks": list(problems)}] if run.together else turns
    fresh = [copy.deepcopy(arguments) for _ in turns]
    reporter.start(limits | {"evaluations": None, "target": None})
    run.start = clock.now()
    try:
        for turn, given in zip(turns, fresh, strict=True):
            with contextlib.suppress(Stop):
                if not run.ended and isinstance(value := function(**given, **own, **turn), Mapping):
                    report(**{str(name): measure for name, measure in value.items()})
    finally:
        finish()
