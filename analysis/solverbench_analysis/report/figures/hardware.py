"""Who wins on each hardware class."""

from collections.abc import Iterator

import pandas as pd

from solverbench_analysis.figures.records import record_bars
from solverbench_analysis.report.figures.context import MOST_PANELS, FigureContext, ReportFigure
from solverbench_analysis.report.figures.registry import in_report
from solverbench_analysis.report.view import sentences


@in_report(place=55)
def wins_by_hardware(context: FigureContext) -> Iterator[ReportFigure]:
    view, classes = context.view, context.view.analysis.hardware
    if classes is None or not classes.agreements:
        return
    shown = sorted(classes.agreements, key=lambda one: not one.disagree)[:MOST_PANELS]
    rows = [
        (f"{view.name(one.a)} vs {view.name(one.b)}", name, part.wins, part.ties, part.losses)
        for one in shown
        for name, part in one.by_class.items()
    ]
    table = pd.DataFrame(rows, columns=["pair", "class", "wins", "ties", "losses"])
    caption = sentences(
        f"The instances that the first algorithm of each pair wins, ties and loses by {view.analysis.metric.label},",
        "on each hardware class. The bars give their numbers.",
        len(shown) < len(classes.agreements)
        and f"Of {len(classes.agreements)} comparisons, {len(shown)} are drawn, any disagreement first.",
    )
    yield ReportFigure("hardware", "By hardware class", caption, record_bars(table))
