"""What the solvers of linear and mixed-integer programs share: their answers, bounds and gaps."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from solverbench_worker.errors import SetupError
from solverbench_worker.reading.presets.preset import Log, Outcome, Preset, fill
from solverbench_worker.reading.trajectory import TOLERANCE

WITHIN_GAP = "WITHIN_GAP"  # it stopped at a tolerance, which proves optimality only if the bound agrees
NO_OPTIMUM = ("INFEASIBLE", "UNBOUNDED", "INFEASIBLE_OR_UNBOUNDED")

_SETTING = re.compile(r"([A-Za-z][\w/.-]*)=(.*)")


class MipPreset(Preset):
    solved = ("OPTIMAL", *NO_OPTIMUM)
    effort: tuple[str, ...] = ("nodes", "iterations")
    anytime = ("bound", "mip_gap")

    def conclude(self, outcome: Outcome, log: Log) -> Outcome:
        answer, objective, measures = outcome.answer, outcome.objective, dict(outcome.measures)
        if answer == WITHIN_GAP:
            closed = objective is not None and is_closed(objective, measures.get("bound", math.inf))
            answer = "OPTIMAL" if closed else None
        if answer in self.solved:
            measures.setdefault("nodes", 0.0)  # it was settled before there was a tree
        if answer in NO_OPTIMUM:
            objective = None
            measures.pop("bound", None)
        if objective is not None and answer == "OPTIMAL":
            measures["bound"] = objective
        if objective is not None and "bound" in measures:
            measures.setdefault("mip_gap", _gap(objective, measures["bound"]))
        return Outcome(answer, objective, measures)


def is_closed(objective: float, bound: float) -> bool:
    return math.isclose(objective, bound, rel_tol=TOLERANCE, abs_tol=TOLERANCE)


def _gap(objective: float, bound: float) -> float:
    """In per cent of the objective. The solvers' own formulas differ from each other."""
    if objective == bound:
        return 0.0
    return 100 * abs(objective - bound) / abs(objective) if objective else math.inf


def setting(name: str, value: object) -> list[str]:
    """The switch of a solver that reads its parameters from a file."""
    (word,) = fill("{name}={value}", name, value)
    if not _SETTING.fullmatch(word) or "#" in word:
        raise SetupError(f"the parameter {word!r} cannot be written as a line of a settings file")
    return [word]


def write_settings(path: Path, ours: Sequence[str], switches: Sequence[str]) -> tuple[str, ...]:
    """Write the switches that `setting` made, which replace ours of the same name. Returns the other words."""
    matches = [_SETTING.fullmatch(word) for word in (*ours, *switches)]
    values = {match[1]: match[2] for match in matches if match}
    path.write_text("".join(f"{name} = {value}\n" for name, value in values.items()), encoding="utf-8")
    return tuple(word for word in switches if not _SETTING.fullmatch(word))
