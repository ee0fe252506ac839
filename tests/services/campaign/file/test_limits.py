import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import solverbench
from solverbench.api import loading
from solverbench.campaign import entrants
from solverbench.campaign.cells import Blocks, make_setup
from solverbench.campaign.file.formulas import Formula
from solverbench.campaign.identity import CellKeys
from solverbench.errors import InputError
from solverbench_analysis import TableOptions, analyze, read_study
from support.campaigns import Project

FEATURES = "instance,n,kind\ni0,100,small\ni1,200,small\ni2,1000,large\n"


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, test=3)
    project.write("features.csv", FEATURES)
    project.spec["instances"]["features"] = "features.csv"
    return project


def plan_with(project, **limits):
    project.spec["limits"] = limits
    return loading.load(project.save()).plan


def keys_of(plan, algorithm="a"):
    keys = CellKeys(plan)
    keys.add(1, make_setup(plan, plan.variants(algorithm)[0], algorithm))
    return {one.name: keys.key(1, index, 1) for index, one in enumerate(plan.instances)}


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("time", "0.24 * n", [24, 48, 240]),
        ("time", "1m + 10ms * n", [61, 62, 70]),
        ("cpu_time", "min(n^2 / 1e3, 10 min)", [10, 40, 600]),
        ("time", "600 if kind == 'large' else 2 * 30", [60, 60, 600]),
        ("evaluations", "0.29 * n", [29, 58, 290]),
        ("evaluations", "n / 3", [33, 66, 333]),
        ("memory", "100MB + 1MiB * n / 100", [10**8 + 2**20 * k for k in (1, 2, 10)]),
    ],
)
def test_each_instance_has_its_own_limit(project, key, text, expected):
    plan = plan_with(project, **{key: text})
    by_name = sorted(plan.instances, key=lambda one: one.name)
    assert [getattr(plan.limits_of(one), key) for one in by_name] == expected
    assert type(plan).model_validate_json(plan.model_dump_json()).hash == plan.hash


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"time": "0.24 * N"}, 'limits.time: "0.24 * N" uses "N", which is no feature'),
        ({"time": "n - 100"}, 'limits.time: "n - 100" gives no limit for i0: 0 is not a time'),
        ({"time": "1 / (n - 200)^2"}, "for i1: it divides by zero"),
        ({"time": "n * kind"}, "is not a number"),
        ({"time": "n ^ n ^ n"}, "too large"),
        ({"time": "sqrt(-n)"}, "gives no limit"),
        ({"time": "sqrt(n, 2)"}, "wrong number of arguments"),
        ({"time": "0.24 n +"}, "is not a duration"),
        ({"time": "len(kind)"}, "an expression has only"),
        ({"time": "n.real"}, "an expression has only"),
        ({"memory": "2 * n"}, "give a unit"),
        ({"evaluations": "n / 150"}, "for i0: 0.666667 is not 1 or more"),
    ],
)
def test_an_expression_without_a_usable_value_is_refused(project, limits, message):
    with pytest.raises(InputError, match=re.escape(message)):
        plan_with(project, **limits)


def test_an_instance_without_the_feature_is_named(project):
    project.write("features.csv", FEATURES.replace("200", ""))
    with pytest.raises(InputError, match='needs the feature "n", and instances.features has none for i1'):
        plan_with(project, time="n")
    project.spec["algorithms"]["a"]["command"] += " {n}"
    with pytest.raises(InputError, match=r"algorithms\.a: command: .* has none for i1"):
        plan_with(project, time=1)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"n09+-*/^%(),. '", "min", "log", " if ", " else ", "<", "1e308", "s"])))
def test_any_text_gives_a_number_or_a_cause(parts):
    try:
        value = Formula("".join(parts), {"s": 1}).value({"n": 3.0})
    except (ValueError, KeyError) as error:
        assert str(error)
    else:
        assert isinstance(value, float)


def test_a_key_holds_the_value_of_its_own_limit(project):
    varied, fixed = plan_with(project, time="0.24 * n"), plan_with(project, time=48)
    assert {name for name, key in keys_of(varied).items() if key == keys_of(fixed)[name]} == {"i1"}
    assert plan_with(project, time="0 * n + 48").hash == fixed.hash != varied.hash


def test_a_feature_is_in_a_key_only_where_it_reaches_the_program(project):
    project.spec["algorithms"]["a"]["command"] += " {n}"
    before = plan_with(project, time=1)
    project.write("features.csv", FEATURES.replace("200", "201").replace("large", "huge"))
    after = plan_with(project, time=1)
    assert {name for name, key in keys_of(after).items() if key != keys_of(before)[name]} == {"i1"}
    assert keys_of(after, "b") == keys_of(before, "b")


def test_runs_get_their_limits_and_features_and_are_scored_by_them(project):
    project.write("told.sh", '#!/bin/sh\n[ "$2" = 1000 ] && exit 3\necho $(($1 + $2))\n', executable=True)
    project.write("f.py", "def solve(n, time_limit, kind='mine'):\n    return n + time_limit + len(kind)\n")
    project.spec |= {
        "limits": {"time": "0.24 * n"},
        "algorithms": {"a": {"command": "./told.sh {time_limit} {n}"}, "b": {"python": "f:solve"}},
        "analysis": {"metric": "time"},
    }
    results = solverbench.run(project.save(), store=project.folder / "store", slots=1)
    runs = results.runs.set_index(["algorithm", "instance"]).sort_index()
    assert runs["time_limit"].tolist() == [24, 48, 240] * 2
    assert runs["objective"].fillna(0).tolist() == [124, 248, 0, 128, 252, 1244]
    assert results.analysis.scores.matrix.loc["i2", "a"] == 2400

    table = results.runs.assign(
        status=results.runs["status"].where(results.runs["instance"] != "i0", "timeout")
    )
    table.to_csv(project.folder / "runs.csv", index=False)
    for metric in ("time", "cpu_time"):
        again = analyze(read_study(project.folder / "runs.csv", TableOptions(metric=metric))).scores.matrix
        assert again.loc[["i0", "i2"], "a"].tolist() == [240, 2400]
        assert not math.isclose(again.loc["i1", "a"], 480)


def test_a_validator_is_given_features_and_judges_again_when_one_changes(project):
    project.write("v.py", "def check(n):\n    return n != 201\n")
    project.spec["validator"] = {"python": "v:check"}
    project.run("--oversubscribe", "--slots", 1)
    assert {run["status"] for run in project.runs()} == {"ok"}
    project.write("features.csv", FEATURES.replace("200", "201"))
    project.run("--oversubscribe", "--slots", 1)
    assert {run["instance"] for run in project.runs() if run["status"] == "invalid"} == {"i1"}
    assert len(project.calls()) == 6


def test_aslib_has_no_place_for_times_under_several_limits(project):
    project.spec |= {"limits": {"time": "n"}, "analysis": {"metric": "time"}}
    project.run("--oversubscribe", "--slots", 1)
    assert "one time limit" in project.invoke("export", "--format", "aslib", "--out", "x", status=2).stderr


def test_a_race_knows_the_limit_of_each_of_its_blocks(tmp_path):
    project = Project(tmp_path, test=1, tuning=5, seeds=2)
    project.write("features.csv", "instance,n\ni0,900\n" + "".join(f"t{n},{100 + n}\n" for n in range(5)))
    project.spec["instances"]["features"] = "features.csv"
    project.spec["algorithms"]["b"] = project.algorithm("{offset}", grid={"offset": [1, 2]})
    project.spec |= {"race": {"capping": True}, "analysis": {"metric": "time"}}
    plan = plan_with(project, time="n")
    settings, blocks = entrants.race_settings(plan), Blocks(plan)
    own = [plan.instances[blocks[block][0]].features["n"] for block in range(10)]
    assert [settings.cutoff_on(block) for block in range(10)] == own and settings.cutoff == 104
    project.run("--oversubscribe", "--slots", 1)
    assert {float(run["time_limit"]) for run in project.runs()} == {*own, 900}
