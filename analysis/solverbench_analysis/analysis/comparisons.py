"""The declared tests, and what each shows."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from solverbench_analysis.analysis.pairs import aggregate_difference, turned
from solverbench_analysis.analysis.parts import Comparison, Outcome, Pair
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.scoring.standings import Standings
from solverbench_analysis.stats.adjust import benjamini_hochberg, holm
from solverbench_analysis.stats.hodges_lehmann import hodges_lehmann_of
from solverbench_analysis.stats.paired import sign_test_of, signed_rank_of
from solverbench_analysis.stats.power import smallest_p
from solverbench_analysis.stats.ties import Floats


def declared(pairs: Sequence[Pair], control: str | None) -> list[Pair]:
    """The family of tests: the control against each rival, or every pair with its leader first."""
    if control is None:
        return [pair if pair.rank_biserial >= 0 else turned(pair) for pair in pairs]
    return [pair if pair.a == control else turned(pair) for pair in pairs if control in (pair.a, pair.b)]


def decide(
    family: Sequence[Pair],
    names: Sequence[str],
    standings: Standings,
    gate: bool,
    protocol: Protocol,
    metric: Metric,
) -> tuple[Comparison, ...]:
    """`gate` is false when the omnibus test found no difference."""
    if not family:
        return ()
    side = {"two-sided": "p_value", "better": "p_better", "worse": "p_worse"}[protocol.alternative]
    raw = [getattr(pair, side) for pair in family]
    enough = smallest_p(len(standings.cost), len(family), protocol.alternative) <= protocol.alpha
    column = {name: position for position, name in enumerate(names)}
    comparisons = []
    for pair, p, adjusted, screened in zip(
        family, raw, holm(raw).tolist(), benjamini_hochberg(raw).tolist(), strict=True
    ):
        a, b = column[pair.a], column[pair.b]
        significant = gate and adjusted <= protocol.alpha
        outcome: Outcome
        if significant and pair.rank_biserial > 0:
            outcome = doubt(standings, a, b, protocol, metric) or "better"
        elif significant:
            outcome = doubt(standings, b, a, protocol, metric) or "worse"
        elif not enough:
            outcome = "too_few"
        elif equivalent(standings, a, b, len(family), protocol, metric):
            outcome = "equivalent"
        else:
            outcome = "inconclusive"
        comparisons.append(Comparison(pair, p, adjusted, screened, outcome, significant))
    return tuple(comparisons)


def p_of_lead(differences: Floats, protocol: Protocol) -> float:
    """The declared test's p-value, counting only evidence that the first algorithm is better."""
    return min(1.0, signed_rank_of(differences).p_less * (2 if protocol.alternative == "two-sided" else 1))


def doubt(standings: Standings, a: int, b: int, protocol: Protocol, metric: Metric) -> Outcome | None:
    """Why a significant lead of a over b is no claim, if it is not.

    Failures that are significantly one-sided settle the aggregate; a stray one leaves it to the scores.
    """
    lead = standings.failed[:, a] - standings.failed[:, b]
    failures = sign_test_of(int((lead < 0).sum()), int((lead > 0).sum()))
    if failures.p_greater <= protocol.alpha:
        return "conflicting"
    if failures.p_less <= protocol.alpha:
        return None
    if metric.sign * (aggregate_difference(standings, a, b, protocol, metric) or 0.0) > 0:
        return "conflicting"
    if protocol.relevant is None:
        return None
    # Where most instances are tied the typical difference is zero, however much is gained on the rest.
    typical = hodges_lehmann_of(*standings.differences(a, b), protocol.alpha).estimate
    gain = max(-typical, _least_mean_gain(standings, a, b, protocol.alpha))
    return None if gain >= protocol.relevant * (1 - protocol.tolerance) else "below_relevant"


def _least_mean_gain(standings: Standings, a: int, b: int, alpha: float) -> float:
    """The lower end of a t interval for a's mean gain, which no single instance can lift."""
    shared = standings.shared(a, b)
    gain = standings.cost[shared, b] - standings.cost[shared, a]
    if len(gain) < 2:
        return -math.inf
    return float(
        gain.mean() + special.stdtrit(len(gain) - 1, alpha / 2) * gain.std(ddof=1) / math.sqrt(len(gain))
    )


def equivalent(standings: Standings, a: int, b: int, family: int, protocol: Protocol, metric: Metric) -> bool:
    """Two one-sided tests against the relevant difference, Bonferroni-corrected over the family."""
    margin = protocol.relevant
    if margin is None:
        return False
    mean = aggregate_difference(standings, a, b, protocol, metric)
    if mean is None or abs(mean) >= margin:
        return False
    # Instances on which both fail are ties, but no evidence that the results are alike.
    telling = ~(standings.hopeless[:, a] & standings.hopeless[:, b])
    if not telling.any() or (standings.failed[:, a] != standings.failed[:, b]).any():
        return False
    d, largest = standings.differences(a, b)
    interval = hodges_lehmann_of(d[telling], largest, protocol.alpha * min(1, 2 / family)).interval
    return interval is not None and bool(np.abs(interval).max() < margin * (1 - protocol.tolerance))
