"""Which figures suit a design. To add one, write a function under `@in_report` in any module of this folder."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module

from solverbench_analysis.report.figures import registry
from solverbench_analysis.report.figures.context import FigureContext, ReportFigure
from solverbench_analysis.report.view import View

# Each module registers its figures as it is imported.
for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")


def report_figures(view: View) -> Iterator[ReportFigure]:
    """The figures of a report, each made when it is asked for."""
    context = FigureContext(view)
    has_test_results = context.shown and view.analysis.instances
    for source in sorted(registry.SOURCES, key=lambda source: source.place):
        if has_test_results or not source.needs_test_results:
            yield from source.make(context)
