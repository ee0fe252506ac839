"""Results against the features of the instances: growth with a number, and a table for each class."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.metrics.outcomes import evaluations_charged
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.scoring.scores import Scores
from solverbench_analysis.stats.scaling import Scaling, can_fit, fit_scaling


def split(protocol: Protocol) -> tuple[dict[str, dict[str, float]], dict[str, dict[str, str]]]:
    """Feature -> instance -> value, for the numeric features and for the rest."""
    columns: dict[str, dict[str, float | str]] = {}
    for instance, features in protocol.features.items():
        for name, value in features.items():
            if not pd.isna(value):
                columns.setdefault(name, {})[instance] = value
    sizes, classes = {}, {}
    for name, values in columns.items():
        if any(isinstance(value, str | bool) for value in values.values()):
            classes[name] = {instance: str(value) for instance, value in values.items()}
        else:
            sizes[name] = {instance: float(value) for instance, value in values.items()}
    return sizes, classes


class Growth(NamedTuple):
    """What a scaling fit is made of, as tables of instances by algorithms."""

    cost: pd.DataFrame
    censored: pd.DataFrame  # the cost is only a lower bound
    label: str
    over_seeds: str  # a sentence on how runs become a point; empty where they do as for any score


def growth(scores: Scores, metric: Metric) -> Growth:
    """A time is the median over seeds, with no penalty, and is a lower bound once half of them failed.

    A metric that always pools its seeds keeps its own score. Any other has a cost only where no run failed.
    """
    label = metric.with_unit(metric.instance_label)
    if not metric.is_time:
        return Growth(scores.matrix.where(scores.failed == 0), scores.failed >= 0.5, label, "")
    runs = scores.runs
    spent = runs["score"].clip(upper=metric.budget_of(runs["instance"]))
    # A clock reads zero below its resolution.
    spent = spent.clip(lower=spent[spent > 0].min() / 2)
    if metric.pools_instances:
        spent = spent.clip(upper=evaluations_charged(runs, spent.to_numpy()))
    by_cell = spent.groupby([runs["instance"], runs["algorithm"]])
    if metric.always_pools_seeds:
        least = by_cell.sum().unstack().reindex_like(scores.matrix)
        return Growth(scores.matrix.where(scores.matrix > 0, least), scores.failed == 1, label, "")
    medians = by_cell.median().unstack().reindex_like(scores.matrix)
    sentence = "A point is the median of its runs, and fails if half of them do."
    return Growth(medians, scores.failed >= 0.5, metric.run_label, sentence)


def scaling(
    scores: Scores, sizes: dict[str, float], protocol: Protocol, metric: Metric
) -> dict[str, Scaling]:
    """A fit for each algorithm whose costs are all known and positive: leaving some out would bend the curve."""
    size = pd.Series(sizes).reindex(scores.matrix.index).dropna()
    points = growth(scores, metric)
    fits = {}
    for name in scores.matrix.columns.difference(protocol.quoted, sort=False):
        data = (
            size.to_numpy(),
            points.cost.loc[size.index, name].to_numpy(),
            points.censored.loc[size.index, name].to_numpy(np.bool_),
        )
        if can_fit(*data):
            fits[name] = fit_scaling(*data, alpha=protocol.alpha)
    return fits
