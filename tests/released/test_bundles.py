"""A bundle that 0.1.0 wrote gives the same report, and can be run again."""

import csv
import json

import pytest

from released.stores import (
    FINISHED,
    ON_FUNCTIONS,
    RELEASE,
    assert_holds,
    assert_same_findings,
    has_recorded_packages,
    member,
    recorded,
)
from support.campaigns import Project

pytestmark = pytest.mark.parametrize("name", FINISHED)


def test_a_bundle_opens_whole(name, tmp_path):
    project, bundle = Project(tmp_path, test=0), RELEASE / f"{name}.zip"
    then = recorded("sqlite")["ends"][name]

    project.invoke("report", bundle, "--out", "out")
    assert_holds(project.runs(), then["runs"])
    assert_same_findings(project.report(), then["report"])
    assert project.report()["mode"] == "confirmatory"
    plan_hash = member(bundle, "record.json")["plan_hash"]
    assert plan_hash[:12] in (tmp_path / "out" / "report.html").read_text()

    project.invoke("export", bundle, "--out", "runs.csv")
    with (tmp_path / "runs.csv").open(newline="") as file:
        assert_holds(list(csv.DictReader(file)), then["runs"])


def test_a_bundle_is_reproduced(name, tmp_path):
    done = Project(tmp_path, test=0).invoke(
        "reproduce", RELEASE / f"{name}.zip", "--all", "--slots", 1, "--json"
    )
    found = json.loads(done.stdout)
    tested = [run for run in recorded("sqlite")["ends"][name]["runs"] if run["phase"] == "test"]
    assert found["runs"] == found["of"] == len(tested)

    if name in ON_FUNCTIONS and not has_recorded_packages():
        # Another pymoo or NumPy may draw other numbers. The user's own walk does not depend on them.
        assert found["programs"]
        assert found["same"] >= sum(run["algorithm"] == "walk" for run in tested)
    else:
        assert (found["same"], found["results"], found["programs"]) == (len(tested), [], [])
