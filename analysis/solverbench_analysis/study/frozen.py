"""The confirmatory verdict of a plan that a later one only extends."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class FrozenComparison:
    a: str
    b: str
    adjusted: float | None
    outcome: str


@dataclass(frozen=True, kw_only=True)
class FrozenVerdict:
    """As it was reported, with the names of that time. It is never worked out again."""

    campaign: str
    plan_hash: str
    reported_on: str
    version: str  # of solverbench
    claim: str | None
    text: str
    supported: bool | None
    outcome: str
    comparisons: Sequence[FrozenComparison]
    algorithms: Sequence[str]
    instances: Sequence[str]
    seeds: Sequence[int]
    runs: Sequence[Sequence[int]]  # the ids of its test runs, as ranges from first to last
    runs_digest: str  # of what those runs were, since a store may give a deleted run's id to another
    kept_despite: Sequence[str] = ()
    extensions: Sequence[str] = ()  # what the later plan adds
