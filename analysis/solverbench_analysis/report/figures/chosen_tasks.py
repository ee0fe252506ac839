"""The tasks of function problems that get a panel, and what their runs did on them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from solverbench_analysis.metrics.fronts import history
from solverbench_analysis.metrics.fronts.columns import standing
from solverbench_analysis.metrics.fronts.history import FrontHistory
from solverbench_analysis.report.figures.context import (
    FigureContext,
)
from solverbench_analysis.study.task_record import TaskRecord
from solverbench_analysis.wording import count

MOST_SEEDS = 31


class Chosen(NamedTuple):
    instance: str
    number: int
    task: TaskRecord
    title: str


Histories = Callable[[str], dict[str, list[tuple[float, list[FrontHistory]]]]]


def tasks_of(context: FigureContext, instance: str) -> list[Chosen]:
    tasks = context.view.study.problems[instance]
    return [
        Chosen(instance, number, task, f"{instance}: {task.name}" if len(tasks) > 1 else instance)
        for number, task in enumerate(tasks)
    ]


def read_histories(
    context: FigureContext, instance: str
) -> dict[str, list[tuple[float, list[FrontHistory]]]]:
    """Algorithm -> each run's cost and histories. A failed run has empty ones, so that it still counts."""
    study = context.view.study
    assert study.fronts is not None
    tasks = study.problems[instance]
    runs = (
        context.runs_on([instance], context.highlighted)
        .sort_values("seed")
        .groupby("algorithm")
        .head(MOST_SEEDS)
    )
    found = dict(
        history.histories(study.fronts, standing(runs)["run"], tasks, study.protocol.points == "population")
    )
    nothing = [np.empty((0, history.COSTS + len(task.senses))) for task in tasks]
    costs = (context.view.sign * runs["value"]).fillna(np.inf)
    each: dict[str, list[tuple[float, list[FrontHistory]]]] = {name: [] for name in context.highlighted}
    for name, run, cost in zip(runs["algorithm"], runs["run"], costs, strict=True):
        each[name].append((cost, found.get(run) or [FrontHistory(rows, rows, False) for rows in nothing]))
    return each


def spread_of_tasks(tasks: Sequence[Chosen], most: int) -> list[Chosen]:
    most = min(most, len(tasks))
    return [tasks[i * (len(tasks) - 1) // max(most - 1, 1)] for i in range(most)]


def scope_text(context: FigureContext, shown: Sequence[Chosen], of: Sequence[Chosen], which: str = "") -> str:
    several = any(len(context.view.study.problems[one.instance]) > 1 for one in of)
    whole = count(len(of), "task" if several else "problem") + which
    return (
        whole
        if len(shown) == len(of)
        else f"{len(shown)} of the {whole}, taken at even steps through the list"
    )


def seeds_text(context: FigureContext, most: int = MOST_SEEDS) -> str:
    return f"the first {most} runs" if context.view.repeats[1] > most else context.view.repeats_text
