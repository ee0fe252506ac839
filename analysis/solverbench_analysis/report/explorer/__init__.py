"""The data behind the parts of the page that respond. The script tests nothing: every statistic is made here."""

from typing import Any

from solverbench_analysis.report.explorer.instances import features, outcomes, run_values
from solverbench_analysis.report.explorer.lines import line_numbers
from solverbench_analysis.report.explorer.pairs import pairs
from solverbench_analysis.report.explorer.panels import panels
from solverbench_analysis.report.figures.context import FigureContext


def explorer_data(context: FigureContext) -> dict[str, Any] | None:
    """As JSON holds it. Algorithms and instances are known by their places; None when there are none."""
    view, metric = context.view, context.view.analysis.metric
    if not view.tested or not view.analysis.instances:
        return None
    lines = line_numbers(context)
    foremost = [name for name in (view.analysis.reference, *view.rivals) if name in view.tested]
    return {
        "algorithms": [{"name": view.name(name), "line": lines[name]} for name in view.tested],
        "foremost": [view.tested.index(name) for name in foremost[:2]],
        "instances": list(view.analysis.instances),
        "metric": {
            "label": metric.label,
            "measure": view.measure,
            "runLabel": metric.run_label,
            "leadUnit": view.difference_unit,
            "sign": view.sign,
            "isTime": metric.is_time,
            "penalised": metric.penalised,
            "failureCost": metric.failure_sentence if metric.penalised and view.runs["failed"].any() else "",
        },
        "features": features(view),
        **outcomes(view),
        "repeated": view.repeats[1] > 1,
        "runs": run_values(view),
        "pairs": pairs(view),
        **panels(context),
    }
