"""The tables and figures of single tasks."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from solverbench_analysis.analysis.pipeline import analyze
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.report.figures import tasks as task_figures
from solverbench_analysis.report.figures.context import FigureContext
from solverbench_analysis.report.tables.task_tables import task_tables
from solverbench_analysis.report.view import View
from solverbench_analysis.study.study import Study, Style
from solverbench_analysis.study.task_record import TaskRecord

NOISE = np.array([0.1, 0.5, 0.3, 0.9, 0.7, 0.2])
# On task a, transfer helps; on b it harms. "same" differs from the control only by the order of its runs.
VALUES = {
    "mfea": (1 + NOISE, 7 + NOISE),
    "ga": (3 + NOISE, 5 + NOISE),
    "same": (3 + NOISE[::-1], 5 + NOISE[::-1]),
}


def view(scale=1.0, optimum=0.0, single_task="ga", more_tasks=0):
    tasks = [
        TaskRecord(
            name="a", senses=("minimize",), optimum=optimum, optimum_at=[0.5, 0.5, 1], correlations=[1, 0.25]
        ),
        TaskRecord(
            name="b", senses=("minimize",), optimum=0, optimum_at=[0.2, 0.9], optimum_at_from_runs=True
        ),
    ]
    if more_tasks:
        places = enumerate(np.linspace(0, 1, more_tasks).tolist())
        tasks = [TaskRecord(name=chr(97 + n), senses=("minimize",), optimum_at=[x]) for n, x in places]
    parts = [
        pd.DataFrame({"algorithm": name, "instance": instance, "seed": range(6), "status": "ok"})
        .assign(objective=(a + scale * b) / 2)
        .assign(**{f"objective[{task.name}]": a for task in tasks} | {"objective[b]": scale * b})
        for name, (a, b) in VALUES.items()
        for instance in "pq"
    ]
    protocol = Protocol(metric="rank", sense="minimize", control="mfea")
    style = Style(order=tuple(VALUES), single_task=single_task)
    study = Study(
        pd.concat(parts, ignore_index=True), protocol, style=style, problems={"p": tasks, "q": tasks}
    )
    return View(study, analyze(study))


def tables(**options):
    return {table.name: table for table in task_tables(view(**options))}


def plain(rows):
    return [[entry.plain for entry in row] for row in rows]


def test_each_task_has_marks_and_ranks():
    made = tables()
    assert stats.mannwhitneyu(VALUES["mfea"][0], VALUES["ga"][0]).pvalue < 0.05 / 2
    assert [[entry.mark for entry in row[2:]] for row in made["tasks"].rows[:2]] == [
        ["", "+", "+"],
        ["", "-", "-"],
    ]
    assert plain(made["tasks"].footer) == [["+/=/-", "", "", "2/0/2", "2/0/2"]]
    assert plain(made["task-ranks"].rows[:2]) == [
        ["p", "a", "1", "2.5", "2.5"],
        ["p", "b", "3", "1.5", "1.5"],
    ]
    assert plain(made["task-ranks"].footer) == [["Average", "", "2.00", "2.00", "2.00"]]


@pytest.mark.parametrize("name", ["task-ranks", "transfer"])
def test_no_tasks_scale_decides(name):
    first, second = tables()[name], tables(scale=1e9)[name]
    assert (first.rows, first.footer) == (second.rows, second.footer)


def test_transfer_is_measured_against_the_declared_control():
    assert plain(tables()["transfer"].rows[:2]) == [
        ["p", "a", "1.00 +", "0.00 ="],
        ["p", "b", "-1.00 -", "0.00 ="],
    ]
    assert tables(single_task={"mfea": "same"})["transfer"].header[2:] == ["mfea"]
    assert "transfer" not in tables(single_task=None)


def test_similarity_takes_the_coordinates_that_two_tasks_share():
    row = tables()["task-similarity"].rows[0]
    assert (row[2].value, row[3].value, row[3].aside) == (0.25, pytest.approx(0.125**0.5), "*")


@pytest.mark.parametrize(("more_tasks", "panels", "pairs"), [(0, 2, 2), (8, 2, 56)])
def test_the_figures_show_the_tables_numbers(more_tasks, panels, pairs):
    context = FigureContext(view(more_tasks=more_tasks))
    (similarity,), (transfer,) = task_figures.task_similarity(context), task_figures.transfer(context)
    assert (len(similarity.plot.axes), len(similarity.plot.data)) == (panels, pairs)
    assert transfer.plot.data[["delta", "shown"]].head(2).to_numpy().tolist() == [[1, True], [0, False]]
    assert similarity.plot.to_bytes("svg") and transfer.plot.to_bytes("svg")


def test_a_run_that_beats_one_tasks_optimum_is_flagged_although_the_mean_does_not():
    (flag,) = [flag for flag in view(optimum=1.25).analysis.flags if flag.kind == "better_than_best_known"]
    assert (flag.algorithms, flag.count) == (("mfea",), 4)
