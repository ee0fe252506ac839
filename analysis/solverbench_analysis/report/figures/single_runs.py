"""Figures that show each run, and each instance, where the others show averages."""

from collections.abc import Iterator

import pandas as pd

from solverbench_analysis import figures
from solverbench_analysis.report.figures.context import FigureContext, ReportFigure
from solverbench_analysis.report.figures.costs import NOTABLE
from solverbench_analysis.report.figures.progress import on_the_metrics_scale, read_traces
from solverbench_analysis.report.figures.registry import in_report
from solverbench_analysis.report.figures.spread import BOXES
from solverbench_analysis.report.view import View, sentences
from solverbench_analysis.wording import count

MOST_LINES = 20  # of an algorithm on an instance
FEWEST_FOR_BOXES = 3  # seeds
PANELS_A_SHEET, MOST_SHEETS = 24, 5
MARGIN = "Failures lie in the shaded margin."


@in_report(place=65)
def trellis(context: FigureContext) -> Iterator[ReportFigure]:
    """With more instances than fit on a few sheets, only the page has a panel for each."""
    view, instances = context.view, list(context.view.analysis.instances)
    if not 1 < len(instances) <= PANELS_A_SHEET * MOST_SHEETS:
        return
    metric, starts = view.analysis.metric, range(0, len(instances), PANELS_A_SHEET)
    values = view.runs["score"].where(~view.runs["failed"]).groupby(view.runs["instance"])
    logarithmic = bool(values.min().min() > 0 and (values.max() > 30 * values.min()).any())
    for sheet, start in enumerate(starts, 1):
        own = instances[start : start + PANELS_A_SHEET]
        runs = context.runs_on(own, context.highlighted)
        where = f"each of {count(len(instances), 'instance')}"
        caption = sentences(
            f"The {metric.run_label} of every run on {where}; {view.better}.",
            len(starts) > 1 and f"This sheet has instances {start + 1} to {start + len(own)}.",
            f"A panel has its own {'logarithmic' if logarithmic else 'linear'} scale, between the values below it,",
            "and a row for each algorithm.",
            runs["value"].isna().any() and MARGIN,
            context.highlighted_only_note,
        )
        plot = figures.trellis(
            runs,
            direction=metric.direction,
            label=metric.run_label,
            logarithmic=logarithmic,
            looks=context.looks,
        )
        yield ReportFigure(f"trellis-{sheet}", "Trellis of instances", caption, plot)


@in_report(place=75)
def courses(context: FigureContext) -> Iterator[ReportFigure]:
    view = context.view
    if view.repeats[1] < 2 or not (
        found := read_traces(context, context.panel_instances, context.highlighted)
    ):
        return
    traces, ylabel, direction, _ = on_the_metrics_scale(context, found.table)
    where = context.panels_text(traces["instance"].nunique())
    better = "Lower is better." if direction == "minimize" else "Higher is better."
    place = traces.groupby(["algorithm", "instance"])["seed"].rank(method="dense")
    caption = sentences(
        f"The {ylabel} against {found.label}, with a line for each of",
        f"{f'the first {MOST_LINES} runs' if view.repeats[1] > MOST_LINES else view.repeats_text}, on {where}.",
        better,
        "A run that crashed or was invalid has no line.",
        context.highlighted_only_note,
    )
    first = traces[~(place > MOST_LINES)]
    plot = figures.run_profiles(
        first, direction=direction, xlabel=found.label, ylabel=ylabel, looks=context.looks
    )
    yield ReportFigure("run-profiles", "Profiles of single runs", caption, plot)
    if view.repeats[1] < FEWEST_FOR_BOXES or not traces["budget"].max() > 0:
        return
    caption = sentences(
        f"The {ylabel} of {view.repeats_text}, each time that the {found.label} doubled, on {where}.",
        better,
        BOXES,
        "A run with no value by then counts as worse than any, in the shaded margin.",
        context.highlighted_only_note,
    )
    plot = figures.boxes_over_time(
        traces, direction=direction, xlabel=found.label, ylabel=ylabel, looks=context.looks
    )
    yield ReportFigure("boxes-over-time", "Box plots at successive times", caption, plot)


def _times(view: View, runs: pd.DataFrame) -> pd.Series | None:
    """Wall times, where they are not what is scored and differ enough to say something."""
    if view.analysis.metric.is_time or "wall_time" not in runs:
        return None
    times = pd.to_numeric(runs["wall_time"], errors="coerce")
    return times if times.max() > NOTABLE * times.min() else None


@in_report(place=112)
def cost_and_time(context: FigureContext) -> Iterator[ReportFigure]:
    view, metric = context.view, context.view.analysis.metric
    runs = context.runs_on(context.panel_instances, context.highlighted)
    if (times := _times(view, runs)) is None:
        return
    caption = sentences(
        f"The {metric.run_label} of each run ({view.better}) against its wall time,",
        f"on {context.panels_text(len(context.panel_instances))}.",
        runs["value"].isna().any() and MARGIN,
        context.highlighted_only_note,
    )
    plot = figures.cost_against_time(
        runs.assign(time=times),
        direction=metric.direction,
        xlabel="wall time (s)",
        ylabel=metric.run_label,
        looks=context.looks,
    )
    yield ReportFigure("cost-against-time", "Each run's result against its time", caption, plot)


@in_report(place=114)
def dominance(context: FigureContext) -> Iterator[ReportFigure]:
    view, analysis = context.view, context.view.analysis
    if len(context.shown) < 2 or analysis.n_instances < 2 or (times := _times(view, view.runs)) is None:
        return
    means = times.groupby([view.runs["instance"], view.runs["algorithm"]]).mean().unstack()
    means = means.reindex(index=analysis.instances, columns=context.shown)
    if means.isna().any(axis=None) or not means.mean().max() > NOTABLE * means.mean().min():
        return  # where all use up the limit, noise would decide
    ranks = analysis.ranks[context.shown].where(analysis.scores.failed[context.shown] < 1)
    caption = sentences(
        f"On each of {count(analysis.n_instances, 'instance')}, the algorithms that no other dominates,",
        f"by ranking at least as well on {analysis.metric.label}, taking no longer on average,",
        "and doing better in one.",
        "The numbers on the right count those instances. This describes the runs, and is no test.",
        context.cut_note,
    )
    yield ReportFigure(
        "dominance",
        "Dominance in result and time",
        caption,
        figures.dominance(ranks, means, looks=context.looks),
    )
