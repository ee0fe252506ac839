"""A running Python cell, as its supervisor sees it."""

import json
import os
from typing import Any

from solverbench_worker.supervisor import clock
from solverbench_worker.supervisor import reporter as places
from solverbench_worker.supervisor.attempt import Started

EXACT_REPORTS = 100_000
_HANDOVER_SECONDS = 60.0  # for writing out what the function returned
_RETURN_SECONDS = 1.0  # for returning, once the target or the last evaluation has been reached


class ForkedCall(Started):
    channel: int

    def __init__(self, template: int, channel: int, board: "memoryview[float]") -> None:
        self.pid, self.channel, self.board = template, channel, board
        for place in range(places.PLACES):
            board[place] = 0
        board[places.START], board[places.EVALUATIONS] = clock.now(), -1
        self._unread = bytearray()
        self._reports: list[list[Any]] = []
        self._holders: dict[str, list[Any]] = {}  # the reports that keep their solution
        self._merging: tuple[str, float] = ("", 0.0)
        self._error: str | None = None

    @property
    def start(self) -> float:  # type: ignore[override]
        return self.board[places.START]

    @property
    def cpu_before(self) -> float:  # type: ignore[override]
        return self.board[places.CPU_BEFORE]

    def read(self) -> bool:
        try:
            part = os.read(self.channel, 65_536)
        except BlockingIOError:
            return False
        self._unread += part
        if b"\n" in part:
            *lines, self._unread = self._unread.split(b"\n")
            for line in lines:
                if line.count(b"\t") == 2:
                    head, solution, _ = line.decode().split("\t")
                    self._take(json.loads(head), solution or None)
        # The lowest, the highest and the last may each be as large as the limit allows.
        held = (len(report[4] or "") for report in self._holders.values())
        self.size = max(len(self._unread), bool(self._reports), *held)
        return bool(part)

    def finish(self) -> tuple[str, float, float, float] | None:
        board = self.board
        if (reason := places.REASONS[int(board[places.REASON])]) is None:
            return None
        allowance = _HANDOVER_SECONDS if reason == "exit" else _RETURN_SECONDS
        return reason, board[places.END], board[places.CPU_USED], allowance

    def facts(self) -> dict[str, Any]:
        if self.board[places.RETURNED]:
            self._take(["last", self.board[places.END], self.board[places.VALUE], None, {}], None)
        evaluations = self.board[places.EVALUATIONS]
        return {
            "python": True,
            "reports": self._reports,
            "evaluations": int(evaluations) if evaluations >= 0 else None,
            "error": self._error,
        }

    def _take(self, head: list[Any], solution: str | None) -> None:
        if head[0] == "error":
            self._error = head[1]
            return
        sides, at, objective, evaluations, measures = head
        report: list[Any] = [
            at - self.start,
            objective,
            None if evaluations is None else int(evaluations),
            measures,
            solution,
        ]
        self._hold(sides, report)
        if len(self._reports) > EXACT_REPORTS and sides == self._merging[0] and report[0] < self._merging[1]:
            previous = self._reports[-1]
            if not any(previous is holder for holder in self._holders.values()):
                report[3] = self._reports.pop()[3] | measures
        else:
            self._merging = (sides, report[0] * 1.001)
        self._reports.append(report)

    def _hold(self, sides: str, report: list[Any]) -> None:
        """Only the solutions of the lowest, the highest and the last report can be needed."""
        if report[4] is None:
            return
        for side in [sides] if sides == "last" else sides:
            old = self._holders.get(side)
            # Forked processes each have their own idea of the record.
            if old and ((side == "<" and old[1] < report[1]) or (side == ">" and old[1] > report[1])):
                continue
            self._holders[side] = report
            self._release(old)
        self._release(report)

    def _release(self, report: list[Any] | None) -> None:
        if report is not None and not any(report is holder for holder in self._holders.values()):
            report[4] = None
