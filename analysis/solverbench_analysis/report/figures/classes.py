"""Growth with the size of an instance, for each class of instances apart."""

from collections.abc import Iterator

import pandas as pd

from solverbench_analysis import figures
from solverbench_analysis.analysis.features import split
from solverbench_analysis.figures.tradeoffs import Fits
from solverbench_analysis.report.figures.context import MOST_PANELS, FigureContext, ReportFigure
from solverbench_analysis.report.figures.registry import in_report
from solverbench_analysis.report.view import sentences
from solverbench_analysis.stats.scaling import can_fit, fit_scaling

FEWEST_SIZES = 3  # in a class that gets a panel
MOST_FIGURES = 3


@in_report(place=122)
def growth_by_class(context: FigureContext) -> Iterator[ReportFigure]:
    for number, (size, kind, members) in enumerate(_groupings(context), 1):
        if number > MOST_FIGURES:
            return
        yield _figure(context, f"scaling-by-class-{number}", size, kind, members)


def _groupings(context: FigureContext) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """A numeric feature and a class feature, with the `size` and `class` of the instances that can be drawn."""
    sizes, classes = split(context.view.study.protocol)
    for size, values in sizes.items():
        for kind, labels in classes.items():
            members = (
                pd.DataFrame({"size": values, "class": labels})
                .reindex(context.view.analysis.instances)
                .dropna()
            )
            members = members[members.groupby("class")["size"].transform("nunique") >= FEWEST_SIZES]
            if members["class"].nunique() > 1 and (members["size"] > 0).all():
                yield size, kind, members


def _figure(context: FigureContext, name: str, size: str, kind: str, members: pd.DataFrame) -> ReportFigure:
    view, points = context.view, context.view.growth
    largest = members["class"].value_counts().index
    members = members[members["class"].isin(largest[:MOST_PANELS])]
    scores = points.cost.mask(points.censored).loc[members.index, context.highlighted]
    fits = {str(label): _fits(context, own["size"]) for label, own in members.groupby("class")}
    caption = sentences(
        f"The {points.label} against {size} on logarithmic axes, with a panel for each {kind} that has",
        f"{FEWEST_SIZES} sizes or more, and a point for each instance.",
        len(largest) > MOST_PANELS
        and f"Of {len(largest)} such classes, the {MOST_PANELS} largest are drawn.",
        any(fits.values())
        and "Curves are fitted within a class: power laws, or exponentials where these fit significantly better.",
        view.repeats[1] > 1 and (points.over_seeds or view.collapsed),
        scores.isna().any(axis=None) and "Failures lie in the shaded margin.",
        context.highlighted_only_note,
    )
    plot = figures.scaling_by_class(
        scores,
        members["size"],
        members["class"],
        fits=fits,
        xlabel=str(size),
        ylabel=points.label,
        looks=context.looks,
    )
    return ReportFigure(name, "Scaling by class", caption, plot)


def _fits(context: FigureContext, sizes: pd.Series) -> Fits:
    points, curves = context.view.growth, {}
    for name in context.highlighted:
        cost, censored = points.cost.loc[sizes.index, name], points.censored.loc[sizes.index, name]
        data = (sizes.to_numpy(float), cost.to_numpy(float), censored.to_numpy(bool))
        if can_fit(*data):
            fit = fit_scaling(*data, alpha=context.view.study.protocol.alpha)
            curves[name] = (fit.exponential if fit.preferred == "exponential" else fit.polynomial).predict
    return curves
