"""Survival curves, bootstrap intervals, scaling fits and sample sizes."""

import numpy as np
import pytest
from scipy import optimize, stats

from solverbench_analysis import InputError
from solverbench_analysis.stats.bootstrap import bootstrap, bootstrap_each
from solverbench_analysis.stats.paired import signed_rank
from solverbench_analysis.stats.planning import plan
from solverbench_analysis.stats.power import fewest_instances, smallest_p
from solverbench_analysis.stats.scaling import fit_scaling
from solverbench_analysis.stats.survival import kaplan_meier
from support.reference import cases
from support.statistics import close


@cases("kaplan-meier")
def test_kaplan_meier(case):
    curve = kaplan_meier(**case["input"])
    for name, expected in case["expected"].items():
        close(getattr(curve, name.removeprefix("ci95_")), expected)


def test_bootstrap_is_near_the_t_interval_and_ignores_order():
    values = np.random.default_rng(0).normal(5, 1, 200)
    result = bootstrap(values)
    close(result.interval, stats.ttest_1samp(values, 0).confidence_interval(), absolute=0.02)
    assert result == bootstrap(values[::-1])


def test_samples_that_share_their_draws_get_the_intervals_that_scipy_gives_each():
    rng = np.random.default_rng(0)
    samples = [np.sort(rng.lognormal(size=size)) for size in (31, 2001, 31, 7, 2001)]
    for sample, estimate in zip(samples, bootstrap_each(samples, draws=199, seed=3), strict=True):
        method = "BCa" if len(sample) <= 2000 else "percentile"
        alone = stats.bootstrap((sample,), np.mean, n_resamples=199, method=method, rng=3)
        assert estimate.interval == pytest.approx(tuple(alone.confidence_interval), rel=1e-12)


@pytest.mark.filterwarnings("error")
def test_bootstrap_where_little_varies():
    assert bootstrap([3]).interval is None
    assert bootstrap([3, 3, 3]).interval == (3, 3)
    assert bootstrap([1] * 20 + [2], np.median).interval == (1, 1)


def test_scaling_without_timeouts_is_least_squares():
    size = np.arange(10, 210, 5)
    cost = 0.01 * size**2.0 * np.random.default_rng(0).lognormal(0, 0.2, len(size))
    result, line = fit_scaling(size, cost), stats.linregress(np.log(size), np.log(cost))
    half = stats.t.ppf(0.975, len(size) - 2) * line.stderr
    assert result.preferred == "polynomial"
    close(result.polynomial.b_interval, [line.slope - half, line.slope + half])
    close(result.polynomial.predict(1), np.exp(line.intercept))


def test_timeouts_do_not_flatten_the_curve():
    size = np.arange(10, 110)
    cost = 0.01 * np.exp(0.1 * size) * np.random.default_rng(1).lognormal(0, 0.5, len(size))
    cut, y = cost > 20, np.log(np.minimum(cost, 20))
    result = fit_scaling(size, np.exp(y), cut)
    assert result.preferred == "exponential"
    assert result.exponential.b_interval[0] < 0.1 < result.exponential.b_interval[1]

    def loss(theta):
        model = stats.norm(theta[0] + theta[1] * size, np.exp(theta[2]))
        return -np.where(cut, model.logsf(y), model.logpdf(y)).sum()

    close(result.exponential.b, optimize.minimize(loss, [-4, 0.1, 0]).x[1], rel=1e-4)


@pytest.mark.filterwarnings("error")
def test_scaling_of_exact_and_of_flat_data():
    size = np.arange(1, 31)
    assert fit_scaling(size, size**3).polynomial.b == pytest.approx(3)
    assert fit_scaling(size, np.minimum(size**3, 5000), size**3 > 5000).polynomial.b == pytest.approx(
        3, rel=1e-3
    )
    assert fit_scaling(size, np.ones(30)).preferred == "undecided"
    with pytest.raises(InputError, match="three sizes"):
        fit_scaling([1, 1, 2, 2], [1, 2, 3, 4])


def test_smallest_p_is_that_of_a_clean_sweep():
    assert smallest_p(7, 3) == 3 * signed_rank(np.arange(1, 8)).p_value
    assert [fewest_instances(), fewest_instances(alternative="better"), fewest_instances(0.05, 4)] == [
        6,
        5,
        8,
    ]


@pytest.mark.parametrize("tied", [0, 0.6])
def test_a_planned_campaign_has_about_the_power_asked_for(tied):
    rng = np.random.default_rng(0)

    def campaign(n, seeds):
        varies = rng.random(n) >= tied
        return varies * (rng.normal(0.5, 0.6, n) + rng.normal(0, 2 / np.sqrt(seeds), n)), 4.0 * varies

    few, many = plan(*campaign(4000, 5), pilot_seeds=5, seeds=(2, 20))
    assert few.instances > many.instances
    for size in (few, many):
        found = [signed_rank(campaign(size.instances, size.seeds)[0]).p_value <= 0.05 for _ in range(400)]
        assert np.mean(found) == pytest.approx(0.8, abs=0.08)


def test_no_size_finds_an_effect_that_is_not_there():
    assert plan([-2, -1, 1, 2], seeds=(1,))[0].instances is None
    assert plan([-2, -1, 1, 2], seeds=(1,), effect=5)[0].instances == 6
