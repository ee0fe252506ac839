"""Campaigns in which a claim or a race could be won by accident."""

import json

from solverbench.campaign.file.load import load_campaign
from support.campaigns import Project
from support.problems import invoke, write_campaign

# The honest mode takes longer, and gives a solution. The liar has its own word for "there is none".
PLANNER = """#!/bin/sh
if [ "$2" = liar ]; then echo "result: no plan"; else sleep 0.05; echo 1 > "$3"; echo "result: plan"; fi
"""
SEARCH = """#!/bin/sh
echo "{\\"nodes\\": $((10 - $2)), \\"objective\\": $2}"
[ "$2" = 9 ] && while :; do :; done
exit 0
"""
TASKS = "def pair(k): return [dict(evaluate=lambda x, s=s: s * x[0], bounds=[(0, 1 + k)]) for s in (21, 1e9)]"
POINT = "def at(tasks, first, second): tasks[0]([first]); tasks[1]([second])"


def analysed(project, *words):
    return json.loads(project.invoke("analyze", "out/runs.csv", "--json", *words).stdout)


def test_a_false_answer_loses_the_race_and_the_test_and_runs_csv_knows_it(tmp_path):
    project = Project(tmp_path, tuning=5)
    project.write("plan.sh", PLANNER, executable=True)
    planner = {
        "command": "./plan.sh {instance} {mode} {solution}",
        "parse": {"answer": "result: (.*)"},
        "answers": {"No plan": "infeasible", "plan": "FEASIBLE"},
    }
    project.spec |= {
        "algorithms": {
            "a": planner | {"params": {"mode": "liar"}},
            "b": planner | {"grid": {"mode": ["liar", "honest"]}},
        },
        "validator": {"command": "cat {solution}"},
        "race": {},
        "analysis": {"metric": "time", "control": "a", "mode": "exploratory"},
    }
    project.run()
    report = project.report()
    assert report["races"]["b"]["winner"]["params"] == {"mode": "honest"}
    assert report["verdict"]["outcome"] == "worse" and report["statuses"]["a"]["invalid"] == 6
    again = analysed(project, "--metric", "time", "--cutoff", 60, "--control", "a")
    assert again["verdict"] == report["verdict"]
    assert (again["mode"], again["exploratory"]) == ("exploratory", report["exploratory"])


def search_project(folder, levels):
    project = Project(folder, tuning=5)
    project.write("search.sh", SEARCH, executable=True)
    project.spec["algorithms"] = {
        "a": {"command": "./search.sh {instance} {level}", "grid": {"level": levels}}
    }
    project.spec["race"] = {"first_test": 2}
    return project


def test_a_race_stops_to_ask_whether_a_stopped_run_counts(tmp_path):
    project = search_project(tmp_path, [1, 9])
    project.spec["limits"] = {"cpu_time": 0.1, "grace": 0.05}
    project.spec["analysis"] = {"metric": "nodes", "direction": "minimize"}
    assert "analysis.anytime = true" in project.invoke("check", project.save(), "--no-trials").output
    assert "analysis.anytime = true" in project.run(status=1).output
    project.spec["analysis"]["anytime"] = False
    project.run()
    assert project.report()["races"]["a"]["winner"]["params"] == {"level": 1}


def test_a_race_by_its_own_metric_ignores_the_analysiss(tmp_path):
    project = search_project(tmp_path, [1, 2])
    project.spec["race"] |= {"metric": "nodes", "direction": "minimize"}
    for analysis in ({}, {"metric": "never_printed", "direction": "minimize"}):
        project.spec |= {"analysis": analysis, "stop_early": False}
        project.run()
        assert project.report()["races"]["a"]["winner"]["params"] == {"level": 2}
    del project.spec["race"]["direction"]
    assert "race.direction:" in project.run(status=2).output


def test_a_preset_declares_its_measures(tmp_path):
    project = Project(tmp_path)
    project.spec["algorithms"] = {"a": {"preset": "cbc", "command": "./solver.sh {instance}"}}
    declared = {}
    for metric in ("nodes", "bound", "other"):
        project.spec["analysis"] = {"metric": metric, "direction": "minimize"}
        declared[metric] = load_campaign(project.save()).plan.protocol().anytime
    assert declared == {"nodes": False, "bound": True, "other": None}


def test_one_large_task_decides_nothing(tmp_path):
    (tmp_path / "p.py").write_text(TASKS)
    (tmp_path / "a.py").write_text(POINT)
    points = {"transfer": {"first": 0.0, "second": 0.5000005}, "plain": {"first": 1.0, "second": 0.5}}
    spec = {
        "problems": {"p": {"python": "p:pair", "grid": {"k": [1, 2, 3, 4, 5, 6]}}},
        "limits": {"evaluations": 1},
        "algorithms": {name: {"python": "a:at", "params": params} for name, params in points.items()},
    }
    words = ("run", "campaign.toml", "--no-figures", "--out", "out")
    write_campaign(tmp_path, **spec, analysis={"control": "plain"})
    assert 'Use "rank"' in invoke(*words, cwd=tmp_path, status=2).output
    write_campaign(tmp_path, **spec, analysis={"control": "plain", "metric": "rank"})
    invoke(*words, cwd=tmp_path)
    assert json.loads((tmp_path / "out/report.json").read_text())["pairs"][0]["ties"] == 6
