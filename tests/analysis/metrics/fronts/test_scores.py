"""Indicators as the metric of an analysis, from fronts written out by hand."""

import numpy as np
import pandas as pd
import pytest

from solverbench_analysis.analysis.pipeline import analyze, compare
from solverbench_analysis.errors import InputError
from solverbench_analysis.metrics.catalogue import INDICATORS
from solverbench_analysis.metrics.fronts.columns import with_indicator, with_unions
from solverbench_analysis.metrics.fronts.names import depends_on_runs
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.report import render_html
from solverbench_analysis.report.figures import fronts as front_figures
from solverbench_analysis.report.figures.context import FigureContext
from solverbench_analysis.report.view import View
from solverbench_analysis.study.json_records import from_json
from solverbench_analysis.study.study import Study
from solverbench_analysis.study.task_record import TaskRecord

TASK = {"name": "1", "senses": ["minimize"] * 2, "front": [[0, 10], [1, 0]], "source": "problem"}


def study(sets, tasks=(TASK,), statuses=None, **protocol):
    """Each algorithm has one run, which evaluated these points (objectives, then violation) on every task."""
    rows = pd.DataFrame(
        {"run": run, "task": task, "kind": "trail", "evaluations": n, "time": n / 10, "violation": point[-1]}
        | {"feasible": sum(one[-1] == 0 for one in points[:n])}
        | {f"f{place + 1}": value for place, value in enumerate(point[:-1])}
        for run, points in enumerate(sets.values())
        for task in range(len(tasks))
        for n, point in enumerate(points, start=1)
    )
    runs = pd.DataFrame({"algorithm": list(sets), "instance": "p", "seed": 1, "run": range(len(sets))})
    runs["status"] = statuses or "ok"
    protocol = Protocol(instances=("p",), **protocol)

    def load(ids):
        return rows[rows["run"].isin(ids)]

    problems = with_unions(runs, {"p": [from_json(TaskRecord, task) for task in tasks]}, protocol, load)
    return Study(with_indicator(runs, problems, protocol, load), protocol, problems=problems, fronts=load)


def value(points, metric, task=TASK, **protocol):
    return study({"a": points}, [task], metric=metric, **protocol).runs.iloc[0, -1]


def test_the_scale_and_reference_point_come_from_the_problem():
    assert value([(0.5, 5, 0)], "hypervolume") == pytest.approx(0.6**2)
    assert value([(0.5, 5, 0), (0.4, 1000, 0)], "hypervolume") == pytest.approx(0.6**2)
    assert value([(0.5, 5, 0)], "hypervolume", normalise=False) == pytest.approx(0.6 * 6)
    assert value([(0.5, 5, 0)], "hypervolume", TASK | {"reference_point": [2, 10]}) == pytest.approx(
        1.5 * 0.5
    )
    assert value([(0.5, 5, 0)], "igd_plus", TASK | {"ideal": [0, 0], "nadir": [1, 5]}) == pytest.approx(0.75)


@pytest.mark.parametrize("metric", INDICATORS)
def test_units_and_senses_change_nothing(metric):
    points = [(0.1, 9.5, 0), (0.5, 7, 0), (0.6, 5, 0), (1, 1, 0), (0, 0, 2)]
    other = TASK | {"senses": ["minimize", "maximize"], "front": [[3, -10], [1003, 0]]}
    moved = [(3 + 1000 * a, -b, violation) for a, b, violation in points]
    assert value(moved, metric, other) == pytest.approx(value(points, metric))


@pytest.mark.parametrize("metric", [name for name in INDICATORS if name not in ("spacing", "spread")])
def test_each_indicator_knows_its_direction_and_failures_rank_last(metric):
    good, bad = [(0, 10, 0), (1, 0, 0)], [(0.9, 10.5, 0), (0, 0, 1)]
    if INDICATORS[metric].needs == "constraints":
        bad = [(0, 0, 1)]
    sets = {"a_crashed": good, "b_bad": bad, "c_good": good}
    analysis = analyze(study(sets, statuses=["crash", "ok", "timeout"], metric=metric))
    assert analysis.algorithms == ("c_good", "b_bad", "a_crashed")


@pytest.mark.parametrize("metric", INDICATORS)
def test_dominated_and_repeated_rows_of_the_reference_change_nothing(metric):
    points = [(0.1, 9.5, 0), (0.5, 7, 0), (0.6, 5, 0), (1, 1, 0)]
    untidy = TASK | {"front": [[1, 0], [7, 70], [0, 10], [1, 0], [1, 0], [1, 3]]}
    assert value(points, metric, untidy) == value(points, metric)


@pytest.mark.parametrize("given", [True, False])
@pytest.mark.parametrize("metric", ["hypervolume", "igd", "igd_plus", "epsilon"])
def test_the_unit_of_an_objective_that_is_constant_on_the_front_changes_nothing(metric, given):
    def scores(unit):
        front = [[0, 1, 2 * unit], [1, 0, 2 * unit]]
        task = TASK | {"senses": ["minimize"] * 3, "front": front if given else None}
        sets = {
            "best": [(*point, 0) for point in front],
            "off": [(0, 1, 2.5 * unit, 0), (1, 0, 2.5 * unit, 0)],
            "far": [(0.3, 1.3, 2.1 * unit, 0), (1.05, 0.3, 2.1 * unit, 0)],
        }
        made = study(sets, [task], metric=metric)
        assert depends_on_runs(made.problems["p"][0], made.protocol)
        return made.runs[metric].tolist()

    assert scores(1000) == pytest.approx(scores(0.001)) and len(set(scores(1))) == 3


def test_infeasible_points_earn_nothing():
    assert np.isnan(value([(0, 0, 1e-9)], "hypervolume"))
    assert value([(0, 0, 1e-9), (1, 10, 0)], "igd_plus") == 1
    assert value([(0, 0, 3), (0, 0, 2), (1, 10, 0), (1, 10, 0)], "feasible_rate") == 0.5


def test_a_smaller_budget_has_its_own_column():
    points = [(0, 0, 1), (1, 10, 0), (0, 0, 0)]
    assert [value(points, "igd_plus", at_evaluations=n) for n in (1, 2, 3)] == pytest.approx(
        [np.nan, 1, 0], nan_ok=True
    )
    assert value(points, "igd_plus", at_time=0.25) == 1
    analysis = analyze(study({"a": points}, metric="igd_plus", at_evaluations=2))
    assert (analysis.metric.column, analysis.metric.label) == ("igd_plus_at_2", "IGD+ at 2 evaluations")
    with pytest.raises(InputError, match="igd_at_2"):
        compare(
            pd.DataFrame({"algorithm": ["a"], "instance": "p", "igd": 1.0}), metric="igd", at_evaluations=2
        )


def test_with_no_front_the_union_of_sound_runs_is_the_reference_and_the_report_says_so():
    sets = {"a": [(0, 4, 0), (3, 3, 0)], "b": [(2, 0, 0), (-5, -5, 1)], "c": [(-9, -9, 0)]}
    made = study(sets, [TASK | {"front": None, "source": None}], ["ok", "ok", "crash"], metric="igd_plus")
    assert made.problems["p"][0].front == [[0, 4], [2, 0]]
    analysis = analyze(made)
    assert analysis.to_json()["reference_fronts"][0] == {
        **{"instance": "p", "task": "1", "source": "union", "points": 2},
        **{"ideal": [0, 0], "nadir": [2, 4], "reference_point": [2.2, 4.4]},
    }
    assert "no reference front was given, so it is the non-dominated union" in render_html(made, analysis)


def test_a_multitask_run_scores_the_mean_of_its_tasks():
    tasks = [TASK | {"name": "x"}, TASK | {"name": "y", "front": [[0, 20], [2, 0]]}]
    row = study({"a": [(1, 10, 0)]}, tasks, metric="igd_plus").runs.iloc[0]
    assert (row["igd_plus[x]"], row["igd_plus[y]"], row["igd_plus"]) == (1, 0.5, 0.75)


@pytest.mark.parametrize(
    ("metric", "given", "normalise", "depends"),
    [
        ("igd", {"ideal": [0, 0], "nadir": [1, 1]}, True, True),
        ("hypervolume", {"ideal": [0, 0], "nadir": [1, 1]}, True, False),
        ("hypervolume", {"reference_point": [1, 1]}, True, True),
        ("hypervolume", {"reference_point": [1, 1]}, False, False),
        ("spacing", {}, False, False),
        ("feasible_rate", {}, True, False),
    ],
)
def test_a_value_depends_on_other_runs_exactly_when_a_race_is_told_so(metric, given, normalise, depends):
    task, own = TASK | {"front": None} | given, [(0.2, 0.9, 0), (0.3, 0.5, 0), (0.9, 0.1, 0)]
    alone, beside = (
        study({"a": own} | rival, [task], metric=metric, normalise=normalise).runs[metric][0]
        for rival in ({}, {"b": [(-1, 0.7, 0)]})
    )
    record = from_json(TaskRecord, task)
    assert depends_on_runs(record, Protocol(metric, normalise=normalise)) == depends == (alone != beside)


@pytest.mark.parametrize(
    ("objectives", "names"),
    [(2, ["fronts"]), (3, ["fronts-3d", "parallel-coordinates"]), (5, ["parallel-coordinates"])],
)
def test_figures_suit_the_objectives_and_survive_failures(objectives, names):
    task = TASK | {"senses": ["maximize"] * objectives, "front": np.eye(objectives).tolist()}
    sets = {"$a_<b>$": [(*[0.1] * objectives, 0)], "none": [(*[1] * objectives, 1)]}
    made = study(sets, [task], metric="hypervolume", evaluations=4)
    drawn = list(front_figures.of_problems(FigureContext(View(made, analyze(made)))))
    assert [figure.name for figure in drawn] == ["indicator-convergence", *names]
    assert all(b"$a_&lt;b&gt;$" in figure.plot.to_bytes("svg") for figure in drawn)


def test_errors_below_the_target_are_tied():
    runs = pd.DataFrame({"algorithm": list("abcd"), "instance": "p", "objective": [-1e-30, 1e-9, 1e-7, -1]})
    known = {"best_known": {"p": 0.0}, "targets": {"p": 1e-8}}
    analysis = compare(runs, metric="absolute_gap", sense="minimize", **known)
    assert analysis.scores.matrix.loc["p"].to_dict() == {"a": 1e-8, "b": 1e-8, "c": 1e-7, "d": -1}
