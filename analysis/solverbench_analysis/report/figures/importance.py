"""Figures of the parameters' importance and effects."""

from collections.abc import Iterator, Sequence

import pandas as pd

from solverbench_analysis.explain.importance import ParameterEffect
from solverbench_analysis.explain.tuned_space import value_text
from solverbench_analysis.figures.importance import effect_curves, importance_bars
from solverbench_analysis.report.figures.context import FigureContext, ReportFigure
from solverbench_analysis.report.figures.registry import in_report
from solverbench_analysis.report.tables.importance_tables import IMPORTANCE, basis_text, conditions_text
from solverbench_analysis.report.view import sentences

MOST_BARS, MOST_PANELS = 30, 12


@in_report(place=135, needs_test_results=False)
def importance(context: FigureContext) -> Iterator[ReportFigure]:
    view = context.view
    for place, one in enumerate(view.explanations, 1):
        name, basis = view.name(one.algorithm), basis_text(view, one)
        if not one.effects:
            continue
        cut = len(one.effects) > MOST_BARS and f"The first {MOST_BARS} of {len(one.effects)} are drawn."
        bars = importance_bars(_importances(one.effects[:MOST_BARS]))
        caption = sentences(IMPORTANCE, cut, basis)
        yield ReportFigure(f"importance-{place}", f"Importance of {name}'s parameters", caption, bars, "why")

        caption = sentences(
            f"The change in {one.units.label} when one parameter leaves the winner's value; {one.units.better}.",
            "Where the two curves part, its effect depends on the other parameters.",
            conditions_text(one),
            len(one.effects) > MOST_PANELS and f"The {MOST_PANELS} most important are drawn.",
            basis,
        )
        label = f"change in {one.units.label}{one.units.in_brackets}"
        curves = effect_curves(_effects(one.effects[:MOST_PANELS]), label, one.units.unit == "%")
        yield ReportFigure(f"effects-{place}", f"Effects of {name}'s parameters", caption, curves, "why")


def _importances(effects: Sequence[ParameterEffect]) -> pd.DataFrame:
    rows = [(one.parameter.name, *one.importance, one.role.is_shown, one.active) for one in effects]
    return pd.DataFrame(rows, columns=["parameter", "importance", "low", "high", "shown", "active"])


def _effects(effects: Sequence[ParameterEffect]) -> pd.DataFrame:
    rows = []
    for effect in effects:
        parameter = effect.parameter
        title = f"{parameter.name}, if {parameter.condition.text}" if parameter.condition else parameter.name
        title += "" if effect.role.is_shown else f" ({effect.role})"
        scale = "values" if not parameter.numeric else "log" if parameter.log else "linear"
        for index, value in enumerate(effect.values):
            shown = value if parameter.numeric else value_text(value)
            estimates = *effect.average[index], *effect.at_winner[index]
            rows.append((parameter.name, title, scale, shown, index == effect.reference, *estimates))
    curves = [f"{curve}{part}" for curve in ("average", "at_winner") for part in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=["parameter", "title", "scale", "value", "reference", *curves])
