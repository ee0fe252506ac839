"""Figures of how the scores are spread over instances and seeds."""

from collections.abc import Iterator
from typing import Any

from solverbench_analysis import figures
from solverbench_analysis.figures.profiles import profile_measure
from solverbench_analysis.report.figures.context import FigureContext, ReportFigure
from solverbench_analysis.report.figures.registry import in_report
from solverbench_analysis.report.references import cite
from solverbench_analysis.report.view import sentences
from solverbench_analysis.wording import count, exact

FEWEST_FOR_PROFILE = 3  # instances
FEWEST_FOR_ECDF = 10  # values; with fewer, the box plot shows each
BOXES = "Boxes span the quartiles, with a stroke at the median; whiskers reach the extremes."
FAILED_BOXES = "Failures count as worse than any value, and the shaded margin gives their number."
BARS = "Bars give the share in each bin, on one scale for all rows; curves are Gaussian kernel densities."
FAILED_BARS = "The shaded margin gives the number of failures."
SHORTFALL = "A curve that ends below 100% has failures; the bars in the margin show their share."


@in_report(place=20)
def solved(context: FigureContext) -> Iterator[ReportFigure]:
    view, analysis = context.view, context.view.analysis
    if not analysis.metric.is_time or analysis.n_instances < FEWEST_FOR_PROFILE:
        return
    own = analysis.metric.budgets
    cutoff, oracle = None if own else analysis.metric.budget, None
    if view.repeats[1] == 1 and len(view.tested) > 2:
        oracle = analysis.virtual_best.where(view.scores.notna().any(axis=1))
    caption = sentences(
        f"The {analysis.metric.run_label} on each solved instance, of {analysis.n_instances:,}, in rising order.",
        cutoff and f"The limit is {exact(cutoff)} {analysis.metric.unit}.",
        bool(own)
        and f"Each instance has its own limit, up to {exact(max(own.values()))} {analysis.metric.unit}.",
        "Further right and lower is better; a curve ends at the number solved.",
        oracle is not None and "The virtual best picks the best algorithm for each instance.",
        view.repeats[1] > 1
        and f"Each of an instance's {view.repeats_text} counts as its share of that instance.",
        context.grey_note,
    )
    runs = context.runs_on(list(analysis.instances), context.shown, ["algorithm", "instance"])
    plot = figures.cactus(
        runs,
        cutoff=cutoff,
        virtual_best=oracle,
        label=analysis.metric.run_label,
        looks=context.looks,
    )
    yield ReportFigure("cactus", "Cactus plot", caption, plot)


@in_report(place=30)
def profile(context: FigureContext) -> Iterator[ReportFigure]:
    view, analysis, metric = context.view, context.view.analysis, context.view.analysis.metric
    if len(context.shown) < 2 or analysis.n_instances < FEWEST_FOR_PROFILE:
        return
    scores, floor = context.scores, None
    if metric.is_time and (scores == 0).any(axis=None) and (scores > 0).any(axis=None):
        floor = scores.where(scores > 0).min(axis=None)
        scores = scores.clip(lower=floor)
    measure = profile_measure(scores)
    caption = sentences(
        f"The share of {count(analysis.n_instances, 'instance')} on which an algorithm is within a given",
        f"{'factor' if measure == 'ratio' else 'distance'} of the best {metric.label}",
        f"among the {len(context.shown)} that are drawn {cite('dolan2002')}.",
        "Higher is better.",
        measure != "ratio" and "Distances replace ratios because some scores are zero or negative.",
        floor and f"A time of zero counts as {exact(floor)} s, the shortest that was measured.",
        view.collapsed,
        scores.isna().any(axis=None) and SHORTFALL,
        context.failure_note,
        context.grey_note,
    )
    label = metric.label if measure == "ratio" else view.measure
    plot = figures.performance_profile(
        scores, direction=metric.direction, measure=measure, label=label, looks=context.looks
    )
    yield ReportFigure("performance-profile", "Performance profile", caption, plot)


@in_report(place=40)
def overall(context: FigureContext) -> Iterator[ReportFigure]:
    view, analysis, metric = context.view, context.view.analysis, context.view.analysis.metric
    if analysis.n_instances < 2:
        return
    scores, label, what = context.scores, view.measure, f"The {view.measure}"
    direction, better = metric.direction, view.better
    if metric.is_objective and len(context.shown) > 1 and profile_measure(scores) == "ratio":
        # Raw objectives mostly show how large the instances are.
        scores = figures.transformed(scores, "relative", direction)
        label, direction, better = (
            f"{metric.label}: distance from the best (%)",
            "minimize",
            "lower is better",
        )
        what = f"How far the {metric.label} is from the best of {len(context.shown)} algorithms, in per cent,"
    about = sentences(f"{what} over {count(analysis.n_instances, 'instance')}; {better}.", view.collapsed)
    failures = scores.isna().any(axis=None)
    options: dict[str, Any] = {"direction": direction, "label": label, "looks": context.looks}
    caption = sentences(about, BOXES, failures and FAILED_BOXES, context.failure_note, context.cut_note)
    yield ReportFigure("box-plot", "Scores over instances", caption, figures.box_plot(scores, **options))
    if analysis.n_instances >= FEWEST_FOR_ECDF:
        scored = scores[context.highlighted]
        failed = scored.isna().any(axis=None) and FAILED_BARS
        caption = sentences(about, BARS, failed, context.failure_note, context.highlighted_only_note)
        yield ReportFigure("histogram", "Histograms of scores", caption, figures.histogram(scored, **options))
    if analysis.n_instances >= FEWEST_FOR_ECDF and not metric.is_time:  # for times, it is the cactus plot
        caption = sentences(
            about,
            "Each curve gives the share of instances with that score or a better one,"
            " so a higher curve is better.",
            failures and SHORTFALL,
            context.failure_note,
            context.grey_note,
        )
        yield ReportFigure("ecdf", "Distribution of scores", caption, figures.ecdf(scores, **options))


@in_report(place=60)
def per_instance(context: FigureContext) -> Iterator[ReportFigure]:
    view, analysis, metric = context.view, context.view.analysis, context.view.analysis.metric
    alone = analysis.n_instances == 1
    if view.repeats[1] < 3 and not alone:
        return
    instances = context.panel_instances
    runs = context.runs_on(instances, context.shown if alone else context.highlighted)
    about = (
        f"The {analysis.metric.run_label} of {view.repeats_text} on {context.panels_text(len(instances))};"
        f" {view.better}."
    )
    options: dict[str, Any] = {
        "direction": metric.direction,
        "label": analysis.metric.run_label,
        "looks": context.looks,
    }
    failures, note = runs["value"].isna().any(), context.grey_note if alone else context.highlighted_only_note
    caption = sentences(about, view.repeats[1] > 1 and BOXES, failures and FAILED_BOXES, note)
    yield ReportFigure(
        "box-plot-per-instance",
        "Scores over seeds",
        caption,
        figures.box_plot(runs, per_instance=True, **options),
    )
    if view.repeats[1] >= FEWEST_FOR_ECDF:
        coloured = runs[runs["algorithm"].isin(context.highlighted)]
        failed = coloured["value"].isna().any() and FAILED_BARS
        caption = sentences(about, BARS, failed, context.highlighted_only_note)
        plot = figures.histogram(coloured, per_instance=True, **options)
        yield ReportFigure("histogram-per-instance", "Histograms over seeds", caption, plot)
    if view.repeats[1] >= FEWEST_FOR_ECDF and not metric.is_time:  # for times, it is the time to target
        caption = sentences(
            about,
            "Each curve gives the share of runs with that score or a better one.",
            failures and SHORTFALL,
            note,
        )
        plot = figures.ecdf(runs, per_instance=True, **options)
        yield ReportFigure("ecdf-per-instance", "Distribution over seeds", caption, plot)
