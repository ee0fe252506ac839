"""Files that a solver reads, writes or calls without their being the campaign's: each reaches the run, and is seen."""

import os
import sys

import pytest

from solverbench.api.check import run_trials
from solverbench.campaign.cells import make_setup
from solverbench.campaign.file.load import load_campaign
from solverbench.campaign.identity import CellKeys
from solverbench.errors import InputError
from solverbench_analysis.report.folder import Folder
from solverbench_worker.machine.devices import Devices
from solverbench_worker.slot.slot import Slot
from support.campaigns import Project


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    project = Project(tmp_path / "the campaign's", test=1)
    project.spec |= {"algorithms": {}, "analysis": {}}
    return project


@pytest.fixture(scope="module")
def slot():
    with Slot((min(os.sched_getaffinity(0)),)) as slot:
        yield slot


def load(project, **table):
    project.spec["algorithms"]["a"] = table or project.spec["algorithms"]["a"]
    return load_campaign(project.save())


def objective(campaign, slot):
    (trial,) = run_trials(campaign, slot, 60, Devices())
    assert trial.result.status == "ok", trial.result.detail
    return trial.result.objective


LAYOUTS = {
    "absolute word": ({}, "../data/n.txt", {"command": ["cat", "@/data/n.txt"]}),
    "absolute parameter": ({}, "../data/n.txt", {"command": "cat {f}", "params": {"f": "@/data/n.txt"}}),
    "parameter above": ({}, "../data/n.txt", {"command": "cat {f}", "params": {"f": "../data/n.txt"}}),
    "parameter in a path": ({}, "sets/x.ini", {"command": "cat sets/{f}.ini", "params": {"f": "x"}}),
    "variable": ({"s.sh": 'cat "$N"'}, "n.txt", {"command": "sh s.sh", "env": {"N": "n.txt"}}),
    "quoted": ({"s.sh": 'cat "my data/n.txt"'}, "my data/n.txt", {"command": "sh s.sh"}),
    "absolute in a script": ({"s.sh": "cat '@/n.txt'"}, "../n.txt", {"command": "sh s.sh"}),
    "above": ({"s.sh": "sh ../bin/t.sh", "../bin/t.sh": "cat ../n.txt"}, "../n.txt", {"command": "sh s.sh"}),
    "beside an installed script": (
        {"../bin/t.sh": 'cat "$(dirname "$0")/n.txt"'}, "../bin/n.txt", {"command": ["sh", "@/bin/t.sh"]},
    ),
    "joined": (
        {"m.py": "from pathlib import Path\ndef f(): return int((Path(__file__).parent / 'd' / 'n.txt').read_text())"},
        "d/n.txt", {"python": "m:f"},
    ),
}  # fmt: skip


@pytest.mark.parametrize(("files", "data", "table"), LAYOUTS.values(), ids=LAYOUTS)
def test_a_data_file_is_found_and_listed(project, slot, files, data, table):
    def placed(value):
        if isinstance(value, str):
            return value.replace("@", str(project.folder.parent))
        return {k: placed(v) for k, v in value.items()} if isinstance(value, dict) else [*map(placed, value)]

    for name, text in placed(files).items():
        project.write(name, text)
    project.write(data, "5\n")
    before = load(project, **placed(table))
    (trial,) = run_trials(before, slot, 60, Devices())
    assert trial.result.objective == 5
    assert (project.folder / data).resolve() in [(project.folder / path).resolve() for path in trial.reads]


@pytest.mark.parametrize(
    ("main", "text", "helper"),
    [
        ("../src/main.py", "import helper", "../src/helper.py"),
        ("main.py", "import sys; sys.path.insert(0, '@/src'); import helper", "../src/helper.py"),
        ("main.py", "import sys; sys.path.insert(0, 'lib'); import helper", "lib/helper.py"),
        ("main.py", "import sys; sys.path.insert(0, '../src'); import helper", "../src/helper.py"),
        ("main.py", "import importlib; importlib.import_module('helper')", "helper.py"),
        ("main.py", "import subprocess; subprocess.run(['my-solver'])", "../bin/my-solver"),
    ],
)
def test_code_that_a_script_reaches_is_found_and_listed(project, slot, monkeypatch, main, text, helper):
    root = project.folder.parent
    monkeypatch.setenv("PATH", str(root / "bin"), prepend=":")
    script = project.write(main, text.replace("@", str(root))).resolve()
    project.write(helper, f"#!{sys.executable} -S\nprint(5)", executable=True)
    env = {"PATH": f"{root / 'bin'}:/usr/bin:/bin"}
    before = load(project, command=[sys.executable, "-S", str(script)], env=env)
    (trial,) = run_trials(before, slot, 60, Devices())
    assert trial.result.objective == 5
    assert (project.folder / helper).resolve() in [(project.folder / path).resolve() for path in trial.reads]


@pytest.mark.parametrize("name", ["out.txt", "work/out.txt"])
def test_a_file_left_by_a_trial_by_hand_is_each_run_s_own(project, slot, name):
    project.write(name, "1\n")
    project.write("s.sh", f"[ ! -L work ] && [ ! -L {name} ] && echo 0 >> {name} && wc -l < {name}")
    assert objective(load(project, command="sh s.sh"), slot) == 2


@pytest.mark.parametrize("name", ["threads", "evaluations", "bound", "config_id"])
def test_a_parameter_outranks_the_placeholder_of_its_name(project, slot, name):
    assert objective(load(project, command=f"echo {{{name}}}", params={name: 4}), slot) == 4


@pytest.mark.parametrize(
    ("text", "message"), [("#!/bin/sh\r\n", "Windows line ends"), ("#!/no/such -e\n", "names /no/such,")]
)
def test_a_script_that_cannot_start_is_refused(project, text, message):
    project.write("s", text, executable=True)
    with pytest.raises(InputError, match=message):
        load(project, command="./s")


def test_a_script_for_another_python_is_not_refused(project):
    project.write("old.py", "print 1")
    assert "old.py" in load(project, command="cat old.py").plan.algorithms["a"].code.files


def test_a_wide_glob_takes_in_neither_the_results_nor_the_campaign_file(project):
    project.write("plot.py", "RESULTS = 'out/runs.csv'")
    before = load(project, command="./solver.sh", files="**").plan.hash
    Folder(project.folder / "out").write("tables/runs.csv", "x")
    Folder(project.folder / "out").write("runs.csv", "x")
    project.spec["name"] = "renamed"
    assert load(project).plan.hash == before


@pytest.mark.parametrize("text", ["test/i0.txt\n", "..\\test\\i0.txt\r\n"])
def test_a_list_may_name_instances_from_the_campaign_s_folder_or_as_windows_does(project, text):
    project.write("lists/all.txt", text)
    project.spec["instances"]["test"] = "lists/all.txt"
    assert [one.name for one in load(project, command="true").plan.instances] == ["i0"]
    for broken in (f"misspelt\n{text}", "moved/a.cnf\nmoved/b.cnf\n"):
        project.write("lists/all.txt", broken)
        with pytest.raises(InputError, match="line 1"):
            load(project)


@pytest.mark.parametrize(
    ("preset", "params"),
    [
        ("minisat", {"var-decay": 0.9, "luby": False}),
        ("cadical", {"restartint": 5, "elim": False}),
        ("picosat", {"i": 1, "n": True}),
        ("cryptominisat", {"restart": "geom", "sls": False}),
        ("cbc", {"cuts": False, "maxNodes": 50}),
        ("glpsol", {"cuts": True, "fpump": False, "tmlim": 50}),
    ],
)
def test_a_preset_writes_parameters_as_its_solver_expects(project, slot, preset, params):
    if preset in ("cbc", "glpsol"):
        project.write("test/a.lp", "Minimize\n obj: x\nSubject To\n c: 2 x >= 9\nGeneral\n x\nEnd\n")
    else:
        project.write("test/a.cnf", "p cnf 2 2\n1 2 0\n-1 0\n")
    project.spec |= {"instances": {"test": "test/a.*"}, "analysis": {"metric": "time"}}
    (trial,) = run_trials(load(project, preset=preset, params=params), slot, 60, Devices())
    assert trial.result.answer in ("SAT", "OPTIMAL") and next(iter(params)) in trial.command


def test_a_run_stopped_by_a_line_of_json_is_not_read_again_by_patterns_alone(project):
    project.spec["limits"] = {"evaluations": 10}

    def key(**more):
        plan = load(project, command="true", **more).plan
        identities = CellKeys(plan)
        identities.add(0, make_setup(plan, plan.variants("a")[0], "a"))
        return identities.key(0, 0, 1)

    assert key() != key(parse={"objective": "a (.*)"}) == key(parse={"objective": "b (.*)"})


def test_a_file_name_that_is_not_utf8_is_refused(project):
    project.write(os.fsdecode(b"test/caf\xe9.txt"), "3")
    with pytest.raises(InputError, match="is not UTF-8; rename it"):
        load(project, command="true")
