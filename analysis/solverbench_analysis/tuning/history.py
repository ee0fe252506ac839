"""The rounds of a tuning run, joined into one account."""

from typing import Any

import numpy as np

from solverbench_analysis.racing import record
from solverbench_analysis.racing.race import Race
from solverbench_analysis.racing.settings import Variant

# A capped run would have taken longer. The model is told this multiple of its cap.
BEYOND_CAP = 2.0


class History:
    """A run that serves two rounds is counted once."""

    def __init__(self) -> None:
        self.courses: dict[str, record.CandidateHistory] = {}
        self.used: set[tuple[str, int]] = set()
        self.cpu_used = 0.0
        self.steps: list[dict[str, Any]] = []
        self.rounds: list[dict[str, Any]] = []
        self.eliminations: list[dict[str, Any]] = []
        self._cohorts: list[int] = []
        self._copied = 0  # steps of the current round

    def open_round(self, elites: list[Variant], new: list[Variant], final: bool) -> None:
        self.courses |= {variant.name: record.CandidateHistory(variant) for variant in new}
        self._cohorts += [len(self.rounds)] * len(new)
        self._copied = 0
        number = len(self.rounds) + 1
        if final:
            text = f"final of {len(elites)}, from {len(self.courses)} configurations tried"
        else:
            text = f"round {number}: {len(new)} new" + (f"; best so far {elites[0].name}" if elites else "")
        self.rounds.append(
            {
                "round": number,
                "first_step": len(self.steps) + 1,
                "last_step": len(self.steps),
                "new": len(new),
                "elites": [variant.name for variant in elites],
                "final": final,
                "text": text,
            }
        )

    def follow(self, race: Race) -> None:
        """Copy the steps that the current round has made since the last call."""
        for i in range(self._copied, len(race.steps)):
            step = len(self.steps) + 1
            self.steps.append(race.steps[i] | {"step": step})
            self.rounds[-1]["last_step"] = step
            for part in race.courses:
                if i < len(part.steps):
                    self._add(step, part, i)
            for entry in race.eliminations:
                if entry["step"] == i + 1:
                    self._drop(entry["variant"], entry["test"], entry["rival"], entry["evidence"])
        self._copied = len(race.steps)

    def _add(self, step: int, part: record.CandidateHistory, i: int) -> None:
        course, block = self.courses[part.variant.name], part.blocks[i]
        if (part.variant.name, block) not in self.used:
            self.used.add((part.variant.name, block))
            self.cpu_used += part.cpu_times[i]
            course.add(step, block, part.costs[i], part.cpu_times[i], block in part.capped)
            course.places.append(part.places[i])
        elif block in course.capped - part.capped:  # it has become an elite, and was run again in full
            self.cpu_used += part.cpu_times[i]
            course.costs[course.blocks.index(block)] = part.costs[i]
            course.capped.remove(block)

    def leave_out(self, ranking: list[Variant], count: int) -> None:
        """Drop all but the first `count`."""
        for place, variant in enumerate(ranking[count:], count + 1):
            self._drop(variant.name, "model", ranking[0].name, {"place": place, "of": len(ranking)})

    def _drop(self, name: str, test: str, rival: str | None, evidence: dict[str, Any]) -> None:
        seen = len(self.courses[name].blocks)
        self.eliminations.append(record.elimination(name, seen, len(self.steps), test, rival, evidence))

    def table(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """For each used run: its configuration's number, its block, its cohort and its cost."""
        courses = list(self.courses.values())
        counts = [len(course.blocks) for course in courses]
        costs = np.concatenate([course.costs for course in courses])
        costs[[block in course.capped for course in courses for block in course.blocks]] *= BEYOND_CAP
        blocks = np.concatenate([course.blocks for course in courses]).astype(int)
        return np.repeat(np.arange(len(courses)), counts), blocks, np.repeat(self._cohorts, counts), costs
