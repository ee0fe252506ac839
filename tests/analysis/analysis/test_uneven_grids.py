"""Missing runs and unequal numbers of seeds must not make a claim."""

import numpy as np
import pytest

from solverbench_analysis import compare
from support.statistics import runs


def judge(table, **settings):
    return compare(table, **{"sense": "minimize", "control": "a", **settings})


@pytest.mark.parametrize(("cutoff", "supported"), [(2.9, True), (3.1, False)])
def test_in_the_worst_case_a_lost_run_timed_out(cutoff, supported):
    # a is 30 s ahead in all, and a timeout beside an instant answer costs ten cutoffs.
    table = runs("wall_time", a=[1] * 30 + ["lost"], b=[2] * 30 + ["lost"])
    result = judge(table, metric="time", cutoff=cutoff)
    assert (result.verdict.outcome, result.verdict.supported) == ("better", supported)
    assert ("aggregate could favour" in result.provisional.worst_case) != supported


def test_a_lost_seed_weighs_as_one_seed():
    table = runs("wall_time", a=[[1] * 10] * 30 + [[1] * 9 + ["lost"]], b=[[2] * 10] * 31)
    assert judge(table, metric="time", cutoff=20).verdict.supported


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("lost", "supported"), [(1, True), (5, False)])
def test_in_the_worst_case_lost_runs_are_a_habit_of_failing(lost, supported, sign):
    table = runs(a=[sign] * 80 + ["lost"] * lost, b=[2 * sign] * (80 + lost))
    result = judge(table, sense="minimize" if sign > 0 else "maximize")
    assert result.verdict.supported == supported
    assert "would stay significant" in result.provisional.worst_case


def test_missing_runs_could_make_a_lead_irrelevant():
    lead = np.linspace(1, 3.05, 40)
    result = judge(runs(a=10 - lead, b=[10] * 43), relevant=2)
    assert result.verdict.outcome == "better" and not result.verdict.supported
    assert "too small to matter" in result.provisional.worst_case


def test_missing_runs_could_close_the_omnibus_test():
    # a always edges b, while c is now ahead of both and now behind.
    result = judge(runs(a=[10] * 20, b=[11] * 22, c=[0] * 10 + [20] * 12))
    assert result.verdict.order == (("a", "b"),) and not result.provisional.holds
    assert "omnibus" in result.provisional.worst_case


def test_a_third_algorithms_lost_run_can_move_a_relative_score():
    table = runs(a=[[1, 1]] * 12, b=[[2, 2]] * 12, c=[[3, "lost"]] * 12)
    assert "1 of the 3" in judge(table, control=None).provisional.worst_case
    assert "0 of the 3" in judge(table, metric="rank", control=None).provisional.worst_case


def test_no_claim_rests_on_the_instances_that_a_third_algorithm_happened_to_run():
    result = judge(runs(a=[1] * 10 + [3] * 20, b=[2] * 30, c=[5] * 10))
    assert [test.outcome for test in result.comparisons] == ["confounded", "better"]
    assert result.verdict.order == (("a", "c"),) and not result.differs.loc["b", "a"]
    assert "but not on all the instances that both ran" in result.verdict.text
    assert "20 instances left out for all" in result.verdict.text
    (flag,) = result.flags
    assert "on all 30 instances that both ran, a has 10 wins, 0 ties and 20 losses against b" in flag.text


def test_nor_does_equivalence():
    def outcome(rest):
        table = runs(a=[1, 3] * 10 + [rest] * 20, b=[2] * 40, c=[50] * 20)
        return judge(table, relevant=5).comparisons[0].outcome

    assert (outcome(2), outcome(40)) == ("equivalent", "inconclusive")


@pytest.mark.parametrize(
    ("draw", "over_seeds"),
    [
        (lambda rng, shape: rng.lognormal(0, 1.5, shape), "mean"),
        (lambda rng, shape: rng.normal(0, 1, shape), "best"),
        (lambda rng, shape: np.where(rng.random(shape) < 0.1, np.nan, rng.normal(0, 1, shape)), "mean"),
    ],
    ids=["skewed", "best", "failures"],
)
def test_an_algorithm_does_not_beat_itself_by_its_number_of_seeds(draw, over_seeds):
    rng = np.random.default_rng(0)
    results = [
        judge(runs(a=draw(rng, (60, 1)), b=draw(rng, (60, 10))), over_seeds=over_seeds) for _ in range(12)
    ]
    assert sum(result.comparisons[0].significant for result in results) >= 6
    assert sum(bool(result.verdict.order) for result in results) <= 1
    assert any("but not with equally many runs" in result.verdict.text for result in results)


def test_a_real_lead_over_a_rival_that_runs_once_is_claimed():
    rng = np.random.default_rng(0)
    table = runs(a=rng.normal(0, 1, (30, 10)), b=[1] * 30)
    assert judge(table).verdict.supported
    assert judge(table.sample(frac=1, random_state=0)).verdict == judge(table).verdict
