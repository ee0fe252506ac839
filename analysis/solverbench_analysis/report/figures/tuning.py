"""Figures of the races."""

from collections.abc import Iterator

from solverbench_analysis import figures
from solverbench_analysis.report.figures.context import FigureContext, ReportFigure
from solverbench_analysis.report.figures.registry import in_report
from solverbench_analysis.report.tables.race_tables import RACE_TESTS, race_name, races
from solverbench_analysis.report.view import sentences
from solverbench_analysis.study.race_record import BY_MODEL, RaceRecord
from solverbench_analysis.wording import count


def _lines(race: RaceRecord) -> str:
    if race.test == BY_MODEL:
        return (
            "New candidates entered in rounds. A model of all runs chose them, and those that ran again."
            " Each line runs from a candidate's first block to its last, and is thin where it was not run."
        )
    test = f"{RACE_TESTS[race.test]}, alpha = {race.alpha:g}"
    return sentences(
        f"Each line runs from a candidate's first block until it was dropped ({test}) or the race ended.",
        race.rounds
        and "New candidates entered in rounds, and a model of the runs chose those for the final."
        " A line is thin where its candidate was not run.",
    )


@in_report(place=130, needs_test_results=False)
def eliminations(context: FigureContext) -> Iterator[ReportFigure]:
    for i, (algorithm, race) in enumerate(races(context.view).items(), 1):
        if not race.runs_used:
            continue
        name, line_style = race_name(context.view, algorithm), context.looks.get(algorithm)
        caption = sentences(
            f"On the tuning instances, {count(len(race.candidates), 'candidate')} used",
            f"{count(race.runs_used, 'run')}.",
            _lines(race),
            race.reason_text and f"It ended because {race.reason_text}.",
            "A race screens candidates, and confirms nothing.",
        )
        colour = {"colour": line_style.colour} if line_style and line_style.highlighted else {}
        yield ReportFigure(
            f"race-{i}", f"Race of {name}", caption, figures.race_eliminations(race, **colour), "tuning"
        )
