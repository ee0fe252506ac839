import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from solverbench_analysis.figures.fronts import attained
from solverbench_analysis.metrics.fronts import indicators
from support.reference import cases

SETS = arrays(float, st.tuples(st.integers(1, 8), st.just(3)), elements=st.integers(0, 9))


@cases("multi-objective")
def test_reference_values(case):
    sign = 1 if case["input"]["direction"] == "min" else -1
    points, front, corner = (
        sign * np.array(case["input"][key]) for key in ("points", "front", "reference_point")
    )
    found = {
        "hypervolume": indicators.hypervolume(points, corner),
        "gd": indicators.gd(points, front),
        "igd": indicators.igd(points, front),
        "igd_plus": indicators.igd_plus(points, front),
        "averaged_hausdorff_p1": indicators.averaged_hausdorff(points, front),
        "averaged_hausdorff_p2": indicators.averaged_hausdorff(points, front, p=2),
        "spacing": indicators.spacing(points),
        "spread": indicators.spread(points, front),
    }
    expected = {name: math.nan if value is None else value for name, value in case["expected"].items()}
    assert found == pytest.approx(expected, rel=1e-9, abs=1e-12, nan_ok=True)


@given(SETS, SETS)
def test_epsilon_is_the_least_shift_that_covers_the_front(points, front):
    assert indicators.epsilon(points, front) == (points[:, None] - front).max(axis=2).min(axis=0).max()


@given(SETS, SETS, SETS)
def test_more_points_never_score_worse(points, more, front):
    both = np.vstack([points, more])
    assert indicators.hypervolume(both, [9] * 3) >= indicators.hypervolume(points, [9] * 3)
    assert indicators.igd_plus(both, front) <= indicators.igd_plus(points, front)


def test_the_estimate_for_many_objectives_is_close_and_repeatable():
    points = [[0, 0.5, 0, 0, 0, 0], [0.5, 0, 0, 0, 0, 0]]
    assert indicators.hypervolume(points, [1] * 6) == indicators.hypervolume(points, [1] * 6)
    assert indicators.hypervolume(points, [1] * 6) == pytest.approx(0.75, rel=0.01)


@given(
    st.lists(
        arrays(float, st.tuples(st.integers(0, 4), st.just(2)), elements=st.integers(0, 5)),
        min_size=1,
        max_size=7,
    )
)
def test_an_attainment_surface_bounds_what_so_many_runs_reach(fronts):
    goals = np.indices((6, 6)).reshape(2, -1).T

    def reaches(points):
        return (points[:, None] <= goals).all(axis=2).any(axis=0)

    for count in range(1, len(fronts) + 1):
        assert (reaches(attained(fronts, count)) == (sum(map(reaches, fronts)) >= count)).all()
