from dataclasses import replace

import numpy as np
import pytest

from solverbench_analysis.analysis.pipeline import analyze
from solverbench_analysis.report.figures import differences, progress, report_figures, spread
from solverbench_analysis.report.figures.context import FigureContext
from solverbench_analysis.report.view import View
from support.layout import collection, faults, line
from support.studies import campaign_study, table_study, timed_study


def long_names(count):
    return [f"Iterated_Local_Search_WITH_RESTARTS_{i}_and_Adaptive_Perturbation" for i in range(count)]


def view_of(study):
    return View(study, analyze(study))


def drawn(study, source=None):
    found = source(FigureContext(view_of(study))) if source else report_figures(view_of(study))
    return {figure.name: figure for figure in found}


@pytest.mark.parametrize("count", [2, 7, 25])
def test_every_figure_is_readable_with_long_names(count):
    names = long_names(count)
    quality = drawn(campaign_study(names, 16, 10, crashes=0.02, relevant=0.5, candidates=4 * count))
    times = drawn(timed_study(names, 20, 5))
    assert {*quality, *times} == {
        *["critical-difference", "pairwise-matrix"] * (count > 2),
        "performance-profile", "data-profile", "cactus", "time-to-target", "scatter", "scaling-1",
        "box-plot", "box-plot-per-instance", "ecdf", "ecdf-per-instance", "convergence",
        "convergence-per-instance", "quality-against-time", "run-times", "bayesian-simplex", "race-1",
        "histogram", "histogram-per-instance", "trellis-1", "run-profiles", "boxes-over-time", "cost-against-time",
        "dominance", "scaling-by-class-1",
    }  # fmt: skip
    found = {name: faults(figure.plot) for name, figure in (times | quality).items()}
    assert not {name: fault for name, fault in found.items() if fault}

    styles = {}
    for figure in quality.values():
        for curve in (one for ax in figure.plot.axes for one in ax.lines if one.get_label()[0] != "_"):
            styles.setdefault(curve.get_label(), set()).add((curve.get_color(), curve.get_linestyle()))
    assert len(styles) == count and all(len(own) == 1 for own in styles.values())


def test_the_control_is_in_colour_however_badly_it_ranks():
    names = [f"s{i}" for i in range(40)]
    stage = FigureContext(view_of(timed_study(names, 8, control="s39")))
    assert stage.looks["s39"].highlighted and len(stage.highlighted) == 7
    assert len(stage.shown) == 30 and "Of 40 algorithms" in stage.grey_note


def test_no_bar_joins_a_pair_that_differs_and_a_matrix_is_shown():
    # A always beats B narrowly. C is last on most instances, and first by far on the rest.
    results = {"A": [10] * 30, "B": [11] * 30, "C": [12] * 23 + [0] * 7}
    analysis = analyze(table_study(results))
    assert analysis.algorithms == ("A", "B", "C")
    assert analysis.differs.loc["A", "B"] and not analysis.differs.loc["A", "C"]
    shown = drawn(table_study(results), differences.ranks)
    bars = collection(shown["critical-difference"].plot, "cliques").get_segments()
    assert bars and all(bar[0, 0] > analysis.average_ranks["A"] for bar in bars)
    better = collection(shown["pairwise-matrix"].plot, "row is better").get_paths()
    assert [path.vertices[:4].mean(axis=0).tolist() for path in better] == [[1, 0]]  # row A, column B


def test_a_diagram_says_when_its_tests_cannot_reach_alpha():
    shown = drawn(table_study({"A": [1] * 4, "B": [2] * 4, "C": [3] * 4}), differences.ranks)
    assert "cannot reach alpha" in shown["critical-difference"].caption


def test_no_figure_rewards_the_runs_that_survived():
    study = table_study({"A": [[1, None, None]] * 3, "B": [[2, 2, 2]] * 3})
    plot = drawn(study, spread.profile)["performance-profile"].plot
    assert line(plot, "A")[-1, 1] == 0 and line(plot, "B")[-1, 1] == 1


def test_trajectories_are_read_in_bounded_batches(monkeypatch):
    monkeypatch.setattr(progress, "MOST_RUNS", 60)
    monkeypatch.setattr(progress, "BATCH", 16)
    study, asked = campaign_study(["A", "B"], 50, 2), []
    watched = replace(study, trajectories=lambda ids: asked.append(ids) or study.trajectories(ids))
    shown = drawn(watched, progress.on_the_way)
    assert max(map(len, asked)) <= 16 and sum(map(len, asked)) == 60
    assert "15 of the 50 instances" in shown["data-profile"].caption


def test_a_crashed_run_earns_nothing_and_a_silent_one_reports_at_its_end():
    study = campaign_study(["A", "B", "C"], 2, 1)
    runs = study.runs.assign(status=np.where(study.runs["algorithm"] == "B", "crash", "ok"))
    silent = runs[runs["algorithm"] == "C"]

    def trajectories(ids):
        reports = study.trajectories(ids)
        return reports[~reports["run"].isin(silent["run"])]

    plot = drawn(replace(study, runs=runs, trajectories=trajectories), progress.on_the_way)[
        "convergence"
    ].plot
    assert len(line(plot, "B")) == 0
    start, end = line(plot, "C")[[0, -1]]
    assert start[0] >= silent["wall_time"].max()
    assert end[1] == pytest.approx(analyze(study).summary.loc["C", "mean"])


def test_no_panel_goes_to_an_instance_on_which_every_run_failed():
    results = {name: [[None] * 3 if i % 2 == 0 else [1, 2, 3] for i in range(9)] for name in "AB"}
    figure = drawn(table_study(results), spread.per_instance)["box-plot-per-instance"]
    assert list(figure.plot.data["instance"].unique()) == ["i1", "i3", "i5", "i7"]
    assert "on which a run succeeded" in figure.caption
