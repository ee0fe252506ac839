"""The parts of an `Analysis`. A value that is not defined is None here, and NaN in a table."""

from dataclasses import dataclass
from typing import Literal

# Said of the first algorithm of a comparison.
Outcome = Literal[
    "better",
    "worse",
    "below_relevant",  # significant, but smaller than the difference that matters
    "equivalent",  # shown to differ by less than the difference that matters
    "conflicting",  # significant, but the aggregate or the count of failures points the other way
    "confounded",  # significant, but the winner had more time, or unequal or missing runs could explain it
    "unsettled",  # significant, but it rests on answers in dispute or on something that is not declared
    "inconclusive",
    "too_few",  # no data on so few instances could have reached alpha
]


@dataclass(frozen=True)
class RankTest:
    """Two average ranks compared, with the p-value adjusted over all pairs. It depends on the others."""

    z: float  # negative when `a` ranks better
    p_value: float
    nemenyi: float
    holm: float
    shaffer: float
    bergmann_hommel: float | None  # None when there are too many algorithms to compute it


@dataclass(frozen=True)
class Pair:
    """Two algorithms on the same instances. Wins and effects are those of `a`."""

    a: str
    b: str
    wins: int
    ties: int
    losses: int
    p_value: float  # signed-rank: raw and two-sided
    p_better: float  # one-sided, for "a is better"
    p_worse: float
    exact: bool  # false for the normal approximation
    sign_test: float  # two-sided p
    rank_biserial: float  # -1 to 1; positive favours a
    a12: float  # the chance that a run of a beats a run of b on the same instance, averaged over instances
    difference: float  # Hodges-Lehmann, a - b in the metric's units; infinite when failures decide
    interval: tuple[float, float] | None  # for it, at level 1 - alpha; an end may be infinite
    aggregate_difference: float | None  # the mean of a - b over the instances where both have a score
    failed_difference: float  # a's share of failed runs less b's
    rank_test: RankTest

    @property
    def leader_first(self) -> tuple[str, str]:
        """The two names, starting with the one that the test favours."""
        return (self.a, self.b) if self.rank_biserial >= 0 else (self.b, self.a)


@dataclass(frozen=True)
class Comparison:
    """One of the declared tests: the control against a rival or, with no control, any pair (leader first)."""

    pair: Pair
    p_value: float  # for the declared alternative
    adjusted: float  # by Holm, over the declared tests
    benjamini_hochberg: float  # over the same tests: for an exploratory screen, never for the outcome
    outcome: Outcome
    significant: bool  # `adjusted` is at most alpha, and the omnibus test let it through
    vanishes: str = ""  # where a confounded difference does not show, such as "with equally many runs"
    reason: str = ""  # otherwise, why a significant difference is confounded or unsettled


@dataclass(frozen=True)
class Design:
    """Which tests the design calls for."""

    design: Literal["quick_look", "one_instance", "two", "control", "all_pairs"]
    test: str  # such as "two-sided Wilcoxon signed-rank test"; "none" for a quick look
    omnibus: str | None  # the test that post-hoc claims wait for
    correction: str | None
    reason: str  # whole sentences


@dataclass(frozen=True)
class Verdict:
    text: str  # one sentence
    supported: bool | None  # None without a control
    outcome: Outcome | Literal["mixed", "partial_order", "quick_look", "all_failed"]
    order: tuple[tuple[str, str], ...] = ()  # (better, worse) for each difference that was shown


@dataclass(frozen=True)
class Provisional:
    """Planned cells have no outcome, through no fault of their algorithm."""

    cells: int
    worst_case: str  # a sentence: the result if every one of them went against the verdict
    holds: bool  # whether the verdict stands even then


@dataclass(frozen=True)
class Flag:
    """Something that a reader should check before trusting the verdict."""

    kind: str  # contradiction, better_than_best_known, idle_seeds, disturbed, zero_reference, ...
    text: str  # one sentence
    count: int
    algorithms: tuple[str, ...] = ()
    instances: tuple[str, ...] = ()
