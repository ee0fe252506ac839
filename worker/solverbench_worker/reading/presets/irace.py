"""A target runner of irace's, whose whole output is its cost and perhaps a time, on one line or two.

irace refuses anything more. Here a log may come first, as long as it leaves no doubt about the last line.
"""

import re

from solverbench_worker.reading.presets.preset import NUMBER, Preset

_COST = rf"(?:{NUMBER}|(?i:[-+]?(?:inf(?:inity)?|nan)))"
_NUMBERS = re.compile(rf"{_COST}(?:\s+{_COST})*")


class TargetRunner(Preset):
    effort = ("reported_time",)
    parse = {
        "objective": rf"\A\s*({_COST})(?:\s+{_COST})?\s*\Z|^[ \t]*({_COST})(?:[ \t]+{_COST})?\s*\Z",
        "reported_time": rf"(?:\A\s*{_COST}\s+|^[ \t]*{_COST}[ \t]+)({_COST})\s*\Z",
    }

    def ambiguous_line(self, stdout: str) -> str | None:
        lines = [line.strip() for line in stdout.strip().splitlines()]
        if not lines or not _NUMBERS.fullmatch(lines[-1]):
            return None
        if len(stdout.split(maxsplit=2)) <= 2 and _NUMBERS.fullmatch(lines[0]):
            return None
        if len(lines[-1].split()) > 2:
            return lines[-1]
        if len(lines) > 1 and _NUMBERS.fullmatch(lines[0].split()[0]):  # where irace looks for the cost
            return lines[0]
        return next(filter(_NUMBERS.fullmatch, lines[:-1]), None)


PRESET = TargetRunner()
