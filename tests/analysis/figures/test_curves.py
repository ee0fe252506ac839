"""What the figures draw, read back from their lines."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from solverbench_analysis import figures
from solverbench_analysis.errors import InputError
from solverbench_analysis.figures.anytime import shifted_exponential
from solverbench_analysis.figures.profiles import distance_to_best
from solverbench_analysis.figures.steps import MOST_STEPS, cumulative, thinned
from solverbench_analysis.figures.traces import quantiles
from solverbench_analysis.figures.tradeoffs import non_dominated
from support.layout import collection, faults, line, texts
from support.studies import finished_race

NAN = np.nan


def height(figure, label, x):
    points = line(figure, label)
    return points[points[:, 0] <= x][-1, 1]


def traces(*rows):
    return pd.DataFrame(rows, columns=["algorithm", "instance", "seed", "budget", "value"])


def words(figure):
    return [text.get_text() for text in texts(figure)]


def test_a_profile_counts_failures_against_an_algorithm_and_shows_them():
    scores = pd.DataFrame({"A": [1, 4, NAN, NAN], "B": [2, 1, 5, NAN]})
    figure = figures.performance_profile(scores)
    assert [height(figure, "A", x) for x in (1, 3.9, 4, 1e9)] == [0.25, 0.25, 0.5, 0.5]
    assert [height(figure, "B", x) for x in (1, 2, 1e9)] == [0.5, 0.75, 0.75]
    assert "failed" in words(figure)


def test_a_profile_is_recomputed_for_the_columns_given():
    scores = pd.DataFrame({"A": [1, 1], "B": [2, 2], "C": [4, 4]})
    assert height(figures.performance_profile(scores), "B", 1) == 0
    assert height(figures.performance_profile(scores[["B", "C"]]), "B", 1) == 1


@pytest.mark.parametrize("rows", [[[1e21, 1], [0, 0]], [[0, 0], [0, 0]], [[0, 1e21], [-3, 0]]])
@pytest.mark.parametrize("direction", ["minimize", "maximize"])
def test_neither_a_huge_cost_nor_zero_is_a_failure(rows, direction):
    figure = figures.performance_profile(pd.DataFrame(rows, columns=["A", "B"]), direction=direction)
    assert height(figure, "A", np.inf) == height(figure, "B", np.inf) == 1
    assert "failed" not in words(figure)
    assert line(figure, "A")[:, 0].max() <= figure.axes[0].get_xlim()[1]


def test_a_maximised_score_has_ratios_above_one():
    scores = pd.DataFrame({"A": [10.0], "B": [5.0]})
    assert distance_to_best(scores, "maximize", "ratio").to_numpy().tolist() == [[1, 2]]


def test_ratios_of_negative_scores_are_refused():
    with pytest.raises(InputError, match="difference"):
        figures.performance_profile(pd.DataFrame({"A": [-1], "B": [2]}), measure="ratio")


def test_a_data_profile_counts_a_silent_run_and_scales_by_dimension():
    table = traces(
        ("A", "i", 1, 4, 100), ("A", "i", 1, 40, 0.5), ("A", "i", 2, 80, NAN),
        ("B", "i", 1, 4, 90), ("B", "i", 1, 20, 2), ("B", "i", 1, 80, 0),
    )  # fmt: skip
    figure = figures.data_profile(table, tolerance=0.01, dimensions={"i": 3})
    assert [height(figure, "A", x) for x in (9.9, 10, 99)] == [0, 0.5, 0.5]
    assert [height(figure, "B", x) for x in (19.9, 20)] == [0, 1]
    assert height(figures.data_profile(table[table["algorithm"] == "B"], tolerance=0.1), "B", 20) == 1


def test_a_cactus_counts_instances_and_not_runs():
    runs = pd.DataFrame({"algorithm": "A", "instance": ["i", "i", "j"], "value": [1, NAN, 3]})
    assert line(figures.cactus(runs, cutoff=5), "A").tolist() == [[0, 1], [0.5, 1], [1.5, 3]]


@pytest.mark.parametrize("sign", [1, -1])
def test_convergence_is_the_median_of_the_best_so_far(sign):
    table = traces(
        ("A", "i", 1, 1, 9), ("A", "i", 1, 2, 12), ("A", "i", 1, 6, 1),
        ("A", "i", 2, 3, 5), ("A", "i", 3, 10, NAN),
    )  # fmt: skip
    direction = "minimize" if sign > 0 else "maximize"
    figure = figures.convergence(table.assign(value=sign * table["value"]), direction=direction)
    assert line(figure, "A")[0, 0] == pytest.approx(3, abs=0.1)  # not before two of three runs have a value
    assert [height(figure, "A", x) for x in (5.9, 10)] == [sign * 9, sign * 5]


def test_overall_convergence_weighs_each_instance_alike():
    table = traces(*(("A", "i", seed, 1, 2) for seed in range(3)), ("A", "j", 0, 1, 10))
    assert height(figures.convergence(table, overall=True), "A", 1) == 6


def test_the_exponential_fit_allows_for_runs_that_were_cut_off():
    times = 2 + np.random.default_rng(0).exponential(5, 4000)
    reached = times < 6
    shift, scale = shifted_exponential(np.minimum(times, 6), reached)
    censored = stats.CensoredData.right_censored(np.minimum(times, 6), ~reached)
    assert shift == times.min()
    assert scale == pytest.approx(stats.expon.fit(censored, floc=shift)[1], rel=1e-3)
    assert scale == pytest.approx(5, rel=0.15)


def test_time_to_target_stops_short_of_one_when_runs_are_cut_off():
    runs = pd.DataFrame({"algorithm": "A", "instance": "i", "budget": [1, 2, 9, 9]})
    figure = figures.time_to_target(runs.assign(reached=runs["budget"] < 9))
    assert [height(figure, "A", x) for x in (1, 2, 9)] == [0.25, 0.5, 0.5]
    assert "cut off" in words(figure)


def test_a_box_takes_failures_as_the_worst_values():
    figure = figures.box_plot(pd.DataFrame({"A": [1, NAN, NAN], "B": [2, 2, 3]}))
    a, b = (segment[0, 0] for segment in collection(figure, "medians").get_segments())
    assert b == 2 and a > 3


def test_an_ecdf_of_a_maximised_score_counts_from_the_top():
    figure = figures.ecdf(pd.DataFrame({"A": [1, 2, 3, NAN]}), direction="maximize")
    assert line(figure, "A")[1:4].tolist() == [[3, 0.25], [2, 0.5], [1, 0.75]]


def test_transformed_scores_do_not_depend_on_the_direction():
    scores = pd.DataFrame({"A": [10.0, 3], "B": [8, 3], "C": [NAN, 3]})
    assert figures.transformed(scores, "relative", "maximize").iloc[0, :2].tolist() == [0, 20]
    assert figures.transformed(scores, "rank", "maximize").to_numpy().tolist() == [[1, 2, 3], [2, 2, 2]]
    standard = figures.transformed(scores, "standard", "maximize")
    pd.testing.assert_frame_equal(standard, figures.transformed(-scores, "standard"))
    assert standard.iloc[1].tolist() == [0, 0, 0]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_scatter_puts_failures_beyond_the_worst_score(sign):
    scores = pd.DataFrame({"A": [1, NAN, 3], "B": [2, 100, NAN]})
    figure = figures.scatter(scores, "A", ["B"], direction="minimize" if sign > 0 else "maximize")
    points = line(figure, "instances")
    assert points[0].tolist() == [1, 2]
    low, high = figure.axes[0].get_xlim()
    for failure in (points[1, 0], points[2, 1]):
        assert 100 < failure < high if sign > 0 else low < failure < 1


def test_equal_points_do_not_dominate_each_other():
    points = pd.DataFrame({"time": [1, 1, 2, 2, 3], "quality": [5, 5, 5, 3, 3]}, index=[*"ABCDE"])
    assert sorted(non_dominated(points)) == ["A", "B", "D"]
    assert sorted(non_dominated(points, "maximize")) == ["A", "B"]


def test_a_race_line_ends_where_its_candidate_was_dropped():
    race = finished_race("ils", 12).to_json()
    ends = [
        segment[1, 0] for segment in collection(figures.race_eliminations(race), "eliminated").get_segments()
    ]
    assert sorted(ends) == sorted(race["eliminated"].values())


def test_the_simplex_gives_each_corner_its_own_share():
    figure = figures.bayesian_simplex(np.array([[0.8, 0.1, 0.1]] * 3 + [[0.1, 0.1, 0.8]]), "A", "B")
    assert {"A\nis better: 0.750", "B\nis better: 0.250"} <= set(words(figure))


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=30))
def test_quantiles_agree_with_numpy(values):
    levels = (0, 0.25, 0.5, 1)
    assert quantiles(np.array(values), levels) == pytest.approx(np.quantile(values, levels), abs=1e-6)


def test_thinning_keeps_exact_steps_and_the_last_one():
    places, heights = cumulative(np.random.default_rng(0).lognormal(size=20_000))
    x, y = thinned(places, heights)
    assert len(x) <= MOST_STEPS and x[-1] == places[-1]
    assert (y == heights[np.searchsorted(places, x)]).all()


@settings(max_examples=25)
@given(st.lists(st.sampled_from([0, 1e-14, 0.5, 1, 1 + 1e-7, 3e4, 1e21, -2, -1e9]), min_size=1, max_size=4))
def test_an_axis_holds_any_values_under_readable_labels(values):
    figure = figures.box_plot(pd.DataFrame({"A": values}))
    low, high = figure.axes[0].get_xlim()
    labels = [label.get_text() for label in figure.axes[0].get_xticklabels()]
    assert low <= min(values) and max(values) <= high
    assert len(set(labels)) == len(labels) >= 2
    assert not faults(figure)
