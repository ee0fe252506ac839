"""The examples that use D2MTOLab, on fewer problems and at smaller budgets."""

import json
import tomllib

import pandas as pd
import tomli_w

from solverbench.api import demos
from support.campaigns import solverbench


def run(folder, name, edit):
    file = demos.prepare(name, folder).file
    spec = tomllib.loads(file.read_text())
    edit(spec)
    file.write_text(tomli_w.dumps(spec))
    solverbench("run", file, "--out", "out", "--slots", 1, "--no-figures", cwd=folder)
    runs = pd.read_csv(folder / "out" / "runs.csv")
    assert set(runs["status"]) == {"ok"}
    return runs, json.loads((folder / "out" / "report.json").read_text())


def test_mfea_on_cec17_is_tuned_under_a_pooled_budget(tmp_path):
    def edit(spec):
        suite = spec["problems"]["cec17"]
        spec["problems"] = {
            "tuning": suite | {"grid": {"name": ["P2", "P3"]}, "phase": "tuning"},
            "test": suite | {"params": {"name": "P1"}},
        }
        spec |= {"seeds": [1], "limits": {"evaluations": 800, "pooled": True}, "race": {}}
        spec["algorithms"]["MFEA"] |= {"params": {"n": 20}, "grid": {"rmp": [0.3, 0.9]}}
        spec["algorithms"]["GA"] = {"library": "ddmtolab:G_MFEA", "params": {"n": 20}}  # which pools
        del spec["algorithms"]["EMEA"]

    runs, report = run(tmp_path, "cec17-mtso", edit)
    assert report["races"]["MFEA"]["winner"]["params"]["rmp"] in (0.3, 0.9)
    assert set(runs["evaluations"]) == set(runs["evaluations[T1]"] + runs["evaluations[T2]"]) == {800}
    assert runs.loc[runs["algorithm"] == "GA", "evaluations[T1]"].item() != 400


def test_the_bayesian_optimiser_is_tuned(tmp_path):
    def edit(spec):
        spec["problems"]["tuning"]["grid"]["name"] = ["P1"]
        spec["problems"]["test"]["grid"]["name"] = ["P4"]
        spec |= {"seeds": 1, "limits": {"evaluations": 5}}
        spec["algorithms"] = {"together": spec["algorithms"]["together"] | {"params": {"first": 3}}}
        del spec["report"]

    runs, report = run(tmp_path, "multitask-bayes", edit)
    assert set(runs["evaluations[T1]"]) == set(runs["evaluations[T2]"]) == {5}
    assert report["races"]["together"]["winner"]["params"]["optimism"] in (0.5, 2.0)
