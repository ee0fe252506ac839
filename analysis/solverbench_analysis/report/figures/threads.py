"""Speed-up and efficiency, for each thread study."""

from collections.abc import Iterator

from solverbench_analysis.analysis.speedup import thread_studies
from solverbench_analysis.figures.speedup import against_threads
from solverbench_analysis.report.figures.context import FigureContext, ReportFigure
from solverbench_analysis.report.figures.registry import in_report
from solverbench_analysis.report.tables.thread_tables import speedup_definition
from solverbench_analysis.report.view import sentences


@in_report(place=6)
def speedup(context: FigureContext) -> Iterator[ReportFigure]:
    view = context.view
    for number, study in enumerate(thread_studies(view.analysis), 1):
        if study.instances:
            caption = sentences(
                f"{study.name} by its number of threads; higher is better.",
                study.instances > 1 and f"Bars are {view.level} intervals.",
                speedup_definition(view, study),
            )
            plot = against_threads(study.rows[["threads", "speedup", "low", "high", "efficiency"]])
            yield ReportFigure(f"speedup-{number}", f"Speed-up of {study.name}", caption, plot)
