"""Runs set against each other: wrong answers fail, and disagreements that nothing settles are listed.

A stored run keeps its status, since campaigns share runs and another may hold no run that refutes it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.scoring.assertions import Assertions, Mask
from solverbench_analysis.study.carried import has_answers
from solverbench_analysis.study.statuses import RunStatus

WRONG = "a validated solution contradicts its answer or bound"


@dataclass(frozen=True)
class Review:
    runs: pd.DataFrame  # as they are scored
    wrong: pd.DataFrame  # those that a validated solution refutes
    # Two algorithms, or one that disagrees with itself or with a best-known value -> the instances.
    disputes: Mapping[frozenset[str], list[str]] = field(default_factory=dict)
    own_words: tuple[str, ...] = ()  # the answers in those disputes that have no known meaning


def review(runs: pd.DataFrame, protocol: Protocol, metric: Metric) -> Review:
    if not has_answers(runs):
        return Review(runs, runs[:0])
    said = Assertions.of(runs, protocol, metric)
    instance, instances = pd.factorize(runs["instance"])
    algorithm, algorithms = pd.factorize(runs["algorithm"])
    tested = ~runs["algorithm"].isin(protocol.quoted).to_numpy()
    wrong = np.zeros(len(runs), dtype=bool)
    wrong[tested] = said.take(tested).refuted(instance[tested])

    rest = tested & ~wrong
    found = list(said.take(rest).disputes(instance[rest], algorithm[rest]))
    denies_best_known = rest & np.isposinf(said.floor) & instances.isin(list(protocol.best_known))[instance]
    for a in np.unique(algorithm[denies_best_known]).tolist():
        found.append((a, a, instance[denies_best_known & (algorithm == a)]))
    places: dict[frozenset[str], set[int]] = {}
    for a, b, where in found:
        places.setdefault(frozenset((algorithms[a], algorithms[b])), set()).update(where.tolist())
    in_dispute = np.isin(instance, list(set().union(*places.values())))
    return Review(
        runs=failed(without_empty_answers(runs, said, metric), wrong, RunStatus.INVALID, WRONG),
        wrong=runs[wrong],
        disputes={names: instances[sorted(where)].tolist() for names, where in places.items()},
        own_words=tuple(map(str, runs["answer"][rest & in_dispute & said.own_word].unique()))
        if "answer" in runs
        else (),
    )


def without_empty_answers(runs: pd.DataFrame, said: Assertions, metric: Metric) -> pd.DataFrame:
    """A run that does not know has solved nothing, and one that says there is no optimum has no objective."""
    runs = failed(runs, said.gave_up, RunStatus.NO_RESULT, "its answer is that it does not know")
    valueless = said.no_optimum & metric.needs_sense
    return failed(runs, valueless, RunStatus.NO_RESULT, "its answer is that there is no optimum")


def failed(runs: pd.DataFrame, which: Mask, status: RunStatus, why: str) -> pd.DataFrame:
    if not which.any():
        return runs
    statuses = runs["status"].astype(str) if "status" in runs else RunStatus.OK.value
    details = runs["detail"].astype(object) if "detail" in runs else ""
    return runs.assign(status=np.where(which, status.value, statuses), detail=np.where(which, why, details))
