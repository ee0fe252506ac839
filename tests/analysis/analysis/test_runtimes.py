"""COCO's measures. Expected values are cocopp 2.9.1's, from `detERT`, `detSuccesses` and
`evals_with_simulated_restarts` on the runs of `support.bbob_runs`."""

from dataclasses import replace

import numpy as np
import pytest

from solverbench_analysis.analysis.pipeline import analyze
from solverbench_analysis.analysis.runtimes import TARGETS, by_suite, target_at
from solverbench_analysis.report.figures.context import FigureContext
from solverbench_analysis.report.figures.runtimes import (
    errors_by_budget,
    running_time_against_dimension,
    runtime_distributions,
)
from solverbench_analysis.report.tables.runtime_tables import ert_tables
from solverbench_analysis.report.view import View
from support.bbob_runs import COURSES, study

SHOWN = [target_at(power) for power in (1, 0, -1, -2, -3, -5, -7, -8)]
ERT = {
    "f1": [152.8, 166.0, 225.0, 281.25, 378.3333333333333, 717.5, 827.5, 827.5],
    "f8": [356.25, 833.3333333333334, 1800.0, 3800.0, *[np.inf] * 4],
}
SUCCESSES = {"f1": [5, 5, 4, 4, 3, 2, 2, 2], "f8": [4, 3, 2, 1, 0, 0, 0, 0]}
# At 1, 10, 100, 1,000 and 10,000 evaluations per dimension.
SOLVED = {"f1": [0.0314, 0.0902, 0.5815, 0.9499, 1.0], "f8": [0.0039, 0.0235, 0.0706, 0.3282, 0.431]}
ONE_GIVES_UP = {1: COURSES[1][:2]}


@pytest.mark.parametrize("sign", [1, -1])
def test_runtimes_are_cocopps(sign):
    given = study(sign=sign)
    (suite,) = by_suite(given, given.runs)
    assert (len(TARGETS), TARGETS[0], TARGETS[-1]) == (51, 100, pytest.approx(1e-8, abs=1e-22))
    assert [one.function.name for one in suite.runtimes] == ["f1", "f8"]
    decades = np.searchsorted(suite.budgets, [1, 10, 100, 1000, 10_000])
    for one in suite.runtimes:
        assert one.ert[SHOWN].tolist() == pytest.approx(ERT[one.function.name])
        assert one.successes[SHOWN].tolist() == SUCCESSES[one.function.name]
        assert one.solved[decades].tolist() == pytest.approx(SOLVED[one.function.name], abs=0.02)
    assert (suite.runtimes[0].low[target_at(0)], suite.runtimes[0].high[target_at(0)]) == (20, 700)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_metric_pools_a_functions_instances(sign):
    given = study(algorithms=("a", "b"), dimensions=(2, 5), sign=sign)
    result = analyze(given)
    assert result.instances == ("f1_d2", "f1_d5", "f8_d2", "f8_d5") and result.left_out.cells.empty
    assert result.scores.matrix["a"].tolist() == pytest.approx([827.5, 827.5, np.nan, np.nan], nan_ok=True)
    assert result.study is given


@pytest.mark.parametrize(
    ("status", "expected"), [("ok", 200), ("crash", 1100), ("timeout", 1100), ("invalid", 1100)]
)
def test_only_a_run_that_ended_by_itself_is_charged_what_it_used(status, expected):
    given = study(ONE_GIVES_UP)
    given.runs.loc[1, "status"] = status
    result = analyze(given)
    assert result.scores.matrix.to_numpy().item() == expected
    assert View(given, result).runtimes[0].runtimes[0].ert[-1] == expected
    assert result.scores.runs["score"].tolist() == [100, 1000]  # giving up outranks no success


def test_a_run_that_is_missing_from_a_pool_is_listed():
    given = study(algorithms=("a", "b"))
    result = analyze(replace(given, runs=given.runs.iloc[:-1]))
    assert result.left_out.cells[["algorithm", "instance"]].to_numpy().tolist() == [["b", "f8_d2"]]


@pytest.mark.parametrize(
    "settings",
    [
        {"evaluation_limits": {"f1-i1-d2": 1000, "f1-i2-d2": 500}},
        {"targets": {"f1-i1-d2": 0.0, "f1-i2-d2": 0.0}},
        {"metric": "evaluations_to_target"},
    ],
)
def test_unlike_instances_stay_apart(settings):
    assert analyze(study(ONE_GIVES_UP, **settings)).n_instances == 2


def test_two_suites_are_not_pooled():
    given = study({1: COURSES[1][:4]})
    for number, features in enumerate(given.protocol.features.values()):
        features["suite"] = "bbob" if number < 2 else "sbox"
    result = analyze(given)
    assert result.scores.matrix["a"].to_dict() == {"bbob-f1_d2": 200, "sbox-f1_d2": 1420}
    assert [table.name for table in ert_tables(View(given, result))] == ["ert-2d-bbob", "ert-2d-sbox"]


def test_the_tables_and_figures_show_those_numbers():
    given = study(dimensions=(2, 5), metric="absolute_gap")
    view = View(given, analyze(given))
    table, _ = ert_tables(view)
    assert [cell.value for cell in table.rows[0][2:-1]] == pytest.approx(ERT["f1"][:-1])
    assert (table.rows[0][3].plain, table.rows[0][-1].plain) == ("166 (340)", "2/5")

    makers = (runtime_distributions, running_time_against_dimension, errors_by_budget)
    data = {one.name: one.data for make in makers for one in make(FigureContext(view))}
    shares = data["runtime-ecdf-2d"].query("budget == 100").set_index("panel")["share"]
    both = (SOLVED["f1"][2] + SOLVED["f8"][2]) / 2
    expected = {"separable (1)": SOLVED["f1"][2], "moderate (1)": SOLVED["f8"][2], "all 2 functions": both}
    assert shares.to_dict() == pytest.approx(expected, abs=0.02)
    assert data["ert-scaling-1e-8"]["ert"].dropna().tolist() == [827.5 / 2, 827.5 / 5]
    assert data["ert-scaling-1e-8"]["successes"].tolist() == [2, 2, 0, 0]
    assert data["error-2d"].query("budget == 10")["median"].tolist() == pytest.approx([9, 900])
