"""The course of runs on single tasks: of an indicator, or of each task of a multitask problem."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from solverbench_analysis import figures
from solverbench_analysis.figures.fronts import (
    indicator_curves,
)
from solverbench_analysis.metrics.builtin.fronts import Indicator
from solverbench_analysis.metrics.catalogue import INDICATORS
from solverbench_analysis.metrics.fronts import history
from solverbench_analysis.metrics.fronts.costs import signs
from solverbench_analysis.metrics.fronts.history import FrontHistory
from solverbench_analysis.metrics.fronts.reference import ReferenceFront
from solverbench_analysis.protocol import Direction
from solverbench_analysis.report.figures.chosen_tasks import (
    MOST_SEEDS,
    Chosen,
    Histories,
    scope_text,
    seeds_text,
)
from solverbench_analysis.report.figures.context import (
    MOST_PANELS,
    FigureContext,
    ReportFigure,
    at_even_steps,
)
from solverbench_analysis.report.view import sentences

MOST_TASK_CURVES = 24
MOST_WORK = 3e10  # about as many arithmetic operations
WORK_PER_MEASUREMENT = 1e5  # however small the front
STEPS = 20  # through the budget; populations are recorded at these


class Sampling(NamedTuple):
    """Where an indicator is measured."""

    budgets: np.ndarray
    seeds: int


class TaskTraces(NamedTuple):
    table: pd.DataFrame  # as `figures.traces` describes it, with the tasks' titles as instances
    label: str
    direction: Direction


def has_indicator(context: FigureContext) -> bool:
    return isinstance(context.view.analysis.metric, Indicator)


def has_several_tasks(context: FigureContext) -> bool:
    """Whether some problem has, and each task has one objective."""
    study = context.view.study
    several = any(len(study.problems[name]) > 1 for name in context.view.analysis.instances)
    return several and study.protocol.sense is not None


def task_figures(context: FigureContext, tasks: Sequence[Chosen], load: Histories) -> Iterator[ReportFigure]:
    """Whole problems, on as many figures as they need."""
    instances = list(dict.fromkeys(one.instance for one in tasks))
    whole = at_even_steps(instances, max(1, MOST_TASK_CURVES * len(instances) // len(tasks)))
    shown = [one for one in tasks if one.instance in whole][:MOST_TASK_CURVES]
    sheets = _sheets(shown, scope_text(context, shown, tasks))
    if has_indicator(context):
        if sampling := indicator_sampling(context, shown, load, MOST_WORK):
            for own, suffix, where in sheets:
                yield _indicator_figure(context, own, load, sampling, f"indicator-convergence{suffix}", where)
    elif has_several_tasks(context):
        for own, suffix, where in sheets:
            yield _task_figure(context, own, load, f"convergence-per-task{suffix}", where)


def _sheets(shown: Sequence[Chosen], scope: str) -> Iterator[tuple[Sequence[Chosen], str, str]]:
    """For each figure: its tasks, the end of its name, and what its caption says that it covers."""
    starts = range(0, len(shown), MOST_PANELS)
    for part, start in enumerate(starts, 1):
        where = scope + f" (part {part} of {len(starts)})" * (len(starts) > 1)
        yield shown[start : start + MOST_PANELS], f"-{part}" * (part > 1), where


def _bands(context: FigureContext, most: int = MOST_SEEDS) -> str:
    several = context.view.repeats[1] > 1
    return f"Lines are medians over {seeds_text(context, most)}, and bands span the quartiles." * several


def _histories(shown: Sequence[Chosen], load: Histories) -> list[FrontHistory]:
    return [own[one.number] for one in shown for runs in load(one.instance).values() for _, own in runs]


def indicator_sampling(
    context: FigureContext, shown: Sequence[Chosen], load: Histories, most_work: float
) -> Sampling | None:
    """Large fronts of many objectives get fewer steps and seeds, or one figure could take hours."""
    protocol = context.view.study.protocol
    indicator = INDICATORS[protocol.metric]
    reached = [one.trail[-1, history.EVALUATIONS] for one in _histories(shown, load) if len(one.trail)]
    stepwise = protocol.points == "population" or indicator.stepwise
    if not reached or (stepwise and not protocol.evaluations):
        return None
    work = 0.0
    for one in shown:
        per_point = indicator.work_per_point(len(one.task.senses), len(one.task.front or ()))
        for runs in load(one.instance).values():
            points = max((len(own[one.number].front()) for _, own in runs[:1]), default=0)
            work += WORK_PER_MEASUREMENT + per_point * points
    seeds = min(MOST_SEEDS, context.view.repeats[1])
    steps = next((steps for steps in (STEPS, 10) if work * steps * seeds <= most_work), 5)
    budget = protocol.evaluations or int(max(reached))
    budgets = np.array(sorted({budget * step // steps for step in range(1, steps + 1)} - {0}))
    return Sampling(budgets, max(3, min(MOST_SEEDS, int(most_work / (work * steps)))))


def indicator_values(
    context: FigureContext, one: Chosen, load: Histories, sampling: Sampling
) -> dict[str, np.ndarray]:
    """Algorithm -> run x budget."""
    protocol = context.view.study.protocol
    measure = ReferenceFront.of(one.task, protocol.normalise).measure

    def course(run: FrontHistory) -> list[float]:
        return [measure(protocol.metric, run, budget) for budget in sampling.budgets]

    return {
        name: np.array([course(own[one.number]) for _, own in runs[: sampling.seeds]])
        for name, runs in load(one.instance).items()
    }


def _indicator_figure(
    context: FigureContext,
    shown: Sequence[Chosen],
    load: Histories,
    sampling: Sampling,
    file: str,
    where: str,
) -> ReportFigure:
    view = context.view
    curves = {one.title: indicator_values(context, one, load, sampling) for one in shown}
    label = INDICATORS[view.study.protocol.metric].label
    caption = sentences(
        f"The {label} against evaluations, on {where}; {view.better}.",
        _bands(context, sampling.seeds),
        "A curve is drawn where most runs have a value.",
        any(len(one.populations) and not len(one.trail) for one in _histories(shown, load))
        and "An algorithm that returns only its last front has none.",
        context.highlighted_only_note,
    )
    plot = indicator_curves(curves, sampling.budgets, context.looks, label, view.sign)
    return ReportFigure(file, "Indicator convergence", sentences(caption, context.no_curve_note(plot)), plot)


def task_traces(context: FigureContext, shown: Sequence[Chosen], load: Histories) -> TaskTraces:
    """Errors from the optimum if all of these tasks state theirs, and otherwise objectives."""
    protocol = context.view.study.protocol
    assert protocol.sense is not None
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
    table = pd.concat(parts, ignore_index=True)
    if errors:
        return TaskTraces(table, "error from the optimum", "minimize")
    return TaskTraces(table, "best objective so far", protocol.sense)


def _task_figure(
    context: FigureContext, shown: Sequence[Chosen], load: Histories, file: str, where: str
) -> ReportFigure:
    record = context.view.study.record
    traces, label, direction = task_traces(context, shown, load)
    spent = (
        "the evaluations of all tasks together"
        if record and record.limits.pooled
        else "each task's own evaluations"
    )
    caption = sentences(
        f"The {label} against {spent}, on {where}.",
        "Lower is better." if direction == "minimize" else "Higher is better.",
        _bands(context),
        context.highlighted_only_note,
    )
    plot = figures.convergence(
        traces, direction=direction, xlabel="evaluations", ylabel=label, looks=context.looks
    )
    return ReportFigure(
        file, "Convergence on each task", sentences(caption, context.no_curve_note(plot)), plot
    )
