"""The functions that make a report's figures, and their order on the page."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from solverbench_analysis.report.figures.context import FigureContext, ReportFigure

# It yields nothing when the design does not call for its figures.
MakeFigures = Callable[[FigureContext], Iterator[ReportFigure]]


class FigureSource(NamedTuple):
    place: int
    needs_test_results: bool
    make: MakeFigures


SOURCES: list[FigureSource] = []


def in_report(place: int, needs_test_results: bool = True) -> Callable[[MakeFigures], MakeFigures]:
    """Put a function's figures in every report, after those with a lower `place`."""

    def register(make: MakeFigures) -> MakeFigures:
        SOURCES.append(FigureSource(place, needs_test_results, make))
        return make

    return register
