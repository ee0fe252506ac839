"""Tables of the tuning: what each race spent, whom it dropped, and the parameters that it chose."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from solverbench_analysis.report.tables.table import Entry, Table, figure, whole
from solverbench_analysis.report.view import View
from solverbench_analysis.study.race_record import BY_MODEL, RaceRecord
from solverbench_analysis.wording import listing

RACE_TESTS = {"friedman": "Friedman test", "t": "paired t-test", "safe": "e-value test"}


def races(view: View) -> Mapping[str, RaceRecord]:
    return view.study.record.races if view.study.record else {}


def race_name(view: View, name: str) -> str:
    """A race goes by its algorithm's name, unless it is the one across algorithms."""
    return listing([view.name(owner) for owner in races(view)[name].algorithms or [name]])


def tuned(view: View) -> dict[str, Mapping[str, Any]]:
    """The parameters of each race's finalists, under the names that they were tested by."""
    found: dict[str, Mapping[str, Any]] = {}
    for race in races(view).values():
        candidates = {candidate.name: candidate for candidate in race.candidates}
        for finalist in (candidates[name] for name in race.finalists if race.finished):
            algorithm = finalist.algorithm
            found[finalist.name if algorithm in found else algorithm] = finalist.params
    return {view.name(name): params for name, params in found.items() if params}


def untuned(view: View) -> list[str]:
    """The tested algorithms for which no race chose between parameters."""
    variants = Counter(c.algorithm for race in races(view).values() for c in race.candidates)
    return [
        view.name(name) for name in view.tested if variants[name] < 2 and variants[name.partition("[")[0]] < 2
    ]


def parameters_text(params: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {_value(value)}" for name, value in params.items())


def _value(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def race_tables(view: View) -> Iterator[Table]:
    if not races(view):
        return
    budgets, dropped = [], []
    for algorithm, race in races(view).items():
        name = Entry(race_name(view, algorithm))
        budgets.append(
            [
                name,
                *map(
                    whole,
                    (len(race.candidates), len(race.survivors), race.runs_used, race.budget),
                ),
                whole(int(view.tuning_failures["owner"].isin(race.algorithms).sum())),
                figure(race.cpu_used),
                Entry(race.reason_text or "it has not ended"),
            ]
        )
        # A tuner sets all but its winner aside, which is no news.
        listed = (entry for entry in race.eliminations if not entry.test == race.test == BY_MODEL)
        dropped += [[name, whole(entry.step), Entry(entry.text)] for entry in listed]
    yield Table(
        "races",
        "Races",
        "What each race spent on the tuning instances."
        " Only runs that a decision used count against the budget."
        " Broken runs are all those, used or not, that crashed, gave no result or were invalid.",
        ["Algorithm", "Candidates", "Survivors", "Runs", "Budget", "Broken runs", "CPU (s)", "Ended because"],
        budgets,
    )
    chosen = [
        [Entry(name), Entry(key), Entry(_value(value))]
        for name, params in tuned(view).items()
        for key, value in params.items()
    ]
    if chosen:
        caption = "The parameters that the races chose, with which the test instances were run."
        yield Table(
            "parameters", "Tuned parameters", caption, ["Algorithm", "Parameter", "Value"], chosen, labels=2
        )
    if dropped:
        caption = "Each elimination with its evidence. A race screens; its p-values confirm nothing."
        yield Table("eliminations", "Eliminations", caption, ["Algorithm", "Block", "Evidence"], dropped)
