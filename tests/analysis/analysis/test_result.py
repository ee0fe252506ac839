import json
import math
from functools import cached_property

import numpy as np
import pytest
from scipy import stats

from solverbench_analysis import Analysis, compare
from support.reference import cases
from support.statistics import close, direction, runs


def test_report_json():
    report = compare(runs(b=[3, 3, 3, 3], a=[1, 2, 3, 4], c=[9] * 4), sense="minimize").to_json()
    assert (report["format"], report["metric"], report["direction"]) == (1, "objective", "minimize")
    assert (report["n_instances"], report["races"], report["verdict"]["supported"]) == (4, {}, None)
    assert report["average_ranks"] == {"a": 1.375, "b": 1.625, "c": 3}
    assert [[pair[key] for key in ("a", "b", "wins", "ties", "losses")] for pair in report["pairs"]] == [
        ["a", "b", 2, 1, 1],
        ["a", "c", 4, 0, 0],
        ["b", "c", 4, 0, 0],
    ]
    assert report["pairs"][1]["p_value"] == 0.125
    assert report["plans"][1] == {"a": "a", "b": "c", "sizes": [{"seeds": 1, "instances": 8, "power": 1}]}


@cases("posthoc")
def test_a_run_table_gives_the_reference_rank_tests(case):
    columns = {f"a{j}": column for j, column in enumerate(np.transpose(case["input"]["values"]))}
    report, expected = compare(runs(**columns), sense=direction(case["input"])).to_json(), case["expected"]
    close([report["average_ranks"][name] for name in columns], expected["average_ranks"])
    close(report["critical_difference"], expected["nemenyi"]["0.05"]["critical_difference"], rel=1e-6)
    close([pair["rank_test"]["p_value"] for pair in report["pairs"]], expected["all_pairs"]["p"])
    close(
        [pair["rank_test"]["bergmann_hommel"] for pair in report["pairs"]],
        expected["all_pairs"]["bergmann_hommel"],
    )


ODD_TABLES = {
    "one run": runs(a=[1]),
    "one instance": runs(a=[[1, 2]], b=[[3, "crash"]]),
    "all equal": runs(a=[[0, 0]] * 12, b=[[0, 0]] * 12, c=[[0, 0]] * 12),
    "same ranking": runs(a=[1] * 12, b=[2] * 12, c=[1e21] * 12),
    "all failed": runs(a=["crash"] * 7, b=["crash"] * 7),
    "one always fails": runs(a=[1] * 7, b=["crash"] * 7),
    "largest double": runs(a=[[1, 2]] * 7, b=[[1.7e308, 1.7e308]] * 7),
    "nothing shared": runs(a=[1, "lost"], b=["lost", 1]),
    "nothing done": runs(a=["cancelled"], b=["cancelled"]),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ODD_TABLES)
@pytest.mark.parametrize("metric", ["objective", "time", "standard_score"])
def test_every_view_is_defined(name, metric):
    table = ODD_TABLES[name].assign(wall_time=ODD_TABLES[name]["objective"])
    features = {f"i{i}": {"n": i + 1, "kind": "xy"[i % 2]} for i in range(12)}
    result = compare(table, metric=metric, sense="minimize", cutoff=10, relevant=0.1, features=features)
    for view, kind in vars(Analysis).items():
        if isinstance(kind, property | cached_property):
            getattr(result, view)
    assert json.loads(json.dumps(result.to_json(), allow_nan=False))["verdict"]["text"].endswith(".")
    assert "nan" not in result.verdict.text


def test_summaries_collapse_seeds_first():
    result = compare(runs(a=[[1, 2, 3, 4], [10], ["crash"]], b=[[3], [9], [5]]), sense="maximize")
    row = result.summary.loc["a"]
    assert row[["mean", "best", "worst", "runs", "failed", "instances", "n_best"]].tolist() == [
        6.25,
        10,
        2.5,
        6,
        1,
        2,
        1,
    ]
    assert result.summary.loc["b", "common_mean"] == 6
    cell = result.per_instance.loc[("i0", "a")]
    close(cell[["best", "worst", "median", "iqr", "std"]], [4, 1, 2.5, 1.5, math.sqrt(5 / 3)])
    assert result.virtual_best.tolist() == [3, 10, 5]


def test_effects_and_marks_match_scipy():
    values = np.random.default_rng(1).normal(np.array([[0, 0, 9], [9, 0, 0]])[..., None], 1, (2, 3, 8))
    result = compare(runs(a=values[0], b=values[1]), sense="minimize", control="a")
    expected = stats.mannwhitneyu(values[1], values[0], axis=1, method="exact")
    assert result.marks["mark"].tolist() == ["+", "=", "-"]
    close(result.marks["p_value"], expected.pvalue)
    close(result.marks["adjusted"], expected.pvalue)
    close(result.marks["table_holm"][0], 3 * expected.pvalue[0])
    close(result.marks["table_benjamini_hochberg"], stats.false_discovery_control(expected.pvalue))
    assert result.marks_correction == "not corrected across instances"
    close(result.marks["a12"], expected.statistic / 64)
    close(result.pair("a", "b").a12, expected.statistic.mean() / 64)


def test_two_seeds_cannot_mark_a_difference():
    assert compare(runs(a=[[1, 2]] * 3, b=[[8, 9]] * 3), sense="minimize").marks["mark"].tolist() == ["?"] * 3


@pytest.mark.parametrize(("rivals", "mark"), [(6, "+"), (7, "?")])
def test_marks_are_corrected_by_holm_over_the_rivals_on_each_instance(rivals, mark):
    seeds = np.tile(np.arange(5.0), (30, 1))
    table = runs(a=seeds, **{f"x{j}": seeds + 9 for j in range(rivals)})
    result = compare(table, sense="minimize", control="a")
    close(result.marks["adjusted"], [rivals * 2 / 252] * (30 * rivals))
    assert set(result.marks["mark"]) == {mark} and (result.marks["table_holm"] == 1).all()
    assert f"over the {rivals} rivals on each instance" in result.marks_correction


def test_a_leader_picked_on_one_instance_pays_for_every_pair():
    table = runs(**{name: [np.arange(5.0) + 9 * j] for j, name in enumerate("abcd")})
    close(compare(table, sense="minimize").marks["adjusted"], [6 * 2 / 252] * 3)
    close(compare(table, sense="minimize", control="a").marks["adjusted"], [3 * 2 / 252] * 3)


@pytest.mark.parametrize("control", "ab")
def test_one_run_against_a_hundred_is_tested_exactly(control):
    table = runs(a=[[1], [1]], b=[np.arange(2, 102), [2] * 100])
    close(compare(table, sense="minimize", control=control).marks["p_value"], [2 / 101] * 2)


def test_bars_that_cannot_tell_the_truth_ask_for_a_matrix():
    result = compare(runs(a=[1] * 40, b=[2] * 40, c=[0] * 9 + [3] * 31), sense="minimize")
    assert result.cliques_faithful
    result = compare(runs(a=[1] * 40, b=[2] * 40, c=[-50] * 12 + [3] * 28), sense="minimize")
    assert result.algorithms == ("a", "b", "c")
    assert result.differs.loc["a", "b"] and not result.differs.loc["a", "c"]
    assert result.cliques == (("b", "c"),) and not result.cliques_faithful


def test_extras_point_the_way_of_the_verdict_when_maximising():
    values = np.random.default_rng(0).normal(np.array([5, 0])[:, None, None], 1, (2, 15, 3))
    result = compare(runs(z=values[0], y=values[1]), sense="maximize", relevant=1)
    assert result.verdict.order == (("z", "y"),)
    assert result.bayesian("z", "y", draws=500).p_lower == 1
    assert result.pair("z", "y").difference > 0 and result.contrast.loc["z", "y"] > 0
    assert result.dominance.loc["z", "y"] and not result.dominance.loc["y", "z"]
    assert result.control_ranks.loc["y", "z"] > 0 and result.quade.average_ranks == (1, 2)
    assert result.mean_intervals.loc["z", "low"] > result.mean_intervals.loc["y", "high"]
    assert result.plan("z", "y", lead=0.3)[0].instances > result.plan("z", "y")[0].instances


def test_features_and_survival():
    size = np.arange(1, 21)
    table = runs(
        "wall_time", a=size**2 * np.random.default_rng(0).lognormal(0, 0.05, 20), b=[0.5, "crash"] * 10
    )
    features = {f"i{i}": {"n": n, "kind": "large" if n > 10 else "small"} for i, n in enumerate(size)}
    result = compare(table, metric="time", cutoff=235, features=features)
    fit = result.scaling["n"]["a"]
    assert (fit.preferred, fit.censored) == ("polynomial", 5)
    assert fit.polynomial.b == pytest.approx(2, abs=0.05)
    assert result.by_class["kind"].loc[("large", "a"), ["instances", "failed"]].tolist() == [10, 5]
    close(result.survival("b").restricted_mean, (0.5 + 235) / 2)


def flags(table, **settings):
    return {flag.kind: flag for flag in compare(table, sense="minimize", **settings).flags}


def test_contradicting_answers():
    table = runs(a=[1, 1, 1], b=[1, 1, 1]).assign(
        answer=["SAT", "OPTIMAL", "SAT", "UNSAT", "FEASIBLE", "UNKNOWN"]
    )
    assert flags(table)["contradiction"].instances == ("i0",)
    assert "contradict" in compare(table, sense="minimize").verdict.text
    beaten = runs(a=[10], b=[9]).assign(answer=["OPTIMAL", "FEASIBLE"])
    assert flags(beaten)["contradiction"].algorithms == ("a", "b")


def test_other_flags():
    table = runs(a=[[4, 6], [7, 7]], b=[[9, 9], [8, 8]]).assign(disturbed=[True] + [False] * 7)
    found = flags(table, best_known={"i0": 5})
    assert {kind: (flag.algorithms, flag.count) for kind, flag in found.items()} == {
        "better_than_best_known": (("a",), 1),
        "idle_seeds": (("b",), 4),
        "disturbed": (("a",), 1),
    }
    stopped = runs("nodes", a=[5], b=[9]).assign(status=["memout", "ok"])
    assert flags(stopped, metric="nodes", direction="minimize", anytime=False)["stopped"].algorithms == ("a",)
    assert flags(runs(a=[[1, 2]] * 3, b=[3] * 3))["unequal_seeds"].count == 3
    # Finding the best result on every seed is no sign that seeds are ignored.
    assert flags(runs(a=[[1, 1]] * 2, b=[[1, 2]] * 2)) == {}
