"""The result on each hardware class, and whether the classes disagree."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from solverbench_analysis.analysis import summaries
from solverbench_analysis.analysis.pairing import has_several_classes
from solverbench_analysis.analysis.parts import Comparison, Flag, Pair
from solverbench_analysis.analysis.withholding import Doubt
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.scoring.scores import Scores
from solverbench_analysis.scoring.standings import Standings
from solverbench_analysis.stats.adjust import holm
from solverbench_analysis.stats.hodges_lehmann import hodges_lehmann_of
from solverbench_analysis.stats.interaction import Interaction, interaction, relative_margins
from solverbench_analysis.stats.paired import signed_rank_of
from solverbench_analysis.study.study import Study
from solverbench_analysis.wording import count, listing, p_is, record

SEVERAL = "(several)"  # in place of the class of an instance that pools runs of more than one
UNKNOWN = "(unknown)"
MOST_FLAGS = 3


@dataclass(frozen=True)
class PairOnClass:
    """Two algorithms on the instances of one class. Wins and effects are those of the first."""

    wins: int
    ties: int
    losses: int
    p_value: float  # signed-rank: raw and two-sided
    rank_biserial: float
    difference: float  # Hodges-Lehmann, a - b in the metric's units
    interval: tuple[float, float] | None
    ratio: float | None  # the median of a / b where no run failed; None unless all those scores are positive


@dataclass(frozen=True)
class Agreement:
    """One of the declared comparisons, class by class."""

    a: str
    b: str
    by_class: Mapping[str, PairOnClass]
    p_wins: float  # see `stats.interaction`
    p_margins: float | None
    p_value: float
    adjusted: float  # by Holm, over the declared comparisons
    disagree: bool
    apart: str | None  # of more than two classes that disagree, the one that differs most from the rest
    reversed_on: tuple[
        str, ...
    ]  # classes that disagree, and on which the overall leader is significantly worse


@dataclass(frozen=True)
class HardwareClasses:
    """Of an analysis whose instances ran on more than one."""

    of_instance: Mapping[str, str]
    summary: pd.DataFrame  # a row for each class and algorithm
    agreements: tuple[Agreement, ...]  # none unless two classes have instances of their own

    @property
    def instances(self) -> dict[str, int]:
        """How many each class has."""
        counts = pd.Series(self.of_instance).value_counts().sort_index()
        return {str(name): int(number) for name, number in counts.items()}

    def to_json(self) -> dict[str, Any]:
        summary = {name: self.summary.loc[name].to_dict("index") for name in self.instances}
        return {
            "instances": self.instances,
            "of_instance": self.of_instance,
            "summary": summary,
            "comparisons": self.agreements,
        }


def by_class(
    scores: Scores,
    ranks: pd.DataFrame,
    standings: Standings,
    tests: Sequence[Comparison],
    alpha: float,
    metric: Metric,
) -> HardwareClasses | None:
    """`standings` has the rows and columns of `ranks`."""
    if not has_several_classes(scores.runs):
        return None
    runs = scores.runs[scores.runs["algorithm"].isin(ranks.columns)]
    if not has_several_classes(runs):
        return None
    found = (
        runs[["instance", "hardware"]]
        .dropna()
        .drop_duplicates()
        .astype(str)
        .set_index("instance")["hardware"]
    )
    found = found.mask(found.index.duplicated(keep=False), SEVERAL)
    labels = found[~found.index.duplicated()].reindex(ranks.index, fill_value=UNKNOWN)
    names = sorted(set(labels) - {SEVERAL, UNKNOWN})
    groups = pd.Index(names).get_indexer(pd.Index(labels))
    pairs = [test.pair for test in tests] if len(names) > 1 else []
    measured = [_measure(pair, scores, ranks.columns, standings, groups, alpha, metric) for pair in pairs]
    adjusted = holm([test.p_value for test, _ in measured]).tolist() if pairs else []
    agreements = tuple(
        _agreement(pair, test, dict(zip(names, parts, strict=True)), p, alpha)
        for pair, (test, parts), p in zip(pairs, measured, adjusted, strict=True)
    )
    of_instance = {str(instance): name for instance, name in labels.items()}
    return HardwareClasses(of_instance, summaries.by_class(scores, ranks, of_instance, metric), agreements)


def _measure(
    pair: Pair,
    scores: Scores,
    algorithms: pd.Index,
    standings: Standings,
    groups: np.ndarray,
    alpha: float,
    metric: Metric,
) -> tuple[Interaction, list[PairOnClass]]:
    """`groups` numbers each instance's class, or has -1."""
    d, largest = standings.differences(*algorithms.get_indexer([pair.a, pair.b]))
    first, second = scores.matrix[[pair.a, pair.b]].to_numpy(float).T
    # A penalty is a multiple of the limit, which does not grow on a slower machine as a time does.
    sound = (scores.failed[[pair.a, pair.b]] == 0).all(axis=1).to_numpy()
    margins = np.where(sound & (d != 0), relative_margins(first, second), np.nan)
    own = groups >= 0
    parts = []
    for group in range(groups.max() + 1):
        here, both = d[groups == group], sound & (groups == group)
        test, typical = signed_rank_of(here), hodges_lehmann_of(metric.sign * here, largest, alpha)
        positive = both.any() and (first[both] > 0).all() and (second[both] > 0).all()
        part = PairOnClass(
            wins=int((here < 0).sum()),
            ties=int((here == 0).sum()),
            losses=int((here > 0).sum()),
            p_value=test.p_value,
            rank_biserial=0 - test.rank_biserial,
            difference=typical.estimate,
            interval=typical.interval,
            ratio=float(np.exp(np.median(np.log(first[both] / second[both])))) if positive else None,
        )
        parts.append(part)
    return interaction(np.sign(d[own]), margins[own], groups[own]), parts


def _agreement(
    pair: Pair, test: Interaction, parts: Mapping[str, PairOnClass], adjusted: float, alpha: float
) -> Agreement:
    disagree, side = adjusted <= alpha, 1 if pair.rank_biserial >= 0 else -1
    against = [name for name, part in parts.items() if side * part.rank_biserial < 0]
    shown = [name for name in against if parts[name].p_value * len(parts) <= alpha]
    apart = list(parts)[test.apart] if disagree and test.apart is not None and len(parts) > 2 else None
    reversed_on = tuple(shown) if disagree else ()
    return Agreement(
        pair.a,
        pair.b,
        parts,
        test.p_wins,
        test.p_margins,
        test.p_value,
        adjusted,
        disagree,
        apart,
        reversed_on,
    )


def doubts(classes: HardwareClasses | None) -> Iterator[Doubt]:
    """Where the winner depends on the class, the overall one depends on how many instances each happened to take."""
    for one in classes.agreements if classes else ():
        if one.reversed_on:
            yield Doubt([one.a, one.b], f"the order is reversed on {listing(one.reversed_on)}")


def flags(classes: HardwareClasses | None, study: Study) -> Iterator[Flag]:
    """The clearest disagreements."""
    found = sorted((one for one in classes.agreements if one.disagree), key=_clearest) if classes else []
    for one in found[:MOST_FLAGS]:
        a, b = (study.style.names.get(name, name) for name in (one.a, one.b))
        parts = "; ".join(_in_words(name, part) for name, part in one.by_class.items())
        apart = f", most of all {one.apart}" if one.apart else ""
        text = f"The hardware classes disagree on {a} against {b}{apart} ({p_is(one.adjusted)}). {a} has {parts}."
        yield Flag("classes_disagree", text, 1, (one.a, one.b))
    if more := len(found[MOST_FLAGS:]):
        yield Flag(
            "classes_disagree", f"The hardware classes disagree on {count(more, 'further pair')}.", more
        )


def _clearest(one: Agreement) -> tuple[bool, float]:
    return not one.reversed_on, one.p_value


def _in_words(name: str, part: PairOnClass) -> str:
    ratio = f", at a median {part.ratio:.4g} times the rival's score" if part.ratio else ""
    return f"{record(part.wins, part.ties, part.losses)} on {name}{ratio}"


def clause(classes: HardwareClasses | None) -> str:
    """For the end of the verdict."""
    if classes is None:
        return ""
    where = listing(
        [f"{number:,} on {name}" for name, number in classes.instances.items()], 4, "more classes"
    )
    text = f"; the instances ran on several hardware classes ({where})"
    if not classes.agreements:
        return text
    if not (found := [one for one in classes.agreements if one.disagree]):
        return f"{text}, which are not shown to disagree"
    total = len(classes.agreements)
    which = f" on {len(found)} of the {total} comparisons" if total > 1 else ""
    weakest = p_is(max(one.adjusted for one in found)) + " or less" * (len(found) > 1)
    return f"{text}, which disagree{which} (interaction {weakest})"
