import numpy as np
import pandas as pd
import pytest
from scipy import stats

from solverbench_analysis import figures
from solverbench_analysis.figures.histograms import density
from solverbench_analysis.figures.line_styles import panel_titles
from support.layout import line

# Three runs of A. The last never reports, and all go on to a budget of 8.
TRACES = pd.DataFrame(
    [(1, 1, 10), (1, 4, 30), (2, 2, 20), (2, 8, 50), (3, 8, np.nan)], columns=["seed", "budget", "value"]
).assign(algorithm="A", instance="x")


def test_a_density_is_scipys():
    values, places = np.random.default_rng(0).normal(size=40), np.linspace(-3, 3, 13)
    assert density(values, places) == pytest.approx(stats.gaussian_kde(values)(places))


def test_a_histogram_counts_every_value_and_gives_the_failures_apart():
    values = [0, 1e-3, 2, 2, 5e4, 1e21, np.nan, np.nan]
    plot = figures.histogram(pd.DataFrame({"A": values}))
    for low, high, counted in plot.data[["from", "to", "count"]].to_numpy():
        assert counted == sum(low <= value < high for value in values)
    assert plot.data["count"].sum() == 6 and "2" in [text.get_text() for text in plot.axes[0].texts]


def test_each_run_has_its_own_steps():
    steps = figures.run_profiles(TRACES, direction="maximize").data
    assert steps[["seed", "value"]].to_numpy().tolist() == [[1, 10], [1, 30], [2, 20], [2, 50]]
    assert steps["budget"].tolist() == pytest.approx([1, 4, 2, 8], abs=0.06)


def test_in_boxes_over_time_a_run_with_no_value_is_the_worst():
    boxes = figures.boxes_over_time(TRACES, direction="maximize").data
    assert boxes[["budget", "best", "median"]].to_numpy().tolist() == [
        [1, 10, -np.inf],
        [2, 20, 10],
        [4, 30, 20],
        [8, 50, 30],
    ]
    assert (boxes["worst"] == -np.inf).all()


def test_a_trellis_puts_a_failure_beyond_the_worst_value():
    runs = pd.DataFrame({"algorithm": "A", "instance": "x", "value": [1, 2, 5, np.nan]})
    least, between, greatest, failed = line(figures.trellis(runs), "A")[:, 0]
    assert (between - least) / (greatest - least) == pytest.approx(0.25) and failed > greatest
    least, *_, failed = line(figures.trellis(runs, direction="maximize"), "A")[:, 0]
    assert failed < least


@pytest.mark.parametrize("copies", [1, 20])
def test_a_fast_failure_dominates_nobody_and_equals_both_stay(copies):
    costs = pd.DataFrame([[1, 2, 3], [1, 1, 2], [np.nan, 2, 3]] * copies, columns=list("ABC"))
    times = pd.DataFrame([[3, 1, 1], [1, 1, 5], [0, 1, 2]] * copies, columns=list("ABC"))
    marked = figures.dominance(costs, times).data[list("ABC")]
    assert marked[:3].to_numpy().tolist() == [[True, True, False], [True, True, False], [False, True, False]]


def test_panel_titles_keep_whole_file_names():
    folder = "benchmarks/sat-competition/2016/application-track/"
    assert panel_titles([f"{folder}a/gss-29-s100.cnf", f"{folder}b/homer17.cnf"]) == [
        "a/gss-29-s100.cnf",
        "b/homer17.cnf",
    ]
    assert panel_titles(["sat/1.cnf", "sat/2.cnf"]) == ["sat/1.cnf", "sat/2.cnf"]
