"""Results against the features of the instances: growth with a number, and a table for each class."""

import numpy as np
import pandas as pd

from solverbench_analysis.metrics.metric import Metric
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


def scaling(
    scores: Scores, sizes: dict[str, float], protocol: Protocol, metric: Metric
) -> dict[str, Scaling]:
    """A fit for each algorithm whose results allow one.

    A time is the median over seeds, which is a lower bound once half of them failed. Any other metric
    is fitted only if no run failed and every score is positive: leaving some out would bend the curve.
    """
    size = pd.Series(sizes).reindex(scores.matrix.index).dropna()
    cost, censored = scores.matrix.where(scores.failed == 0), scores.failed >= 0.5
    if metric.is_time:
        runs = scores.runs
        spent = runs["score"].clip(upper=metric.budget)
        # A clock reads zero below its resolution.
        spent = spent.clip(lower=spent[spent > 0].min() / 2)
        cost = spent.groupby([runs["instance"], runs["algorithm"]]).median().unstack()
    fits = {}
    for name in scores.matrix.columns.difference(protocol.quoted, sort=False):
        data = (
            size.to_numpy(),
            cost.loc[size.index, name].to_numpy(),
            censored.loc[size.index, name].to_numpy(np.bool_),
        )
        if can_fit(*data):
            fits[name] = fit_scaling(*data, alpha=protocol.alpha)
    return fits
