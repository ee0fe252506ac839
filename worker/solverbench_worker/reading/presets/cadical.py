"""CaDiCaL, tested on 1.5.3."""

import re
from dataclasses import replace

from solverbench_worker.reading.presets.preset import Log, Outcome, fill
from solverbench_worker.reading.presets.sat import ANSWER, SatPreset

_BARE = ("sat", "unsat", "plain", "default", "force", "strict")  # these take no value
_JOINED = ("L", "O", "P")
_VALUE = r"true|false|-?\d+(?:e\d)?"


class Cadical(SatPreset):
    command = ("cadical", "--seed={seed}", "{params}", "{instance}")
    option = "--{name}={value}"
    time_option = "-t "
    parse = {"answer": ANSWER, "conflicts": r"^c conflicts: +(\d+)", "decisions": r"^c decisions: +(\d+)"}
    complaints = (
        r"cadical: error: (?:invalid |multiple |argument to |can not (?:use|combine) |too many arguments)",
    )

    def switch(self, name: str, value: object) -> list[str]:
        if isinstance(value, bool) and (name in _BARE or len(name) == 1):
            return fill("--{name}" if name in _BARE else "-{name}", name, value) if value else []
        if len(name) == 1:
            return fill("-{name}{value}" if name in _JOINED else "-{name} {value}", name, value)
        return super().switch(name, value)

    def complaint(self, log: Log) -> str | None:
        """It moves a value into the option's range in silence, but lists the values that it uses."""
        given = dict(re.findall(rf" --(\w+)=({_VALUE})(?= |$)", log.command))
        used = re.findall(rf"^c +--(\w+)=({_VALUE}) +\(different from default", log.stdout, re.MULTILINE)
        scaled = " -O" in log.command  # which multiplies the limits among the options
        for name, value in used:
            if name in given and _number(given[name]) != _number(value) and not scaled:
                return f"was given --{name}={given[name]}, but used {value}"
        return super().complaint(log)

    def conclude(self, outcome: Outcome, log: Log) -> Outcome:
        if "[ statistics ]" in log.stdout:  # which leave out a count of zero
            outcome = replace(outcome, measures={**dict.fromkeys(self.effort, 0.0), **outcome.measures})
        return super().conclude(outcome, log)


def _number(text: str) -> float:
    return float({"true": "1", "false": "0"}.get(text, text))


PRESET = Cadical()
