import numpy as np
import pytest

from solverbench_analysis import compare
from solverbench_analysis.stats.paired import signed_rank
from support.statistics import runs


def campaign(rng, instances, seeds):
    """a is about 1% better, on instances whose objectives run from ten to a hundred thousand."""
    scale = 10 ** rng.uniform(1, 5, (instances, 1))
    own = 0.99 + rng.normal(0, 0.01, (instances, 1))
    return [scale * (mean + rng.normal(0, 0.02, (instances, seeds))) for mean in (own, 1)]


def test_a_plan_has_its_power_on_instances_of_very_different_scale():
    rng = np.random.default_rng(0)
    a, b = campaign(rng, 1500, 5)
    for size in compare(runs(a=a, b=b), sense="minimize").plan("a", "b", seeds=(2, 20)):
        campaigns = (campaign(rng, size.instances, size.seeds) for _ in range(200))
        found = [signed_rank(x.mean(axis=1), y.mean(axis=1)).p_value <= 0.05 for x, y in campaigns]
        assert np.mean(found) == pytest.approx(0.8, abs=0.12)


def test_a_one_sided_claim_cannot_be_planned_from_a_pilot_that_points_the_other_way():
    table = runs(a=[3, 4, 5, 6], b=[2] * 4)
    against = compare(table, sense="minimize", control="a", alternative="better")
    assert against.plan("a", "b")[0].instances is against.plan("b", "a")[0].instances is None
    assert "no sign" in against.advice[0]
    assert compare(table, sense="minimize", control="a", alternative="worse").plan("a", "b")[0].instances == 5
    (sizes,) = compare(table, sense="minimize", control="a", alternative="worse", relevant=9).plans.values()
    assert sizes[0].instances == 5


def test_an_exploratory_finding_comes_with_the_size_of_its_confirmation():
    table = runs(a=np.random.default_rng(0).normal(0, 1, (30, 3)), b=[[1] * 3] * 30)
    assert compare(table, sense="minimize").advice == ()
    (advice,) = compare(table, sense="minimize", mode="exploratory").advice
    assert "fresh instances with 1 seed, " in advice and advice.endswith("with 30 seeds.")


def test_more_seeds_are_foreseen_only_for_a_mean():
    table = runs(a=np.random.default_rng(0).normal(0, 1, (9, 4)), b=[[0] * 4] * 9)
    assert [size.seeds for size in compare(table, sense="minimize", over_seeds="best").plan("a", "b")] == [4]
