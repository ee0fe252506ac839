"""Reading a command's output while it runs, to stop it at a target or at its last evaluation."""

from typing import Any

from solverbench_worker.reading.parsing import Parser
from solverbench_worker.records.execution import Output
from solverbench_worker.records.job import Reading

_PATTERN_SECONDS = 1.0  # no limit is enforced while a pattern runs


class GoalWatcher:
    def __init__(self, reading: dict[str, Any], limits: dict[str, Any]) -> None:
        self._parser = Parser(Reading(**reading), _PATTERN_SECONDS)
        self._target, self._sign, self._evaluations = limits["target"], limits["sign"], limits["evaluations"]
        self._read = [0, 0]
        self._searched = [0, 0]

    def __call__(self, stdout: bytearray, stderr: bytearray) -> str | None:
        for report in self._parser.reports(self._new_lines(0, stdout), self._new_lines(1, stderr)):
            spare = 1.0
            if self._evaluations is not None and report.evaluations is not None:
                spare = self._evaluations - report.evaluations
            counts = spare >= 0 and self._target is not None
            if (
                counts
                and report.objective is not None
                and self._sign * (report.objective - self._target) <= 0
            ):
                return "target"
            if spare <= 0:
                return "evaluations"
        return None

    def _new_lines(self, stream: int, data: bytearray) -> Output:
        start = self._read[stream]
        searched = self._searched[stream]
        end = max(start, data.rfind(b"\n", searched) + 1, data.rfind(b"\r", searched) + 1)
        self._read[stream], self._searched[stream] = end, len(data)
        return Output(bytes(data[start:end]))
