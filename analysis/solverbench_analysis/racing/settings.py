"""What a race is given and what it asks for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from solverbench_analysis.errors import InputError

if TYPE_CHECKING:
    from solverbench_analysis.scoring.race_costs import RaceRuns

# A tuning run must afford a first test of this many configurations.
FEWEST_CONFIGURATIONS = 6


@dataclass(frozen=True)
class RaceSettings:
    test: Literal["friedman", "t", "safe"] = "friedman"
    first_test: int = 5
    alpha: float = 0.05
    budget: int | None = None  # runs that decisions may use
    cpu_budget: float | None = None  # or their CPU seconds
    finalists: int = 1  # how many variants are passed on
    look_ahead: bool = True
    capping: bool = False
    slack: float = 2.0  # with capping: how far behind a candidate may fall, in deviations or timeouts
    cutoff: float | None = None  # seconds, when the cost is a time; with `cutoffs`, the largest
    cutoffs: tuple[float, ...] = ()  # by block, where they differ; later blocks go round again
    par: float = 10  # a run that did not finish is charged this many times its cutoff or cap
    seed: int = 0
    round_size: int | None = None  # new configurations in each round of tuning; by default from the budget

    def cutoff_on(self, block: int) -> float | None:
        return self.cutoffs[block % len(self.cutoffs)] if self.cutoffs else self.cutoff


@dataclass(frozen=True)
class Variant:
    """An algorithm with one choice of parameters."""

    name: str
    algorithm: str
    params: Mapping[str, Any] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Request:
    """A run that a race wants. Blocks count from 0, in the order of the race."""

    variant: Variant
    block: int
    cap: float | None = None


@dataclass(frozen=True)
class Observation:
    cost: float  # minimised; NaN is a failed run, which ranks last, and inf rejects the variant at once
    cpu_time: float = 0.0
    capped: bool = False
    broken: bool = False  # it crashed, gave no result or was wrong
    # A table and the run's row in it, for what can only be judged beside the other runs of its block.
    run: "tuple[RaceRuns, int] | None" = field(default=None, compare=False, repr=False)


def variant_name(algorithm: str, params: Mapping[str, Any]) -> str:
    """Name a variant by the parameters that vary, like ils[accept=walk,kick=4]."""
    words = (f"{k}={str(v).lower() if isinstance(v, bool) else v}" for k, v in sorted(params.items()))
    return f"{algorithm}[{','.join(words)}]" if params else algorithm


def check_budget(settings: RaceSettings, n_variants: int | None, n_starts: int = 0) -> None:
    """Refuse a budget that ends before the first test. `None` stands for a parameter space."""
    entrants = max(FEWEST_CONFIGURATIONS, n_starts) if n_variants is None else n_variants
    needed = settings.first_test * entrants
    if n_variants is None and settings.budget is None and settings.cpu_budget is None:
        raise InputError(f"tuning a space needs a budget of at least {needed} runs, or a cpu_budget")
    if settings.budget is not None and settings.budget < needed and n_variants != 1:
        who = f"{entrants} {'configurations' if n_variants is None else 'variants'}"
        raise InputError(
            f"a budget of {settings.budget} runs is too small for a first test: {who} on "
            f"{settings.first_test} blocks need {needed}; raise the budget or lower first_test"
        )
