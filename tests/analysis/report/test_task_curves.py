"""Every problem's curves can be reached, and none is of a mean over tasks of unlike scales."""

import numpy as np
import pandas as pd
import pytest

from solverbench_analysis.analysis.pipeline import analyze
from solverbench_analysis.metrics.fronts.columns import with_indicator
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.report.explorer import explorer_data
from solverbench_analysis.report.figures import fronts, progress, single_runs
from solverbench_analysis.report.figures.context import FigureContext
from solverbench_analysis.report.view import View
from solverbench_analysis.study.study import Study
from solverbench_analysis.study.task_record import TaskRecord
from support.browser import open_page
from support.report_page import show, without_figures


def grid(problems, seeds):
    cells = [["A", "B"], [f"p{n}" for n in range(problems)], range(seeds)]
    runs = pd.MultiIndex.from_product(cells, names=["algorithm", "instance", "seed"]).to_frame(index=False)
    return runs.assign(run=runs.index, status="ok", wall_time=1.0)


def reader(rows):
    return lambda ids: rows[rows["run"].isin(list(ids))]


def trails(runs, tasks):
    """Two evaluations of each task in each run."""
    steps = pd.MultiIndex.from_product([range(tasks), [1, 2]], names=["task", "evaluations"])
    rows = runs[["run"]].merge(steps.to_frame(index=False), how="cross")
    return rows.assign(kind="trail", time=0.1, violation=0.0, feasible=rows["evaluations"])


def multitask(problems, seeds, **protocol):
    """Run r has (r + 1) / evaluations on the task "small", and 1,000 times that on "large"."""
    runs = grid(problems, seeds)
    rows = trails(runs, 2)
    rows["f1"] = (rows["run"] + 1) / rows["evaluations"] * 1000.0 ** rows["task"]
    last = (runs["run"] + 1) / 2
    runs = runs.assign(objective=500.5 * last, **{"objective[small]": last, "objective[large]": 1000 * last})
    means = rows.groupby(["run", "evaluations"], as_index=False).agg(
        time=("time", "max"), objective=("f1", "mean")
    )
    tasks = [TaskRecord(name=name, senses=("minimize",), optimum=0.0) for name in ("small", "large")]
    return Study(
        runs,
        Protocol(metric="rank", sense="minimize", evaluations=2, **protocol),
        problems=dict.fromkeys(runs["instance"], tasks),
        fronts=reader(rows),
        trajectories=reader(means),
    )


def context(study):
    return FigureContext(View(study, analyze(study)))


@pytest.mark.parametrize("common_scale", [False, True])
def test_a_mean_over_tasks_is_drawn_only_if_they_share_a_scale(common_scale):
    made = context(multitask(2, 5, common_scale=common_scale))
    drawn = {figure.name for figure in (*progress.on_the_way(made), *single_runs.courses(made))}
    of_means = {
        "convergence-per-instance",
        "data-profile",
        "time-to-target",
        "run-profiles",
        "boxes-over-time",
    }
    assert drawn == (of_means if common_scale else set())
    assert len(explorer_data(made)["curves"][0]) == 2 + common_scale


def test_the_page_has_each_task_of_problems_that_the_paper_leaves_out(tmp_path):
    study = multitask(14, 3)
    curves = explorer_data(context(study))["curves"]
    assert len(curves) == 14
    small, large = curves[13]  # A's runs are 39, 40 and 41
    assert (small["medians"][0][0], small["medians"][0][-1], large["medians"][0][-1]) == (41, 20.5, 20_500)
    with open_page() as tab:
        show(tab, tmp_path, without_figures(study))
        tab.click("#differences button:text-is('p13')")
        captions = tab.locator("#instance figcaption").all_text_contents()
        assert [caption.partition(".")[0] for caption in captions[1:]] == ["On p13: small", "On p13: large"]
        assert tab.locator("#instance .chart > svg").count() == 3 and not tab.faults


def test_every_problem_has_the_course_of_its_indicator():
    runs = grid(7, 1)
    rows = trails(runs, 1)
    rows["f1"] = rows["f2"] = 0.6 / rows["evaluations"] + rows["run"] / 100
    task = TaskRecord(name="1", senses=("minimize",) * 2, front=[[0, 1], [1, 0]], source="problem")
    problems, protocol = (
        dict.fromkeys(runs["instance"], [task]),
        Protocol(metric="hypervolume", evaluations=2),
    )
    runs = with_indicator(runs, problems, protocol, reader(rows))
    made = context(Study(runs, protocol, problems=problems, fronts=reader(rows)))

    drawn = {figure.name: figure.plot.data for figure in fronts.of_problems(made)}
    last = drawn["indicator-convergence-2"].query("algorithm == 'A'")
    expected = (1.1 - np.array([0.66, 0.36])) ** 2
    assert set(last["instance"]) == {"p6"} and last["median"].tolist() == pytest.approx(expected)
    (chart,) = explorer_data(made)["curves"][6]
    assert (chart["budgets"], chart["medians"][0]) == ([1, 2], pytest.approx(expected))
