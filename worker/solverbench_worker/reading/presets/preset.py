"""What a preset can say about its solver: how to start it, and how to read it.

A preset leaves the solver's own search settings alone, apart from what its seed needs.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from solverbench_worker.records.execution import Execution
from solverbench_worker.records.job import Job, Limits

OWN_TIME_LIMIT = "TIME_LIMIT"  # the answer of a solver that stopped by its own clock
MINIMISED = "minimised_objective"  # in `parse`: the objective, but negated in a maximisation

NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
SEEDS = range(1, 2_000_000_001)  # minisat refuses 0, and cbc takes it to mean the time of day


@dataclass(frozen=True)
class Launch:
    """A command before its placeholders are filled in."""

    template: tuple[str, ...]
    switches: tuple[str, ...]  # the words for {params}
    values: Mapping[str, Any]  # the placeholders that the preset fills in its own way
    told: bool = False  # whether the preset has passed the time limit on


@dataclass(frozen=True)
class Log:
    """A finished run, with its output as text without colours."""

    execution: Execution
    stdout: str
    stderr: str

    @property
    def command(self) -> str:
        return " ".join(self.execution.command)

    def find(self, pattern: str) -> re.Match[str] | None:
        """The first match at the start of a line, on either stream."""
        compiled = re.compile(f"^(?:{pattern})", re.MULTILINE)
        return compiled.search(self.stderr) or compiled.search(self.stdout)


@dataclass(frozen=True)
class Outcome:
    """What the patterns found."""

    answer: str | None
    objective: float | None
    measures: Mapping[str, float]


class Preset:
    """Knows no solver. A subclass sets the attributes and overrides the methods in which its solver differs."""

    version = 1  # raise it when a released preset would read stored output differently, or start otherwise
    command: tuple[str, ...] = ()
    seeds: range | None = None  # those that the solver takes; any other is wrapped into the range
    option = "--{name} {value}"  # the words for a parameter's name and value
    flags: tuple[str, str] | None = None  # for true and for false, where those are not values

    ok_exit_codes: tuple[int, ...] = (0,)
    parse: Mapping[str, str] = {}  # the first group that matched is the value
    maximising: str | None = None  # a pattern for the line that says so, where `parse` has MINIMISED
    answers: Mapping[str, str] = {}  # what `parse.answer` found -> the answer
    solved: tuple[str, ...] = ()  # exit status 0 is no proof: solving an instance means one of these answers
    effort: tuple[str, ...] = ()  # measures that count work: a stopped run's value is only a lower bound
    anytime: tuple[str, ...] = ()  # measures that hold whenever the run was stopped
    solution: str | None = None  # a pattern for the lines of a solution that is printed
    complaints: tuple[str, ...] = ()  # patterns for the lines with which it turns a parameter down

    def switch(self, name: str, value: object) -> list[str]:
        """The words for a parameter. Raises SetupError for one that could never arrive."""
        form = self.flags[not value] if self.flags and isinstance(value, bool) else self.option
        return fill(form, name, value)

    def launch(self, job: Job, folder: Path) -> Launch:
        """Off the clock, before each run. Files that the run needs go in its scratch `folder`."""
        values = {}
        if self.seeds is not None:
            values["seed"] = self.seeds[(job.seed - self.seeds.start) % len(self.seeds)]
        return Launch(job.program.command or (), job.switches, values)

    def owns_command(self, job: Job) -> bool:
        """Whether the job's words are the preset's, apart from the program. Only then may it add to them."""
        return bool(self.command) and (job.program.command or ())[1:] == self.command[1:]

    def complaint(self, log: Log) -> str | None:
        """Why the run was not the one that was asked for, which is a fault of the set-up."""
        match = log.find(f"(?:{'|'.join(self.complaints)}).*") if self.complaints else None
        return f'did not take a parameter, and said "{match[0].strip()}"' if match else None

    def ambiguous_line(self, stdout: str) -> str | None:
        """A line that may or may not hold the objective."""
        return None

    def conclude(self, outcome: Outcome, log: Log) -> Outcome:
        """What holds once the whole log has been seen."""
        return outcome

    def is_outdated(self, job: Job, log: Log) -> bool:
        """Whether an earlier version of `launch` spoilt this stored run, so that reading it again is no use."""
        return self.complaint(log) is not None


def fill(form: str, name: str, value: object) -> list[str]:
    text = value if isinstance(value, str) else json.dumps(value)
    return [word.format(name=name, value=text) for word in form.split()]


def any_of(*patterns: str) -> str:
    """A pattern for a line that starts with one of these."""
    return "^(?:" + "|".join(patterns) + ")"


def one_of(answers: Mapping[str, str]) -> str:
    """A group that takes the longest of the texts that matches."""
    return "(" + "|".join(map(re.escape, sorted(answers, key=len, reverse=True))) + ")"


def whole_seconds(limits: Limits) -> int | None:
    """The wall limit, for a solver that takes no fraction. Rounding would give it more or less than its rivals."""
    return int(limits.time) if limits.time is not None and float(limits.time).is_integer() else None
