"""Figures of fronts and of single tasks, on a few tasks taken at even steps through the list."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from solverbench_analysis import figures
from solverbench_analysis.figures.fronts import (
    Panel,
    attainment,
    fronts_2d,
    fronts_3d,
    indicator_curves,
    parallel_coordinates,
)
from solverbench_analysis.metrics.builtin.fronts import Indicator
from solverbench_analysis.metrics.catalogue import INDICATORS
from solverbench_analysis.metrics.fronts import history
from solverbench_analysis.metrics.fronts.columns import standing
from solverbench_analysis.metrics.fronts.costs import signs
from solverbench_analysis.metrics.fronts.history import FrontHistory
from solverbench_analysis.metrics.fronts.names import UNION
from solverbench_analysis.metrics.fronts.reference import ReferenceFront
from solverbench_analysis.report.figures.context import (
    MOST_PANELS,
    FigureContext,
    ReportFigure,
    at_even_steps,
)
from solverbench_analysis.report.figures.registry import in_report
from solverbench_analysis.report.view import sentences
from solverbench_analysis.study.task_record import TaskRecord
from solverbench_analysis.wording import count, listing

MOST_SEEDS = 31
MOST_TASK_CURVES = 24
MOST_ROWS, MOST_COLUMNS = 3, 4  # where each algorithm has a panel of its own
MOST_WORK = 3e10  # about as many arithmetic operations
STEPS = 20  # through the budget; populations are recorded at these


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


@in_report(place=80)
def of_problems(context: FigureContext) -> Iterator[ReportFigure]:
    study = context.view.study
    if study.fronts is None:
        return
    tasks = [task for name in context.view.analysis.instances for task in tasks_of(context, name)]
    load = cache(lambda instance: read_histories(context, instance))
    if isinstance(context.view.analysis.metric, Indicator):
        yield from _indicator(context, tasks, load)
    elif several := [one for one in tasks if len(study.problems[one.instance]) > 1]:
        yield from _each_task(context, several, load)
    yield from _flat(context, [one for one in tasks if len(one.task.senses) == 2], load)
    yield from _deep(context, [one for one in tasks if len(one.task.senses) > 2], load)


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


def _spread(tasks: Sequence[Chosen], most: int) -> list[Chosen]:
    most = min(most, len(tasks))
    return [tasks[i * (len(tasks) - 1) // max(most - 1, 1)] for i in range(most)]


def _scope(context: FigureContext, shown: Sequence[Chosen], of: Sequence[Chosen], which: str = "") -> str:
    several = any(len(context.view.study.problems[one.instance]) > 1 for one in of)
    whole = count(len(of), "task" if several else "problem") + which
    return (
        whole
        if len(shown) == len(of)
        else f"{len(shown)} of the {whole}, taken at even steps through the list"
    )


def _seeds(context: FigureContext, most: int = MOST_SEEDS) -> str:
    return f"the first {most} runs" if context.view.repeats[1] > most else context.view.repeats_text


def _bands(context: FigureContext, most: int = MOST_SEEDS) -> str:
    several = context.view.repeats[1] > 1
    return f"Lines are medians over {_seeds(context, most)}, and bands span the quartiles." * several


def _affordable(context: FigureContext, shown: Sequence[Chosen], load: Histories) -> tuple[int, int]:
    """The steps and seeds of a curve. Large fronts of many objectives get fewer, or one figure could take hours."""
    indicator, work = INDICATORS[context.view.study.protocol.metric], 0.0
    for one in shown:
        objectives, reference = len(one.task.senses), len(one.task.front or ())
        per_point = indicator.work_per_point(objectives, reference)
        for runs in load(one.instance).values():
            work += per_point * max((len(own[one.number].front()) for _, own in runs[:1]), default=0)
    seeds = min(MOST_SEEDS, context.view.repeats[1])
    steps = next((steps for steps in (STEPS, 10) if work * steps * seeds <= MOST_WORK), 5)
    return steps, max(3, min(MOST_SEEDS, int(MOST_WORK / max(work * steps, 1))))


def _indicator(context: FigureContext, tasks: Sequence[Chosen], load: Histories) -> Iterator[ReportFigure]:
    view, protocol, shown = context.view, context.view.study.protocol, _spread(tasks, MOST_PANELS)
    found = [own[one.number] for one in shown for runs in load(one.instance).values() for _, own in runs]
    reached = [
        front_history.trail[-1, history.EVALUATIONS] for front_history in found if len(front_history.trail)
    ]
    stepwise = protocol.points == "population" or INDICATORS[protocol.metric].stepwise
    if not reached or (stepwise and not protocol.evaluations):
        return
    budget = protocol.evaluations or int(max(reached))
    steps, seeds = _affordable(context, shown, load)
    budgets = np.array(sorted({budget * step // steps for step in range(1, steps + 1)} - {0}))
    curves = {}
    for one in shown:
        measure = ReferenceFront.of(one.task, protocol.normalise).measure
        curves[one.title] = {
            name: np.array(
                [[measure(protocol.metric, own[one.number], n) for n in budgets] for _, own in runs[:seeds]]
            )
            for name, runs in load(one.instance).items()
        }
    label = INDICATORS[protocol.metric].label
    caption = sentences(
        f"The {label} against evaluations, on {_scope(context, shown, tasks)}; {view.better}.",
        _bands(context, seeds),
        "A curve is drawn where most runs have a value.",
        any(len(front_history.populations) and not len(front_history.trail) for front_history in found)
        and "An algorithm that returns only its last front has none.",
        context.highlighted_only_note,
    )
    plot = indicator_curves(curves, budgets, context.looks, label, view.sign)
    yield ReportFigure(
        "indicator-convergence",
        "Indicator convergence",
        sentences(caption, context.no_curve_note(plot)),
        plot,
    )


def _each_task(context: FigureContext, tasks: Sequence[Chosen], load: Histories) -> Iterator[ReportFigure]:
    """Whole problems, on as many figures as they need."""
    instances = list(dict.fromkeys(one.instance for one in tasks))
    whole = at_even_steps(instances, max(1, MOST_TASK_CURVES * len(instances) // len(tasks)))
    shown = [one for one in tasks if one.instance in whole][:MOST_TASK_CURVES]
    scope = _scope(context, shown, tasks)
    starts = range(0, len(shown), MOST_PANELS)
    for part, start in enumerate(starts, 1):
        where = scope + f" (part {part} of {len(starts)})" * (len(starts) > 1)
        name = "convergence-per-task" + f"-{part}" * (part > 1)
        yield from _task_curves(context, shown[start : start + MOST_PANELS], load, name, where)


def _task_curves(
    context: FigureContext, shown: Sequence[Chosen], load: Histories, file: str, where: str
) -> Iterator[ReportFigure]:
    protocol, record = context.view.study.protocol, context.view.study.record
    if protocol.sense is None:
        return
    spent = (
        "the evaluations of all tasks together"
        if record and record.limits.pooled
        else "each task's own evaluations"
    )
    errors = all(one.task.optimum is not None for one in shown)
    parts = []
    for one in shown:
        sign = signs(one.task.senses)[0]
        budget = protocol.evaluation_limits.get(one.instance, protocol.evaluations)
        for name, runs in load(one.instance).items():
            for seed, (_, own) in enumerate(runs):
                trail = own[one.number].trail
                rows = trail[trail[:, history.VIOLATION] == 0]
                cost = np.append(rows[:, history.COSTS], np.nan)
                trace = {
                    "budget": np.append(rows[:, history.EVALUATIONS], budget or np.nan),
                    "value": cost - sign * (one.task.optimum or 0.0) if errors else sign * cost,
                }
                parts.append(pd.DataFrame(trace).assign(algorithm=name, instance=one.title, seed=seed))
    label = "error from the optimum" if errors else "best objective so far"
    direction = "minimize" if errors else protocol.sense
    caption = sentences(
        f"The {label} against {spent}, on {where}.",
        "Lower is better." if direction == "minimize" else "Higher is better.",
        _bands(context),
        context.highlighted_only_note,
    )
    traces = pd.concat(parts, ignore_index=True)
    plot = figures.convergence(
        traces, direction=direction, xlabel="evaluations", ylabel=label, looks=context.looks
    )
    yield ReportFigure(
        file,
        "Convergence on each task",
        sentences(caption, context.no_curve_note(plot)),
        plot,
    )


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
    if not (shown := _spread(tasks, MOST_PANELS)):
        return
    panels = [front_panel(context, one, load, context.highlighted) for one in shown]
    where, rest = _scope(context, shown, tasks, " with two objectives"), _about(context, shown)
    caption = sentences(_median(context, where), rest, context.highlighted_only_note)
    yield ReportFigure("fronts", "Fronts", caption, fronts_2d(panels, context.looks))
    if context.view.repeats[1] > 1:
        caption = sentences(
            f"What {_seeds(context)} of each algorithm attain, on {where}. Lines bound what most runs reach;",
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
        if shown := _spread(own, MOST_ROWS):
            where = _scope(context, shown, own, f" with {which} objectives")
            plot = draw([front_panel(context, one, load, names) for one in shown], context.looks)
            yield ReportFigure(
                name, title, sentences(_median(context, where), _about(context, shown), cut), plot
            )
