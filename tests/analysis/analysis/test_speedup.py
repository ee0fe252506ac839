from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from solverbench_analysis import Protocol, analyze
from solverbench_analysis.analysis.speedup import thread_studies
from solverbench_analysis.report.figures.context import FigureContext
from solverbench_analysis.report.figures.threads import speedup
from solverbench_analysis.report.tables.thread_tables import thread_tables
from solverbench_analysis.report.view import View
from solverbench_analysis.study.provenance import AlgorithmRecord
from support.studies import campaign_study

# On the last instance, the fewest threads run into the limit of 100 s.
SECONDS = {2: [8, 16, 64, 100], 4: [4, 8, 32, 90], 8: [4, 4, 8, 60]}


def view_of(seconds, metric, late="timeout"):
    rows = [
        (f"s@{threads}t", f"i{i}", seed, "ok" if time < 100 else late, time * (luck if time < 50 else 1), 1.0)
        for threads, times in seconds.items()
        for i, time in enumerate(times)
        for seed, luck in ((1, 2), (2, 0.5))
    ]
    runs = pd.DataFrame(rows, columns=["algorithm", "instance", "seed", "status", "wall_time", "objective"])
    study = campaign_study(["s"], instances=1, seeds=1)
    algorithms = {f"s@{threads}t": AlgorithmRecord(threads=threads, thread_study="s") for threads in seconds}
    study = replace(
        study,
        runs=runs.assign(cpu_time=1.5 * runs["wall_time"], time_limit=100.0),
        protocol=Protocol(metric=metric, sense="minimize" if metric == "objective" else None, cutoff=100),
        record=replace(study.record, algorithms=algorithms, races={}),
    )
    return View(study, analyze(study))


@pytest.mark.parametrize(
    ("metric", "late"), [("time", "timeout"), ("objective", "timeout"), ("objective", "ok")]
)
def test_speedup_is_over_the_instances_that_every_count_finished(metric, late):
    (study,) = thread_studies(view_of(SECONDS, metric, late).analysis)
    rows = study.rows
    assert study.instances == 3 and rows["finished"].tolist() == [3, 4, 4]
    assert rows["speedup"].tolist() == pytest.approx([1, 2, 4])
    assert rows["efficiency"].tolist() == pytest.approx([1, 1, 1])
    assert rows["busy"].tolist() == pytest.approx([1.5] * 3)
    expected = stats.ttest_1samp(np.log([2, 4, 8]), 0).confidence_interval()
    assert rows.iloc[2][["low", "high"]].tolist() == pytest.approx(np.exp(expected))


def test_the_figure_shows_the_table_s_numbers():
    (figure,) = speedup(FigureContext(view_of(SECONDS, "time")))
    assert "on 2 threads" in figure.caption and "It says nothing of the others" in figure.caption
    assert figure.plot.axes[0].lines[1].get_ydata() == pytest.approx([1, 2, 4])
    assert figure.plot.axes[1].lines[1].get_ydata() == pytest.approx([100] * 3)


def test_runs_that_all_last_until_the_limit_give_no_speedup():
    view = view_of({1: [100, 100], 2: [100, 100]}, "objective", "ok")
    (table,) = thread_tables(view)
    assert "there is no speed-up" in table.caption and table.rows[1][3].text == "–"
    assert not list(speedup(FigureContext(view)))
