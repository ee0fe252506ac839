"""A finished comparison as the pilot of a larger one."""

from collections.abc import Sequence

from solverbench_analysis.analysis.parts import Comparison, Pair
from solverbench_analysis.analysis.phrases import Phrases
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.scoring.scores import Scores
from solverbench_analysis.stats import planning
from solverbench_analysis.stats.ties import Floats
from solverbench_analysis.wording import count, listing

_PLANNED = 3
_TOO_MANY = 1_000  # instances; a lead that needs more is lost in any pilot's noise
_OPPOSITE = {"two-sided": "two-sided", "better": "worse", "worse": "better"}


def worth_planning(tests: Sequence[Comparison], protocol: Protocol) -> list[tuple[Pair, float | None]]:
    """The first few tests that are open, or that await confirmation, each with the lead to plan for."""
    wanted = ["inconclusive", "too_few"]
    if protocol.mode == "exploratory" or protocol.changes:
        wanted += ["better", "worse"]
    lead = protocol.relevant and protocol.relevant * (-1 if protocol.alternative == "worse" else 1)
    return [(test.pair, lead) for test in tests if test.outcome in wanted][:_PLANNED]


def advice(say: Phrases, names: tuple[str, str], sizes: Sequence[planning.SampleSize]) -> str:
    a, b = map(say.name, names)
    lead = f"a lead of {say.margin}" if say.analysis.protocol.relevant else "a lead like the one seen"
    reachable = [(size.instances, size.seeds) for size in sizes if size.instances]
    if not reachable:
        return f"These results give no sign that more instances would settle {a} against {b}."
    if not say.analysis.protocol.relevant and min(reachable)[0] > _TOO_MANY:
        return (
            f"The lead seen between {a} and {b} is too small to plan for: detecting it would take over "
            f"{_TOO_MANY:,} instances. Give the smallest difference that matters, as `relevant`, to plan for that."
        )
    fewest_seeds: dict[int, int] = {}  # more seeds are an option only if they save instances
    for instances, seeds in reachable:
        fewest_seeds.setdefault(_rounded_up(instances), seeds)
    options = [f"{instances:,} with {count(seeds, 'seed')}" for instances, seeds in fewest_seeds.items()]
    options[0] = options[0].replace(" with", " fresh instances with")
    return (
        f"An 80% chance of detecting {lead} between {a} and {b} "
        f"takes roughly {listing(options, most=len(options), last='or')}."
    )


def _rounded_up(instances: int) -> int:
    """To two significant digits, which is as much as a pilot knows."""
    unit: int = 10 ** max(len(str(instances)) - 2, 0)
    return -(-instances // unit) * unit


def plan(
    scores: Scores,
    names: tuple[str, str],
    differences: Floats,
    protocol: Protocol,
    metric: Metric,
    tests: int,
    power: float,
    lead: float | None,
    seeds: Sequence[int],
) -> tuple[planning.SampleSize, ...]:
    """`differences` are of costs, by instance; `tests` is the size of the declared family."""
    runs = scores.runs[scores.runs["algorithm"].isin(names)]
    variances = runs.groupby(["instance", "algorithm"])["score"].var()
    counts = scores.counts[list(names)].to_numpy()
    repeated = counts[counts > 1]
    pilot_seeds = float(1 / (1 / repeated).mean()) if len(repeated) else 1
    # What more seeds would bring is known only for a plain mean, and only if the pilot has several.
    foreseeable = len(repeated) and protocol.over_seeds == "mean" and not metric.pools_seeds
    alternative: str = protocol.alternative if protocol.control in names else "two-sided"
    if protocol.control == names[1]:
        alternative = _OPPOSITE[alternative]
    return planning.plan(
        differences,
        variances.groupby(level=0).sum().loc[scores.counts.index] if foreseeable else None,
        pilot_seeds=pilot_seeds,
        seeds=seeds if foreseeable else (round(pilot_seeds),),
        effect=None if lead is None else -lead,
        power=power,
        alpha=protocol.alpha,
        n_rivals=tests,
        alternative=alternative,
    )
