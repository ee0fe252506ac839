"""Races and tuning through `solverbench run`."""

import subprocess

from solverbench.campaign import entrants
from solverbench.campaign.file.load import load_campaign
from support.campaigns import SOLVERBENCH, Project, wait_for

# A repeatable cost with its optimum at x = 30, mode = b. Runs take unlike times, so they end out of order.
NOISY = """#!/bin/sh
echo "$(cat "$1") $2 $4 $6" >> "$CALLS"
noise=$(echo "$(cat "$1") $2 $4 $6" | cksum | cut -d' ' -f1)
sleep "0.0$((noise % 4))"
echo $((($4 - 30) * ($4 - 30) + noise % 40 + $([ "$6" = b ] && echo 0 || echo 200)))
"""
MISBEHAVING = """#!/bin/sh
case $2 in crash) exit 3 ;; nan) echo nan ;; chatty) echo warning >&2; echo 1 ;; *) echo 2 ;; esac
"""


def tuning_project(folder):
    project = Project(folder, test=6, tuning=5)
    project.write("noisy.sh", NOISY, executable=True)
    space = {"x": {"integer": [0, 100], "default": 90}, "mode": {"categorical": ["a", "b"], "default": "a"}}
    command = "./noisy.sh {instance} {seed} {params}"
    project.spec["algorithms"] = {
        "a": project.algorithm(0, command=command, space=space, compare_default=True)
    }
    project.spec["race"] = {"budget": 80}
    return project


def decisions(project, name="a"):
    race = project.report()["races"][name]
    return {key: race[key] for key in ("eliminations", "survivors", "winner", "runs_used", "steps")}


def test_tuning_decides_alike_on_one_slot_and_on_many_after_a_kill(tmp_path):
    one, many = tuning_project(tmp_path / "one"), tuning_project(tmp_path / "many")
    one.run("--slots", 1)
    words = ["--slots", "8", "--oversubscribe"]
    with subprocess.Popen([*SOLVERBENCH, "run", many.save(), *words], cwd=many.folder) as process:
        wait_for(lambda: len(many.calls()) >= 30)
        process.kill()
    many.run(*words)

    assert decisions(one) == decisions(many)
    race = many.report()["races"]["a"]
    assert race["winner"]["params"]["mode"] == "b" and abs(race["winner"]["params"]["x"] - 30) < 10
    tuning = [run for run in many.runs() if run["phase"] == "tuning"]
    assert sum(run["used"].lower() == "true" for run in tuning) == race["runs_used"] <= 80
    assert len(tuning) == race["runs_used"] + race["extra_runs"]
    assert one.report()["verdict"]["supported"] and "a[default]" in one.report()["average_ranks"]


def test_a_race_across_algorithms_outlasts_failures_and_keeps_the_control(tmp_path):
    project = Project(tmp_path, test=3, tuning=8)
    project.write("odd.sh", MISBEHAVING, executable=True)
    project.spec["algorithms"] = {
        "a": project.algorithm("{offset}", grid={"offset": [9, 3]}),
        "odd": {"command": "./odd.sh {instance} {how}", "grid": {"how": ["crash", "nan", "chatty", "plain"]}},
    }
    project.spec["race"] = {"scope": "all", "finalists": 1}
    done = project.run("--slots", 2, "--oversubscribe")

    race = project.report()["races"]["all"]
    assert race["finalists"] == ["odd[how=chatty]", "a[offset=3]"]
    assert race["eliminated"]["odd[how=crash]"] == race["eliminated"]["odd[how=nan]"] == 5
    assert "odd[how=crash] dropped after 5 blocks" in done.stderr
    assert {run["algorithm"] for run in project.runs() if run["phase"] == "test"} == {"a", "odd"}


def test_a_large_field_is_raced_to_its_end(tmp_path):
    project = Project(tmp_path, test=1, tuning=3)
    project.spec["algorithms"] = {
        "a": project.algorithm("{offset}", grid={"offset": list(range(100, 0, -1))})
    }
    project.spec["race"] = {"first_test": 2}
    project.run("--slots", 2, "--oversubscribe")
    race = project.report()["races"]["a"]
    assert (race["survivors"], race["runs_used"]) == (["a[offset=1]"], 200)


def test_a_space_that_is_tuned_for_time_is_capped_only_on_request(tmp_path):
    project = Project(tmp_path, test=1, tuning=3)
    project.write("nap.sh", '#!/bin/sh\nexec sleep "$2"\n', executable=True)
    space = {"seconds": {"categorical": [0, 20], "default": 0}}
    project.spec |= {
        "algorithms": {"a": {"command": "./nap.sh {instance} {seconds}", "space": space}},
        "limits": {"time": 60},
        "analysis": {"metric": "time"},
        "race": {"budget": 30, "capping": True},
    }
    project.run("--slots", 2, "--oversubscribe")
    race = project.report()["races"]["a"]
    assert race["capping"] and race["winner"]["params"] == {"seconds": 0}
    assert {run["status"] for run in project.runs() if run["algorithm"] == "a[seconds=20]"} == {"capped"}

    del project.spec["race"]["capping"]
    assert not entrants.race_settings(load_campaign(project.folder / project.save()).plan).capping


def test_capping_stops_slow_runs_and_never_passes_them_off_as_whole(tmp_path):
    project = Project(tmp_path, test=1, tuning=2)
    project.write("nap.sh", '#!/bin/sh\nexec sleep "$2"\n', executable=True)
    project.spec |= {
        "algorithms": {"a": {"command": "./nap.sh {instance} {seconds}", "grid": {"seconds": [0, 3]}}},
        "analysis": {"metric": "time"},
        "race": {"capping": True},
    }
    project.run("--slots", 2, "--oversubscribe")
    slow = [run for run in project.runs() if run["algorithm"] == "a[seconds=3]"]
    assert "capped" in {run["status"] for run in slow}
    assert project.report()["races"]["a"]["winner"]["params"] == {"seconds": 0}

    project.spec["race"] = {"capping": False}
    project.run("--slots", 2, "--oversubscribe")
    slow = [
        run for run in project.runs() if run["algorithm"] == "a[seconds=3]" and run["used"].lower() == "true"
    ]
    assert [(run["status"], float(run["wall_time"]) >= 3) for run in slow] == [("ok", True)] * 2
