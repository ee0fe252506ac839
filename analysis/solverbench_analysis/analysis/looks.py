"""A confirmation that ends at the first planned look at which every declared comparison is settled.

It is a function of the runs on a prefix of the instances in their seeded order, so the order in which runs arrive
changes nothing, and runs past the prefix are ignored.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from solverbench_analysis.analysis import comparisons
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.protocol import Protocol, Stop
from solverbench_analysis.scoring.standings import Standings
from solverbench_analysis.stats.adjust import holm
from solverbench_analysis.stats.paired import sign_test_of, signed_rank_of
from solverbench_analysis.stats.sequential import PlannedLook, planned_looks
from solverbench_analysis.stats.ties import Floats
from solverbench_analysis.study.study import Study

SETTLED = ("better", "worse", "equivalent")
JACKKNIFE_GROUPS = 200


def declared_pairs(algorithms: Sequence[str], control: str | None) -> list[tuple[int, int]]:
    """By position, with the control first."""
    if control not in algorithms:
        return list(itertools.combinations(range(len(algorithms)), 2))
    first = algorithms.index(control)
    return [(first, other) for other in range(len(algorithms)) if other != first]


def planned(protocol: Protocol, algorithms: Sequence[str]) -> tuple[PlannedLook, ...]:
    tests = len(declared_pairs(algorithms, protocol.control))
    return planned_looks(len(protocol.look_order), protocol.alpha, tests, protocol.alternative)


def looks_of(study: Study) -> tuple[PlannedLook, ...]:
    protocol = study.protocol
    entered = protocol.algorithms or study.runs["algorithm"].astype(str).unique()
    return planned(protocol, [name for name in entered if name not in protocol.quoted])


def at_look(study: Study, looks: Sequence[PlannedLook], look: PlannedLook) -> Study:
    """The fixed design of one look: its instances, at its level. The others are not part of it, and so not missing."""
    protocol, runs = study.protocol, study.runs
    later = set(protocol.look_order[look.instances :])
    beyond = runs["instance"].astype(str).isin(later)
    if "phase" in runs:
        beyond &= runs["phase"] != "tuning"
    instances = tuple(name for name in protocol.instances or protocol.look_order if name not in later)
    stop = Stop(look.instances, tuple(one.instances for one in looks), protocol.alpha)
    fixed = replace(protocol, alpha=look.alpha, instances=instances, look_order=(), stop=stop)
    return replace(study, runs=runs[~beyond], protocol=fixed)


def settles(
    standings: Standings,
    pairs: Sequence[tuple[int, int]],
    look: PlannedLook,
    protocol: Protocol,
    metric: Metric,
) -> bool:
    """Whether each pair is equivalent, or differs both by its test and in aggregate, on the look's instances.

    `protocol` is the whole design's. A significant test is not enough: the rest of the grid may turn the aggregate.
    """
    at_level = replace(protocol, alpha=look.alpha)
    tests = [signed_rank_of(standings.differences(a, b)[0]) for a, b in pairs]
    side = {"two-sided": "p_value", "better": "p_less", "worse": "p_greater"}[protocol.alternative]
    adjusted = holm([getattr(test, side) for test in tests])
    for (a, b), test, p in zip(pairs, tests, adjusted, strict=True):
        if p > look.alpha:
            settled = comparisons.equivalent(standings, a, b, len(pairs), at_level, metric)
        else:
            leader, other = (a, b) if test.rank_biserial < 0 else (b, a)
            settled = _aggregate_agrees(standings, leader, other, look, protocol, metric)
        if not settled:
            return False
    return True


def _aggregate_agrees(
    standings: Standings, leader: int, other: int, look: PlannedLook, protocol: Protocol, metric: Metric
) -> bool:
    """Whether an interval for the leader's gain in aggregate, over the whole grid, lies above zero."""
    more_failures = standings.failed[:, leader] - standings.failed[:, other]
    failures = sign_test_of(int((more_failures < 0).sum()), int((more_failures > 0).sum()))
    if failures.p_less <= look.alpha:
        return True
    if more_failures.sum() > 0:
        return False
    shared = standings.shared(leader, other)
    gains = _gains(standings.cost[shared, leader], standings.cost[shared, other], metric)
    if len(gains) < 2:
        return False
    # A few timeouts decide a mean, and a prefix may hold none. So one loss as large as any difference is added.
    gains = np.append(gains, -np.abs(gains).max())
    unseen = 1 - look.instances / len(protocol.look_order)
    error = gains.std(ddof=1) * math.sqrt(unseen / len(gains))
    return bool(gains.mean() + special.stdtrit(len(gains) - 1, protocol.alpha / 2) * error > 0)


def _gains(leader: Floats, other: Floats, metric: Metric) -> Floats:
    """Values whose mean and standard error are those of the gain in aggregate: for other means, the jackknife's."""
    if metric.aggregate_is_mean or len(leader) < 2:
        return other - leader

    def gain(kept: np.ndarray) -> float:
        first, second = (metric.aggregate(metric.sign * costs[kept]) for costs in (leader, other))
        return metric.sign * (second - first)

    n_groups = min(len(leader), JACKKNIFE_GROUPS)
    group = np.arange(len(leader)) % n_groups
    without = np.array([gain(group != left_out) for left_out in range(n_groups)])
    return n_groups * gain(group >= 0) - (n_groups - 1) * without
