"""Results on each task of multitask problems. They describe; the problem stays the unit of a claim."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from solverbench_analysis.analysis.per_instance import mark_of
from solverbench_analysis.metrics.builtin.fronts import Indicator
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.stats.adjust import holm
from solverbench_analysis.stats.ties import Floats, ranks, slack
from solverbench_analysis.stats.unpaired import mann_whitney_of
from solverbench_analysis.study.study import MarkFamily, Study
from solverbench_analysis.study.task_record import TaskRecord


@dataclass(frozen=True)
class TaskResult:
    instance: str
    task: TaskRecord
    sign: int  # a value times this is a cost
    values: Mapping[str, Floats]  # by algorithm, of each run; NaN where it has none

    def costs(self, algorithm: str) -> Floats:
        """A run with no value is worse than any with one."""
        return np.nan_to_num(self.sign * self.values[algorithm], nan=np.inf, posinf=np.inf)


class Duel(NamedTuple):
    """The runs of one algorithm against those of another, on one task."""

    delta: float  # Cliff's: the share of pairs of runs that the first wins, less the share that it loses
    p_value: float
    mark: str


class TaskPair(NamedTuple):
    instance: str
    first: str
    second: str
    correlation: float  # NaN where it is not known, as is the distance
    distance: float
    from_runs: bool  # the distance is between the best points found


def task_results(
    study: Study, runs: pd.DataFrame, instances: Sequence[str], metric: Metric
) -> list[TaskResult]:
    """The indicator of each run on each task, or else its final objective. Empty if no problem has several tasks."""
    if not any(len(study.problems.get(name, ())) > 1 for name in instances):
        return []
    column = metric.column if isinstance(metric, Indicator) else "objective"
    counted = ~runs["status"].isin(["crash", "invalid"])
    places = runs.groupby(["instance", "algorithm"], observed=True).indices
    algorithms = list(dict.fromkeys(runs["algorithm"]))
    results = []
    for instance in instances:
        tasks = study.problems[instance]
        for task in tasks:
            own = f"{column}[{task.name}]" if len(tasks) > 1 else column
            values = runs[own].where(counted).to_numpy(float) if own in runs else np.full(len(runs), np.nan)
            sense = metric.direction if isinstance(metric, Indicator) else task.senses[0]
            by_algorithm = {name: values[places.get((instance, name), [])] for name in algorithms}
            results.append(TaskResult(instance, task, 1 if sense == "minimize" else -1, by_algorithm))
    return results


def summary(result: TaskResult, algorithm: str, protocol: Protocol) -> float:
    """Over the runs that have a value, as `over_seeds` says."""
    costs = result.costs(algorithm)
    costs = costs[np.isfinite(costs)]
    if not len(costs):
        return np.nan
    if protocol.over_seeds == "best":
        return result.sign * float(costs.min())
    return result.sign * float(np.median(costs) if protocol.over_seeds == "median" else costs.mean())


def task_ranks(result: TaskResult, algorithms: Sequence[str], protocol: Protocol) -> Floats:
    """By the share of runs with no value, and then by the summary of the rest."""
    failed = np.array(
        [np.isinf(result.costs(name)).mean() if len(result.values[name]) else 1.0 for name in algorithms]
    )
    costs = np.nan_to_num(
        [result.sign * summary(result, name, protocol) for name in algorithms], nan=np.inf, posinf=np.inf
    )
    return ranks(ranks(failed) * 2 * len(algorithms) + ranks(costs, slack(costs, protocol.tolerance)))


def over_problems(results: Sequence[TaskResult], rows: Sequence[Floats]) -> Floats:
    """The mean of a row for each task: over each problem's tasks first, so that every problem weighs the same."""
    by_problem = pd.DataFrame(rows).groupby([result.instance for result in results]).mean()
    return by_problem.mean().to_numpy()


def duels(
    results: Sequence[TaskResult], pairs: Sequence[tuple[str, str]], protocol: Protocol, family: MarkFamily
) -> list[list[Duel]]:
    """For each task, a two-sided Mann-Whitney test of each pair, Holm-corrected over a task's pairs or over all."""
    tests = [[_test(result, a, b, protocol.tolerance) for a, b in pairs] for result in results]
    deltas, p_values, floors = np.array(tests).reshape(len(results), len(pairs), 3).transpose(2, 0, 1)

    def corrected(table: Floats) -> Floats:
        return (
            holm(table.ravel()).reshape(table.shape) if family == "table" else np.array([*map(holm, table)])
        )

    adjusted = np.stack([deltas, corrected(p_values), corrected(floors)], axis=-1).tolist()
    return [
        [Duel(delta, p, mark_of(delta > 0, p, floor, protocol.alpha)) for delta, p, floor in row]
        for row in adjusted
    ]


def _test(result: TaskResult, first: str, second: str, tolerance: float) -> tuple[float, float, float]:
    """Cliff's delta, the p-value, and the least p-value that so many runs could give."""
    a, b = result.costs(first), result.costs(second)
    if not len(a) or not len(b):
        return np.nan, 1.0, 1.0
    both = np.concatenate([a, b])
    places = ranks(both, slack(both, tolerance))
    test = mann_whitney_of(places[: len(a)], places[len(a) :])
    return 0 - test.cliffs_delta, test.p_value, min(2 / special.comb(len(both), len(a)), 1)


def task_pairs(study: Study, instances: Sequence[str]) -> Iterator[TaskPair]:
    """How alike each two tasks of a problem are, where anything is known of that."""
    for instance in instances:
        for (_, first), (place, second) in itertools.combinations(
            enumerate(study.problems.get(instance, ())), 2
        ):
            correlation = first.correlations[place] if first.correlations else None
            distance = _distance(first.optimum_at, second.optimum_at)
            if correlation is not None or not np.isnan(distance):
                from_runs = bool(first.optimum_at_from_runs or second.optimum_at_from_runs)
                known = np.nan if correlation is None else correlation
                yield TaskPair(instance, first.name, second.name, known, distance, from_runs)


def _distance(first: list[float] | None, second: list[float] | None) -> float:
    """The root mean square over the coordinates that both have, which lies from 0 to 1 in any dimension."""
    if not first or not second:
        return np.nan
    shared = min(len(first), len(second))
    return float(np.sqrt(np.mean(np.subtract(first[:shared], second[:shared]) ** 2)))
