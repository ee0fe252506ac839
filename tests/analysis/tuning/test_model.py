from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solverbench_analysis.spaces.space import Space
from solverbench_analysis.tuning.model import Model, Observations, Prior
from solverbench_analysis.tuning.positions import Positions
from solverbench_analysis.tuning.standings import run_weights
from solverbench_analysis.tuning.warping import warp

LINE = Positions(Space.from_table({"x": {"real": [0, 1]}, "inert": {"real": [0, 1]}}, "space"))
GRID = np.column_stack([np.linspace(0.05, 0.95, 10), np.full(10, 0.5)])


def observed(values, censored=None):
    """Each configuration runs once, in blocks of ten."""
    n = len(values)
    censored = np.zeros(n, bool) if censored is None else censored
    return Observations(np.arange(n), np.arange(n) // 10, values, np.ones(n), censored)


def fitted(points, runs):
    model = Model(LINE, Prior())
    for _ in range(3):
        model.fit(points, runs)
    return model


def test_it_recovers_an_effect_and_the_noise_across_blocks_of_unlike_levels():
    rng = np.random.default_rng(0)
    points = rng.random((300, 2))
    values = 8 * (points[:, 0] - 0.3) ** 2 + np.repeat(rng.normal(0, 50, 30), 10) + rng.normal(0, 0.5, 300)
    model = fitted(points, observed(values))
    truth, mean = 8 * (GRID[:, 0] - 0.3) ** 2, model.mean(GRID)
    assert mean - mean.mean() == pytest.approx(truth - truth.mean(), abs=0.25)
    assert np.ptp(model.mean(GRID[:, ::-1])) < 0.35
    assert 0.1 < model.noise < 0.3  # of 0.25; with no repeats, some is put down to the configurations


def test_draws_mirror_each_other_and_scatter_as_the_covariance_and_the_boldness_say():
    rng = np.random.default_rng(1)
    points = rng.random((40, 2))
    model = fitted(points, observed(points[:, 0] + rng.normal(size=40)))
    mean, covariance = model.joint(GRID)
    drawn = model.columns(GRID) @ model.draws(40_000, 2, rng)
    assert drawn[:, 0] == pytest.approx(mean) and drawn[:, 1:3].mean(axis=1) == pytest.approx(mean)
    assert np.cov(drawn) / 4 == pytest.approx(covariance, abs=0.03 * covariance.max())


def test_a_capped_run_is_a_lower_bound_and_not_a_value():
    rng = np.random.default_rng(2)
    points = rng.random((400, 2))
    values = 3 * points[:, 0] + rng.normal(0, 0.7, 400)
    stopped = np.minimum(values, 1.8)
    slopes = [
        np.polyfit(GRID[:, 0], fitted(points, observed(stopped, censored)).mean(GRID), 1)[0]
        for censored in (values > 1.8, None)
    ]
    assert slopes[0] == pytest.approx(3, abs=0.4) and slopes[1] < 2


def test_capped_runs_that_count_for_little_do_not_inflate_the_predictions():
    rng = np.random.default_rng(2)
    points = rng.random((400, 2))
    values = 3 * points[:, 0] + rng.normal(0, 0.7, 400)
    runs = observed(np.minimum(values, 1.8), values > 1.8)
    model = fitted(points, replace(runs, weights=np.where(points[:, 0] > 0.5, 0.01, 1)))
    assert np.ptp(model.mean(GRID)) < 3.5  # of 2.7


@pytest.mark.parametrize("by_mean", [False, True])
@pytest.mark.parametrize("sign", [1, -1, 0])
def test_warping_keeps_each_blocks_order_puts_failures_last_and_ignores_the_unit(sign, by_mean):
    rng = np.random.default_rng(3)
    blocks = np.arange(48) // 8
    level = rng.uniform(500, 5000, 6) * (sign or np.array([1, -1] * 3))
    costs = level[blocks] + rng.lognormal(0, 0.7, 6)[blocks] * rng.normal(size=48)
    costs[[3, 20]] = np.inf
    runs, in_other_units = (
        warp(np.arange(48), blocks, one, np.zeros(48, bool), by_mean) for one in (costs, costs * 1000)
    )
    assert (np.lexsort((runs.values, blocks)) == np.lexsort((costs, blocks))).all()
    assert np.isfinite(runs.values).all()
    assert in_other_units.values == pytest.approx(runs.values, abs=1e-6)


def test_by_the_mean_a_costly_instance_counts_for_more_and_one_of_ties_for_next_to_nothing():
    costs = np.array([1, 2, 4, 100, 200, 400, 7, 7, 7.0])
    by_rank, by_mean = (
        warp(np.arange(9), np.arange(9) // 3, costs, np.zeros(9, bool), one).weights[::3]
        for one in (False, True)
    )
    assert by_rank[0] == by_rank[1] > 10 * by_rank[2]
    assert by_mean[1] > 3 * by_mean[0] > 10 * by_mean[2]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 10**6))
def test_many_points_at_once_agree_with_the_space(seed):
    table = {
        "mode": ["a", "b", "c"],
        "n": {"integer": [1, 9], "log": True, "when": 'mode != "a"'},
        "x": {"real": [0, 1], "when": "n > 3"},
        "forbidden": ['mode == "c" & n > 6'],
    }
    space = Space.from_table(table, "space")
    positions = Positions(space)
    full, active = positions.allowed(np.random.default_rng(seed).random((40, 3)))
    assert 0 < len(full) <= 40
    assert positions.of([space.at(point) for point in full.tolist()]) == pytest.approx(
        active, abs=1e-4, nan_ok=True
    )


def test_a_default_is_favoured_until_the_runs_say_otherwise():
    table = {name: {"real": [0, 1], "default": 0.3} for name in ("x", "inert")}
    positions, rng = Positions(Space.from_table(table, "space")), np.random.default_rng(4)

    def best_x(points, values, prior):
        model = Model(positions, prior)
        for _ in range(3):
            model.fit(points, observed(values))
        means = model.mean(GRID)
        return GRID[means.argmin(), 0], np.ptp(means)

    never_varied = np.column_stack([np.full(20, 0.3), rng.random(20)])
    best, spread = best_x(never_varied, np.zeros(20), Prior())
    assert best == pytest.approx(0.3, abs=0.06) and spread > 0.1
    assert best_x(never_varied, np.zeros(20), Prior(departure=0))[1] == 0
    points = rng.random((200, 2))
    values = 8 * (points[:, 0] - 0.85) ** 2 + rng.normal(0, 0.2, 200)
    assert best_x(points, values, Prior())[0] == pytest.approx(0.85)


def test_a_noisy_block_counts_for_less():
    rng = np.random.default_rng(5)
    blocks = np.arange(60) // 20
    runs = Observations(
        np.arange(60),
        blocks,
        rng.normal(size=60) * np.array([0.3, 0.3, 3])[blocks],
        np.ones(60),
        np.zeros(60, bool),
    )
    quiet, also_quiet, noisy = run_weights(runs, np.zeros(60))[::20]
    assert quiet == pytest.approx(also_quiet, rel=0.2) and quiet > 5 * noisy


def test_a_block_that_counts_for_more_is_not_taken_for_noisy():
    values, weights = np.tile(np.random.default_rng(6).normal(size=30), 2), np.repeat([1.0, 9.0], 30)
    runs = Observations(np.arange(60), np.arange(60) // 30, values, weights, np.zeros(60, bool))
    assert run_weights(runs, np.zeros(60)) == pytest.approx(weights)
