"""Convergence curves and fronts for every instance, of which the paper's figures show only a few."""

from functools import cache
from typing import Any

from solverbench_analysis.figures.anytime import quartile_bands
from solverbench_analysis.figures.fronts import thinned
from solverbench_analysis.report.explorer.numbers import rounded
from solverbench_analysis.report.figures.context import FigureContext
from solverbench_analysis.report.figures.fronts import front_panel, read_histories, tasks_of
from solverbench_analysis.report.figures.progress import read_traces

MOST_RUNS = 20_000  # that are read
MOST_CURVES = 5_000
STEPS = 40
MOST_PROBLEMS = 200
MOST_POINTS = 100  # of a front


def convergence(context: FigureContext) -> dict[str, Any] | None:
    """By instance: budgets, and each algorithm's median best objective at them."""
    view = context.view
    each = len(view.tested)
    most = min(MOST_RUNS // (each * view.repeats[1]), MOST_CURVES // each)
    sample = context.spread_of_instances(max(1, most))
    if (traces := read_traces(context, sample, view.tested)) is None:
        return None
    sign = 1 if view.study.protocol.sense == "minimize" else -1
    costs = traces.table.assign(value=sign * traces.table["value"])
    places = {name: place for place, name in enumerate(view.analysis.instances)}
    curves = {}
    for instance, own in costs.groupby("instance", observed=True, sort=False):
        budgets, bands = quartile_bands(own, sign, STEPS)
        medians = {view.tested.index(name): rounded(band[1], 9) for name, band in bands.items()}
        curves[places[str(instance)]] = {"budgets": rounded(budgets, 5), "medians": medians}
    return {"label": traces.label, "instances": curves}


def fronts(context: FigureContext) -> dict[int, list[dict[str, Any]]] | None:
    """By instance, for each task with several objectives: the reference front, and the median runs' fronts."""
    view = context.view
    if view.study.fronts is None:
        return None
    found: dict[int, list[dict[str, Any]]] = {}
    for instance in context.spread_of_instances(MOST_PROBLEMS):
        load = cache(lambda name: read_histories(context, name))
        for task in (one for one in tasks_of(context, instance) if len(one.task.senses) > 1):
            panel = front_panel(context, task, load, context.highlighted)
            points = {view.tested.index(name): panel.median(name) for name in panel.runs}
            found.setdefault(view.analysis.instances.index(instance), []).append(
                {
                    "title": task.title,
                    "objectives": len(task.task.senses),
                    "reference": rounded(thinned(panel.reference, MOST_POINTS), 6),
                    "points": {a: rounded(thinned(own, MOST_POINTS), 6) for a, own in points.items()},
                }
            )
    return found or None
