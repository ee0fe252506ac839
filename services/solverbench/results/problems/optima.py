"""Where the optimum of a task lies, going by the runs, if the task does not say."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_instance import PlannedTask
from solverbench_analysis.metrics.fronts.columns import standing
from solverbench_analysis.study.study import Fronts
from solverbench_analysis.study.task_record import TaskRecord

Problems = Mapping[str, Sequence[TaskRecord]]


def with_best_points(plan: Plan, runs: pd.DataFrame, problems: Problems, load_best: Fronts) -> Problems:
    """For the tasks of multitask problems that have one objective."""
    completed, counted = dict(problems), standing(runs)
    for instance in plan.instances:
        if len(instance.tasks) == 1:
            continue
        own, tasks = counted[counted["instance"] == instance.name], list(problems[instance.name])
        for number, task in enumerate(instance.tasks):
            if not task.optimum_at and (point := _best_point(task, number, own, load_best)):
                tasks[number] = replace(tasks[number], optimum_at=point, optimum_at_from_runs=True)
        completed[instance.name] = tasks
    return completed


def _best_point(task: PlannedTask, number: int, runs: pd.DataFrame, load_best: Fronts) -> list[float] | None:
    """In the unit cube. A program that evaluates the problem itself leaves no point."""
    column = f"objective[{task.name}]"
    if column not in runs or runs[column].isna().all():
        return None
    ordered = runs.sort_values(
        [column, "algorithm", "seed"], ascending=[task.senses[0] == "minimize", True, True]
    )
    rows = load_best([ordered["run"].iloc[0]])
    rows = rows[rows["task"] == number]
    if rows.empty:
        return None
    point = rows.iloc[-1][[f"x{place + 1}" for place in range(len(task.variables))]].to_numpy(float)
    lower, upper = np.array([one.get("bounds") or (0, len(one["values"]) - 1) for one in task.variables]).T
    return ((point - lower) / np.where(upper > lower, upper - lower, 1)).tolist()
