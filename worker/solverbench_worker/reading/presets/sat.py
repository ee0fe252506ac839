"""What the SAT solvers share: the competition's output format and exit codes."""

import re
from dataclasses import replace

from solverbench_worker.reading.presets.preset import NUMBER, OWN_TIME_LIMIT, SEEDS, Log, Outcome, Preset

ANSWER = r"^(?:s )?((?:UN)?SATISFIABLE)$"
NOT_WHOLE = r"(?![-+]?\d+(?:\.0*)?(?: |$))\S+"
CLOCK_AGREEMENT = 0.9  # a solver's own clock and ours differ a little


class SatPreset(Preset):
    ok_exit_codes: tuple[int, ...] = (0, 10, 20)
    answers = {"SATISFIABLE": "SAT", "UNSATISFIABLE": "UNSAT"}
    solved = ("SAT", "UNSAT")
    effort = ("conflicts", "decisions")
    solution = r"^v (.*)$"
    seeds = SEEDS

    time_option: str  # a pattern for the words before the seconds of its own time limit
    misread: str | None = None  # a pattern for an option of whose value it would read a part, in silence

    def complaint(self, log: Log) -> str | None:
        if self.misread and (match := re.search(f" ({self.misread})", log.command)):
            return f'would read "{match[1]}" as another number'
        return super().complaint(log)

    def conclude(self, outcome: Outcome, log: Log) -> Outcome:
        """They say the same at their time limit as at any other, so the clocks must tell which it was."""
        limits = re.findall(f" {self.time_option}({NUMBER})", log.command)
        used = max(log.execution.wall_time, log.execution.cpu_time)
        if outcome.answer is None and limits and used >= CLOCK_AGREEMENT * float(limits[-1]):
            return replace(outcome, answer=OWN_TIME_LIMIT)
        return outcome
