"""HiGHS, tested on 1.15.1. Its command line takes few of its options, so all go in an options file."""

from dataclasses import replace
from pathlib import Path

from solverbench_worker.errors import SetupError
from solverbench_worker.reading.presets.mip import WITHIN_GAP, MipPreset, setting, write_settings
from solverbench_worker.reading.presets.preset import NUMBER, OWN_TIME_LIMIT, SEEDS, Launch, any_of, one_of
from solverbench_worker.records.job import Job

_OPTIONS_FILE = "solverbench-highs.opt"
_ON_OR_OFF = ("presolve", "parallel", "run_crossover", "ranging")  # which also take "choose"
_ANSWERS = {
    "Optimal": WITHIN_GAP,
    "Infeasible": "INFEASIBLE",
    "Unbounded": "UNBOUNDED",
    "Primal infeasible or unbounded": "INFEASIBLE_OR_UNBOUNDED",
    "Time limit reached": OWN_TIME_LIMIT,
}
# It prints an objective for a linear program whatever the status.
_LP_OPTIMUM = rf"Model status +: Optimal\n(?:.*iterations: .*\n)*Objective value +: +({NUMBER})"
_PROGRESS = r" [A-Za-z ] +\d\S* +\d\S* +\d\S* +[\d.]+% +"  # the columns before the bound and the incumbent


class Highs(MipPreset):
    command = ("highs", "--random_seed", "{seed}", "{params}", "{instance}")
    seeds = SEEDS
    ok_exit_codes = (0, 1)  # 1 is a warning, as at any limit
    answers = _ANSWERS
    parse = {
        "answer": rf"^(?:  Status +|Model status +: ){one_of(_ANSWERS)}$",
        "objective": any_of(rf"{_PROGRESS}\S+ +({NUMBER}) ", rf"  Primal bound +({NUMBER})", _LP_OPTIMUM),
        "bound": any_of(rf"{_PROGRESS}({NUMBER}) ", rf"  Dual bound +({NUMBER})", _LP_OPTIMUM),
        "nodes": any_of(r" [A-Za-z ] +(\d+) +\d\S* +\d\S* +[\d.]+% ", r"  Nodes +(\d+)$"),
        "iterations": any_of(r"  LP iterations +(\d+)", r"(?:Simplex|IPM|PDLP|QP ASM) +iterations: (\d+)"),
    }
    complaints = (
        r"ERROR: +(?:getOptionIndex|checkOptionValue|setLocalOptionValue|Cannot read value)",
        r'(?:ERROR|WARNING): +Value ".*" for .* option',
        r"--(?!model_file)\w+: ",
        r"The following arguments? (?:was|were) not expected",
    )

    def switch(self, name: str, value: object) -> list[str]:
        if name == "random_seed":
            raise SetupError("highs gets random_seed from the campaign's seeds; set those instead")
        if isinstance(value, bool) and name in _ON_OR_OFF:
            value = "on" if value else "off"
        return setting(name, value)

    def launch(self, job: Job, folder: Path) -> Launch:
        launch = super().launch(job, folder)
        if "{params}" not in launch.template:
            return launch
        # By default it stops at a gap of 0.01%, while the other solvers go on to a proof.
        ours = [f"threads={job.limits.threads}", "mip_rel_gap=0"]
        ours += [f"time_limit={job.limits.time}"] if job.limits.time else []
        others = write_settings(folder / _OPTIONS_FILE, ours, job.switches)
        switches = ("--options_file", str(folder / _OPTIONS_FILE), *others)
        return replace(launch, switches=switches, told=bool(job.limits.time))


PRESET = Highs()
