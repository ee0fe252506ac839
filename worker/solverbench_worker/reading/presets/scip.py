"""SCIP, tested on 10.1.0. It takes its parameters from a settings file."""

import re
from dataclasses import replace
from pathlib import Path

from solverbench_worker.errors import SetupError
from solverbench_worker.reading.presets.mip import WITHIN_GAP, MipPreset, setting, write_settings
from solverbench_worker.reading.presets.preset import (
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

_SETTINGS_FILE = "solverbench-scip.set"
_UNQUOTED = re.compile(
    rf'.|{NUMBER}|(?i:true|false)|".*"'
)  # a string parameter's value needs quotation marks
_ANSWERS = {
    "optimal solution found": "OPTIMAL",
    "gap limit reached": WITHIN_GAP,
    "infeasible": "INFEASIBLE",
    "unbounded": "UNBOUNDED",
    "infeasible or unbounded": "INFEASIBLE_OR_UNBOUNDED",
    "time limit reached": OWN_TIME_LIMIT,
}
_FINITE = rf"(?![-+]?1\.0+e\+20)({NUMBER})"  # 1e20 is its infinity
_PROGRESS = r". *[\d.]+[smhdy]\|(?:[^|\n]*\|)+? *"  # the columns before the bound, the incumbent and the gap
_GAP = r" *(?:[\d.]+%|Inf|Large) *(?:\||$)"


class Scip(MipPreset):
    command = ("scip", "-r", "{seed}", "{params}", "-f", "{instance}")
    seeds = SEEDS
    effort = ("nodes",)
    answers = _ANSWERS
    parse = {
        "answer": rf"^SCIP Status +: [a-z ]+\[{one_of(_ANSWERS)}\]",
        "objective": any_of(
            rf"feasible solution found by .* objective value {_FINITE}",
            rf"{_PROGRESS}{_FINITE} \|{_GAP}",
            rf"Primal Bound +: {_FINITE} \([1-9]",
        ),
        "bound": any_of(rf"{_PROGRESS}{_FINITE} \|[^|\n]*\|{_GAP}", rf"Dual Bound +: {_FINITE}"),
        "nodes": r"^Solving Nodes +: (?:\d+ \(total of )?(\d+)",
    }
    complaints = (r"WARNING: unknown parameter <", r"\[paramset\.c:\d+\] ERROR: ", "invalid parameter <")

    def switch(self, name: str, value: object) -> list[str]:
        if name == "randomization/randomseedshift":
            raise SetupError(f"scip gets {name} from the campaign's seeds; set those instead")
        if isinstance(value, str) and not _UNQUOTED.fullmatch(value):
            value = f'"{value}"'
        return setting(name, value)

    def launch(self, job: Job, folder: Path) -> Launch:
        launch = super().launch(job, folder)
        if "{params}" not in launch.template:
            return launch
        # Not `told`: it prints its summary on SIGINT too, so there is nothing to wait for.
        ours = [f"limits/time={job.limits.time}"] if job.limits.time else []
        # The seed of -r alone often changes nothing. This one shuffles the constraints.
        ours.append(f"randomization/permutationseed={launch.values['seed']}")
        others = write_settings(folder / _SETTINGS_FILE, ours, job.switches)
        concurrent = ("-t", str(job.limits.threads)) if job.limits.threads > 1 else ()
        return replace(launch, switches=("-s", str(folder / _SETTINGS_FILE), *concurrent, *others))

    def conclude(self, outcome: Outcome, log: Log) -> Outcome:
        if log.find(
            "original problem has 0 variables"
        ):  # it reads any text as an empty LP file, and solves it
            return Outcome(None, None, {})
        return super().conclude(outcome, log)


PRESET = Scip()
