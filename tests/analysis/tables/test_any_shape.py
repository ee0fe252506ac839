"""One set of results, written in any shape, gives the same analysis or a refusal, and never another answer."""

import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
import xlsxwriter
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables import LayoutNeeded, TableOptions, read_study

ALGORITHMS = ["ant", "bee", "SD", "GD", "ILS 2", "2-opt", "NSGA-II", "ga_v1", "Heuristic", "K"]
INSTANCES = [["F1", "F2", "F3", "F4"], ["p1", "p2", "p3", "p4"], ["iris", "wine", "sum_squares", "a280.tsp"]]


@st.composite
def results(draw):
    """Algorithms, instances, runs, and the cost of each. A second measure disagrees with it."""
    algorithms = draw(st.lists(st.sampled_from(ALGORITHMS), min_size=2, max_size=3, unique=True))
    instances = draw(st.sampled_from(INSTANCES))[: draw(st.integers(2, 4))]
    runs = range(1, draw(st.integers(1, 3)) + 1)
    costs = st.integers(1, 4000).map(lambda number: number / 4 + 0.1)
    return (
        algorithms,
        instances,
        runs,
        {(a, i, r): draw(costs) for a in algorithms for i in instances for r in runs},
    )


def shapes(algorithms, instances, runs, cost):
    """Name -> the sheets, and the layout that states them."""
    time = {key: 2000 - value for key, value in cost.items()}
    measures = {"cost": cost, "time": time}
    cells = [(i, r) for i in instances for r in runs]

    def wide(values, form=lambda value: value):
        return [
            ["instance", "run", *algorithms],
            *([i, r, *(form(values[a, i, r]) for a in algorithms)] for i, r in cells),
        ]

    def own(a):
        return [
            ["instance", "run", "cost", "time"],
            *([i, r, cost[a, i, r], time[a, i, r]] for i, r in cells),
        ]

    def grouped(pairs):
        return [[i, r, *(measures[m][a, i, r] for a, m in pairs)] for i, r in cells]

    def across(a):
        rows = [[r, *(cost[a, i, r] for i in instances)] for r in runs]
        mean = ["Mean", *(sum(cost[a, i, r] for r in runs) / len(runs) for i in instances)]
        return [[a], ["run", *instances], *rows, mean, []]

    by_algorithm = [(a, m) for a in algorithms for m in measures]
    by_measure = [(a, m) for m in measures for a in algorithms]
    merged = [a if m == "cost" else "" for a, m in by_algorithm]
    padding = [""] * (len(algorithms) + 2)
    beside = [[*left, "", *right] for left, right in zip(wide(cost), wide(time), strict=True)]
    rows = "--instance instance --seed-column run --algorithm "
    return {
        "long": (
            [[["solver", "instance", "run", "cost", "time"], *([*k, cost[k], time[k]] for k in cost)]],
            rows + "solver",
        ),
        "measure column": (
            [
                [
                    ["solver", "instance", "run", "metric", "value"],
                    *([*k, m, measures[m][k]] for k in cost for m in measures),
                ]
            ],
            rows + "solver --measure-column metric",
        ),
        "wide": ([wide(cost)], rows + "@header"),
        "spreads": ([wide(cost, "{} ± 0.5".format)], rows + "@header --leading-number"),
        "turned": (
            [
                [
                    ["algorithm", "run", *instances],
                    *([a, r, *(cost[a, i, r] for i in instances)] for a in algorithms for r in runs),
                ]
            ],
            "--algorithm algorithm --instance @header --seed-column run",
        ),
        "measures below": (
            [[["", "", *merged], ["instance", "run", *(m for _, m in by_algorithm)], *grouped(by_algorithm)]],
            rows + "@header1 --header-rows 2",
        ),
        "measures above": (
            [
                [
                    ["instance", "run", *(m for _, m in by_measure)],
                    ["", "", *(a for a, _ in by_measure)],
                    *grouped(by_measure),
                ]
            ],
            rows + "@header2 --header-rows 2",
        ),
        "prefixes": (
            [[["instance", "run", *map("_".join, by_algorithm)], *grouped(by_algorithm)]],
            rows + "@prefix",
        ),
        "stacked": (
            [[["Time"], *wide(time), [], ["Cost"], *wide(cost)]],
            rows + "@header --measure-column @title",
        ),
        "side by side": ([[["Cost", *padding, "Time"], *beside]], rows + "@header --measure-column @title"),
        "one each": ([own(a) for a in algorithms], rows + "@each"),
        "runs down": (
            [[row for a in algorithms for row in across(a)]],
            "--algorithm @title --instance @header --seed-column run",
        ),
    }


def saved(folder, names, sheets, form):
    if form == "xlsx":
        with xlsxwriter.Workbook(folder / "book.xlsx") as book:
            for name, rows in zip(names, sheets, strict=False):
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return [folder / "book.xlsx"]
    paths = [folder / f"{name}.csv" for name in names[: len(sheets)]]
    for path, rows in zip(paths, sheets, strict=True):
        path.write_text("".join(form.join(map(str, row)) + "\n" for row in rows), encoding="utf-8")
    return paths


def costs_of(study):
    runs, column = study.runs, study.protocol.metric
    return dict(zip(zip(runs.algorithm, runs.instance, runs.seed, strict=True), runs[column], strict=True))


@pytest.mark.parametrize("shape", shapes(["a", "b"], [], [1], {}))
@settings(max_examples=8, derandomize=True, deadline=None, database=None, phases=[Phase.generate])
@given(drawn=results(), form=st.sampled_from([",", ";", "\t", "xlsx"]))
def test_the_same_answer_or_none(options_of, shape, drawn, form):
    sheets, layout = shapes(*drawn)[shape]
    layout = layout.replace("@each", "@sheet" if form == "xlsx" else "@file")
    with tempfile.TemporaryDirectory() as folder:
        paths = saved(Path(folder), drawn[0], sheets, form)
        studies = [read_study(paths, replace(options_of(layout), metric="cost"))]
        try:
            studies.append(read_study(paths, TableOptions(metric="cost")))
        except LayoutNeeded as refusal:
            assert drawn[3] in [costs_of(read_study(paths, choice)) for choice in refusal.choices]
        except InputError:
            pass
    for study in studies:
        assert study.protocol.direction == "minimize"
        assert costs_of(study) == drawn[3]
