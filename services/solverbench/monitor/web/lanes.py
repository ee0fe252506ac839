"""A race as lanes: how far each candidate came, and where it led."""

from dataclasses import dataclass
from itertools import groupby

from solverbench_analysis.study.race_record import CandidateRecord, RaceRecord

MOST_LANES = 24

Stretch = tuple[float, float, bool]  # its start and width in per cent, and whether the candidate led


@dataclass(frozen=True)
class Lane:
    name: str
    stretches: list[Stretch]
    runs: int
    standing: str  # winner, leads, racing or dropped
    why: str


def lanes(race: RaceRecord) -> tuple[list[Lane], int]:
    """Survivors first and then the latest dropped, with the number that did not fit."""
    dropped = {one.variant: one.text for one in reversed(race.eliminations)}
    order = list(dict.fromkeys([*race.survivors, *dropped]))
    candidates = {one.name: one for one in race.candidates}
    # While it runs, room is left on the right, since the end is not known.
    scale = 100 / (max(len(race.steps), 1) * (1 if race.finished else 1.15))
    made = []
    for name in order[:MOST_LANES]:
        candidate = candidates[name]
        if name not in race.survivors:
            standing = "dropped"
        elif name == race.survivors[0] and candidate.steps:
            standing = "winner" if race.finished else "leads"
        else:
            standing = "survived" if race.finished else "racing"
        why = dropped[name] if standing == "dropped" else ""
        made.append(Lane(name, _stretches(candidate, scale), len(candidate.steps), standing, why))
    return made, max(0, len(order) - MOST_LANES)


def _stretches(candidate: CandidateRecord, scale: float) -> list[Stretch]:
    points = enumerate(zip(candidate.steps, candidate.places, strict=False))
    stretches = []
    # Steps that follow one another are equally far ahead of their index.
    for (_, led), group in groupby(points, key=lambda point: (point[1][0] - point[0], point[1][1] == 1)):
        steps = [step for _, (step, _) in group]
        stretches.append((round((steps[0] - 1) * scale, 2), round(len(steps) * scale, 2), led))
    return stretches
