"""An indicator as columns of the run table, which the rest of the analysis then treats like any other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from solverbench_analysis.metrics import outcomes
from solverbench_analysis.metrics.catalogue import INDICATORS, REPORTED, indicator_column
from solverbench_analysis.metrics.fronts.costs import front_and_ends, is_flat, non_dominated, signs
from solverbench_analysis.metrics.fronts.history import histories
from solverbench_analysis.metrics.fronts.names import UNION
from solverbench_analysis.metrics.fronts.reference import ReferenceFront
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.study.statuses import STOPPED
from solverbench_analysis.study.study import Fronts
from solverbench_analysis.study.task_record import TaskRecord

Problems = Mapping[str, Sequence[TaskRecord]]


def standing(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs whose points count."""
    return runs[outcomes.has_status(runs, "ok", *STOPPED) & runs["run"].notna().to_numpy()]


def with_unions(runs: pd.DataFrame, problems: Problems, protocol: Protocol, load: Fronts) -> Problems:
    """Give each task that has several objectives what its reference lacks, from all its runs.

    That is their best points for want of a front, and their range in an objective that is constant on the front.
    """
    counted = standing(runs[runs["used"]] if "used" in runs else runs)
    completed = dict(problems)
    for instance, own in counted.groupby("instance", observed=True):
        tasks = list(problems[str(instance)])
        unions: dict[int, np.ndarray] = {
            number: np.empty((0, len(task.senses)))
            for number, task in enumerate(tasks)
            if len(task.senses) > 1 and not task.front
        }
        for _, found in histories(load, own["run"], tasks, protocol.points == "population") if unions else ():
            for number, union in unions.items():
                unions[number] = non_dominated(np.vstack([union, found[number].front()]))
        for number, union in unions.items():
            front = signs(tasks[number].senses) * np.unique(
                union, axis=0
            )  # sorted, whatever order the runs had
            tasks[number] = replace(tasks[number], front=front.tolist(), source=UNION)
        completed[str(instance)] = _with_ranges(tasks, own["run"], protocol, load)
    return completed


def _with_ranges(
    tasks: list[TaskRecord], runs: pd.Series, protocol: Protocol, load: Fronts
) -> list[TaskRecord]:
    ends = {number: front_and_ends(task)[1:] for number, task in enumerate(tasks) if len(task.senses) > 1}
    ends = {number: (ideal, nadir) for number, (ideal, nadir) in ends.items() if is_flat(ideal, nadir).any()}
    reach = {number: np.zeros(len(tasks[number].senses)) for number in ends}
    for _, found in histories(load, runs, tasks, protocol.points == "population") if ends else ():
        for number, (ideal, _nadir) in ends.items():
            points = found[number].front(protocol.at_evaluations, protocol.at_time)
            reach[number] = np.vstack([reach[number], abs(points - ideal)]).max(axis=0)
    tasks = list(tasks)
    for number, (ideal, nadir) in ends.items():
        worst = signs(tasks[number].senses) * np.where(is_flat(ideal, nadir), ideal + reach[number], nadir)
        tasks[number] = replace(tasks[number], nadir=worst.tolist(), nadir_from_runs=True)
    return tasks


def with_indicator(runs: pd.DataFrame, problems: Problems, protocol: Protocol, load: Fronts) -> pd.DataFrame:
    """Add the metric's column, if it is an indicator: the mean over the tasks, each of which has its own too."""
    if protocol.metric not in INDICATORS:
        return runs
    column = indicator_column(protocol)
    values: dict[str, dict[int, float]] = {column: {}}
    for instance, own in standing(runs).groupby("instance", observed=True):
        tasks = problems[str(instance)]
        reference_fronts = [ReferenceFront.of(task, protocol.normalise) for task in tasks]
        for run, found in histories(load, own["run"], tasks, protocol.points == "population"):
            each = [
                reference.measure(protocol.metric, front_history, protocol.at_evaluations, protocol.at_time)
                for reference, front_history in zip(reference_fronts, found, strict=True)
            ]
            values[column][run] = float(np.mean(each))
            for task, value in zip(tasks, each, strict=True) if len(tasks) > 1 else ():
                values.setdefault(f"{column}[{task.name}]", {})[run] = value
    # What an algorithm reported under the same name must not pass for what we measured.
    runs = runs.rename(columns={name: REPORTED + name for name in values})
    return runs.assign(**{name: runs["run"].map(by_run).astype(float) for name, by_run in values.items()})


def references(problems: Problems, protocol: Protocol) -> list[dict[str, Any]]:
    """What the fronts of each test task were measured against, in the objectives' own signs."""
    found = []
    for instance in protocol.instances if problems else ():
        for task in problems[instance]:
            if len(task.senses) > 1:
                reference = ReferenceFront.of(task, protocol.normalise)
                ends = {
                    key: signs(task.senses) * getattr(reference, key)
                    for key in ("ideal", "nadir", "reference_point")
                }
                found.append(
                    {
                        "instance": instance,
                        "task": task.name,
                        "source": task.source,
                        "points": len(reference.front),
                    }
                    | {
                        key: None if np.isnan(end).any() else (end + 0.0).tolist()
                        for key, end in ends.items()
                    }
                )
    return found
