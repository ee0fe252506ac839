"""The tables of measures, worked out again from runs.csv with nothing but the standard library."""

import csv
import io
import math
from dataclasses import replace
from statistics import fmean

import numpy as np
import openpyxl
import pandas as pd
import pytest

from solverbench_analysis.analysis.pipeline import analyze
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.report.formats.csv_files import runs_csv
from solverbench_analysis.report.formats.page import page
from solverbench_analysis.report.formats.paper import table_files
from solverbench_analysis.report.view import View
from solverbench_analysis.study.study import Study, Style

LIMITS = {f"i{n}": 10.0 * (n + 1) for n in range(6)}
KNOWN = dict.fromkeys(LIMITS, 100.0)
CLASSES = {name: "odd" if n % 2 else "even" for n, name in enumerate(LIMITS)}


def study(metric, measures):
    rng, rows = np.random.default_rng(1), []
    for algorithm in "ab":
        for instance, limit in LIMITS.items():
            for seed in (1, 2, 3):
                status = str(rng.choice(["ok", "ok", "ok", "timeout", "crash"]))
                status = "crash" if (algorithm, instance) == ("b", "i0") else status
                time = limit if status == "timeout" else rng.uniform(0, limit)
                rows.append(
                    {"algorithm": algorithm, "instance": instance, "seed": seed, "status": status}
                    | {"objective": rng.uniform(100, 120), "wall_time": time, "cpu_time": 0.9 * time}
                    | {"peak_memory": rng.integers(10**6, 10**7), "nodes": rng.integers(10**4)}
                    | {"time_limit": limit}
                )
    features = {name: {"kind": kind} for name, kind in CLASSES.items()}
    protocol = Protocol(metric, sense="minimize", cutoffs=LIMITS, best_known=KNOWN, features=features)
    return Study(pd.DataFrame(rows), protocol, style=Style(measures=measures))


def report(of):
    files = dict(table_files(View(of, analyze(of)))) | {"runs.csv": runs_csv(of.runs)}
    return files, lambda name: list(csv.DictReader(io.StringIO(files[name])))


def sgm(values, shift):
    return math.exp(fmean(math.log(value + shift) for value in values)) - shift


def as_it_stands(column):
    return lambda run: None if run["status"] == "crash" else float(run[column])


def gap(run):
    return None if run["status"] == "crash" else float(run["objective"]) - 100


def charged(factor):
    return lambda run: float(run["cpu_time"]) if run["status"] == "ok" else factor * float(run["time_limit"])


def if_ok(run):
    return float(run["peak_memory"]) if run["status"] == "ok" else None


# title -> a run's value, the statistic over seeds, and that over instances
SHARED = {
    "Gap to the best known (%), best": (gap, min, fmean),
    "Gap to the best known (%), mean": (gap, fmean, fmean),
    "nodes, mean": (as_it_stands("nodes"), fmean, fmean),
    "nodes, SGM": (as_it_stands("nodes"), *[lambda values: sgm(values, 100)] * 2),
}
EXPECTED = {
    "gap": {
        "CPU time (s), mean": (as_it_stands("cpu_time"), fmean, fmean),
        "CPU time (s), SGM": (as_it_stands("cpu_time"), *[lambda values: sgm(values, 10)] * 2),
        "Peak memory (bytes), mean": (as_it_stands("peak_memory"), fmean, fmean),
    },
    "time": {
        "PAR10 CPU time (s), mean": (charged(10), fmean, fmean),
        "CPU time (s), SGM": (charged(1), *[lambda values: sgm(values, 10)] * 2),
        "Peak memory (bytes), mean": (if_ok, fmean, fmean),
    },
}


@pytest.mark.parametrize("metric", EXPECTED)
def test_every_cell_follows_from_the_runs(metric):
    _, read = report(study(metric, ("gap", "cpu_time", "nodes", "peak_memory")))
    rows = [*read("measures.csv"), *read("measures-classes-1.csv"), *read("measures-instances.csv")]
    assert len(rows) == 2 + 4 + 12
    for row in rows:
        instances = [
            i for i in LIMITS if row.get("Instance", i) == i and row.get("kind") in (None, CLASSES[i])
        ]
        runs = [
            r for r in read("runs.csv") if r["algorithm"] == row["Algorithm"] and r["instance"] in instances
        ]
        statuses = [run["status"] for run in runs]
        assert float(row["Runs"]) == len(runs)
        assert (float(row["Stopped"]), float(row["Broken"])) == (
            statuses.count("timeout"),
            statuses.count("crash"),
        )
        if metric == "time":
            assert float(row["Solved"]) == pytest.approx(
                statuses.count("ok") / (1 if "Instance" in row else 3)
            )
        for title, (value, over_seeds, over_instances) in (SHARED | EXPECTED[metric]).items():
            if "SGM" in title and "Instance" in row:
                continue
            counted = [run for run in runs if value(run) is not None]
            cells = [[value(run) for run in counted if run["instance"] == i] for i in instances]
            if counted:
                expected = over_instances([over_seeds(cell) for cell in cells if cell])
                assert float(row[title]) == pytest.approx(expected), (title, row)
            stopped = (
                0 if metric == "time" and "CPU" in title else sum(r["status"] == "timeout" for r in counted)
            )
            notes = [f"{sign}{n}" for sign, n in (("†", len(runs) - len(counted)), ("‡", stopped)) if n]
            assert row.get(f"{title}: note", "") == " ".join(notes), (title, row)


def test_measures_reach_every_format_and_change_no_verdict():
    measured = study("time", ("sgm", "solved", "nodes", "ndoes", "status"))
    files, _ = report(measured)
    assert "nodes, mean" in files["measures.tex"] and "only the PAR10 time is tested" in files["measures.md"]
    assert r"\ddag" in files["measures.tex"] and "U+" not in files["measures.tex"]
    assert "is not shown: no run reported it" in files["measures.md"]
    assert "Measures per instance" in openpyxl.load_workbook(io.BytesIO(files["results.xlsx"])).sheetnames
    assert "nodes, SGM" in page(View(measured, analyze(measured)), [])
    assert analyze(measured).to_json() == analyze(replace(measured, style=Style())).to_json()
