"""Tuning a parameter space in short rounds, whose configurations a model chooses."""

import math
from collections import deque
from dataclasses import replace

from threadpoolctl import ThreadpoolController

from solverbench_analysis.racing import record
from solverbench_analysis.racing.ledger import Ledger
from solverbench_analysis.racing.settings import Observation, RaceSettings, Request, Variant, check_budget
from solverbench_analysis.spaces.space import Space
from solverbench_analysis.study.race_record import BY_MODEL, Elimination, RaceRecord
from solverbench_analysis.tuning.budget import RoundBudget
from solverbench_analysis.tuning.history import TuningHistory
from solverbench_analysis.tuning.positions import Positions
from solverbench_analysis.tuning.rounds import Round
from solverbench_analysis.tuning.schedule import Schedule
from solverbench_analysis.tuning.standings import Standings


class Tuner:
    """Each round runs the leader and some new configurations on a fresh block. A final repeats the best.

    Several rounds are under way at once. They are taken in strictly in turn, and each one taken in lets the next
    be chosen. So what a choice knows depends on the budget alone, and not on the slots or the order of arrival.
    """

    def __init__(self, algorithm: str, space: Space, n_blocks: int, settings: RaceSettings) -> None:
        check_budget(settings, None, len(space.starts))
        self._n_blocks, self._settings = n_blocks, settings
        self._threads = ThreadpoolController()
        self._ledger, self._history = Ledger(), TuningHistory()
        positions = Positions(space)
        self._standings = Standings(positions, n_blocks, settings)
        self._schedule = Schedule(algorithm, positions, self._standings, n_blocks, settings)
        self._rounds: deque[Round] = deque()  # those under way
        self._reason: str | None = None
        self._cpu_spent = 0.0  # with the runs of rounds that are not yet taken in
        self._choose_rounds()
        self._advance()

    @property
    def finished(self) -> bool:
        return self._reason is not None

    @property
    def finalists(self) -> list[Variant]:
        return self._standings.ranking[: self._settings.finalists]

    @property
    def used(self) -> set[tuple[str, int]]:
        return self._history.used

    @property
    def eliminations(self) -> list[Elimination]:
        return self._history.eliminations

    def tell(self, request: Request, observation: Observation) -> None:
        self._ledger.tell(request, observation)
        self._cpu_spent += observation.cpu_time
        self._advance()

    def wanted(self, slots: int) -> list[Request]:
        if self.finished:
            return []
        if self._settings.look_ahead and self._cpu_spent < (self._settings.cpu_budget or math.inf):
            for later in self._rounds:
                later.gather(self._ledger, self._settings)
        return self._ledger.requests()

    def progress(self) -> tuple[int, int]:
        used = len(self.used)
        return used, used if self.finished else self._budget().total

    def to_record(self) -> RaceRecord:
        history = self._history
        waiting = [variant for later in self._rounds for variant in later.new]
        summary = record.summary(
            self._settings,
            reason=self._reason,
            survivors=self.finalists if self.finished else self._standings.ranking + waiting,
            finalists=self.finalists,
            eliminations=history.eliminations,
            candidates=history.candidates + [record.CandidateHistory(variant) for variant in waiting],
            steps=history.steps,
            runs_used=len(history.used),
            cpu_used=history.cpu_used,
            rounds=history.rounds,
        )
        return replace(summary, test=BY_MODEL)

    def _advance(self) -> None:
        while not self.finished and self._rounds[0].gather(self._ledger, self._settings):
            done = self._rounds.popleft()
            with self._threads.limit(limits=1):  # sums in another order could change a proposal
                self._history.add_runs(done)
                self._schedule.take_back(done)
                self._standings.update(self._history)
                self._history.add_standings(done, self._standings.ranking)
                self._choose_rounds()
                self._reason = self._reason_to_end()
            if self.finished:
                self._rounds.clear()
                self._history.leave_out(self._standings.ranking, self._settings.finalists)

    def _budget(self) -> RoundBudget:
        history = self._history
        return RoundBudget(self._settings, self._n_blocks, len(self.used), history.cpu_used)

    def _choose_rounds(self) -> None:
        budget = self._budget()
        while (under_way := sum(one.runs for one in self._rounds)) < budget.ahead:
            chosen = self._schedule.next_round(budget, budget.runs_left - under_way, self._history.pace)
            if chosen is None:
                return
            self._rounds.append(chosen)

    def _reason_to_end(self) -> str | None:
        """A CPU budget can end it with rounds under way, where runs have come to take longer than expected."""
        budget, settings = self._budget(), self._settings
        if self._rounds and budget.affords(self._rounds[0].runs):
            return None
        if self._rounds or budget.runs_left < 2:
            return (
                "budget"
                if settings.budget is not None and settings.budget - budget.used < 2
                else "cpu_budget"
            )
        return "decided" if len(self._schedule.contenders()) <= settings.finalists else "blocks"
