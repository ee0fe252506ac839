"""Descriptive tables. Across instances they start from collapsed scores, so seeds never pose as instances."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from pandas.api.typing import SeriesGroupBy

from solverbench_analysis.metrics.means import shifted_geometric_mean
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.scoring.scores import LeftOut, Scores
from solverbench_analysis.stats.bootstrap import bootstrap_each
from solverbench_analysis.stats.ties import Floats
from solverbench_analysis.study.statuses import STATUSES


def by_algorithm(scores: Scores, ranks: pd.DataFrame, protocol: Protocol, metric: Metric) -> pd.DataFrame:
    matrix = scores.matrix
    table = _spread(matrix, metric)
    everyone = matrix[ranks.columns].notna().all(axis=1)
    table["aggregate"] = [_aggregate(matrix[name], metric) for name in matrix]
    table["common_mean"] = matrix[everyone].mean()
    table["rank"] = ranks.mean()
    table["n_best"] = (ranks.eq(ranks.min(axis=1), axis=0) & (scores.failed[ranks.columns] < 1)).sum()
    table["runs"] = scores.counts.sum()
    table["failed"] = (scores.failed * scores.counts).sum().round().astype(int)
    table["solved"] = (1 - scores.failed).sum().round(9)
    table["instances"] = matrix.count()
    in_seconds = metric.is_time and metric.unit == "s"
    table["sgm"] = _geometric_means(scores, protocol, metric) if in_seconds else np.nan
    table["quoted"] = matrix.columns.isin(protocol.quoted)
    return table


def by_cell(scores: Scores, metric: Metric) -> pd.DataFrame:
    groups = scores.runs.groupby(["instance", "algorithm"])
    table = pd.concat(
        [groups["failed"].agg(runs="size", failed="sum"), _spread(groups["score"], metric)], axis=1
    )
    order = pd.MultiIndex.from_product([scores.matrix.index, scores.matrix.columns])
    return table.reindex(order[scores.counts.to_numpy().ravel() > 0])


def by_status(runs: pd.DataFrame, left_out: LeftOut) -> pd.DataFrame:
    """Every test run, on complete instances or not."""
    status = runs["status"] if "status" in runs else np.where(runs["failed"], "no_result", "ok")
    ended = runs[["algorithm"]].assign(status=status)
    absent = left_out.cells.rename(columns={"reason": "status"})
    keys = ["algorithm", "status"]
    counts = [rows.groupby(keys, observed=True).size().reset_index(name="runs") for rows in (ended, absent)]
    table = pd.concat(counts).astype({"status": str}).groupby(keys)["runs"].sum().unstack(fill_value=0)
    return table[[name for name in (*STATUSES, "never run") if name in table]]


def mean_intervals(matrix: pd.DataFrame, protocol: Protocol) -> pd.DataFrame:
    return _intervals(matrix, protocol, np.mean, "mean")


def aggregate_intervals(matrix: pd.DataFrame, protocol: Protocol, metric: Metric) -> pd.DataFrame:
    def aggregate(samples: Floats, axis: int) -> Floats:
        return np.apply_along_axis(metric.aggregate, axis, samples)

    return _intervals(matrix, protocol, np.mean if metric.aggregate_is_mean else aggregate, "aggregate")


def _intervals(
    matrix: pd.DataFrame, protocol: Protocol, statistic: Callable[..., Floats], heading: str
) -> pd.DataFrame:
    scored = [name for name in matrix if matrix[name].count()]
    samples = [matrix[name].dropna() for name in scored]
    estimates = bootstrap_each(samples, statistic, alpha=protocol.alpha, seed=protocol.seed)
    rows = {
        name: (estimate.value, *(estimate.interval or (np.nan, np.nan)))
        for name, estimate in zip(scored, estimates, strict=True)
    }
    table = pd.DataFrame.from_dict(rows, orient="index", columns=[heading, "low", "high"])
    return table.reindex(matrix.columns)


def by_class(scores: Scores, ranks: pd.DataFrame, classes: Mapping[str, str], metric: Metric) -> pd.DataFrame:
    """Instances with no class are shown under "(none)"."""
    labels = pd.Index([classes.get(name, "(none)") for name in scores.matrix.index], name="class")
    values = scores.matrix.groupby(labels)
    parts = {
        "instances": (scores.counts > 0).groupby(labels).sum(),
        "scored": values.count(),
        "aggregate": values.agg(_aggregate, metric),
        "mean": values.mean(),
        "median": values.median(),
        "rank": ranks.groupby(labels).mean(),
        "failed": (scores.failed * scores.counts).groupby(labels).sum().round().astype(int),
    }
    return pd.DataFrame(
        {
            name: part.reindex(columns=scores.matrix.columns).stack(future_stack=True)
            for name, part in parts.items()
        }
    )


def _spread(values: pd.DataFrame | SeriesGroupBy, metric: Metric) -> pd.DataFrame:
    best, worst = (
        (values.min(), values.max()) if metric.direction == "minimize" else (values.max(), values.min())
    )
    q1, q3 = values.quantile(0.25), values.quantile(0.75)
    columns = {"mean": values.mean(), "std": values.std(), "median": values.median()}
    return pd.DataFrame({**columns, "q1": q1, "q3": q3, "iqr": q3 - q1, "best": best, "worst": worst})


def _aggregate(scores: pd.Series, metric: Metric) -> float:
    return metric.aggregate(scores.dropna().to_numpy()) if scores.count() else np.nan


def _geometric_means(scores: Scores, protocol: Protocol, metric: Metric) -> pd.Series:
    """By convention a failure enters this mean at the cutoff, without a penalty."""
    runs = scores.runs
    logs = np.log1p(runs["score"].clip(upper=metric.budget_of(runs["instance"])) / protocol.shift)
    cells = protocol.shift * np.expm1(logs.groupby([runs["algorithm"], runs["instance"]]).mean())
    return cells.groupby(level=0).agg(shifted_geometric_mean, protocol.shift)
