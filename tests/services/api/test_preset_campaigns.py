"""Presets and ambiguous output in whole campaigns, and what becomes of runs that another version has read."""

import re

import pytest

from solverbench.campaign.cells import Blocks, make_setup
from solverbench.campaign.file.load import load_campaign
from solverbench.errors import InputError
from solverbench_analysis.racing.settings import Variant
from solverbench_worker.reading import presets, reader
from solverbench_worker.reading.presets.preset import Preset
from support.campaigns import Project
from support.solvers import mps


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, test=1)
    del project.spec["analysis"]
    return project


@pytest.fixture
def earlier_release(monkeypatch):
    """Patch the presets through this, and undo it to upgrade."""
    with monkeypatch.context() as patch:
        patch.setattr(reader, "RULES_VERSION", 0)
        yield patch


def runs_made(project):
    return int(re.search(r"(\d+) run now", project.run("--slots", 1).stderr)[1])


def objectives(project):
    return {(run["algorithm"], run["instance"]): float(run["objective"]) for run in project.runs()}


def test_only_the_runs_that_were_started_wrongly_are_made_again(project, earlier_release):
    project.write("test/low.mps", mps())
    project.write("test/high.mps", mps("OBJSENSE\n    MAX"))
    project.spec["instances"] = {"test": "test/*.mps"}
    project.spec["algorithms"] = {
        "plain": {"preset": "cbc"},
        "set": {"preset": "cbc", "params": {"maxNodes": 5}},
    }
    cbc = type(presets.get("cbc"))
    earlier_release.setattr(cbc, "option", "--{name} {value}")
    earlier_release.setattr(cbc, "launch", Preset.launch)
    earlier_release.setattr(cbc, "complaint", lambda *_: None)
    assert runs_made(project) == 4 and set(objectives(project).values()) == {3}

    earlier_release.undo()
    assert runs_made(project) == 3
    assert objectives(project) == {
        (name, instance): value for name in ("plain", "set") for instance, value in (("low", 3), ("high", 9))
    }
    assert "No match" not in project.invoke("logs", "--algorithm", "set").stdout
    assert runs_made(project) == 0


def test_stored_output_is_read_again_and_no_run_is_repeated(project, earlier_release, caplog):
    project.write("runner", "#!/bin/sh\necho 42; echo 1.5\n", executable=True)
    project.spec["algorithms"] = {"a": {"command": "./runner {instance}", "preset": "irace"}}
    earlier_release.setattr(type(presets.get("irace")), "parse", {"objective": r"(\S+)\s*\Z"})
    assert runs_made(project) == 1 and objectives(project) == {("a", "i0"): 1.5}

    earlier_release.undo()
    project.invoke("report", "--no-figures")
    assert "since been corrected" in caplog.text
    assert runs_made(project) == 0 and objectives(project) == {("a", "i0"): 42}


def test_results_that_still_hold_are_left_as_they_are(project, earlier_release):
    project.run("--slots", 1)
    before = project.runs()
    earlier_release.undo()
    assert runs_made(project) == 0 and project.runs() == before


def test_ambiguous_output_stops_the_campaign_until_a_pattern_settles_it(project):
    project.write(
        "tour", f"#!/bin/sh\necho >> {project.calls_file}\nprintf '7542\\n1\\n3\\n2\\n'\n", executable=True
    )
    project.spec["algorithms"] = {"a": {"command": "./tour {instance}"}}
    assert "line 3, `3`" in project.run("--slots", 1, status=1).stderr
    project.spec["algorithms"]["a"]["parse"] = {"objective": r"\A(\S+)"}
    project.run("--slots", 1)
    assert objectives(project) == {("a", "i0"): 7542} and len(project.calls()) == 1


@pytest.mark.parametrize("name", ["highs", "scip", "glpsol"])
def test_the_files_that_a_preset_writes_make_no_run_stale(project, name):
    project.write("test/high.mps", mps("OBJSENSE\n    MAX"))
    project.spec |= {"instances": {"test": "test/*.mps"}, "algorithms": {"a": {"preset": name}}, "seeds": 2}
    assert (runs_made(project), runs_made(project)) == (2, 0)
    assert objectives(project) == {("a", "high"): 9}


def tuned(project, algorithm, tuning="tuning/*.txt"):
    project.write("tuning/t.txt", "5")
    project.spec["instances"]["tuning"] = tuning
    project.spec |= {"algorithms": {"a": algorithm}, "race": {"budget": 100}}
    return load_campaign(project.save()).plan


def test_a_space_is_written_in_the_preset_s_form(project):
    space = {
        "var-decay": {"real": [0.5, 0.99]},
        "luby": [True, False],
        "x": {"integer": [1, 5], "switch": "-grow="},
    }
    plan = tuned(project, {"preset": "minisat", "space": space})
    setup = make_setup(plan, Variant("a", "a", {"var-decay": 0.75, "luby": False, "x": 2}), "a")
    assert set(setup.switches) == {"-var-decay=0.75", "-no-luby", "-grow=2"}


def test_a_value_that_could_never_arrive_is_refused_before_any_run(project):
    with pytest.raises(InputError, match="algorithms.a.*cannot turn off primal"):
        tuned(project, {"preset": "glpsol", "space": {"primal": [True, False]}})


def test_a_file_with_several_extras_is_spread_over_a_race(project):
    project.write("tuning/u.txt", "6")
    project.write("all.list", "".join(f"tuning/{name}.txt {n}\n" for name in "tu" for n in range(10)))
    plan = tuned(project, project.algorithm("{x}", space={"x": {"integer": [1, 5]}}), {"list": "all.list"})
    assert len({plan.instances[index].path for index in Blocks(plan).instances[:10]}) == 2
