"""Iterated racing over a parameter space, with proposals from a model."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from solverbench_analysis.racing import capping, record
from solverbench_analysis.racing.ledger import Ledger
from solverbench_analysis.racing.race import Race
from solverbench_analysis.racing.settings import (
    Observation,
    RaceSettings,
    Request,
    Variant,
    check_budget,
    variant_name,
)
from solverbench_analysis.spaces.space import Space
from solverbench_analysis.study.race_record import Elimination, RaceRecord
from solverbench_analysis.tuning import effects, proposals
from solverbench_analysis.tuning.budget import ELITES, RoundBudget
from solverbench_analysis.tuning.history import TuningHistory
from solverbench_analysis.tuning.model import Model


class Tuner:
    """Each round races new configurations against the elites. A final on fresh blocks picks the winner.

    Between rounds a model of all used runs names the elites and proposes the newcomers. A configuration
    that no test dropped stays in reserve, and returns if the model comes to favour it.
    """

    def __init__(self, algorithm: str, space: Space, n_blocks: int, settings: RaceSettings) -> None:
        check_budget(settings, None, len(space.starts))
        self._algorithm, self._space, self._n_blocks, self._settings = algorithm, space, n_blocks, settings
        self._rng = np.random.default_rng(settings.seed)
        self._threads = ThreadpoolController()
        self._ledger, self._history, self._model = Ledger(), TuningHistory(), Model(space)
        self._seen: set[proposals.Key] = set()
        self._ranking: list[Variant] = []  # those not dropped, best first
        self._waiting = self._enrol([start for start in (space.default, *space.starts) if start is not None])
        # Blocks are counted on past n_blocks, and wrap round.
        self._this_round = self._next_round = self._unseen = 0
        self._ahead: list[tuple[list[Variant], int]] = []  # newcomers of later rounds, and a sure block
        self._final = False
        self._race = self._next_race()
        self._advance()

    @property
    def finished(self) -> bool:
        return self._final and self._race.finished

    @property
    def finalists(self) -> list[Variant]:
        return self._race.survivors[: self._settings.finalists]

    @property
    def used(self) -> set[tuple[str, int]]:
        return self._history.used

    @property
    def eliminations(self) -> list[Elimination]:
        return self._history.eliminations

    def tell(self, request: Request, observation: Observation) -> None:
        self._race.tell(request, observation)
        self._advance()

    def wanted(self, slots: int) -> list[Request]:
        if self.finished:
            return []
        self._race.wanted(slots)
        if self._settings.look_ahead:
            for variant, block, cap in self._runs_of_later_rounds():
                if len(self._ledger) >= slots:
                    break
                self._ledger.anticipate(variant, block, cap)
        return self._ledger.requests()

    def progress(self) -> tuple[int, int]:
        used = len(self.used)
        return used, used if self.finished else used + self._budget().runs_left

    def to_record(self) -> RaceRecord:
        history, race = self._history, self._race
        reserve = [] if self._final else self._ranking[ELITES:]
        gone = {entry.variant for entry in history.eliminations}
        return record.summary(
            self._settings,
            reason=race.reason if self._final else None,
            survivors=[variant for variant in race.survivors + reserve if variant.name not in gone],
            finalists=self.finalists,
            eliminations=history.eliminations,
            candidates=list(history.candidates.values()),
            steps=history.steps,
            runs_used=len(history.used),
            cpu_used=history.cpu_used,
            rounds=history.rounds,
        )

    def _advance(self) -> None:
        self._history.follow(self._race)
        while self._race.finished and not self._final:
            with self._threads.limit(limits=1):  # sums in another order could change a proposal
                self._learn()
                self._race = self._next_race()
            self._history.follow(self._race)

    def _learn(self) -> None:
        history = self._history
        variants = [candidate.variant for candidate in history.candidates.values()]
        if not history.used:
            self._ranking = variants
            return
        positions = self._positions(variants)
        self._model.fit(positions, effects.estimate(*history.used_runs()))
        gone = {entry.variant for entry in history.eliminations}
        order = np.argsort(self._model.mean(positions), kind="stable")
        self._ranking = [variants[i] for i in order if variants[i].name not in gone]
        self._unseen = max(self._unseen, self._this_round + len(self._race.steps))

    def _budget(self) -> RoundBudget:
        return RoundBudget(self._settings, self._n_blocks, len(self.used), self._history.cpu_used)

    def _next_race(self) -> Race:
        budget, elites = self._budget(), self._ranking[:ELITES]
        count = budget.newcomers() if elites else max(budget.newcomers(), len(self._waiting))
        # Later rounds are chosen now, so that idle slots have sure work while this one ends.
        later = budget.rounds_ahead(count) if count else []
        self._propose(count + sum(later) - len(self._waiting))
        new, self._waiting = self._waiting[:count], self._waiting[count:]
        if not new:
            return self._final_race(budget.final_size(exhausted=count > 0))
        self._this_round, self._next_round = self._next_round, self._next_round + budget.stride
        self._ahead = [
            (self._waiting[sum(later[:i]) :][:size], block)
            for i, size in enumerate(later)
            for block in self._blocks(self._next_round + i * budget.stride, budget.sure_blocks)
        ]
        settings = replace(
            self._settings,
            budget=None,
            cpu_budget=budget.cpu_before_final,
            finalists=1,
            first_test=budget.first_test,
        )
        return self._open(
            elites, new, self._blocks(self._this_round, budget.length_for(len(elites + new))), settings
        )

    def _final_race(self, size: int) -> Race:
        history, settings = self._history, self._settings
        self._ledger.withdraw({variant.name for variant in self._waiting})
        self._final, self._waiting, self._ahead = True, [], []
        history.leave_out(self._ranking, size)
        settings = replace(
            settings,
            budget=None if settings.budget is None else settings.budget - len(history.used),
            cpu_budget=None if settings.cpu_budget is None else settings.cpu_budget - history.cpu_used,
        )
        return self._open(self._ranking[:size], [], self._blocks(self._unseen, self._n_blocks), settings)

    def _open(
        self, old: list[Variant], new: list[Variant], blocks: list[int], settings: RaceSettings
    ) -> Race:
        self._ledger.withdraw(set(self._history.candidates))
        self._history.open_round(old, new, self._final)
        elites = [] if self._final else old
        return Race(old + new, len(blocks), settings, blocks=blocks, ledger=self._ledger, elites=elites)

    def _runs_of_later_rounds(self) -> Iterator[tuple[Variant, int, float | None]]:
        for variants, block in self._ahead:
            cap = None
            if self._settings.capping and variants:  # the best so far will probably set the caps
                if not self._ranking:
                    return
                yield self._ranking[0], block, None
                pace = self._ledger.outcome(self._ranking[0], block)
                if pace is None or not math.isfinite(pace.cost):
                    continue
                cap = capping.likely_cap(pace.cost, 0.0, self._settings.cutoff_on(block))
            yield from ((variant, block, cap) for variant in variants)

    def _blocks(self, position: int, length: int) -> list[int]:
        return [(position + i) % self._n_blocks for i in range(length)]

    def _propose(self, count: int) -> None:
        space, seen, rng = self._space, self._seen, self._rng
        if count > 0 and self.used:
            best, pending = (
                self._positions(self._ranking[: proposals.PARENTS]),
                self._positions(self._waiting),
            )
            self._waiting += self._enrol(
                proposals.promising(space, count, seen, rng, self._model, best, pending)
            )
        elif count > 0:
            self._waiting += self._enrol(proposals.spread_out(space, count, seen, rng))

    def _enrol(self, configurations: list[dict[str, Any]]) -> list[Variant]:
        new = {key: p for p in configurations if (key := proposals.key(p)) not in self._seen}
        self._seen.update(new)
        return [Variant(variant_name(self._algorithm, p), self._algorithm, p) for p in new.values()]

    def _positions(self, variants: list[Variant]) -> np.ndarray:
        rows = [self._space.positions(variant.params) for variant in variants]
        return np.array(rows).reshape(-1, len(self._space.names))
