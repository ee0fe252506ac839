"""The few numbers that sum up a pair of algorithms, worded for the page."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from solverbench_analysis.analysis.parts import Comparison, Pair
from solverbench_analysis.report.tables.table import fixed, interval, probability
from solverbench_analysis.report.view import View
from solverbench_analysis.wording import NO_VALUE, count, significant


class Fact(NamedTuple):
    name: str
    value: str
    detail: str


def declared_p(view: View, comparison: Comparison) -> Fact:
    method = "exact" if comparison.pair.exact else "approximate"
    corrected = "Holm-adjusted" if len(view.analysis.comparisons) > 1 else method
    protocol = view.study.protocol
    sided = "" if protocol.alternative == "two-sided" else "one-sided, "
    return Fact(
        "p-value", probability(comparison.adjusted).text, f"{sided}{corrected}; α = {protocol.alpha:g}"
    )


def exploratory_p(view: View, pair: Pair) -> Fact:
    adjusted = view.analysis.all_pairs_adjusted.at[pair.a, pair.b]
    detail = f"Holm-adjusted over all pairs; unadjusted {probability(pair.p_value).text}"
    return Fact("p-value", probability(adjusted).text, detail)


def effects(view: View, pair: Pair) -> Iterator[Fact]:
    """All of them from the side of the pair's first algorithm."""
    lead, ends = view.lead(pair)
    if math.isinf(lead):
        yield Fact("Typical lead", NO_VALUE, "decided mostly by failures")
    else:
        name = _with_unit(view, "Typical lead")
        yield Fact(name, significant(lead), f"{view.level} interval {interval(ends).text}")
    yield Fact("Effect size", fixed(pair.rank_biserial).text, f"rank-biserial; A12 = {fixed(pair.a12).text}")
    record = f"{pair.wins:,} / {pair.ties:,} / {pair.losses:,}"
    yield Fact("Won / tied / lost", record, f"of {count(view.analysis.n_instances, 'instance')}")


def aggregate_lead(view: View, pair: Pair) -> Fact:
    label, difference = view.analysis.metric.lead_label, pair.aggregate_difference
    lead = NO_VALUE if difference is None else significant(-view.sign * difference)
    charged = view.analysis.metric.penalised and view.analysis.scores.failed[[pair.a, pair.b]].any(axis=None)
    where = "where both have a score" + ", counting the penalties of failed runs" * bool(charged)
    return Fact(_with_unit(view, label[0].upper() + label[1:]), lead, where)


def _with_unit(view: View, name: str) -> str:
    unit = view.difference_unit.replace("percentage", "%")
    return f"{name} ({unit})" if unit else name
