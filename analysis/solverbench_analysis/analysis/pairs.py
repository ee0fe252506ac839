"""Every pair of algorithms, compared on the same instances."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from solverbench_analysis.analysis.parts import Pair, RankTest
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.scoring.standings import Standings
from solverbench_analysis.stats import posthoc
from solverbench_analysis.stats.hodges_lehmann import hodges_lehmann_of
from solverbench_analysis.stats.paired import sign_test_of, signed_rank_of
from solverbench_analysis.stats.ties import ROUNDING, Floats


def compare_all(
    names: Sequence[str],
    standings: Standings,
    failed: Floats,
    a12: Floats,
    protocol: Protocol,
    metric: Metric,
) -> tuple[Pair, ...]:
    """`failed` is each algorithm's share of failed runs; all follow the order of `names`."""
    pairs = []
    for row in posthoc.all_pairs(standings.ranks()).itertuples():
        a, b = row.a, row.b
        d, largest = standings.differences(a, b)
        test = signed_rank_of(d)
        typical = hodges_lehmann_of(metric.sign * d, largest, protocol.alpha)
        wins, losses = int((d < 0).sum()), int((d > 0).sum())
        bergmann_hommel = None if np.isnan(row.bergmann_hommel) else row.bergmann_hommel
        pair = Pair(
            a=names[a],
            b=names[b],
            wins=wins,
            ties=len(d) - wins - losses,
            losses=losses,
            p_value=test.p_value,
            p_better=test.p_less,
            p_worse=test.p_greater,
            exact=test.exact,
            sign_test=sign_test_of(wins, losses).p_value,
            rank_biserial=0 - test.rank_biserial,
            a12=float(a12[a, b]),
            difference=typical.estimate,
            interval=typical.interval,
            aggregate_difference=aggregate_difference(standings, a, b, protocol, metric),
            failed_difference=round(float(failed[a] - failed[b]), 12),
            rank_test=RankTest(row.z, row.p_value, row.nemenyi, row.holm, row.shaffer, bergmann_hommel),
        )
        pairs.append(pair)
    return tuple(pairs)


def aggregate_difference(
    standings: Standings, a: int, b: int, protocol: Protocol, metric: Metric
) -> float | None:
    """a's aggregate less b's, in the metric's units, over the instances where both have a score."""
    both = standings.select(standings.shared(a, b), np.array([a, b]))
    if not both.cost.size:
        return None
    first, second = metric.sign * both.cost.T
    # Tied instances are set to zero: one of 1e18 would swallow every real difference on the others.
    apart = np.abs(first - second) > both.slack.max(axis=1)
    if metric.aggregate_is_mean:
        difference = float(np.mean((first - second) * apart))
    else:
        difference = metric.aggregate(first) - metric.aggregate(second)
    rounding = (np.minimum(both.tolerance, ROUNDING) * both.scale).max(axis=1)
    return difference if abs(difference) > np.mean(rounding * apart) and apart.any() else 0.0


def turned(pair: Pair) -> Pair:
    """The same pair from b's side."""
    return replace(
        pair,
        a=pair.b,
        b=pair.a,
        wins=pair.losses,
        losses=pair.wins,
        p_better=pair.p_worse,
        p_worse=pair.p_better,
        rank_biserial=0 - pair.rank_biserial,
        a12=1 - pair.a12,
        difference=0 - pair.difference,
        interval=pair.interval and (0 - pair.interval[1], 0 - pair.interval[0]),
        aggregate_difference=pair.aggregate_difference and -pair.aggregate_difference,
        failed_difference=0 - pair.failed_difference,
        rank_test=replace(pair.rank_test, z=0 - pair.rank_test.z),
    )
