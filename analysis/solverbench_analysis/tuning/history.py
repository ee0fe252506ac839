"""The rounds of a tuning run, joined into one account."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from solverbench_analysis.racing import record
from solverbench_analysis.racing.race import Race
from solverbench_analysis.racing.settings import Variant
from solverbench_analysis.study.race_record import Elimination, RaceStep, TuningRound

# A capped run would have taken longer. The model is told this multiple of its cap.
BEYOND_CAP = 2.0


class TuningHistory:
    """A run that serves two rounds is counted once."""

    def __init__(self) -> None:
        self.candidates: dict[str, record.CandidateHistory] = {}
        self.used: set[tuple[str, int]] = set()
        self.cpu_used = 0.0
        self.steps: list[RaceStep] = []
        self.rounds: list[TuningRound] = []
        self.eliminations: list[Elimination] = []
        self._cohorts: list[int] = []
        self._copied = 0  # steps of the current round

    def open_round(self, elites: list[Variant], new: list[Variant], final: bool) -> None:
        self.candidates |= {variant.name: record.CandidateHistory(variant) for variant in new}
        self._cohorts += [len(self.rounds)] * len(new)
        self._copied = 0
        number = len(self.rounds) + 1
        if final:
            text = f"final of {len(elites)}, from {len(self.candidates)} configurations tried"
        else:
            text = f"round {number}: {len(new)} new" + (f"; best so far {elites[0].name}" if elites else "")
        self.rounds.append(
            TuningRound(
                round=number,
                first_step=len(self.steps) + 1,
                last_step=len(self.steps),
                new=len(new),
                elites=[variant.name for variant in elites],
                final=final,
                text=text,
            )
        )

    def follow(self, race: Race) -> None:
        """Copy the steps that the current round has made since the last call."""
        for i in range(self._copied, len(race.steps)):
            step = len(self.steps) + 1
            self.steps.append(replace(race.steps[i], step=step))
            self.rounds[-1] = replace(self.rounds[-1], last_step=step)
            for part in race.candidates:
                if i < len(part.steps):
                    self._add(step, part, i)
            for entry in race.eliminations:
                if entry.step == i + 1:
                    self._drop(entry.variant, entry.test, entry.rival, entry.evidence)
        self._copied = len(race.steps)

    def _add(self, step: int, part: record.CandidateHistory, i: int) -> None:
        candidate, block = self.candidates[part.variant.name], part.blocks[i]
        if (part.variant.name, block) not in self.used:
            self.used.add((part.variant.name, block))
            self.cpu_used += part.cpu_times[i]
            candidate.add(
                step, block, part.costs[i], part.cpu_times[i], block in part.capped, block in part.broken
            )
            candidate.places.append(part.places[i])
        elif block in candidate.capped - part.capped:  # it has become an elite, and was run again in full
            self.cpu_used += part.cpu_times[i]
            candidate.costs[candidate.blocks.index(block)] = part.costs[i]
            candidate.capped.remove(block)

    def leave_out(self, ranking: list[Variant], count: int) -> None:
        """Drop all but the first `count`."""
        for place, variant in enumerate(ranking[count:], count + 1):
            self._drop(variant.name, "model", ranking[0].name, {"place": place, "of": len(ranking)})

    def _drop(self, name: str, test: str, rival: str | None, evidence: Mapping[str, Any]) -> None:
        self.eliminations.append(
            record.elimination(self.candidates[name], len(self.steps), test, rival, evidence)
        )

    def used_runs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """For each used run: its configuration's number, its block, its cohort and its cost."""
        candidates = list(self.candidates.values())
        counts = [len(candidate.blocks) for candidate in candidates]
        costs = np.concatenate([candidate.costs for candidate in candidates])
        capped = [block in candidate.capped for candidate in candidates for block in candidate.blocks]
        costs[capped] *= BEYOND_CAP
        blocks = np.concatenate([candidate.blocks for candidate in candidates]).astype(int)
        return np.repeat(np.arange(len(candidates)), counts), blocks, np.repeat(self._cohorts, counts), costs
