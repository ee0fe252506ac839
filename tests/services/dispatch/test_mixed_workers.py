"""A campaign on real Celery workers of two hardware classes, from its builds to its reproduction."""

import sys
from collections import Counter
from pathlib import Path

import solverbench
from support import cluster
from support.campaigns import wait_for
from support.cluster import GatedProject
from support.repositories import Solver

OTHER_PROCESSOR = Path(cluster.__file__).with_name("other_processor.py")


class BuiltAndGated(Solver, GatedProject):
    pass


def test_two_classes_share_a_campaign_as_one_joins_late_and_the_other_leaves(make_lab, tmp_path, monkeypatch):
    lab, project = make_lab(), BuiltAndGated(tmp_path / "project", test=6, seeds=2)
    project.spec["algorithms"]["rival"] = project.algorithm(7)
    project.spec |= {"hardware": {"classes": "any", "wait": 1}, "analysis": {"control": "ours"}}
    lab.start("coordinator")
    lab.start("referee")
    shared_home = {"XDG_CACHE_HOME": str(tmp_path / "cache")}

    def worker(model):
        monkeypatch.setattr(cluster, "SOLVERBENCH", [sys.executable, OTHER_PROCESSOR, model])
        return lab.worker(env=shared_home)

    old = worker("Old CPU")
    campaign_id = lab.submit(project)
    project.admit(3)  # so that it finishes one instance, and stands at the gate in the next
    wait_for(lambda: len(project.calls()) == 1 + 4)
    worker("New CPU")
    wait_for(lambda: len(project.calls()) == 2 + 5)
    assert project.calls().count("built") == 2, "once for each class, although they share their cache"
    old.terminate()
    assert old.wait(120) == 0
    project.admit()
    wait_for(lambda: lab.campaign(campaign_id).state != "active")

    lab.ask(project, "report", "--no-figures", "--out", "out")
    used = [run for run in project.runs() if run["used"] == "true"]
    placed = {(run["instance"], run["hardware"][:3]) for run in used}
    assert len(used) == 24 and Counter(name for _, name in placed) == {"old": 1, "new": 5}
    report = project.report()
    assert sorted(report["hardware"]["instances"].values()) == [1, 5] and report["verdict"]["supported"]
    assert {run["hardware"][:3] for run in project.runs() if run["used"] == "false"} == {"old"}

    lab.ask(project, "export", "--out", "bundle.zip", "--inputs")
    bundle = project.folder / "bundle.zip"
    assert solverbench.report(bundle, out=False).analysis.to_json()["hardware"] == report["hardware"]
    monkeypatch.setenv("XDG_CACHE_HOME", shared_home["XDG_CACHE_HOME"])
    again = solverbench.reproduce(bundle, sample=None, slots=1)
    assert [(name[:3], part.runs, part.same) for name, part in again.by_class.items()] == [
        ("new", 20, 20),
        ("old", 4, 4),
    ]
    assert {one.recorded for one in again.hardware} == {"Old CPU", "New CPU"} and not again.verdict_differs
