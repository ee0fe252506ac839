"""GLPK's glpsol, tested on 5.0. Its --seed reaches only the random functions of a MathProg model, never the search."""

from dataclasses import replace
from pathlib import Path

from solverbench_worker.errors import SetupError
from solverbench_worker.reading.presets import mps
from solverbench_worker.reading.presets.mip import WITHIN_GAP, MipPreset
from solverbench_worker.reading.presets.preset import (
    NUMBER,
    OWN_TIME_LIMIT,
    Launch,
    Log,
    Outcome,
    any_of,
    fill,
    one_of,
    whole_seconds,
)
from solverbench_worker.records.job import Job

_ANSWERS = {
    "INTEGER OPTIMAL SOLUTION FOUND": "OPTIMAL",
    "RELATIVE MIP GAP TOLERANCE REACHED": WITHIN_GAP,
    "PROBLEM HAS NO PRIMAL FEASIBLE SOLUTION": "INFEASIBLE",
    "PROBLEM HAS NO INTEGER FEASIBLE SOLUTION": "INFEASIBLE",
    "PROBLEM HAS NO FEASIBLE SOLUTION": "INFEASIBLE",
    "LP HAS NO PRIMAL FEASIBLE SOLUTION": "INFEASIBLE",
    "LP HAS UNBOUNDED PRIMAL SOLUTION": "UNBOUNDED",
    "PROBLEM HAS UNBOUNDED SOLUTION": "UNBOUNDED",
    "PROBLEM HAS NO DUAL FEASIBLE SOLUTION": "INFEASIBLE_OR_UNBOUNDED",
    "PROBLEM HAS NO FEASIBLE PRIMAL/DUAL SOLUTION": "INFEASIBLE_OR_UNBOUNDED",
    "LP HAS NO DUAL FEASIBLE SOLUTION": "INFEASIBLE_OR_UNBOUNDED",
    "LP RELAXATION HAS NO DUAL FEASIBLE SOLUTION": "INFEASIBLE_OR_UNBOUNDED",
    "TIME LIMIT EXCEEDED": OWN_TIME_LIMIT,
}
_LP_SOLVED = r"OPTIMAL (?:LP )?SOLUTION FOUND(?: BY LP PREPROCESSOR)?\n"
# It says the same of a MIP's relaxation, but then goes on instead of printing its summary.
_LP_FINISHED = rf"{_LP_SOLVED}Time used"
# Not the interior-point method's lines, whose objective is that of a transformed problem.
_SIMPLEX_LINE = rf"[*~# ] *\d+: +obj(?:val)? = +({NUMBER}) +(?:inf|\().*\n"

_FORMATS = {".lp": "--lp", ".mps": "--freemps", ".mod": "--math", ".glp": "--glp"}
_NEGATABLE = ("scale", "steep", "relax", "presol", "intopt")
_DEFAULTS = ("simplex", "primal", "adv", "luf", "ft", "amd", "drtom", "bestb")  # each one of several choices
_SILENT_METHODS = {"--dual", "--interior"}  # whose logs need not show the optimum


class Glpsol(MipPreset):
    command = ("glpsol", "{params}", "{instance}")
    answers = _ANSWERS
    parse = {
        "answer": any_of(one_of(_ANSWERS), rf"(?={_LP_FINISHED})(OPTIMAL)"),
        "objective": any_of(
            rf"\+ *\d+: (?:mip =|>>>>>) +({NUMBER})",
            rf"Solution found by heuristic: ({NUMBER})",
            rf"Objective value = +({NUMBER})",
            _SIMPLEX_LINE + _LP_FINISHED,
            rf"s (?:bas \d+ \d+ f f|ipt \d+ \d+ o|mip \d+ \d+ [of]) ({NUMBER})",
        ),
        "bound": any_of(rf"\+ *\d+: .* [<>]= +({NUMBER})", _SIMPLEX_LINE + _LP_SOLVED),
        "nodes": r"^\+ *\d+: .*\(\d+; (\d+)\)$",
        "iterations": r"^[-+*~# ]? *(\d+): +(?:obj|sum|infsum|mip|>>>>>)",
    }
    complaints = (
        r"Invalid (?:option|.* ')",
        r"No .* specified$",
        r"Only one .* allowed$",
        "Interior-point method is not able to solve MIP problem",
    )

    def switch(self, name: str, value: object) -> list[str]:
        option = "-{name}" if len(name) == 1 else "--{name}"
        if not isinstance(value, bool):
            return fill(option + " {value}", name, value)
        if value:
            return fill(option, name, value)
        if name in _DEFAULTS:
            raise SetupError(f"glpsol cannot turn off {name}, its default; set another choice to true")
        return [f"--no{name}"] if name in _NEGATABLE else []

    def launch(self, job: Job, folder: Path) -> Launch:
        launch = super().launch(job, folder)
        if not self.owns_command(job):
            return launch
        suffix, values = mps.suffix(job.instance), dict(launch.values)
        ours = [_FORMATS[suffix]] if suffix in _FORMATS else []
        if _FORMATS.get(suffix, "--freemps") == "--freemps":
            ours = ["--mps"] if mps.needs_fixed_layout(job.instance) else ours
            if section := mps.sense_section(job.instance):  # which it would refuse
                ours.append("--max" if section.maximise else "--min")
                values["instance"] = mps.without_sense(job.instance, section, folder)
        if _needs_solution(job.switches):
            # Never /dev/stdout: it first deletes the file that it will write, and as root it would succeed.
            ours += ["-w", "/proc/self/fd/1"]
        # SIGINT kills it, and it prints its bound only every five seconds.
        seconds = None if "--tmlim" in job.switches else whole_seconds(job.limits)
        if seconds is not None:
            ours += ["--tmlim", str(seconds)]
        return replace(launch, switches=(*ours, *launch.switches), values=values, told=seconds is not None)

    def conclude(self, outcome: Outcome, log: Log) -> Outcome:
        if outcome.answer == "UNBOUNDED" and log.find("GLPK Integer Optimizer|glp_intopt: "):
            outcome = replace(outcome, answer="INFEASIBLE_OR_UNBOUNDED")  # that was only the relaxation
        return super().conclude(outcome, log)

    def is_outdated(self, job: Job, log: Log) -> bool:
        words = log.execution.command
        untold = log.execution.ended == "time" and whole_seconds(job.limits) and "--tmlim" not in words
        unread = log.find("MPS file processing error")
        return bool(untold or unread) or _needs_solution(words) or super().is_outdated(job, log)


def _needs_solution(words: tuple[str, ...]) -> bool:
    return bool(_SILENT_METHODS.intersection(words)) and not {"-w", "--write"}.intersection(words)


PRESET = Glpsol()
