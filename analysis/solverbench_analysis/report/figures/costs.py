"""Figures of what the results cost: time taken, and growth with the size of an instance."""

from collections.abc import Iterator

import pandas as pd

from solverbench_analysis import figures
from solverbench_analysis.analysis.summaries import aggregate_intervals
from solverbench_analysis.report.figures.context import FigureContext, ReportFigure
from solverbench_analysis.report.figures.registry import in_report
from solverbench_analysis.report.view import sentences
from solverbench_analysis.wording import count, listing

NOTABLE = 1.2  # slowest over fastest; algorithms that all use up the limit need no figure of their times
MOST_FEATURES = 3


@in_report(place=110)
def time_taken(context: FigureContext) -> Iterator[ReportFigure]:
    view, analysis, metric = context.view, context.view.analysis, context.view.analysis.metric
    instances = count(analysis.n_instances, "instance")
    if len(context.shown) < 2:
        return
    if metric.is_time:
        if analysis.n_instances > 1:
            yield from _aggregate_bars(context)
        return
    if "wall_time" not in view.runs:
        return
    times = pd.to_numeric(view.runs["wall_time"], errors="coerce")
    by_instance = times.groupby([view.runs["algorithm"], view.runs["instance"]]).mean()
    means = by_instance.groupby("algorithm").mean().reindex(context.shown)
    if not means.max() > NOTABLE * means.min():
        return
    label = "mean wall time (s)"
    # Ranks are fair where a mean is not: with failures, or with objectives of different sizes.
    ranked = analysis.n_instances > 1 and metric.is_objective or view.runs["failed"].any()
    quality = analysis.summary.loc[context.shown, "rank" if ranked else "aggregate"]
    ylabel = f"average rank by {metric.label}" if ranked else view.aggregate
    caption = sentences(
        f"The {ylabel} ({'lower is better' if ranked else view.better}) against the mean time of a run,"
        f" over {instances}.",
        "No other algorithm is at least as good and as fast as a ringed one, and better in either.",
        context.grey_note,
    )
    plot = figures.quality_against_time(
        pd.DataFrame({"time": means, "quality": quality}),
        direction="minimize" if ranked else metric.direction,
        xlabel=label,
        ylabel=ylabel,
        looks=context.looks,
    )
    yield ReportFigure("quality-against-time", "Quality against time", caption, plot)
    caption = sentences(
        f"Wall time of a run, failed or not, averaged over seeds and then over {instances}.", context.cut_note
    )
    plot = figures.run_time_bars(means.to_frame("mean"), label=label, looks=context.looks)
    yield ReportFigure("run-times", "Run times", caption, plot)


def _aggregate_bars(context: FigureContext) -> Iterator[ReportFigure]:
    """Bars compare like with like, so an instance on which one of them has no score is left out of all."""
    view, analysis = context.view, context.view.analysis
    scores = analysis.scores.matrix[context.shown]
    common = scores.dropna()
    if len(common) < 2:
        return
    instances, left_out = count(analysis.n_instances, "instance"), ""
    if len(common) == len(scores):
        times = analysis.aggregate_intervals.loc[context.shown]
    else:
        times = aggregate_intervals(common, analysis.protocol, analysis.metric)
        instances = f"the {len(common):,} of {instances} on which every algorithm drawn has one"
        lacking = [f"{n:,} for {view.name(str(name))}" for name, n in scores.isna().sum().items() if n]
        left_out = f"That leaves out {analysis.metric.unscored}: {listing(lacking, 8)}."
    caption = sentences(
        f"The {view.aggregate} over {instances}; shorter is better.",
        left_out,
        view.collapsed,
        view.runs["failed"].any() and view.failure_cost,
        f"Lines are {view.level} bootstrap intervals over instances.",
        context.cut_note,
    )
    label = view.aggregate + f", on {len(common):,} of {len(scores):,} instances" * bool(left_out)
    plot = figures.run_time_bars(times, label=label, looks=context.looks)
    yield ReportFigure("run-times", "Run times", caption, plot)


@in_report(place=120)
def growth(context: FigureContext) -> Iterator[ReportFigure]:
    view, analysis = context.view, context.view.analysis
    features = view.study.protocol.features
    fitted = [(feature, fits) for feature, fits in analysis.scaling.items() if fits]
    for i, (feature, fits) in enumerate(fitted[:MOST_FEATURES], 1):
        sizes = pd.Series(
            {name: features.get(name, {}).get(feature) for name in analysis.instances}, dtype=float
        )
        curves = {
            name: (fit.exponential if fit.preferred == "exponential" else fit.polynomial).predict
            for name, fit in fits.items()
        }
        unfitted = [view.name(name) for name in context.highlighted if name not in fits]
        points = view.growth
        scores, label = points.cost.mask(points.censored)[context.highlighted], points.label
        over_seeds = view.repeats[1] > 1 and (points.over_seeds or view.collapsed)
        if not analysis.metric.is_time and scores.isna().any(axis=None):
            over_seeds = view.repeats[1] > 1 and f"{over_seeds} A point fails when any of its runs does."
        caption = sentences(
            f"The {label} against {feature} on logarithmic axes, with a point for each instance.",
            "Curves are power laws, which are straight here,"
            " or exponentials where these fit significantly better.",
            unfitted and f"No curve could be fitted for {listing(unfitted, 7)}.",
            over_seeds,
            scores.isna().any(axis=None) and "Failures lie in the shaded margin.",
            context.highlighted_only_note,
        )
        plot = figures.scaling(
            scores, sizes, fits=curves, xlabel=str(feature), ylabel=label, looks=context.looks
        )
        yield ReportFigure(f"scaling-{i}", "Scaling", caption, plot)
