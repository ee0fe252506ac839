"""Figures of function problems, on a few tasks taken at even steps through the list."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from solverbench_analysis.figures.fronts import (
    Panel,
    attainment,
    fronts_2d,
    fronts_3d,
    parallel_coordinates,
)
from solverbench_analysis.metrics.fronts.costs import signs
from solverbench_analysis.metrics.fronts.names import UNION
from solverbench_analysis.report.figures.chosen_tasks import (
    Chosen,
    Histories,
    read_histories,
    scope_text,
    seeds_text,
    spread_of_tasks,
    tasks_of,
)
from solverbench_analysis.report.figures.context import (
    MOST_PANELS,
    FigureContext,
    ReportFigure,
)
from solverbench_analysis.report.figures.registry import in_report
from solverbench_analysis.report.figures.task_curves import task_figures
from solverbench_analysis.report.view import sentences
from solverbench_analysis.wording import listing

MOST_ROWS, MOST_COLUMNS = 3, 4  # where each algorithm has a panel of its own


@in_report(place=80)
def of_problems(context: FigureContext) -> Iterator[ReportFigure]:
    study = context.view.study
    if study.fronts is None:
        return
    tasks = [task for name in context.view.analysis.instances for task in tasks_of(context, name)]
    load = cache(lambda instance: read_histories(context, instance))
    yield from task_figures(context, tasks, load)
    yield from _flat(context, [one for one in tasks if len(one.task.senses) == 2], load)
    yield from _deep(context, [one for one in tasks if len(one.task.senses) > 2], load)


def front_panel(context: FigureContext, one: Chosen, load: Histories, algorithms: Sequence[str]) -> Panel:
    protocol, sign = context.view.study.protocol, signs(one.task.senses)
    runs = {
        name: [
            sign * own[one.number].front(protocol.at_evaluations, protocol.at_time)
            for _, own in sorted(load(one.instance)[name], key=lambda run: run[0])
        ]
        for name in algorithms
    }
    return Panel(one.title, sign, np.array(one.task.front or []).reshape(-1, len(sign)), runs)


def _about(context: FigureContext, shown: Sequence[Chosen]) -> str:
    made = [one.title for one in shown if one.task.source == UNION]
    maximised = any("maximize" in one.task.senses for one in shown)
    return sentences(
        "The reference front is in grey.",
        made and f"On {listing(made)} it is the non-dominated union of all runs, since none was given.",
        "Objectives have their own signs, and some are maximised."
        if maximised
        else "Objectives are minimised.",
    )


def _median(context: FigureContext, where: str) -> str:
    what = "points in the last population" if context.view.study.protocol.points == "population" else "points"
    run = f"median run by {context.view.analysis.metric.label}" if context.view.repeats[1] > 1 else "run"
    return (
        f"The feasible, non-dominated {what} of each algorithm's {run}, on {where}; large sets are thinned."
    )


def _flat(context: FigureContext, tasks: Sequence[Chosen], load: Histories) -> Iterator[ReportFigure]:
    if not (shown := spread_of_tasks(tasks, MOST_PANELS)):
        return
    panels = [front_panel(context, one, load, context.highlighted) for one in shown]
    where, rest = scope_text(context, shown, tasks, " with two objectives"), _about(context, shown)
    caption = sentences(_median(context, where), rest, context.highlighted_only_note)
    yield ReportFigure("fronts", "Fronts", caption, fronts_2d(panels, context.looks))
    if context.view.repeats[1] > 1:
        caption = sentences(
            f"What {seeds_text(context)} of each algorithm attain, on {where}. Lines bound what most runs reach;",
            "bands go from what any run reaches to what all do. A failed run reaches nothing.",
            rest,
            context.highlighted_only_note,
        )
        yield ReportFigure("attainment", "Attainment surfaces", caption, attainment(panels, context.looks))


def _deep(context: FigureContext, tasks: Sequence[Chosen], load: Histories) -> Iterator[ReportFigure]:
    foremost = [context.view.analysis.reference, *context.view.rivals][:MOST_COLUMNS]
    names = [name for name in context.highlighted if name in foremost]
    cut = (
        len(names) < len(context.view.tested)
        and f"Of {len(context.view.tested)} algorithms, {len(names)} are drawn."
    )
    three = [one for one in tasks if len(one.task.senses) == 3]
    many = [one for one in tasks if len(one.task.senses) > 3]
    lines = (many, "over three") if many else (three, "three")
    for name, title, draw, own, which in (
        ("fronts-3d", "Fronts in three objectives", fronts_3d, three, "three"),
        ("parallel-coordinates", "Parallel coordinates", parallel_coordinates, *lines),
    ):
        if shown := spread_of_tasks(own, MOST_ROWS):
            where = scope_text(context, shown, own, f" with {which} objectives")
            plot = draw([front_panel(context, one, load, names) for one in shown], context.looks)
            yield ReportFigure(
                name, title, sentences(_median(context, where), _about(context, shown), cut), plot
            )
