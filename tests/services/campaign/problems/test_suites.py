"""Selecting problems from the suites of COCO, ioh and D2MTOLab, and what suits their algorithms."""

import importlib.util

import pytest

from solverbench.campaign import identity
from solverbench.campaign.file.load import load_campaign
from solverbench.campaign.file.spec import ProblemSection
from solverbench.campaign.problems import suites
from solverbench.errors import InputError
from support.problems import write_campaign


def plan(folder, table, algorithm="scipy:nelder_mead", **changes):
    changes = {"analysis": {"metric": "rank"}} | changes
    algorithms = {"a": {"library": algorithm}}
    return load_campaign(write_campaign(folder, problems={"p": table}, algorithms=algorithms, **changes)).plan


def test_what_is_not_selected_is_the_whole_suite():
    grid = suites.select("coco", "bbob", ProblemSection(grid={"dimension": [2, "5"]})).grid
    assert grid == {
        "function": [*range(1, 25)],
        "dimension": [2, 5],
        "instance": [*range(1, 6), *range(71, 81)],
    }
    assert len(suites.select("ioh", "bbob", ProblemSection()).grid["function"]) == 24
    assert "CF6" not in suites.select("ddmtolab", "cf", ProblemSection()).grid["name"]


@pytest.mark.parametrize("library", ["coco:bbob", "ioh:bbob"])
def test_a_problem_of_bbob_has_its_features_which_change_no_hash(tmp_path, library):
    made = plan(
        tmp_path, {"library": library, "grid": {"function": "9-10", "dimension": 2, "instance": "1, 3"}}
    )
    protocol = made.protocol()
    assert protocol.instances[:3] == ("bbob-f9[instance=1]", "bbob-f9[instance=3]", "bbob-f10[instance=1]")
    features = {"function": "f10", "instance": "i3", "group": "ill-conditioned", "dimension": 2}
    assert protocol.features["bbob-f10[instance=3]"] == features and len(protocol.best_known) == 4
    bare = [
        one.model_copy(update={"problem": one.problem.model_copy(update={"labels": {}})})
        for one in made.instances
    ]
    assert identity.of_plan(made.model_copy(update={"instances": tuple(bare)})) == identity.of_plan(made)


def test_only_runs_that_met_an_equality_are_not_those_of_the_first_release(tmp_path):
    codes = [
        plan(tmp_path, {"library": name}, "scipy:slsqp").algorithms["a"].code
        for name in ("pymoo:g6", "pymoo:g13")
    ]
    assert codes[0].harness == {"harness": 1, "scipy algorithms": 1} != codes[1].harness


CEC17 = {"library": "ddmtolab:cec17_mtso_10d", "params": {"name": "p1"}, "similarity": 0}
REFUSALS = {
    'no suite "bbob-mixedint".*"bbob-mixint"': ({"library": "coco:bbob-mixedint"},),
    "bbob-noisy cannot be used: its noise": ({"library": "coco:bbob-noisy"},),
    "no function 25; it has 1 to 24": ({"library": "coco:bbob", "grid": {"function": "20-25"}},),
    "no dimension 7; it has 2, 3, 5": ({"library": "coco:bbob", "params": {"dimension": 7}},),
    'no argument "dimensions".*"dimension"': ({"library": "coco:bbob", "grid": {"dimensions": [2]}},),
    '"5-1" must rise': ({"library": "coco:bbob", "grid": {"instance": "5-1"}},),
    "more problems than the limit": ({"library": "coco:bbob", "grid": {"instance": "1-9999"}},),
    '"cocoa" is not a library.*"coco"': ({"library": "cocoa:bbob"},),
    'no problem "rastrigen".*"rastrigin"': ({"library": "pymoo:rastrigen"},),
    'no suite "cec17mtso".*"cec17_mtso"': ({"library": "ddmtolab:cec17mtso"},),
    'no problem "ZDT7"': ({"library": "ddmtolab:zdt", "params": {"name": "ZDT7"}},),
    "CF6 of cf cannot be used": ({"library": "ddmtolab:cf", "params": {"name": "CF6"}},),
    'no argument "n"; it takes D': ({"library": "ddmtolab:zdt", "params": {"n": 3}},),
    'MFAE" is unknown.*"ddmtolab:MFEA"': (CEC17, "ddmtolab:MFAE"),
    "EEI_BO cannot be used": (CEC17, "ddmtolab:eei-bo"),
    "NSGA_II is for several objectives": (CEC17, "ddmtolab:NSGA-II"),
    "G_MFEA chooses which task.*limits.pooled": (CEC17, "ddmtolab:G_MFEA"),
    "MFEA is for several tasks": ({"python": "tasks:bowl"}, "ddmtolab:MFEA"),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_what_cannot_work_is_refused_beforehand(tmp_path, message):
    with pytest.raises(InputError, match=message):
        plan(tmp_path, *REFUSALS[message])


@pytest.mark.parametrize(("library", "extra"), [("coco:bbob", "problems"), ("ddmtolab:zdt", "ddmtolab")])
def test_a_missing_extra_is_named(tmp_path, monkeypatch, library, extra):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=rf'not installed; install it with pip install ".\[{extra}\]"'):
        plan(tmp_path, {"library": library})
