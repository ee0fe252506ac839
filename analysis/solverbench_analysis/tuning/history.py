"""The rounds of a tuning run, joined into one account."""

import math
import statistics
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from solverbench_analysis.racing import record
from solverbench_analysis.racing.settings import Observation, Variant
from solverbench_analysis.study.race_record import BY_MODEL, Elimination, RaceStep, TuningRound
from solverbench_analysis.tuning.rounds import Pace, Round


class TuningHistory:
    def __init__(self) -> None:
        self.candidates: list[record.CandidateHistory] = []
        self._numbers: dict[Variant, int] = {}  # in `candidates`
        self.used: set[tuple[str, int]] = set()
        self.cpu_used = 0.0
        self.steps: list[RaceStep] = []
        self.rounds: list[TuningRound] = []
        self.eliminations: list[Elimination] = []
        self.dropped: set[Variant] = set()
        self._runs: list[tuple[int, int, float, bool]] = []
        self._leaders_costs: list[float] = []
        self._rivals_time = self._leaders_time = 0.0  # a leader's counts once for each of its rivals

    @property
    def pace(self) -> Pace:
        return Pace(
            usual_cost=statistics.median(self._leaders_costs) if self._leaders_costs else 0.0,
            slowness=self._rivals_time / self._leaders_time if self._leaders_time else None,
        )

    def runs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """For each run: its configuration's number, its block, its cost, and whether that is only a lower bound."""
        configurations, blocks, costs, capped = map(np.array, zip(*self._runs, strict=True))
        return configurations, blocks, costs, capped

    def add_runs(self, done: Round) -> None:
        rejected: dict[Variant, None] = {}
        for step, block in enumerate(done.fields, len(self.steps) + 1):
            outcomes = done.outcomes[block]
            for variant, outcome in outcomes.items():
                self._add(variant, step, block, outcome)
                if outcome.cost == math.inf and variant not in self.dropped:
                    rejected[variant] = None
            leader = outcomes[done.fields[block][0]]
            if math.isfinite(leader.cost):
                self._leaders_costs.append(leader.cost)
                self._rivals_time += sum(one.cpu_time for one in outcomes.values()) - leader.cpu_time
                self._leaders_time += (len(outcomes) - 1) * leader.cpu_time
        if len(rejected) + len(self.dropped) < len(self.candidates):  # or else they all just failed
            for variant in rejected:
                self._drop(variant, len(self.steps) + len(done.fields), "rejected", None, {})

    def _add(self, variant: Variant, step: int, block: int, outcome: Observation) -> None:
        number = self._numbers.setdefault(variant, len(self.candidates))
        if number == len(self.candidates):
            self.candidates.append(record.CandidateHistory(variant))
        # A run that crashes under a cap comes as capped, but is worse than slow.
        capped = outcome.capped and not outcome.broken
        cost = outcome.cost if math.isfinite(outcome.cost) and capped == outcome.capped else math.inf
        self.candidates[number].add(step, block, cost, outcome.cpu_time, capped, outcome.broken)
        self.used.add((variant.name, block))
        self.cpu_used += outcome.cpu_time
        self._runs.append((number, block, cost, capped))

    def add_standings(self, done: Round, ranking: list[Variant]) -> None:
        """Close the round whose runs were added last."""
        places = {variant: place for place, variant in enumerate(ranking, 1)}
        first, leader = len(self.steps) + 1, ranking[0].name
        for block in done.fields:
            variants = done.outcomes[block]
            for variant in variants:
                self.candidates[self._numbers[variant]].places.append(
                    places.get(variant, len(self.candidates))
                )
            step = RaceStep(
                step=len(self.steps) + 1,
                block=block,
                ran=len(variants),
                alive=len(ranking),
                leader=leader,
                test=None,
                p_value=None,
                threshold=None,
            )
            self.steps.append(step)
        if done.final and self.rounds and self.rounds[-1].final:
            self.rounds[-1] = replace(self.rounds[-1], last_step=len(self.steps))
            return
        number = len(self.rounds) + 1
        entrants = dict.fromkeys(variant for block in done.fields for variant in done.outcomes[block])
        elites = [variant.name for variant in entrants if variant not in done.new]
        text = f"round {number}: {len(entrants) - len(elites)} new; best so far {leader}"
        if done.final:
            text = f"final among the best of {len(self.candidates)} configurations tried"
        self.rounds.append(
            TuningRound(
                round=number,
                first_step=first,
                last_step=len(self.steps),
                new=len(entrants) - len(elites),
                elites=elites,
                final=done.final,
                text=text,
            )
        )

    def leave_out(self, ranking: list[Variant], count: int) -> None:
        """Drop all but the first `count`, each at its last run."""
        for place, variant in enumerate(ranking[count:], count + 1):
            last = self.candidates[self._numbers[variant]].steps[-1]
            self._drop(variant, last, BY_MODEL, ranking[0].name, {"place": place, "of": len(ranking)})

    def _drop(
        self, variant: Variant, step: int, test: str, rival: str | None, evidence: Mapping[str, Any]
    ) -> None:
        self.dropped.add(variant)
        candidate = self.candidates[self._numbers[variant]]
        self.eliminations.append(record.elimination(candidate, step, test, rival, evidence))
