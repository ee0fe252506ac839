"""The account of a race, as the store and report.json hold it. `json_records` says how to add a field."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from solverbench_analysis.study import json_records
from solverbench_analysis.study.json_records import OPTIONAL, from_own_json

# In place of a test's name, where a model of the runs decides.
BY_MODEL = "model"


@dataclass(frozen=True, kw_only=True)
class Winner:
    """The best variant, or the leader while the race goes on."""

    name: str
    params: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Elimination:
    """Who was dropped, when and on what evidence."""

    variant: str
    block: int  # how many blocks the variant had seen
    step: int  # how many the whole race had
    test: str
    rival: str | None
    evidence: Mapping[str, int | float | None]  # each test has its own keys
    text: str


@dataclass(frozen=True, kw_only=True)
class RaceStep:
    """One block, and the test that followed it if one was due."""

    step: int  # from 1
    block: int  # from 0
    ran: int
    alive: int  # afterwards
    leader: str
    test: str | None
    p_value: float | None
    threshold: float | None


@dataclass(frozen=True, kw_only=True)
class CandidateRecord:
    """A variant's runs that decisions used. Each sequence has an entry for each run."""

    name: str
    algorithm: str
    params: Mapping[str, Any]
    steps: Sequence[int]
    costs: Sequence[float | None]  # None for a failed run
    places: Sequence[int]  # in the standings after that step; 1 leads
    capped: int  # how many of the runs were
    # Which, counted from 0. None if there were none, and in the records of 0.1.0.
    capped_runs: Sequence[int] | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True, kw_only=True)
class TuningRound:
    round: int  # from 1
    first_step: int
    last_step: int
    new: int  # configurations that entered
    elites: Sequence[str]
    final: bool
    text: str


@dataclass(frozen=True, kw_only=True)
class RaceRecord:
    """A race or a tuner's run, finished or as far as it has come."""

    survivors: Sequence[str]  # best first
    eliminated: Mapping[str, int]  # variant -> how many blocks it had seen
    runs_used: int
    winner: Winner
    finalists: Sequence[str]
    finished: bool
    reason: str | None  # why it ended
    reason_text: str | None
    test: str
    alpha: float
    first_test: int
    capping: bool
    blocks_used: int
    budget: int | None
    budget_left: int | None
    cpu_used: float
    cpu_budget: float | None
    cpu_budget_left: float | None
    eliminations: Sequence[Elimination]
    steps: Sequence[RaceStep]
    candidates: Sequence[CandidateRecord]
    rounds: Sequence[TuningRound] | None = field(default=None, metadata=OPTIONAL)  # of a tuner
    extra_runs: int | None = field(default=None, metadata=OPTIONAL)  # made by a campaign, but never used

    @property
    def algorithms(self) -> list[str]:
        """Those whose variants took part."""
        return list(dict.fromkeys(candidate.algorithm for candidate in self.candidates))

    def to_json(self) -> dict[str, Any]:
        document: dict[str, Any] = json_records.to_json(self)
        return document

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> Self:
        """The inverse of `to_json`. The monitor reads every race at each look, so types are not checked."""
        rounds = document.get("rounds")
        return from_own_json(
            cls,
            document,
            winner=from_own_json(Winner, document["winner"]),
            eliminations=[from_own_json(Elimination, one) for one in document["eliminations"]],
            steps=[from_own_json(RaceStep, one) for one in document["steps"]],
            candidates=[from_own_json(CandidateRecord, one) for one in document["candidates"]],
            rounds=None if rounds is None else [from_own_json(TuningRound, one) for one in rounds],
        )
