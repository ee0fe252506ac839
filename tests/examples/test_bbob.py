"""The BBOB demo, on two functions at a small budget."""

import json
import tomllib

import pandas as pd
import tomli_w

from solverbench.api import demos
from support.campaigns import solverbench


def test_a_functions_instances_are_one_unit_of_the_claim(tmp_path):
    file = demos.prepare("bbob", tmp_path).file
    assert len(file.read_text().splitlines()) <= 15
    spec = tomllib.loads(file.read_text())
    spec["problems"]["bbob"]["grid"] = {"function": [1, 8], "dimension": [2], "instance": "1-2"}
    spec["limits"]["evaluations"] = "100 * dimension"
    del spec["algorithms"]["cma_es"]
    file.write_text(tomli_w.dumps(spec))
    solverbench("run", file, "--out", "out", "--slots", 1, "--no-figures", cwd=tmp_path)
    runs = pd.read_csv(tmp_path / "out" / "runs.csv")
    report = json.loads((tmp_path / "out" / "report.json").read_text())
    assert (runs["instance"].nunique(), report["n_instances"]) == (4, 2)
    assert set(runs["status"]) == {"ok"} and runs["evaluations"].min() < runs["evaluations"].max() == 200
