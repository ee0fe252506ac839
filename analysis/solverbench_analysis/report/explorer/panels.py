"""Convergence curves and fronts for every instance, of which the paper's figures show only a few."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from solverbench_analysis.figures.anytime import quartile_bands
from solverbench_analysis.figures.fronts import thinned
from solverbench_analysis.figures.traces import quantiles
from solverbench_analysis.metrics.catalogue import INDICATORS
from solverbench_analysis.protocol import Direction
from solverbench_analysis.report.explorer.numbers import rounded
from solverbench_analysis.report.figures import task_curves
from solverbench_analysis.report.figures.chosen_tasks import (
    MOST_SEEDS,
    Chosen,
    Histories,
    read_histories,
    seeds_text,
    tasks_of,
)
from solverbench_analysis.report.figures.context import FigureContext
from solverbench_analysis.report.figures.fronts import front_panel
from solverbench_analysis.report.figures.progress import read_traces
from solverbench_analysis.report.view import View, sentences

MOST_RUNS = 20_000  # that are read
MOST_CURVES = 5_000
STEPS = 40
MOST_PROBLEMS = 200
MOST_POINTS = 100  # of a front

Chart = dict[str, Any]


def panels(context: FigureContext) -> dict[str, dict[int, list[Chart]] | None]:
    """The charts under "curves" and under "fronts", by the place of their instance."""
    view = context.view
    places = {name: place for place, name in enumerate(view.analysis.instances)}
    curves = {places[instance]: [chart] for instance, chart in _whole_runs(context)}
    fronts: dict[int, list[Chart]] = {}
    problems = context.spread_of_instances(MOST_PROBLEMS) if view.study.fronts else []
    for instance in problems:
        load, tasks = cache(lambda name: read_histories(context, name)), tasks_of(context, instance)
        if task_curves.has_indicator(context):
            by_task = list(_indicators(context, tasks, load, task_curves.MOST_WORK / len(problems)))
        elif task_curves.has_several_tasks(context):
            by_task = [_task(context, task, load) for task in tasks]
        else:
            by_task = []
        if by_task:
            curves.setdefault(places[instance], []).extend(by_task)
        if own := [_front(context, task, load) for task in tasks if len(task.task.senses) > 1]:
            fronts[places[instance]] = own
    return {"curves": curves or None, "fronts": fronts or None}


def _curves(
    view: View, budgets: np.ndarray, medians: Mapping[str, np.ndarray], across: str, up: str, caption: str
) -> Chart:
    lines = {view.tested.index(name): rounded(median, 9) for name, median in medians.items()}
    return {"budgets": rounded(budgets, 5), "medians": lines, "across": across, "up": up, "caption": caption}


def _medians(traces: pd.DataFrame, direction: Direction | None) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Budgets, and each algorithm's median best value at them."""
    sign = 1 if direction == "minimize" else -1
    budgets, bands = quartile_bands(traces.assign(value=sign * traces["value"]), sign, STEPS)
    return budgets, {name: band[1] for name, band in bands.items()}


def _lines_text(view: View, runs: str) -> str:
    return (
        f"Medians over {runs}, where most have a value." if view.repeats[1] > 1 else "The course of each run."
    )


def _task_text(context: FigureContext, task: Chosen, seeds: int) -> str:
    lines = _lines_text(context.view, seeds_text(context, seeds))
    return sentences(f"On {task.title}.", lines, context.highlighted_only_note)


def _whole_runs(context: FigureContext) -> Iterator[tuple[str, Chart]]:
    view = context.view
    each = len(view.tested)
    most = min(MOST_RUNS // (each * view.repeats[1]), MOST_CURVES // each)
    sample = context.spread_of_instances(max(1, most))
    if (traces := read_traces(context, sample, view.tested)) is None:
        return
    caption = _lines_text(view, "runs")
    for instance, own in traces.table.groupby("instance", observed=True, sort=False):
        budgets, medians = _medians(own, view.study.protocol.sense)
        yield str(instance), _curves(view, budgets, medians, traces.label, "best objective so far", caption)


def _task(context: FigureContext, task: Chosen, load: Histories) -> Chart:
    traces = task_curves.task_traces(context, [task], load)
    budgets, medians = _medians(traces.table, traces.direction)
    caption = _task_text(context, task, MOST_SEEDS)
    return _curves(context.view, budgets, medians, "evaluations", traces.label, caption)


def _indicators(
    context: FigureContext, tasks: Sequence[Chosen], load: Histories, most_work: float
) -> Iterator[Chart]:
    view = context.view
    if (sampling := task_curves.indicator_sampling(context, tasks, load, most_work)) is None:
        return
    label = INDICATORS[view.study.protocol.metric].label
    for task in tasks:
        medians = {}
        for name, runs in task_curves.indicator_values(context, task, load, sampling).items():
            if len(runs):
                costs = np.where(np.isnan(runs), np.inf, view.sign * runs)
                medians[name] = view.sign * quantiles(costs, (0.5,))[0]
        caption = _task_text(context, task, sampling.seeds)
        # An indicator may rise or fall between two measurements.
        yield _curves(view, sampling.budgets, medians, "evaluations", label, caption) | {"joined": True}


def _front(context: FigureContext, task: Chosen, load: Histories) -> Chart:
    """The reference front, and the fronts of the median runs."""
    panel = front_panel(context, task, load, context.highlighted)
    points = {context.view.tested.index(name): panel.median(name) for name in panel.runs}
    return {
        "title": task.title,
        "objectives": len(task.task.senses),
        "reference": rounded(thinned(panel.reference, MOST_POINTS), 6),
        "points": {a: rounded(thinned(own, MOST_POINTS), 6) for a, own in points.items()},
    }
