"""Routes to a wrong verdict."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from solverbench_analysis import Protocol, Study, Style, analyze, compare
from solverbench_analysis.wording import p_text
from support.statistics import close, runs


def judge(table, **settings):
    return compare(table, **{"sense": "minimize", "control": "a", **settings})


def apart(differences, **others):
    """a's costs less b's are these."""
    return runs(a=100 + np.array(differences, dtype=float), b=[100] * len(differences), **others)


LEAD = -np.arange(1.0, 13)


def test_the_sentence():
    study = Study(apart(LEAD), Protocol(sense="minimize", control="a"), style=Style(names={"a": "ILS"}))
    verdict = analyze(study).verdict
    assert verdict.supported
    assert verdict.text == (
        "Measured by objective value on 12 instances, ILS is better than b (12 wins, 0 ties and 0 losses; "
        "typical lead 6.5, 95% CI 4 to 9, rank-biserial correlation 1.00; "
        "exact two-sided Wilcoxon signed-rank p = 0.00049)."
    )


@pytest.mark.parametrize(
    ("differences", "settings", "outcome", "words"),
    [
        (LEAD, {"relevant": 2}, "better", "a is better than b"),
        (-LEAD, {}, "worse", "a is worse than b"),
        (LEAD, {"relevant": 20}, "below_relevant", "less than the 20 that would matter"),
        ([-1, 1, -2, 2] * 5, {"relevant": 3}, "equivalent", "within 3"),
        ([-1, 1, -2, 2] * 5, {"relevant": 0.1}, "inconclusive", "not shown to differ"),
        ([-1, 1, -2, 2] * 5, {}, "inconclusive", "not shown to differ"),
        (LEAD[:5], {}, "too_few", "cannot reach alpha"),
        ([0] * 3, {"relevant": 1}, "too_few", "0 wins, 3 ties and 0 losses"),
        ([*LEAD[:5], *[0] * 9], {}, "inconclusive", "only 5 instances, which cannot reach alpha"),
        (LEAD[:5], {"alternative": "better"}, "better", "one-sided"),
        (-LEAD, {"alternative": "better"}, "inconclusive", "not shown to be better"),
        (-LEAD, {"alternative": "worse"}, "worse", "a is worse"),
        (LEAD, {"alternative": "worse"}, "inconclusive", "not shown to be worse"),
        ([*LEAD, 500], {}, "conflicting", "aggregate finds it worse"),
        # One outlier makes nothing relevant, many large gains among ties do, and ties hide no large loss.
        ([*LEAD, -5000], {"relevant": 20}, "below_relevant", "would matter"),
        ([-90] * 20 + [0] * 80, {"relevant": 5}, "better", "mean lead 18"),
        ([900] * 2 + [0] * 80, {"relevant": 5}, "inconclusive", "mean lead -22"),
    ],
)
def test_outcomes(differences, settings, outcome, words):
    verdict = judge(apart(differences), **settings).verdict
    assert (verdict.outcome, verdict.supported) == (outcome, outcome == "better")
    assert words in verdict.text


def test_zeros_do_not_split_test_effect_and_verdict():
    result = judge(apart([-1] * 36 + [2] * 16 + [0] * 100))
    pair = result.pair("a", "b")
    assert result.verdict.supported and pair.p_better < 0.025
    assert pair.rank_biserial > 0 and pair.a12 > 0.5 and pair.difference <= 0


def test_accuracy_and_error_read_the_same():
    accuracy = np.random.default_rng(0).integers(70, 80, (3, 20)) / 100 + [[0.1], [0.05], [0]]
    right = judge(runs(**dict(zip("abc", accuracy, strict=True))), sense="maximize")
    wrong = judge(runs(**dict(zip("abc", 1 - accuracy, strict=True))))
    assert right.verdict == wrong.verdict and right.verdict.supported
    assert right.average_ranks == wrong.average_ranks


def test_survivors_do_not_win():
    result = judge(runs(a=[[1, "crash", "crash"]] * 8, b=[[2, 2, 2]] * 8))
    assert result.verdict.outcome == "worse" and "16 failed runs against 0" in result.verdict.text
    assert result.algorithms == ("b", "a")
    assert result.pair("a", "b").a12 == pytest.approx(1 / 3)


def test_unequal_failures_take_the_top_ranks_in_order():
    table = runs(a=[[0, 0], [0, "crash"], [5, 5]], b=[[1e9, 1e9], [5, 5], ["crash", "crash"]])
    close(judge(table).pair("a", "b").rank_biserial, (1 + 3 - 2) / 6)


def test_a_stray_failure_is_stated_and_a_habit_blocks_the_claim():
    def with_failures(n):
        return judge(runs(a=[1] * 60 + ["crash"] * n, b=[2] * (60 + n))).verdict

    assert with_failures(1).supported and "1 failed run against 0" in with_failures(1).text
    assert with_failures(6).outcome == "conflicting"


def test_quick_wins_do_not_outweigh_timeouts():
    table = runs("wall_time", a=[1] * 40 + ["timeout"] * 2, b=[2] * 42)
    assert judge(table, metric="time", cutoff=60).verdict.outcome == "conflicting"


def test_shared_failures_are_no_evidence_of_equivalence():
    table = runs(a=[1, 2] + ["crash"] * 30, b=[2, 1] + ["crash"] * 30)
    assert judge(table, relevant=5).verdict.outcome == "inconclusive"


def test_timing_out_together_is_no_evidence_of_equivalence():
    table = runs("wall_time", a=[1, 20] + ["timeout"] * 30, b=[20, 1] + ["timeout"] * 30)
    assert judge(table, metric="time", cutoff=60, relevant=5).verdict.outcome == "inconclusive"


def test_rounding_in_an_objective_is_not_a_gap():
    known = {f"i{i}": 0.3 for i in range(10)}
    result = judge(runs(a=[0.3] * 10, b=[0.1 + 0.2] * 10), metric="gap", best_known=known)
    assert result.pair("a", "b").ties == 10
    assert result.friedman.p_value == 1 and result.aligned.p_value == 1


def test_rounding_in_a_mean_is_not_a_win():
    assert judge(runs(a=[[0.1, 0.2, -0.3]] * 10, b=[[0, 0, 0]] * 10)).pair("a", "b").ties == 10


def test_seeds_are_not_instances():
    noise = np.random.default_rng(0).normal(0, 1, (3, 100))
    assert judge(runs(a=noise, b=noise + 50)).verdict.outcome == "too_few"
    single = judge(runs(a=noise[:1], b=noise[:1] + 50)).verdict
    assert (
        not single.supported
        and "a is better than b (A12 = 1.00" in single.text
        and "one instance" in single.text
    )


def test_holm_covers_the_control_or_every_pair():
    table = apart(LEAD[:7], c=[200] * 7, d=[300] * 7)
    control = judge(table)
    close([test.adjusted for test in control.comparisons], [3 / 64] * 3)
    assert control.verdict.supported and control.choice.omnibus == "permutation Friedman test"
    assert judge(table, control=None).verdict.outcome == "too_few"


def test_the_control_must_beat_every_rival():
    verdict = judge(apart(LEAD, c=[1] * 12)).verdict
    assert (verdict.supported, verdict.outcome, set(verdict.order)) == (
        False,
        "mixed",
        {("a", "b"), ("c", "a")},
    )


def test_post_hoc_claims_wait_for_the_omnibus_test():
    # a always edges b, while ten others jump about both.
    rng = np.random.default_rng(3)
    others = {f"x{j}": 100 + rng.normal(0, 50, 12) for j in range(10)}
    result = judge(apart(LEAD / 100, **others))
    assert min(test.adjusted for test in result.comparisons) < 0.05 < result.omnibus.p_value
    assert result.verdict.order == () and "no difference is shown" in result.verdict.text
    assert not result.differs.to_numpy().any()


def test_a_partial_order():
    verdict = judge(apart([-1, 1] * 6, c=[200] * 12), control=None).verdict
    assert (verdict.supported, verdict.outcome, verdict.order) == (
        None,
        "partial_order",
        (("a", "c"), ("b", "c")),
    )
    assert "no other pair ordered" in verdict.text


@pytest.mark.parametrize(
    "settings", [{}, {"metric": "time", "cutoff": 1}, {"metric": "nodes", "direction": "minimize"}]
)
def test_every_run_failed(settings):
    verdict = judge(runs(a=["crash"] * 9, b=["timeout"] * 9), **settings).verdict
    assert (verdict.outcome, verdict.supported) == ("all_failed", False)
    assert verdict.text.startswith("Every run of a and b failed")


@pytest.mark.parametrize("table", [runs(a=[1, 2, 3]), runs(a=[1], b=[2])])
def test_quick_look(table):
    result = judge(table)
    assert result.quick_look and result.pairs == () and result.friedman is None
    assert not result.verdict.supported and "no tests" in result.verdict.text


def test_a_timeout_counts_and_a_missing_run_does_not():
    table = runs(
        "wall_time", a=[[1, 1]] * 20 + [[1, "lost"], ["cancelled"]], b=[[2, 2]] * 21 + [["timeout", 2]]
    )
    result = judge(table, metric="time", cutoff=60, seeds=(1, 2))
    assert (result.n_instances, result.failed_runs["a"]) == (21, 0)
    assert result.left_out.cells.to_numpy().tolist() == [
        ["a", "i20", 2, "lost"],
        ["a", "i21", 1, "cancelled"],
        ["a", "i21", 2, "never run"],
    ]
    assert list(result.left_out.instances) == ["i21"]
    assert result.statuses.loc["b", "timeout"] == result.statuses.loc["a", "never run"] == 1
    assert "provisional, with 3 runs missing and 1 instance left out for all" in result.verdict.text


def test_a_claim_that_missing_runs_could_undo_is_not_supported():
    result = judge(runs(a=[1] * 8, b=[2] * 12))
    assert result.verdict.outcome == "better" and not result.verdict.supported
    assert "would not stay significant" in result.provisional.worst_case
    assert not judge(apart(LEAD), algorithms=("a", "b", "c")).verdict.supported
    assert "no results" in judge(apart(LEAD), algorithms=("a", "b", "c"), control="c").verdict.text


def test_a_rival_that_runs_once_is_not_incomplete():
    assert judge(runs(a=[[1, 2, 3]] * 8, b=[4] * 8)).provisional is None
    assert judge(runs(a=[[1, 2, 3]] * 7 + [[1]], b=[[4, 5, 6]] * 8)).provisional.cells == 2


def test_quoted_figures_are_shown_and_never_tested():
    result = judge(apart(LEAD, paper=[1] * 3), quoted=("paper",))
    assert result.verdict == judge(apart(LEAD)).verdict
    assert result.summary.loc["paper", ["mean", "instances", "quoted"]].tolist() == [1, 3, True]


def test_only_used_test_runs_count():
    table = apart(LEAD).assign(phase="test", used=True)
    others = [
        apart(-9 * LEAD).assign(phase="tuning", used=True),
        apart(-9 * LEAD).assign(phase="test", used=False),
    ]
    assert judge(pd.concat([table, *others])).verdict == judge(table).verdict


def test_a_changed_plan_is_exploratory():
    result = judge(apart(LEAD), changes=("Seeds were added.",))
    assert result.exploratory == ("Seeds were added.",) and "exploratory" in result.verdict.text


def test_rounding_never_carries_a_p_value_to_alpha():
    assert [p_text(p) for p in (0.05004, 0.04996, 0.05, 0.03125)] == ["0.05004", "0.04996", "0.05", "0.031"]


CELLS = st.lists(st.sampled_from([1, 2, 3, 7, "crash"]), min_size=2, max_size=2)


@given(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=2, max_size=14), st.sampled_from([0.1, -0.7, 1e-11]))
def test_units_direction_and_row_order_change_nothing(rows, unit):
    table = runs(**dict(zip("abc", zip(*rows, strict=True), strict=True)))
    changed = table.assign(objective=table["objective"] * unit).sample(frac=1, random_state=0)
    first, second = judge(table), judge(changed, sense="minimize" if unit > 0 else "maximize")
    assert first.average_ranks == second.average_ranks
    assert (first.verdict.outcome, first.verdict.order) == (second.verdict.outcome, second.verdict.order)
    for one, other in zip(first.pairs, second.pairs, strict=True):
        assert (one.wins, one.ties, one.p_value) == (other.wins, other.ties, other.p_value)


def test_real_solvers_whose_test_and_total_disagree(public):
    text = (public / "aslib" / "SAT16-MAIN" / "algorithm_runs.arff").read_text()
    rows = [line.split(",") for line in text[text.upper().index("@DATA") :].splitlines()[1:] if line]
    table = pd.DataFrame(rows, columns=["instance", "seed", "algorithm", "wall_time", "status"])
    result = compare(table, metric="time", cutoff=5000)
    significant = [pair for pair in result.pairs if pair.p_value <= 0.05]
    against = [pair for pair in significant if pair.rank_biserial * pair.aggregate_difference > 0]
    assert (len(against), len(significant)) == (20, 202)
    par10 = result.summary["mean"]
    assert result.verdict.order and all(
        par10[better] < par10[worse] for better, worse in result.verdict.order
    )
