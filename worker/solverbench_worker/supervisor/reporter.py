"""`report`, as a Python cell sees it, and the clocks that the cell shares with its supervisor."""

import _thread
import fcntl
import json
import math
import os
import resource
import signal
from time import process_time
from typing import Any, NoReturn

from solverbench_worker.records import wire
from solverbench_worker.records.wire import plain
from solverbench_worker.supervisor import clock

# Places on the board: numbers in shared memory, which cost no system call and outlive a killed cell.
START, CPU_BEFORE, END, CPU_USED, REASON, EVALUATIONS, RETURNED, VALUE, PLACES = range(9)
REASONS = (None, "exit", "target", "evaluations")


_encode = json.JSONEncoder(default=plain, separators=(",", ":")).encode


class Reporter:
    """Sends each new lowest and highest objective, so that the record does not depend on the sense."""

    def __init__(self, channel: int, board: "memoryview[float]") -> None:
        self._channel, self._board = channel, board
        self._target: float | None = None
        self._sign, self._budget, self._cell = 1.0, math.inf, 0
        self._low, self._high = math.inf, -math.inf
        self._solved: dict[str, float | None] = {}  # the objective of the solution sent for each side
        self._measures: dict[str, Any] = {}
        self._lock = _thread.RLock()

    def start(self, limits: dict[str, Any]) -> None:
        self._target, self._sign, self._cell = limits["target"], limits["sign"], os.getpid()
        if limits["evaluations"] is not None:
            self._budget = limits["evaluations"]
        self._board[CPU_BEFORE] = process_time()
        self._board[START] = clock.now()

    def report(
        self, objective: Any = None, solution: Any = None, evaluations: int | None = None, **measures: Any
    ) -> None:
        """Say what has been found. Any number of calls is fine: only improvements cost a message."""
        board = self._board
        if board[REASON]:
            if REASONS[int(board[REASON])] == "exit":
                return  # from a thread that outlived the call
            self._leave()
        if evaluations is not None:
            if evaluations > self._budget:
                self.stop_clocks("evaluations")
                self._leave()
            board[EVALUATIONS] = evaluations
        if measures:
            self._measures.update(measures)
        if objective is not None:
            objective = float(objective)
        if objective is None or not self._low < objective < self._high:
            self._record(clock.now(), objective, solution, evaluations)
            if (
                self._target is not None
                and objective is not None
                and self._sign * (objective - self._target) <= 0
            ):
                self.stop_clocks("target")
        # The function may still return the solution that goes with this report. Another report ends it.
        if evaluations is not None and evaluations == self._budget:
            self.stop_clocks("evaluations")

    def returned(
        self, objective: float | None, solution: Any, evaluations: int | None, measures: dict
    ) -> None:
        """Record the function's value, after `stop_clocks`."""
        self._measures.update(measures)
        if REASONS[int(self._board[REASON])] != "exit":
            if objective is not None and objective not in (self._low, self._high):
                return  # found after the run had ended
            evaluations = None
        if solution is not None or evaluations is not None or self._measures:
            self._send(["last", self._board[END], objective, evaluations, self._take_measures()], solution)
        elif objective is not None:  # the usual case; a message would cost a tenth of a trivial cell
            self._board[VALUE], self._board[RETURNED] = objective, True

    def stop_clocks(self, reason: str) -> None:
        now, cpu, board = clock.now(), process_time(), self._board
        if not board[REASON]:
            children = resource.getrusage(resource.RUSAGE_CHILDREN)
            own = cpu - board[CPU_BEFORE] + children.ru_utime + children.ru_stime
            board[END], board[CPU_USED] = now, own if os.getpid() == self._cell else math.nan
            board[REASON] = REASONS.index(reason)

    def failed(self, error: str) -> None:
        self._send(["error", error], None)

    def flush(self) -> None:
        if self._measures:
            self._send(["", self._board[END] or clock.now(), None, None, self._take_measures()], None)

    def _record(self, now: float, objective: float | None, solution: Any, evaluations: int | None) -> None:
        if objective is None:
            if solution is not None:
                self._send(["last", now, None, evaluations, {}], solution)
            return
        sides = ""
        for side, record, new in (
            ("<", self._low, objective < self._low),
            (">", self._high, objective > self._high),
        ):
            if new or (objective == record and solution is not None and self._solved.get(side) != objective):
                sides += side
                self._solved[side] = None if solution is None else objective
        if sides:
            self._low, self._high = min(self._low, objective), max(self._high, objective)
            self._send([sides, now, objective, evaluations, self._take_measures()], solution)

    def _take_measures(self) -> dict[str, Any]:
        measures, self._measures = self._measures, {}
        kept = {"answer": measures["answer"]} if isinstance(measures.get("answer"), str) else {}
        for name, value in measures.items():
            if hasattr(value, "__float__") and not getattr(value, "ndim", 0):
                kept[str(name)] = float(value)
        return kept

    def _send(self, head: list[Any], solution: Any) -> None:
        # The first newline ends a line that SIGINT cut short. The last tab shows that this one is whole.
        line = f"\n{_encode(head)}\t{'' if solution is None else _encode(solution)}\t\n".encode()
        with self._lock:  # against threads; lockf is against forked processes
            fcntl.lockf(self._channel, fcntl.LOCK_EX)
            try:
                wire.write_all(self._channel, line)
            finally:
                fcntl.lockf(self._channel, fcntl.LOCK_UN)

    def _leave(self) -> NoReturn:
        """Not an exception, which a bare `except:` would swallow."""
        self.flush()
        if os.getpid() != self._cell:
            os.kill(self._cell, signal.SIGKILL)
        os._exit(0)
