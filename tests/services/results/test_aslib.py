"""The export against ASlib's format specification."""

import pandas as pd
import pytest
import yaml

from solverbench.results.aslib import write_aslib
from solverbench_analysis import Protocol, Study, analyze, read_study

RUNS = pd.DataFrame(
    {
        "algorithm": ["a", "b"] * 4,
        "instance": ["p"] * 4 + ["q r"] * 4,
        "seed": [70, 70, 9, 9, 55, 55, 300, 300],
        "status": ["ok"] * 6 + ["timeout", "crash"],
        "wall_time": [0.1, 0.2, 0.3, 0.4, 0.1, 0.2, 0.51, None],
        "run": range(8),
    }
)


@pytest.fixture
def scenario(tmp_path):
    protocol = Protocol(metric="time", cutoff=0.5, features={"p": {"n": 3.0}})
    (tmp_path / "my runs").mkdir()
    write_aslib(tmp_path / "my runs", analyze(Study(RUNS, protocol)))
    return tmp_path / "my runs"


def test_the_files_meet_the_specification(scenario):
    description = yaml.safe_load((scenario / "description.txt").read_text())
    assert (description["scenario_id"], repr(description["algorithm_cutoff_time"])) == ("my_runs", "1")
    assert "Missing values (?)" in (scenario / "readme.txt").read_text()
    lines = {path.stem: path.read_text().splitlines() for path in scenario.glob("*.arff")}
    assert {text[0] for text in lines.values()} == {f"@RELATION {name.upper()}_my_runs" for name in lines}
    assert "'q r',2,b,?,crash" in lines["algorithm_runs"]
    assert (lines["feature_values"][-1], lines["feature_runstatus"][-1]) == ("'q r',1,?", "'q r',1,other")


def test_a_cutoff_that_is_not_whole_reads_back(scenario):
    assert analyze(read_study(scenario)).summary["mean"].to_dict() == pytest.approx({"a": 1.375, "b": 1.45})
