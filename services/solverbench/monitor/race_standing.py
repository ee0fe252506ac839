"""What the monitor shows of a race. It leaves out the steps and the costs, which grow with every run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from solverbench_analysis.study.race_record import RaceRecord, Winner


@dataclass(frozen=True)
class DroppedVariant:
    variant: str
    block: int
    test: str
    text: str


@dataclass(frozen=True)
class RaceStanding:
    survivors: Sequence[str]
    winner: Winner
    runs_used: int
    blocks_used: int
    budget: int | None
    finished: bool
    reason_text: str | None
    extra_runs: int | None
    eliminations: list[DroppedVariant]
    rounds: list[str]  # a line for each round of a tuner

    @classmethod
    def of(cls, race: RaceRecord) -> Self:
        return cls(
            survivors=race.survivors,
            winner=race.winner,
            runs_used=race.runs_used,
            blocks_used=race.blocks_used,
            budget=race.budget,
            finished=race.finished,
            reason_text=race.reason_text,
            extra_runs=race.extra_runs,
            eliminations=[
                DroppedVariant(one.variant, one.block, one.test, one.text) for one in race.eliminations
            ],
            rounds=[one.text for one in race.rounds or ()],
        )
