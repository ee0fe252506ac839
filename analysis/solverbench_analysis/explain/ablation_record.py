"""An ablation as a race's record, so that it is stored and followed like any other.

It has a round for each step, whose `new` counts the changes that were open. The final round's `elites` are the
path, and its steps are the measuring blocks.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from solverbench_analysis.explain.ablation_design import AblationBlocks
from solverbench_analysis.explain.moves import Move
from solverbench_analysis.explain.tuned_space import value_text
from solverbench_analysis.racing.settings import Observation, RaceSettings, Variant
from solverbench_analysis.study.race_record import CandidateRecord, RaceRecord, RaceStep, TuningRound, Winner
from solverbench_analysis.wording import count


class Choice(NamedTuple):
    move: Move
    options: int
    race: RaceRecord | None  # None if there was nothing to choose, or no budget left


class _Account:
    """The runs of several races, one after another."""

    def __init__(self, blocks: AblationBlocks) -> None:
        self.blocks, self.cpu_used = blocks, 0.0
        self.steps: list[RaceStep] = []
        self.candidates: dict[str, CandidateRecord] = {}

    def add_race(self, race: RaceRecord) -> None:
        done = len(self.steps)
        for step in race.steps:
            self.steps.append(replace(step, step=done + step.step, block=self.blocks.choosing[step.block]))
        for one in race.candidates:
            self.candidates[one.name] = replace(one, steps=[done + step for step in one.steps])
        self.cpu_used += race.cpu_used

    def add_path(self, path: Sequence[Variant], rows: Mapping[int, Sequence[Observation]]) -> None:
        steps = range(len(self.steps) + 1, len(self.steps) + len(rows) + 1)
        for step, block in zip(steps, rows, strict=True):
            self.steps.append(
                RaceStep(
                    step=step,
                    block=block,
                    ran=len(path),
                    alive=len(path),
                    leader=path[-1].name,
                    test=None,
                    p_value=None,
                    threshold=None,
                )
            )
        for index, variant in enumerate(path):
            before = self.candidates.get(variant.name) or _without_runs(variant)
            outcomes = [row[index] for row in rows.values()]
            self.candidates[variant.name] = replace(
                before,
                steps=[*before.steps, *steps],
                costs=[*before.costs, *(one.cost if math.isfinite(one.cost) else None for one in outcomes)],
                places=[*before.places, *[len(path) - index] * len(rows)],
            )
            self.cpu_used += sum(one.cpu_time for one in outcomes)


def _without_runs(variant: Variant) -> CandidateRecord:
    return CandidateRecord(
        name=variant.name,
        algorithm=variant.algorithm,
        params=dict(variant.params),
        steps=[],
        costs=[],
        places=[],
        capped=0,
    )


def joined(
    path: Sequence[Variant],
    choices: Sequence[Choice],
    under_way: RaceRecord | None,
    rows: Mapping[int, Sequence[Observation]],
    *,
    blocks: AblationBlocks,
    settings: RaceSettings,
    runs_used: int,
) -> RaceRecord:
    """`rows` has the path's results on each measuring block, once they are all in."""
    account, rounds = _Account(blocks), list[TuningRound]()

    def close_round(first_step: int, options: int, elites: Sequence[Variant], text: str) -> None:
        rounds.append(
            TuningRound(
                round=len(rounds) + 1,
                first_step=first_step,
                last_step=len(account.steps),
                new=options,
                elites=[variant.name for variant in elites],
                final=not options,
                text=text,
            )
        )

    for number, choice in enumerate(choices, 1):
        first_step = len(account.steps) + 1
        if choice.race:
            account.add_race(choice.race)
        close_round(first_step, choice.options, [path[number]], f"step {number}: {_text(choice)}")
    if under_way:
        account.add_race(under_way)
    first_step = len(account.steps) + 1
    account.add_path(path, rows)
    if not under_way:
        close_round(first_step, 0, path, f"measuring the {len(path)} configurations of the path")
    return RaceRecord(
        survivors=[variant.name for variant in reversed(path)],
        eliminated={},
        runs_used=runs_used,
        winner=Winner(name=path[-1].name, params=dict(path[-1].params)),
        finalists=[],
        finished=bool(rows),
        reason="decided" if rows else None,
        reason_text="the path has been measured" if rows else None,
        test=settings.test,
        alpha=settings.alpha,
        first_test=settings.first_test,
        capping=False,
        blocks_used=len(account.steps),
        budget=settings.budget,
        budget_left=(settings.budget or 0) - runs_used,
        cpu_used=account.cpu_used,
        cpu_budget=None,
        cpu_budget_left=None,
        eliminations=[],
        steps=account.steps,
        candidates=list(account.candidates.values()),
        rounds=rounds,
    )


def _text(choice: Choice) -> str:
    values = ", ".join(f"{name} = {value_text(choice.move.params[name])}" for name in choice.move.names)
    if choice.race:
        return f"{values}, the best of {choice.options} changes on {count(len(choice.race.steps), 'block')}"
    return values if choice.options == 1 else f"{values}, with no budget left for a race"
