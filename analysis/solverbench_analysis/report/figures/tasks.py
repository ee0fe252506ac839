"""Figures of the tasks of multitask problems: the effect of transfer, and their similarity."""

from collections.abc import Iterator

import pandas as pd

from solverbench_analysis.analysis import per_task
from solverbench_analysis.figures.tasks import similarity_bars, similarity_matrices, transfer_gains
from solverbench_analysis.report import multitask
from solverbench_analysis.report.figures.context import (
    MOST_PANELS,
    FigureContext,
    ReportFigure,
    at_even_steps,
)
from solverbench_analysis.report.figures.registry import in_report
from solverbench_analysis.report.view import sentences

MOST_ROWS = 30


@in_report(place=82)
def transfer(context: FigureContext) -> Iterator[ReportFigure]:
    view = context.view
    if (found := multitask.transfer_of(view)) is None:
        return
    titles = [f"{result.instance}: {result.task.name}" for result in found.results]
    shown = at_even_steps(titles, MOST_ROWS)
    rows = [
        {
            "task": title,
            "algorithm": name,
            "control": control,
            "delta": duel.delta,
            "shown": duel.mark in "+-",
        }
        for title, duels in zip(titles, found.duels, strict=True)
        for (name, control), duel in zip(found.pairs, duels, strict=True)
        if title in shown and name in context.highlighted
    ]
    if not rows:
        return
    caption = sentences(
        f"The gain of each algorithm over {multitask.controls_text(view, found)}, on each task.",
        "At 1 every run beats every run of the control, and at -1 every run loses.",
        f"A marker is filled where the difference is significant ({multitask.test_text(view, len(found.pairs))}).",
        len(shown) < len(titles) and f"Of {len(titles):,} tasks, {len(shown)} are taken at even steps.",
        context.highlighted_only_note,
    )
    yield ReportFigure("transfer", "Transfer", caption, transfer_gains(pd.DataFrame(rows), context.looks))


@in_report(place=84)
def task_similarity(context: FigureContext) -> Iterator[ReportFigure]:
    view = context.view
    if not (pairs := list(per_task.task_pairs(view.study, view.analysis.instances))):
        return
    instances = list(dict.fromkeys(pair.instance for pair in pairs))
    only_pairs = len(pairs) == len(instances)
    as_bars = only_pairs or len(pairs) <= MOST_ROWS
    shown = at_even_steps(instances, MOST_ROWS if as_bars else MOST_PANELS)
    pairs = [pair for pair in pairs if pair.instance in shown]
    labels = [pair.instance + f": {pair.first}, {pair.second}" * (not only_pairs) for pair in pairs]
    table = pd.DataFrame(pairs).assign(label=labels)
    caption = sentences(
        f"How alike the tasks are, on {context.instances_text(len(shown))}.",
        not as_bars
        and "Tasks are numbered in order; correlations lie above the diagonal, and distances below it.",
        multitask.similarity_text(view, pairs).replace(" (*)", " (*)" * as_bars),
    )
    plot = similarity_bars(table) if as_bars else similarity_matrices(table)
    yield ReportFigure("task-similarity", "Task similarity", caption, plot)
