"""Workers that cannot run an algorithm, or anything, leave its cells to others."""

import os
import shutil

from solverbench.monitor.fleet import fleet
from support.campaigns import Project, wait_for
from support.cluster import GatedProject


def test_unfit_workers_step_aside_and_say_why_while_another_goes_on(make_lab, tmp_path, monkeypatch):
    lab, project = make_lab(), GatedProject(tmp_path / "project", test=5)
    tool = project.write("../bin/rival-solver", "#!/bin/sh\necho 1\n", executable=True)
    monkeypatch.setenv("PATH", f"{tool.parent.resolve()}:{os.environ['PATH']}")
    project.spec["algorithms"]["b"] = {"command": "rival-solver {instance}"}
    lab.start("coordinator")
    lab.start("referee")
    lab.worker("--name", "good", env={"PATH": os.environ["PATH"]})
    lab.worker("--name", "lacking")
    cacheless = lab.worker("--name", "cacheless")
    lab.await_workers(3)
    shutil.rmtree(cacheless.cache)
    cacheless.cache.touch()
    campaign_id = lab.submit(project)
    wait_for(lambda: any(one.stepped_aside for one in fleet(lab.db) if one.name == "cacheless"))
    assert "cacheless has stepped aside for all of small: the cache in" in lab.ask(project, "workers").stdout
    project.admit()
    wait_for(lambda: lab.campaign(campaign_id).state != "active")
    assert lab.campaign(campaign_id).state == "done"
    assert {(cell.status, cell.faults) for cell in lab.cells(campaign_id)} == {("ok", 0)}
    assert "cacheless has stepped aside" in lab.ask(project, "status").stdout


def test_the_campaign_stops_with_the_reason_when_no_worker_is_left(tmp_path):
    project = Project(tmp_path)
    obstacle = project.write(".solverbench/files", "")
    said = project.run("--slots", 1, status=1).stderr
    assert "no worker is left" in said and "cannot be written" in said
    obstacle.unlink()
    project.run("--slots", 1)
    assert [run["status"] for run in project.runs()] == ["ok"] * 12
