"""COIN-OR Cbc, tested on 2.10.8."""

import re
from dataclasses import replace
from pathlib import Path

from solverbench_worker.reading.presets import mps
from solverbench_worker.reading.presets.mip import WITHIN_GAP, MipPreset, is_closed
from solverbench_worker.reading.presets.preset import (
    MINIMISED,
    NUMBER,
    OWN_TIME_LIMIT,
    SEEDS,
    Launch,
    Log,
    Outcome,
    any_of,
    one_of,
)
from solverbench_worker.records.job import Job

_ANSWERS = {
    "Result - Optimal solution found": "OPTIMAL",
    "Result - Optimal solution found (within gap tolerance)": WITHIN_GAP,
    "Problem is infeasible": "INFEASIBLE",
    "Result - Problem proven infeasible": "INFEASIBLE",
    "Result - Linear relaxation infeasible": "INFEASIBLE",
    "Result - Linear relaxation unbounded": "UNBOUNDED",  # said of a linear program
    "Problem is unbounded": "INFEASIBLE_OR_UNBOUNDED",  # said of a relaxation, which may hold no integer point
    "Pre-processing says infeasible or unbounded": "INFEASIBLE_OR_UNBOUNDED",
    "Result - Stopped on time": OWN_TIME_LIMIT,
}
# After an action such as -barrier it says this of a relaxation too, and then goes on.
_LAST_LP = r"(?=Optimal objective (?!(?s:.*)\nContinuous objective value))"
_ACTIONS = re.compile(
    r"(?i)max(imize)?|min(imize)?|barr(ier)?|(duals|primals)(implex)?|either(simplex)?|initials(olve)?|alls(lack)?"
)
_MAXIMISE = r"command line - .* -(?:direction )?(?i:max(?:imize)?) "


class Cbc(MipPreset):
    command = ("cbc", "{instance}", "-randomSeed", "{seed}", "-randomCbcSeed", "{seed}", "{params}", "-solve")
    seeds = SEEDS
    option = "-{name} {value}"
    flags = ("-{name} on", "-{name} off")
    answers = _ANSWERS | {"Optimal objective": "OPTIMAL"}
    maximising = any_of("Coin0009I Switching back to maximization", _MAXIMISE)
    parse = {
        "answer": any_of(one_of(_ANSWERS), rf"{_LAST_LP}(Optimal objective)"),
        MINIMISED: rf"^Cbc00(?:04|12|16)I Integer solution of ({NUMBER}) ",
        "objective": any_of(rf"Objective value: +({NUMBER})", rf"{_LAST_LP}Optimal objective ({NUMBER})"),
        "bound": rf"^(?:Lower|Upper) bound: +({NUMBER})",
        "nodes": r"^Enumerated nodes: +(\d+)",
        "iterations": any_of(r"Total iterations: +(\d+)", r"Optimal objective \S+ - (\d+) iterations"),
    }
    # After each of these it goes on with its default, and exits with 0.
    complaints = (
        r"No match for \S* - \? for list of commands",
        r"(?:Multiple matches|Short match) for ",
        r"<Possible options for ",
        r"\S+ was provided for \w+ - valid range is ",
        r"String of .* is illegal for ",
    )

    def switch(self, name: str, value: object) -> list[str]:
        if isinstance(value, bool) and _ACTIONS.fullmatch(name):
            return [f"-{name}"] if value else []
        return super().switch(name, value)

    def launch(self, job: Job, folder: Path) -> Launch:
        launch = super().launch(job, folder)
        if not self.owns_command(job):
            return launch
        ours, values = [], dict(launch.values)
        if section := mps.sense_section(job.instance):
            ours += ["-max"] if section.maximise else []
            if len(section.lines) == 1:  # it would take the next line for the value
                values["instance"] = mps.without_sense(job.instance, section, folder)
        if job.limits.threads > 1:
            ours += ["-threads", str(job.limits.threads)]
        return replace(launch, switches=(*ours, *launch.switches), values=values)

    def complaint(self, log: Log) -> str | None:
        if log.find("MAX found after OBJSENSE - Coin ignores") and not log.find(_MAXIMISE):
            return "ignores the instance's OBJSENSE, and minimised; put -max before -solve"
        return super().complaint(log)

    def conclude(self, outcome: Outcome, log: Log) -> Outcome:
        # The summary's bound has three decimals, too few to tell whether the gap is closed.
        gap = log.find(rf"Cbc0011I Exiting as integer gap of ({NUMBER}) ")
        if outcome.answer == WITHIN_GAP and outcome.objective is not None and gap:
            closed = is_closed(outcome.objective, outcome.objective + float(gap[1]))
            outcome = replace(outcome, answer="OPTIMAL" if closed else None)
        return super().conclude(outcome, log)

    def is_outdated(self, job: Job, log: Log) -> bool:
        lacked_threads = job.limits.threads > 1 and "-threads" not in log.execution.command
        lost_a_line = log.find("No MAX/MIN found after OBJSENSE") is not None
        return lacked_threads or lost_a_line or super().is_outdated(job, log)


PRESET = Cbc()
