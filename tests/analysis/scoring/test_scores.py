import math

import numpy as np
import pandas as pd
import pytest

from solverbench_analysis import InputError, Protocol, Study, analyze, compare
from solverbench_analysis.scoring.race_costs import run_costs
from support.statistics import close, runs

NAN, INF = math.nan, math.inf


def scores(table, **protocol):
    return compare(table, **protocol).scores.matrix.sort_index(axis=1).to_numpy()


def with_statuses(**statuses):
    rows = [("a", "i0", status, *values) for status, values in statuses.items()]
    return pd.DataFrame(rows, columns=["algorithm", "instance", "status", "objective", "wall_time"])


ENDINGS = with_statuses(
    ok=(1, 2), timeout=(2, 9), memout=(3, 1), capped=(4, 3), crash=(0, 0.1), invalid=(0, 0.1)
)


def test_a_stopped_run_scores_its_best_report_and_a_broken_one_nothing():
    close(run_costs(ENDINGS, Protocol(sense="maximize")), [-1, -2, -3, -4, NAN, NAN])


def test_for_time_only_a_good_ending_within_the_cutoff_counts():
    close(run_costs(ENDINGS, Protocol("time", cutoff=10)), [2, 100, 100, 3, 100, 100])
    close(run_costs(ENDINGS, Protocol("par2", cutoff=10, at_time=1.5)), [3, 3, 3, 3, 3, 3])
    assert compare(ENDINGS, metric="time", cutoff=10).failed_runs == {"a": 5}


def test_race_costs_depend_on_no_other_run():
    table = runs(a=[1, INF, -INF, NAN])
    close(run_costs(table, Protocol("rank", sense="minimize")), [1, INF, NAN, NAN])
    close(run_costs(table, Protocol("wins", sense="maximize")), [-1, NAN, INF, NAN])
    close(run_costs(table[:1], Protocol("conflicts", direction="minimize")), [NAN])


@pytest.mark.parametrize("stored", [60, 600, 61.7])
@pytest.mark.parametrize("statuses", [True, False])
def test_timeouts_score_alike_however_they_are_stored(stored, statuses):
    table = runs("wall_time", a=[5, stored]).assign(status=["ok", "timeout"])
    close(scores(table if statuses else table.drop(columns="status"), metric="time", cutoff=60), [[5], [600]])


def test_a_table_needs_a_cutoff_only_once_a_run_fails():
    close(scores(runs("time", a=[1, 2]), metric="time"), [[1], [2]])
    with pytest.raises(InputError, match="instance i1.*cutoff"):
        compare(runs("time", a=[1, "timeout"]), metric="time")


def test_gap_when_maximising_and_near_zero():
    known = {"i0": 200, "i1": -200, "i2": 0}
    result = compare(runs(a=[190, -210, -0.5]), metric="gap", sense="maximize", best_known=known)
    close(result.scores.matrix["a"], [5, 5, 50])
    assert [(flag.kind, flag.instances) for flag in result.flags] == [("zero_reference", ("i2",))]
    with pytest.raises(InputError, match='best known value for "i1"'):
        compare(runs(a=[1, 2]), metric="gap", sense="minimize", best_known={"i0": 1})


def test_a_solvers_own_gap_is_kept_apart():
    table = runs(a=[110]).assign(gap=3.0)
    result = compare(table, metric="gap", sense="minimize", best_known={"i0": 100})
    close(result.scores.matrix, [[10]])
    assert "reported.gap" in result.flags[0].text
    close(scores(table, metric="reported.gap", direction="minimize"), [[3]])


@pytest.mark.parametrize(
    ("metric", "expected", "all_tied"),
    [
        ("virtual_best", [0, 100, 200], 0),
        ("zemel", [0.2, 0.6, 1], 0),
        ("standard_score", [-1, 0, 1], 0),
        ("rank", [1, 2, 3], 2),
        ("wins", [100, 50, 0], 50),
    ],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_relative_metrics(metric, expected, all_tied, sign):
    table = runs(a=[sign * 10, 0.3], b=[sign * 20, 0.1 + 0.2], c=[sign * 30, 0.3], paper=[sign, sign])
    sense = "minimize" if sign > 0 else "maximize"
    found = scores(
        table, metric=metric, sense=sense, best_known={"i0": sign * 5, "i1": 0.3}, quoted=("paper",)
    )
    close(found[:, :3], [expected, [all_tied] * 3])


def test_ways_to_collapse_seeds():
    table = runs(a=[[1, 2, 9, "crash"]])
    found = [scores(table, sense="maximize", over_seeds=way)[0, 0] for way in ("mean", "median", "best")]
    assert found == [4, 2, 9]


def test_solved_share_and_shifted_geometric_mean():
    table = runs("wall_time", a=[[10, 70], [150, "timeout"]])
    close(scores(table, metric="solved"), [[100], [50]])
    close(scores(table, metric="solved", cutoff=630, at_time=20), [[50], [0]])
    close(scores(table, metric="sgm", cutoff=630), [[30], [310]])
    expected = math.sqrt(40 * 320) - 10
    close(compare(table, metric="sgm", cutoff=630).summary.loc["a", "aggregate"], expected)
    close(compare(table, metric="time", cutoff=630).summary.loc["a", "sgm"], expected)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("settings", "by_run", "collapsed"),
    [
        ({"at_time": 3}, [200, NAN, NAN], 200),
        ({"metric": "gap", "at_evaluations": 500}, [0, 25, NAN], 12.5),
        ({"metric": "time_to_target"}, [4, 100, 100], 68),
        ({"metric": "time_to_target", "at_time": 3}, [30, 30, 30], 30),
        ({"metric": "evaluations_to_target"}, [400, 10_000, 10_000], 6800),
        ({"metric": "ert"}, [400, 1000, 1000], 1900),
        ({"metric": "ert_time"}, [4, 10, 10], 24),
        ({"metric": "ert_time", "at_time": 3}, [3, 3, 3], NAN),
    ],
)
def test_measures_of_a_runs_course(settings, by_run, collapsed, sign):
    result = anytime(sign, **settings)
    turn = 1 if "metric" in settings else sign
    close(turn * result.scores.runs["score"], by_run)
    close(turn * result.scores.matrix, [[collapsed]])


def test_primal_integral():
    close(anytime(1, metric="primal_integral").scores.runs["score"], [1 + 3 * 0.5, 5 + 5 * 0.2, 10])


def anytime(sign, **settings):
    """One run improves twice, one only returns a value, and one reaches the target but crashes."""
    table = runs(a=[[sign * 100, sign * 125, "crash"]]).assign(run=[7, 8, 9], wall_time=5.0, evaluations=500)
    reports = pd.DataFrame(
        {
            "run": [7, 7, 9],
            "time": [1, 4, 1],
            "evaluations": [100, 400, 1],
            "objective": sign * np.array([200, 100, 100]),
        }
    )
    sense = "minimize" if sign > 0 else "maximize"
    protocol = Protocol(sense=sense, cutoff=10, evaluations=1000, best_known={"i0": sign * 100}, **settings)
    return analyze(Study(table, protocol, trajectories=lambda ids: reports[reports["run"].isin(ids)]))


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (
            runs(a=[1]).assign(objective="n/a"),
            {},
            r"row 0 \(algorithm a, instance i0, seed 1\): objective: 'n/a'",
        ),
        (pd.concat([runs(a=[1])] * 2, ignore_index=True), {}, "row 1 .* same run"),
        (runs(a=[1]).assign(status="OK!"), {}, "status: 'OK!'"),
        (runs(a=[1]).assign(instance=None), {}, "instance is missing"),
        (runs("cost", a=[1]), {}, 'no column "objective"'),
        (runs(ils=[1]), {"control": "isl"}, 'did you mean "ils"'),
        (runs(a=[1]), {"quoted": ("zz",)}, "analysis.quoted"),
        (runs(a=[1]), {"at_time": 1}, "only final values"),
        (runs("wall_time", a=[-1]), {"metric": "time", "cutoff": 5}, "negative time"),
        (runs(), {}, "no test runs"),
    ],
)
def test_bad_tables(table, settings, message):
    with pytest.raises(InputError, match=message):
        compare(table, sense="minimize", **settings)


@pytest.mark.parametrize("large", [2 * 10**9, -(10**13)])
@pytest.mark.parametrize("metric", ["objective", "gap", "absolute_gap", "zemel", "standard_score", "rank"])
def test_large_whole_numbers_that_differ_by_one_are_not_tied(large, metric):
    best = large + 7 * np.arange(8)
    table = runs(a=np.tile(best, (4, 1)).T, b=np.tile(best + 1, (4, 1)).T)
    known = {f"i{i}": value for i, value in enumerate(best)}
    result = compare(table, metric=metric, sense="minimize", best_known=known, control="a")
    pair = result.pair("a", "b")
    assert (pair.wins, pair.a12, result.average_ranks) == (8, 1, {"a": 1, "b": 2})
    assert result.verdict.supported and pair.aggregate_difference < 0 and result.aligned.p_value < 0.02


def test_a_declared_tolerance_holds_for_whole_numbers_and_the_default_for_rounding():
    assert compare(runs(a=[2e9] * 2, b=[2e9 + 1] * 2), sense="minimize", tolerance=1e-6).pairs[0].ties == 2
    assert compare(runs(a=[2e9] * 2, b=[2e9 + 1e-5] * 2), sense="minimize").pairs[0].ties == 2


def test_one_short_of_a_large_target_has_not_reached_it():
    table = runs(a=[[2e9, 2e9 + 1, 2e9 - 1]]).assign(run=[1, 2, 3], wall_time=5.0)
    protocol = Protocol("time_to_target", sense="minimize", cutoff=10, best_known={"i0": 2e9})
    result = analyze(Study(table, protocol, trajectories=lambda ids: pd.DataFrame()))
    close(result.scores.runs["score"], [5, 100, 5])
    assert [flag.count for flag in result.flags if flag.kind == "better_than_best_known"] == [1]


def test_a_notebook_may_give_a_series_numbers_as_names_and_one_quoted_name():
    table = pd.DataFrame(
        {"algorithm": [1, 1, "old", "old"], "instance": [7, 8] * 2, "objective": [3, 6, 2, 4]}
    )
    known = pd.Series({7: 2, 8: 4})
    found = scores(table, metric="gap", sense="minimize", best_known=known, control=1, quoted="old")
    close(found, [[50, 0], [50, 0]])
