"""How alike a problem's tasks are: rank correlations on shared points of the unit cube (Da et al., 2017)."""

from collections.abc import Sequence

import numpy as np

from solverbench_worker.problems.task import Task
from solverbench_worker.problems.variables import Floats

MOST_TASKS = 100
MOST_VALUES_AT_ONCE = 1_000_000


def correlations(tasks: Sequence[Task], samples: int) -> list[list[float | None]]:
    """Spearman's, for each pair; None where a task is constant or has no value somewhere.

    A task with fewer variables takes the first coordinates. Several objectives count by the mean of their ranks.
    """
    rng, width = np.random.default_rng(0), max(len(task.variables) for task in tasks)
    step = max(1, MOST_VALUES_AT_ONCE // width)
    costs: list[list[Floats]] = [[] for _ in tasks]
    for start in range(0, samples, step):
        shared = rng.random((min(step, samples - start), width))
        for task, own in zip(tasks, costs, strict=True):
            lower, upper = task.variables.relaxed()
            points = task.variables.nearest(lower + shared[:, : len(lower)] * (upper - lower))
            own.append(task.compute(points)[0])
    ranks = [_ranks(np.mean([_ranks(column) for column in np.vstack(own).T], axis=0)) for own in costs]
    with np.errstate(invalid="ignore", divide="ignore"):
        matrix = np.atleast_2d(np.corrcoef(ranks)).round(6)
    return [[None if np.isnan(value) else value for value in row] for row in matrix.tolist()]


def _ranks(values: Floats) -> Floats:
    """Ties share the mean of their ranks."""
    if np.isnan(values).any():
        return np.full(len(values), np.nan)
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[place]
