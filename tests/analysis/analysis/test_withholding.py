import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solverbench_analysis import InputError, Protocol, Study, analyze, compare
from solverbench_analysis.racing.replay import ReplayTable
from solverbench_analysis.racing.settings import RaceSettings
from solverbench_analysis.report.tables.score_tables import status_table
from solverbench_analysis.report.view import View
from solverbench_analysis.study.task_record import TaskRecord
from support.statistics import runs


def race(table, test="friedman", **protocol):
    return ReplayTable.of(Study(table, Protocol(**protocol))).race(RaceSettings(test=test)).to_record()


def stuck(name):
    return runs(name, a=[5] * 8, b=[9] * 8).assign(status=["timeout"] * 8 + ["ok"] * 8)


@pytest.mark.parametrize("name", ["nodes", "conflicts", "cut"])
@pytest.mark.parametrize(("anytime", "outcome"), [(None, "unsettled"), (True, "better"), (False, "worse")])
def test_whether_a_stopped_run_counts_is_declared_and_never_read_from_a_name(name, anytime, outcome):
    result = compare(stuck(name), metric=name, direction="minimize", control="a", anytime=anytime)
    assert result.verdict.outcome == outcome
    assert any("analysis.anytime" in flag.text for flag in result.flags) == (anytime is None)


def test_nothing_is_asked_where_no_stopped_run_has_a_value():
    table = runs("nodes", a=[5] * 8, b=["timeout"] * 8)
    assert compare(table, metric="nodes", direction="minimize", control="a").verdict.supported


def test_built_in_metrics_declare_it_themselves():
    assert compare(stuck("objective"), sense="minimize", control="a").verdict.outcome == "better"
    assert compare(stuck("peak_memory"), metric="peak_memory", control="a").verdict.outcome == "worse"
    with pytest.raises(InputError, match=r"analysis\.anytime.*its own rule"):
        compare(stuck("wall_time"), metric="time", cutoff=10, anytime=True)


def test_a_race_asks_too():
    with pytest.raises(InputError, match=r"analysis\.anytime: a limit stopped a on i0"):
        race(stuck("nodes"), metric="nodes", direction="minimize")
    assert race(stuck("nodes"), metric="nodes", direction="minimize", anytime=False).survivors == ["b"]


@pytest.mark.parametrize(
    ("winner", "loser", "outcome"),
    [
        (1.49, 0.99, "confounded"),
        (1.06, 0.2, "confounded"),
        (1.04, 0.2, "better"),
        (1.5, 1.45, "better"),
        (1, 2, "better"),
    ],
)
def test_time_past_the_limit_buys_no_win(winner, loser, outcome):
    table = runs(a=[5] * 8, b=[9] * 8).assign(wall_time=[winner] * 8 + [loser] * 8)
    for control, wanted in (("a", outcome), ("b", outcome.replace("better", "worse"))):
        result = compare(table, sense="minimize", cutoff=1, control=control)
        assert result.verdict.outcome == wanted
    shown = status_table(View(result.study, result))
    column = shown.header.index("Mean past (s)")
    assert [row[column].value for row in shown.rows] == pytest.approx([max(winner - 1, 0), max(loser - 1, 0)])
    assert ("a had 49.0% more time" in result.verdict.text) == (winner == 1.49)


@pytest.mark.parametrize("test", ["friedman", "t", "safe"])
@pytest.mark.parametrize(
    ("nudge", "protocol"),
    [
        (1e-11, {}),
        (1e-3, {"tolerance": 0.01}),
        (1e-11, {"metric": "gap", "best_known": {f"i{i}": i + 1.5 for i in range(30)}}),
    ],
)
def test_a_race_ties_what_the_analysis_ties(test, nudge, protocol):
    values = np.arange(30) + 1.5
    table = runs(a=list(values), b=list(values * (1 + nudge)))
    assert compare(table, sense="minimize", **protocol).pair("a", "b").ties == 30
    assert not race(table, test, sense="minimize", **protocol).eliminations
    assert race(runs(a=list(values), b=list(values * 1.1)), test, sense="minimize", **protocol).survivors == [
        "a"
    ]


def multitask(seed, scale, **protocol):
    """The better an algorithm is at one task, the worse at the other. Some runs of the last fail."""
    rng = np.random.default_rng(seed)
    index = pd.MultiIndex.from_product([["a", "b", "c"], [f"p{i}" for i in range(10)], [1, 2]])
    table = index.to_frame(index=False, name=["algorithm", "instance", "seed"])
    skill = table["algorithm"].map({"a": 0, "b": 1, "c": 3})
    first, second = skill + rng.random(60), scale * (3 - skill / 2 + 3 * rng.random(60))
    table = table.assign(
        status=np.where(rng.random(60) < skill // 3 / 5, "crash", "ok"), objective=(first + second) / 2
    )
    table = table.assign(**{"objective[x]": first, "objective[y]": second})
    tasks = [TaskRecord(name=name, senses=("minimize",), optimum=0.0) for name in "xy"]
    problems = dict.fromkeys(table["instance"], tasks)
    known = dict.fromkeys(problems, 0.0)
    return Study(
        table, Protocol(sense="minimize", control="a", best_known=known, **protocol), problems=problems
    )


@settings(max_examples=12, derandomize=True, deadline=None)
@given(
    st.integers(0, 99),
    st.sampled_from([1e-9, 1e-3, 1e9]),
    st.sampled_from(["rank", "wins", "standard_score", "zemel"]),
)
def test_scaling_one_task_changes_no_verdict_and_no_race(seed, scale, metric):
    plain, scaled = (multitask(seed, factor, metric=metric) for factor in (1, scale))
    assert analyze(plain).verdict == analyze(scaled).verdict
    first, second = (ReplayTable.of(study).race(RaceSettings()).to_record() for study in (plain, scaled))
    assert first == second


@pytest.mark.parametrize("metric", ["objective", "absolute_gap", "gap", "virtual_best"])
def test_a_mean_over_tasks_supports_a_claim_only_on_a_declared_common_scale(metric):
    assert analyze(multitask(0, 1e-6, metric=metric)).verdict.outcome == "unsettled"
    assert analyze(multitask(0, 1e-6, metric=metric, common_scale=True)).verdict.supported
    with pytest.raises(InputError, match="common_scale"):
        ReplayTable.of(multitask(0, 1e-6, metric=metric))
