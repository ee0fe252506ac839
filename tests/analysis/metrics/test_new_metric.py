"""A metric that is defined in one place works everywhere."""

import json

import numpy as np
import pandas as pd
import pytest

from solverbench_analysis import TableOptions, analyze, compare, read_study, write_report
from solverbench_analysis.metrics import BUILTIN
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.scoring.race_costs import run_costs


class WorstSquare(Metric):
    needs_sense = True
    derived = True
    always_pools_seeds = True
    aggregate_is_mean = False

    def score(self, runs):
        return runs.scored(runs.values() ** 2)

    def collapse(self, seeds):
        return seeds.statistic("max")

    def aggregate(self, instances):
        return float(np.median(instances))

    def seeds_sentence(self, runs):
        return f"The worst of {runs} counts."


@pytest.fixture(autouse=True)
def listed(monkeypatch):
    monkeypatch.setitem(BUILTIN, "worst_square", WorstSquare("worst_square", "worst square"))


@pytest.fixture
def runs():
    rows = [
        (name, f"i{instance}", seed, offset + instance + seed)
        for name, offset in (("a", 0), ("b", 2))
        for instance in range(9)
        for seed in range(2)
    ]
    return pd.DataFrame(rows, columns=["algorithm", "instance", "seed", "objective"])


def test_it_gets_a_full_report(runs, tmp_path):
    analysis = compare(runs, metric="worst_square", sense="minimize", control="a")
    write_report(analysis.study, analysis, tmp_path)

    report = json.loads((tmp_path / "report.json").read_text())
    assert report["label"] == "worst square"
    assert report["verdict"]["supported"]
    assert report["summary"]["a"]["aggregate"] == 5**2
    assert report["pairs"][0]["aggregate_difference"] == 5**2 - 7**2
    assert "The worst of 2 runs counts." in (tmp_path / "report.html").read_text()
    assert list((tmp_path / "figures").glob("*.pdf"))


def test_a_table_and_a_race_can_use_it(runs, tmp_path):
    runs.to_csv(tmp_path / "runs.csv", index=False)
    study = read_study(tmp_path / "runs.csv", TableOptions(metric="worst_square", direction="minimize"))

    assert analyze(study).scores.matrix.loc["i2"].tolist() == [3**2, 5**2]
    assert run_costs(runs, study.protocol).tolist() == (runs["objective"] ** 2).tolist()
