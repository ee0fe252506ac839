"""Statements of a report that were once untrue."""

from dataclasses import replace

import numpy as np
import pandas as pd

from solverbench_analysis import analyze, compare
from solverbench_analysis.racing.race import Race
from solverbench_analysis.racing.replay import drive
from solverbench_analysis.racing.settings import Observation, RaceSettings, Variant
from solverbench_analysis.report.figures import differences
from solverbench_analysis.report.figures.context import FigureContext
from solverbench_analysis.report.methods import methods
from solverbench_analysis.report.tables.race_tables import race_tables
from solverbench_analysis.report.view import View
from solverbench_analysis.study.task_record import TaskRecord
from support.layout import collection
from support.statistics import runs
from support.studies import campaign_study, table_study


def view_of(study):
    return View(study, analyze(study))


def test_the_verdict_counts_the_wins_that_failures_decide():
    result = compare(runs(a=[1] * 18, b=[2] * 12 + ["crash"] * 6), sense="minimize", control="a")
    assert "failures decide 6 of 18 wins" in result.verdict.text


def test_the_verdict_names_the_best_aggregate_where_another_ranks_best():
    times = {"ant": [1] * 17 + ["timeout"] * 3, "cat": [2] * 17 + ["timeout"] * 3, "bee": [3] * 20}
    text = compare(runs("wall_time", **times), metric="par2", cutoff=100).verdict.text
    assert (
        "bee has the best mean PAR2 time (3.00 s with 20 solved, against 30.9 s with 17 solved for ant"
        in text
    )
    times["bee"] = [90] * 20
    assert "best mean" not in compare(runs("wall_time", **times), metric="par2", cutoff=100).verdict.text


def test_an_average_of_the_runs_that_survived_is_never_called_best():
    table = runs(a=[5] * 10, b=[6] * 10, c=[1] * 2 + ["crash"] * 8)
    assert "best mean" not in compare(table, sense="minimize").verdict.text


def test_a_pair_that_the_aggregate_contradicts_is_not_drawn_as_better():
    results = {"A": [10] * 28 + [999] * 2, "B": [11] * 30, "C": [2000] * 30}
    for control in (None, "C"):  # with C as the control, A against B is no declared test
        context = FigureContext(view_of(table_study(results, control=control)))
        matrix = next(figure for figure in differences.ranks(context) if figure.name == "pairwise-matrix")
        assert len(collection(matrix.plot, "row is better").get_paths()) == 2
        assert len(collection(matrix.plot, "significant, but no claim").get_paths()) == 2
        assert ("A", "B") in context.view.analysis.cliques


def test_more_seeds_never_need_more_instances():
    for seed in range(4):
        rng = np.random.default_rng(seed)
        values = {name: list(rng.lognormal(0, 1, (12, 1)) + rng.normal(0, 1, (12, 3))) for name in "ab"}
        result = compare(runs(**values), sense="minimize", control="a")
        needed = [size.instances or 10**9 for size in result.plan("a", "b")]
        assert needed == sorted(needed, reverse=True)


def test_equal_ranks_do_not_mean_that_seeds_change_nothing():
    result = compare(runs(a=[[1, 2, 3]] * 6, b=[[4, 5, 6]] * 6), metric="rank", sense="minimize")
    assert not result.flags


def test_the_methods_give_the_tuned_parameters_and_each_tasks_budget():
    study = campaign_study(["A", "B"], 6, 1)
    winner = study.record.races["A"].winner.params
    assert f"For A, tuning chose accept = {winner['accept']}, kick = {winner['kick']}." in methods(
        view_of(study)
    )
    tasks = [TaskRecord(name=name, senses=("minimize",)) for name in "xy"]
    record = replace(study.record, limits=replace(study.record.limits, evaluations=1500))
    study = replace(study, record=record, problems=dict.fromkeys(study.protocol.instances, tasks))
    assert "1,500 evaluations of each task" in methods(view_of(study))


def test_a_plan_is_not_said_to_precede_runs_that_it_reused():
    study = campaign_study(["A", "B"], 6, 1)
    for day, first in ((1, False), (3, True)):
        dated = replace(study, runs=study.runs.assign(finished_at=pd.Timestamp(2026, 1, day, tz="UTC")))
        assert ("declared before any run" in methods(view_of(dated))) == first


def test_every_crash_in_the_tuning_is_counted_and_named_as_one():
    study = campaign_study(["A", "B"], 6, 1)
    variant = study.record.races["A"].candidates[0].name
    crashes = {"algorithm": variant, "instance": "t0", "phase": "tuning", "status": "crash"}
    tuning = pd.DataFrame([crashes | {"seed": seed, "used": seed < 3} for seed in range(5)])
    view = view_of(replace(study, runs=pd.concat([study.runs, tuning], ignore_index=True)))
    table = next(race_tables(view))
    assert table.rows[0][table.header.index("Broken runs")].value == 5
    assert any(text.startswith("5 tuning runs ended in a crash") for _, text in view.cautions)

    def run(request):
        broken = request.variant.name == "b" and request.block < 2
        return Observation(np.nan if broken else float(request.variant.name == "b"), broken=broken)

    drive(race := Race([Variant("a", "a"), Variant("b", "b")], 9, RaceSettings()), run)
    assert "2 of its 5 runs crashed or gave no valid result" in race.eliminations[0].text
