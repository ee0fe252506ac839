"""Figures of who differs from whom."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from solverbench_analysis import figures
from solverbench_analysis.figures.ranking import MOST_WITH_VALUES, WITHHELD
from solverbench_analysis.report.figures.context import MOST_PANELS, FigureContext, ReportFigure
from solverbench_analysis.report.figures.registry import in_report
from solverbench_analysis.report.references import cite
from solverbench_analysis.report.view import sentences
from solverbench_analysis.stats.power import smallest_p
from solverbench_analysis.wording import count, exact

FEWEST_INSTANCES = 3


@in_report(place=10)
def ranks(context: FigureContext) -> Iterator[ReportFigure]:
    view, analysis = context.view, context.view.analysis
    if len(context.shown) < 3 or analysis.quick_look or analysis.n_instances < 2:
        return
    instances, protocol = count(analysis.n_instances, "instance"), view.study.protocol
    tests = f"two-sided Wilcoxon signed-rank tests, Holm-corrected over all pairs, alpha = {protocol.alpha:g}"
    stricter = (
        protocol.control and "The verdict corrects only for the tests of the control, so it can differ."
    )
    hopeless = smallest_p(analysis.n_instances, len(analysis.pairs)) > protocol.alpha
    average = {name: analysis.average_ranks[name] for name in analysis.algorithms if name in context.shown}
    cliques = dict.fromkeys(tuple(name for name in clique if name in average) for clique in analysis.cliques)
    unclaimed = int(analysis.withheld.loc[context.shown, context.shown].to_numpy().sum()) // 2
    withheld = unclaimed and (
        f"{count(unclaimed, 'pair')} whose test is significant but supports no claim,"
        " as when the aggregate points the other way"
    )
    ruler = analysis.critical_difference
    ruler = ruler if ruler and ruler <= len(view.tested) - 1 else None
    caption = sentences(
        f"Average rank by {analysis.metric.label} over {instances} {cite('demsar2006')}.",
        f"A bar joins algorithms among which no difference was shown ({tests}).",
        withheld and f"That includes {withheld}.",
        not analysis.cliques_faithful
        and "Some pairs with no bar do not differ either: see the pairwise matrix.",
        hopeless and "With so few instances for so many pairs, those tests cannot reach alpha.",
        stricter,
        ruler and "Nemenyi's critical difference (CD) is given for scale.",
        context.cut_note,
    )
    plot = figures.critical_difference(average, list(cliques), difference=ruler, looks=context.looks)
    yield ReportFigure("critical-difference", "Critical-difference diagram", caption, plot)

    plain = not analysis.differs.any(axis=None) or (len(context.shown) == 3 and analysis.cliques_faithful)
    if plain and not withheld:
        return  # the diagram says it all
    outcomes: pd.DataFrame = WITHHELD * analysis.withheld.loc[context.shown, context.shown]
    for pair in analysis.pairs:
        if pair.a in average and pair.b in average and analysis.differs.loc[pair.a, pair.b]:
            side = int(np.sign(pair.rank_biserial))
            outcomes.loc[pair.a, pair.b], outcomes.loc[pair.b, pair.a] = side, -side
    caption = sentences(
        f"Every pair compared by {analysis.metric.label} over {instances} ({tests}).",
        len(context.shown) <= MOST_WITH_VALUES and "Cells give the adjusted p-values.",
        withheld and f"Dark grey marks {withheld}.",
        stricter,
        context.cut_note,
    )
    plot = figures.pairwise_matrix(outcomes, p_values=analysis.all_pairs_adjusted, looks=context.looks)
    yield ReportFigure("pairwise-matrix", "Pairwise matrix", caption, plot)


@in_report(place=50)
def pairs(context: FigureContext) -> Iterator[ReportFigure]:
    view, analysis, metric = context.view, context.view.analysis, context.view.analysis.metric
    rivals = view.rivals[:MOST_PANELS]
    if not rivals or analysis.n_instances < FEWEST_INSTANCES:
        return
    reference = view.name(analysis.reference)
    whom = view.name(rivals[0]) if len(rivals) == 1 else "each rival"
    caption = sentences(
        f"The {view.measure} of {reference} against that of",
        f"{whom if rivals == view.rivals else f'its {len(rivals)} best-ranked rivals'},",
        f"with a point for each of {count(analysis.n_instances, 'instance')}.",
        f"{'Above' if view.sign > 0 else 'Below'} the diagonal, {reference} is better.",
        view.collapsed,
        view.scores[[analysis.reference, *rivals]].isna().any(axis=None)
        and "Failures lie in the shaded margins.",
        context.failure_note,
    )
    plot = figures.scatter(
        view.scores,
        analysis.reference,
        rivals,
        direction=metric.direction,
        label=view.measure,
        looks=context.looks,
    )
    yield ReportFigure("scatter", "Instance by instance", caption, plot)


@in_report(place=100)
def posterior(context: FigureContext) -> Iterator[ReportFigure]:
    """Without a region of practical equivalence, the triangle would collapse into its base."""
    view, analysis = context.view, context.view.analysis
    if not view.study.protocol.relevant or not view.rivals or analysis.quick_look or analysis.n_instances < 2:
        return
    a, b = analysis.reference, view.rivals[0]
    result = analysis.bayesian(a, b)
    caption = sentences(
        f"Bayesian signed-rank test of {view.name(a)} against {view.name(b)} on {view.measure}, over",
        f"{count(analysis.n_instances, 'instance')} {cite('benavoli2017')}.",
        f"Differences within ±{exact(result.rope)} count as equivalent."
        " Each point is a draw from the posterior,",
        "and each corner gives the probability that its outcome is the likeliest of the three.",
    )
    shares = (result.p_lower, result.p_equivalent, result.p_higher)
    plot = figures.bayesian_simplex(result.samples, a, b, probabilities=shares, looks=context.looks)
    yield ReportFigure("bayesian-simplex", "Bayesian comparison", caption, plot)
