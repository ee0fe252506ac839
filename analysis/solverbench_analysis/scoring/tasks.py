"""The runs of multitask problems, a row for each task, so that no task's scale can outweigh another's."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from solverbench_analysis.errors import InputError
from solverbench_analysis.metrics import outcomes
from solverbench_analysis.metrics.formulas import Batch, RunScores
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.study.study import Study


def task_columns(runs: pd.DataFrame, metric: Metric) -> dict[str, str]:
    """Task -> the column with its part of the metric's column, such as objective[NAME]."""
    start = f"{metric.column}["
    names = [name for name in map(str, runs.columns) if name.startswith(start) and name.endswith("]")]
    return {name[len(start) : -1]: name for name in names}


def is_multitask(study: Study, metric: Metric) -> bool:
    if study.record is not None or study.problems:
        return any(len(tasks) > 1 for tasks in study.problems.values())
    return len(task_columns(study.runs, metric)) > 1


def scored_by_task(protocol: Protocol, metric: Metric) -> bool:
    return metric.relative and not metric.mixes_scales(protocol) and not protocol.common_scale


@dataclass(frozen=True)
class TaskRuns:
    table: (
        pd.DataFrame
    )  # a run table whose instances are tasks. A run with no value for any task keeps its row
    run: NDArray[np.intp]  # of each row: the position of its run
    task: NDArray[np.object_]  # of each row; "" for a whole run

    @classmethod
    def of(cls, runs: pd.DataFrame, metric: Metric) -> Self:
        whole = outcomes.column(runs, metric.column)
        values = {task: outcomes.column(runs, name) for task, name in task_columns(runs, metric).items()}
        instance, instances = pd.factorize(runs["instance"])
        rows, split = {}, np.zeros(len(runs), dtype=bool)
        for task, own in values.items():
            has_task = np.bincount(instance, ~np.isnan(own), len(instances))[instance] > 0
            rows[task], split = np.flatnonzero(has_task), split | has_task
            values[task] = np.where(np.isfinite(whole), own, whole)  # a run fails if any of its tasks does
        rows[""], values[""] = np.flatnonzero(~split), whole
        run = np.concatenate(list(rows.values()))
        task_of_row = np.repeat(np.array(list(rows), dtype=object), [len(own) for own in rows.values()])
        table = runs.filter(["algorithm", "instance", "seed", "status"]).iloc[run].reset_index(drop=True)
        table["instance"] = list(map(_task_key, table["instance"], task_of_row))
        table[metric.column] = np.concatenate([values[task][own] for task, own in rows.items()])
        return cls(table, run, task_of_row)


def score_by_task(study: Study, runs: pd.DataFrame, metric: Metric) -> RunScores:
    """Each task is scored as an instance would be, and a run by the mean over its tasks."""
    protocol, parts = study.protocol, TaskRuns.of(runs, metric)
    known = {_task_key(instance, ""): value for instance, value in protocol.best_known.items()}
    for instance, tasks in study.problems.items():
        known |= {_task_key(instance, task.name): task.optimum for task in tasks if task.optimum is not None}
    if metric.needs_best_known and not parts.table["instance"].isin(list(known)).all():
        raise InputError(
            f'analysis.metric: "{metric.name}" needs the optimum of each task; "rank" needs none'
        )
    each = metric.score(Batch(parts.table, replace(protocol, best_known=known), metric))
    tasks_of_run = np.bincount(parts.run, minlength=len(runs))
    # Terms may cancel in the mean, and leave their rounding errors behind.
    behind = np.nan_to_num(each.origin + np.abs(each.score), posinf=0.0)
    score, origin = (np.bincount(parts.run, own, len(runs)) / tasks_of_run for own in (each.score, behind))
    return RunScores(score, ~np.isfinite(score), origin)


def _task_key(instance: str, task: str) -> str:
    return f"{instance}\n{task}"
