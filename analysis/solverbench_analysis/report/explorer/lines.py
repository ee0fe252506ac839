"""Which of the page's colours each algorithm has."""

from solverbench_analysis.figures.line_styles import COLOURS
from solverbench_analysis.report.figures.context import FigureContext

LINES = 30  # --line-0 and so on in styles/theme.css; the first are `COLOURS`


def line_numbers(context: FigureContext) -> dict[str, int]:
    """An algorithm that is coloured in the paper's figures keeps that colour, and the grey ones get their own."""
    numbers = {name: COLOURS.index(context.looks[name].colour) for name in context.highlighted}
    others = [name for name in context.view.tested if name not in numbers]
    return numbers | {
        name: len(COLOURS) + place % (LINES - len(COLOURS)) for place, name in enumerate(others)
    }
