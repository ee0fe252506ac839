"""Choosing the next round: who runs on which blocks."""

from collections import defaultdict
from typing import Any

import numpy as np

from solverbench_analysis.racing.settings import RaceSettings, Variant, variant_name
from solverbench_analysis.tuning import proposals
from solverbench_analysis.tuning.budget import RoundBudget
from solverbench_analysis.tuning.positions import Positions
from solverbench_analysis.tuning.rounds import Pace, Round
from solverbench_analysis.tuning.standings import Standings


class Schedule:
    """First rounds of the leader and some newcomers. Then a final, which repeats the best.

    The search goes on after all if the leader has no rival left, or a CPU budget buys more runs than expected.
    """

    def __init__(
        self,
        algorithm: str,
        positions: Positions,
        standings: Standings,
        n_blocks: int,
        settings: RaceSettings,
    ) -> None:
        self._algorithm, self._positions, self._standings = algorithm, positions, standings
        self._n_blocks, self._settings = n_blocks, settings
        self._rng = np.random.default_rng(settings.seed)
        self._seen: set[proposals.Key] = set()
        self._given: dict[Variant, set[int]] = defaultdict(set)  # the blocks that each has been given
        self._next_block = 0  # counted on past n_blocks, where it wraps round
        self._skipped_starts: list[Variant] = []  # newcomers that have not run after all
        self._skipped_others: list[Variant] = []
        self._exhausted = False  # the last search found fewer newcomers than it sought
        self._none_left = False  # it found none at all, not even near the best

    def next_round(self, budget: RoundBudget, room: int, pace: Pace) -> Round | None:
        """A round of at most `room` runs, or None if there is nothing to run until more is known."""
        fields, new = self._search(budget, room - budget.final, room)
        if not new and self._standings.ranking:
            fields = self._repeat(budget, room)
            if not fields:  # the leader is clear, so what is left may as well look for a better one
                fields, new = self._search(budget, room, room)
        for block, variants in fields.items():
            for variant in variants:
                self._given[variant].add(block)
        return Round(fields, new, pace) if fields else None

    def take_back(self, done: Round) -> None:
        """Note the runs that a CPU budget cut from a round, so that a start or a small space loses none."""
        ran = {variant for outcomes in done.outcomes.values() for variant in outcomes}
        skipped = [variant for variant in done.new if variant not in ran]
        for variant in skipped:
            is_start = variant.params in self._positions.space.starts
            (self._skipped_starts if is_start else self._skipped_others).append(variant)
        for block, variants in done.fields.items():
            for variant in variants:
                if variant not in done.outcomes[block] and (self._exhausted or variant in skipped):
                    self._given[variant].discard(block)

    def contenders(self) -> list[Variant]:
        """The finalists so far, and then those that might yet replace one of them, likeliest first."""
        leaders = self._standings.ranking[: self._settings.finalists]
        challengers, count = self._standings.challengers()
        least = min(self._settings.first_test, self._n_blocks)
        if any(len(self._given[leader]) < least for leader in leaders):
            count = max(count, 1)
        # In a space so small that all of it was tried, none is given up before a race would test it.
        untested = [one for one in challengers[count:] if self._exhausted and len(self._given[one]) < least]
        return leaders + challengers[:count] + untested

    def _search(
        self, budget: RoundBudget, share: int, room: int
    ) -> tuple[dict[int, list[Variant]], list[Variant]]:
        """A round with newcomers, if `share` runs allow one. The first round may take all the `room`."""
        size = min(budget.size, share // budget.length)
        leader = self._standings.ranking[:1] or list(self._given)[:1]
        if not leader:
            new = self._first(max(size, 2))
        elif size > 1:
            new = self._newcomers(size - 1)
        else:
            new = []
        if not new:
            return {}, []
        blocks = [self._take_block() for _ in range(max(min(budget.length, room // len(leader + new)), 1))]
        return {
            block: [one for one in leader + new if block not in self._given[one]] for block in blocks
        }, new

    def _repeat(self, budget: RoundBudget, room: int) -> dict[int, list[Variant]]:
        contenders = self.contenders()
        if len(contenders) <= self._settings.finalists:
            return {}
        contenders = [one for one in contenders if len(self._given[one]) < self._n_blocks]
        fields: dict[int, list[Variant]] = {}
        for _ in range(self._n_blocks):
            if not contenders or room < 2 or len(fields) == budget.length:
                break
            block = self._take_block()
            if field := [one for one in contenders if block not in self._given[one]][
                : min(budget.final_size, room)
            ]:
                fields[block] = field
                room -= len(field)
        return fields

    def _take_block(self) -> int:
        self._next_block += 1
        return (self._next_block - 1) % self._n_blocks

    def _first(self, count: int) -> list[Variant]:
        space = self._positions.space
        new = self._enrol([start for start in (space.default, *space.starts) if start is not None])
        return new + self._newcomers(count - len(new)) or self._enrol([space.sample(self._rng)])

    def _newcomers(self, count: int) -> list[Variant]:
        """Of those that were skipped, the starts come first, and the rest once there is nothing else."""
        new = _take(self._skipped_starts, count)
        if len(new) < count and not self._none_left:
            new += self._proposed(count - len(new))
        return new + _take(self._skipped_others, count - len(new))

    def _proposed(self, count: int) -> list[Variant]:
        positions, standings, seen, rng = self._positions, self._standings, self._seen, self._rng
        new: list[Variant] = []
        if standings.ranking:
            best = standings.best_points(proposals.PARENTS)
            new += self._enrol(proposals.promising(positions, count, seen, rng, standings.model, best))
        if len(new) < count:
            new += self._enrol(proposals.spread_out(positions, count - len(new), seen, rng))
        self._exhausted = len(new) < count
        self._none_left = not new and bool(standings.ranking)
        return new

    def _enrol(self, configurations: list[dict[str, Any]]) -> list[Variant]:
        new = {key: p for p in configurations if (key := proposals.key(p)) not in self._seen}
        self._seen.update(new)
        return [Variant(variant_name(self._algorithm, p), self._algorithm, p) for p in new.values()]


def _take(waiting: list[Variant], count: int) -> list[Variant]:
    """Remove and return up to `count` from the front."""
    return [waiting.pop(0) for _ in range(min(count, len(waiting)))]
