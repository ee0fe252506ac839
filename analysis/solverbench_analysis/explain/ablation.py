"""Ablation (Fawcett and Hoos, 2016): from one configuration to another, always by the best single change."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from solverbench_analysis.explain import ablation_record
from solverbench_analysis.explain.ablation_design import AblationBlocks
from solverbench_analysis.explain.ablation_record import Choice
from solverbench_analysis.explain.moves import Move, differing, moves
from solverbench_analysis.racing.block import settled
from solverbench_analysis.racing.race import Race
from solverbench_analysis.racing.settings import Observation, RaceSettings, Request, Variant, variant_name
from solverbench_analysis.spaces.space import Space
from solverbench_analysis.study.race_record import Elimination, RaceRecord


class AblationRace:
    """A race among the remaining changes chooses each step. Then the whole path is run on other blocks.

    The step that wins a race was partly lucky, so that race's runs would overstate it.
    """

    def __init__(
        self,
        algorithm: str,
        space: Space,
        start: Mapping[str, Any],
        winner: Mapping[str, Any],
        blocks: AblationBlocks,
        settings: RaceSettings,
    ) -> None:
        assert settings.budget is not None
        self._algorithm, self._space, self._winner, self._blocks = algorithm, space, winner, blocks
        self._settings, self._budget = replace(settings, cpu_budget=None, capping=False), settings.budget
        changes = len(differing(start, winner))
        self._kept = blocks.kept_for_measuring(self._budget, changes, settings.first_test)
        self._left_for_races = self._budget - self._kept * (changes + 1)
        self._numbers = {block: number for number, block in enumerate(blocks.choosing)}
        self._path = [self._variant(start)]
        self._choices: list[Choice] = []
        self._race: Race | None = None
        self._racing: dict[str, Move] = {}  # by the variant's name
        self._places: dict[str, int] = {}  # of each parameter, in the last race
        self._raced: set[tuple[str, int]] = set()
        self._measuring = blocks.measuring[: self._kept]
        self._told: dict[tuple[str, int], Observation] = {}  # on the measuring blocks
        self._missing: dict[tuple[str, int], Request] = {}
        self._advance()

    @property
    def finished(self) -> bool:
        return self._race is None and not self._missing

    @property
    def finalists(self) -> list[Variant]:
        """An ablation passes nothing on."""
        return []

    @property
    def eliminations(self) -> list[Elimination]:
        """A change that loses one race enters the next."""
        return []

    @property
    def used(self) -> set[tuple[str, int]]:
        if self._race:
            return self._raced | self._runs_of(self._race)
        return self._raced | ({_key(one) for one in self._measurements(self._path)} - self._missing.keys())

    def progress(self) -> tuple[int, int]:
        if self._race:
            return len(self._raced) + self._race.progress()[0], self._budget
        most = len(self._raced) + len(self._path) * len(self._measuring)
        return most - len(self._missing), most

    def wanted(self, slots: int) -> list[Request]:
        if self._race is None:
            return list(self._missing.values())
        wanted = [Request(one.variant, self._blocks.choosing[one.block]) for one in self._race.wanted(1)]
        # Idle slots get the runs that are sure to be needed before those that the race may not need.
        if self._settings.look_ahead:
            sure = self._measurements([*self._path, self._variant(self._winner)])
            spare = [one for one in sure if _key(one) not in self._told]
            if len(wanted) + len(spare) < slots:
                ahead = self._race.wanted(slots - len(spare))
                wanted = [Request(one.variant, self._blocks.choosing[one.block]) for one in ahead]
            wanted += spare[: max(slots - len(wanted), 0)]
        return wanted

    def tell(self, request: Request, observation: Observation) -> None:
        if request.block not in self._numbers:
            self._told[_key(request)] = observation
            self._missing.pop(_key(request), None)
        elif self._race and request.variant.name in self._racing:
            self._race.tell(Request(request.variant, self._numbers[request.block]), observation)
            if self._race.finished:
                self._take_winner_of(self._race)
                self._advance()

    def to_record(self) -> RaceRecord:
        rows = {}
        for block in self._measuring if self.finished else ():
            outcomes = {place: self._told[one.name, block] for place, one in enumerate(self._path)}
            rows[block] = [outcome for _, outcome in sorted(settled(outcomes).items())]
        return ablation_record.joined(
            self._path,
            self._choices,
            self._race.to_record() if self._race else None,
            rows,
            blocks=self._blocks,
            settings=self._settings,
            runs_used=self.progress()[0],
        )

    def _advance(self) -> None:
        """Take steps until one needs a race. At the winner, ask for the runs that measure the path."""
        self._race = None
        while options := moves(self._space, self._path[-1].params, self._winner):
            least = self._blocks.first_race(len(options), self._settings.first_test)
            if 0 < least <= self._left_for_races:
                self._open_race(options, least)
                return
            self._step(min(options, key=self._place), len(options), None)
        count = (self._budget - len(self._raced)) // len(self._path)
        self._measuring = self._blocks.measuring[:count]
        wanted = {_key(request): request for request in self._measurements(self._path)}
        self._missing = {key: request for key, request in wanted.items() if key not in self._told}

    def _open_race(self, options: list[Move], least: int) -> None:
        """Each entrant of this race and of those to come has an equal part of what is left."""
        entrants_to_come = len(options) * (len(options) + 1) // 2 - 1
        budget = max(least, self._left_for_races * len(options) // entrants_to_come)
        variants = [self._variant(move.params) for move in options]
        self._racing = {variant.name: move for variant, move in zip(variants, options, strict=True)}
        settings = replace(self._settings, budget=budget, finalists=1)
        self._race = Race(variants, len(self._blocks.choosing), settings)

    def _take_winner_of(self, race: Race) -> None:
        record = race.to_record()
        self._raced |= self._runs_of(race)
        self._left_for_races -= record.runs_used
        standings = sorted(record.candidates, key=lambda one: (-len(one.places), one.places[-1:]))
        self._places = {
            name: place for place, one in enumerate(standings) for name in self._racing[one.name].names
        }
        self._step(self._racing[race.finalists[0].name], len(self._racing), record)

    def _step(self, move: Move, options: int, race: RaceRecord | None) -> None:
        self._choices.append(Choice(move, options, race))
        self._path.append(self._variant(move.params))

    def _place(self, move: Move) -> int:
        return min(self._places.get(name, len(self._places)) for name in move.names)

    def _runs_of(self, race: Race) -> set[tuple[str, int]]:
        return {(name, self._blocks.choosing[number]) for name, number in race.used}

    def _measurements(self, variants: list[Variant]) -> Iterator[Request]:
        return (Request(variant, block) for block in self._measuring for variant in variants)

    def _variant(self, params: Mapping[str, Any]) -> Variant:
        return Variant(variant_name(self._algorithm, params), self._algorithm, dict(params))


def _key(request: Request) -> tuple[str, int]:
    return request.variant.name, request.block
