"""Which figures suit a design. To add one, write a function from a `Stage` to exhibits, and list it here."""

from collections.abc import Callable, Iterator

from solverbench_analysis.report.figures import costs, differences, fronts, progress, spread, tuning
from solverbench_analysis.report.figures.context import FigureContext, ReportFigure
from solverbench_analysis.report.view import View

# In the order of the page. Each yields nothing when the design does not call for it.
FIGURES: tuple[Callable[[FigureContext], Iterator[ReportFigure]], ...] = (
    differences.ranks,
    spread.solved,
    spread.profile,
    spread.overall,
    differences.pairs,
    spread.per_instance,
    progress.on_the_way,
    fronts.of_problems,
    progress.run_times,
    differences.posterior,
    costs.time_taken,
    costs.growth,
    tuning.eliminations,
)


def exhibits(view: View) -> Iterator[ReportFigure]:
    """The figures of a report, each made when it is asked for."""
    stage = FigureContext(view)
    for source in FIGURES if stage.shown and view.analysis.instances else (tuning.eliminations,):
        yield from source(stage)
