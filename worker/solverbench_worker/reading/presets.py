"""What we know about particular solvers, as data. Each was tested on Debian 12's build.

A preset's command leaves the solver's own search settings alone, apart from what its seed needs.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from solverbench_worker.errors import SetupError

OWN_TIME_LIMIT = "TIME_LIMIT"  # the answer of a solver that stopped by its own clock
MINIMISED = "minimised_objective"  # the objective, but negated in a maximisation


@dataclass(frozen=True)
class Preset:
    command: tuple[str, ...]
    ok_exit_codes: tuple[int, ...] = (0,)
    parse: Mapping[str, str] = field(default_factory=dict)  # the first group that matched is the value
    answers: Mapping[str, str] = field(default_factory=dict)  # what `parse.answer` found -> the answer
    solved: tuple[str, ...] = ()  # exit status 0 is no proof: solving an instance means one of these answers
    effort: tuple[str, ...] = ()  # measures that count work: a stopped run's value is only a lower bound
    anytime: tuple[str, ...] = ()  # measures that hold whenever the run was stopped
    solution: str | None = None  # a pattern for the lines of a solution that is printed
    seeds: range | None = None  # those that the solver takes; any other is wrapped into the range
    formats: Mapping[str, str] = field(default_factory=dict)  # the instance's suffix -> a switch in {params}
    option: str = "--{name} {value}"  # the words for a parameter's name and value
    flags: tuple[str, str] | None = None  # for true and for false, where those are not values

    def switch(self, name: str, value: object) -> list[str]:
        text = value if isinstance(value, str) else json.dumps(value)
        form = self.flags[not value] if self.flags and isinstance(value, bool) else self.option
        return [word.format(name=name, value=text) for word in form.split()]


_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_COST = rf"(?:{_NUMBER}|(?i:[-+]?inf|nan))"
_SEEDS = range(1, 2_000_000_001)  # minisat refuses 0, and cbc takes it to mean the time of day
_SETTLED = ("OPTIMAL", "INFEASIBLE", "UNBOUNDED", "INFEASIBLE_OR_UNBOUNDED")


def _sat(command: str, conflicts: str, decisions: str, model: str = r"^v (.*)$", **more: Any) -> Preset:
    return Preset(
        tuple(command.split()),
        ok_exit_codes=(0, 10, 20),
        parse={"answer": r"^(?:s )?((?:UN)?SATISFIABLE)$", "conflicts": conflicts, "decisions": decisions},
        answers={"SATISFIABLE": "SAT", "UNSATISFIABLE": "UNSAT"},
        solved=("SAT", "UNSAT"),
        effort=("conflicts", "decisions"),
        solution=model,
        seeds=_SEEDS,
        **more,
    )


def _any(*patterns: str) -> str:
    return "^(?:" + "|".join(patterns) + ")"


_CBC_ANSWERS = {
    "Result - Optimal solution found": "OPTIMAL",
    "Optimal objective": "OPTIMAL",
    "Problem is infeasible": "INFEASIBLE",
    "Result - Problem proven infeasible": "INFEASIBLE",
    "Result - Linear relaxation infeasible": "INFEASIBLE",
    "Problem is unbounded": "UNBOUNDED",
    "Result - Linear relaxation unbounded": "UNBOUNDED",
    "Pre-processing says infeasible or unbounded": "INFEASIBLE_OR_UNBOUNDED",
    "Result - Stopped on time": OWN_TIME_LIMIT,
}

_GLPSOL_ANSWERS = {
    "INTEGER OPTIMAL SOLUTION FOUND": "OPTIMAL",
    "PROBLEM HAS NO PRIMAL FEASIBLE SOLUTION": "INFEASIBLE",
    "PROBLEM HAS NO INTEGER FEASIBLE SOLUTION": "INFEASIBLE",
    "PROBLEM HAS NO FEASIBLE SOLUTION": "INFEASIBLE",
    "LP HAS NO PRIMAL FEASIBLE SOLUTION": "INFEASIBLE",
    "LP HAS UNBOUNDED PRIMAL SOLUTION": "UNBOUNDED",
    "PROBLEM HAS UNBOUNDED SOLUTION": "UNBOUNDED",
    "PROBLEM HAS NO DUAL FEASIBLE SOLUTION": "INFEASIBLE_OR_UNBOUNDED",
    "LP RELAXATION HAS NO DUAL FEASIBLE SOLUTION": "INFEASIBLE_OR_UNBOUNDED",
    "TIME LIMIT EXCEEDED": OWN_TIME_LIMIT,
}
# glpsol says the same of a MIP's relaxation, but then goes on instead of printing its summary.
_GLPSOL_LP = r"OPTIMAL (?:LP SOLUTION FOUND|SOLUTION FOUND BY LP PREPROCESSOR)\nTime used"

PRESETS: Mapping[str, Preset] = {
    # Without -rnd-init the seed changes nothing. The last word makes it print its model, as the others do.
    "minisat": _sat(
        "minisat -rnd-init -rnd-seed={seed} {params} {instance} /dev/stdout",
        r"^conflicts +: (\d+)",
        r"^decisions +: (\d+)",
        model=r"^((?:-?\d+ )+0)$",
        option="-{name}={value}",
        flags=("-{name}", "-no-{name}"),
    ),
    "cadical": _sat(
        "cadical --seed={seed} {params} {instance}",
        r"^c conflicts: +(\d+)",
        r"^c decisions: +(\d+)",
        option="--{name}={value}",
    ),
    "picosat": _sat(
        "picosat -v -s {seed} {params} {instance}",
        r"^c (\d+) conflicts",
        r"^c (\d+) decisions",
        option="-{name} {value}",
        flags=("-{name}", ""),
    ),
    # Without --presimp, which simplifies once at the start, the seed matters only after 40,000 conflicts.
    "cryptominisat": _sat(
        "cryptominisat5 --presimp 1 --random {seed} --threads {threads} {params} {instance}",
        r"^c conflicts +: (\d+)",
        r"^c decisions +: (\d+)",
        flags=("--{name} 1", "--{name} 0"),
    ),
    "cbc": Preset(
        ("cbc", "{instance}", "-randomSeed", "{seed}", "-randomCbcSeed", "{seed}", "{params}", "-solve"),
        parse={
            "answer": f"^({'|'.join(_CBC_ANSWERS)})",
            MINIMISED: rf"^Cbc00(?:04|12|16)I Integer solution of ({_NUMBER}) ",
            "objective": _any(rf"Objective value: +({_NUMBER})", rf"Optimal objective ({_NUMBER})"),
            "bound": _any(
                rf"(?:Lower|Upper) bound: +({_NUMBER})",
                rf"Result - Optimal solution found\n+Objective value: +({_NUMBER})",
                rf"Optimal objective ({_NUMBER})",
            ),
            "nodes": r"^Enumerated nodes: +(\d+)",
            "iterations": r"^Total iterations: +(\d+)",
        },
        answers=_CBC_ANSWERS,
        flags=("--{name} on", "--{name} off"),
        solved=_SETTLED,
        anytime=("bound",),
        effort=("nodes", "iterations"),
        seeds=_SEEDS,
    ),
    # Its --seed reaches only the random functions of a MathProg model, never the search.
    "glpsol": Preset(
        ("glpsol", "{params}", "{instance}"),
        parse={
            "answer": _any(f"({'|'.join(_GLPSOL_ANSWERS)})", rf"(?={_GLPSOL_LP})(OPTIMAL)"),
            "objective": _any(
                rf"\+ *\d+: (?:mip =|>>>>>) +({_NUMBER})",
                rf"Solution found by heuristic: ({_NUMBER})",
                rf"Objective value = +({_NUMBER})",
                rf"[*~ ] *\d+: obj = +({_NUMBER}) .*\n{_GLPSOL_LP}",
            ),
            "bound": _any(
                rf"\+ *\d+: .* [<>]= +({_NUMBER})",
                rf"\+ *\d+: mip = +({_NUMBER}) [<>]= +tree is empty",
                rf"Objective value = +({_NUMBER})",
                rf"[*~ ] *\d+: obj = +({_NUMBER}) .*\n{_GLPSOL_LP}",
            ),
        },
        answers=_GLPSOL_ANSWERS,
        flags=("--{name}", ""),
        solved=_SETTLED,
        anytime=("bound",),
        formats={".lp": "--lp", ".mps": "--freemps", ".mod": "--math", ".glp": "--glp"},
    ),
    # A target runner's last line: `cost [time]`.
    "irace": Preset(
        (),
        parse={
            "objective": rf"^[ \t]*({_COST})(?:[ \t]+{_COST})?\s*\Z",
            "reported_time": rf"^[ \t]*{_COST}[ \t]+({_COST})\s*\Z",
        },
        effort=("reported_time",),
    ),
}

NONE = Preset(())


def get(name: str | None) -> Preset:
    """The named preset, or for None one that knows nothing."""
    if name is None:
        return NONE
    if name not in PRESETS:
        raise SetupError(f"{name!r} is not a preset; choose from {', '.join(sorted(PRESETS))}")
    return PRESETS[name]
