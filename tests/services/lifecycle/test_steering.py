"""Steering from the command line, on one coordinator and one worker of two slots. No referee is needed."""

import json
import os
import time
from contextlib import closing

import pytest
import sqlalchemy as sa

from solverbench.dispatch.coordinator import HORIZON
from solverbench.lifecycle import steering
from solverbench.referee.referee import Referee
from solverbench.store import campaigns, workers
from solverbench.store.leaders import lead
from solverbench.store.schema import chunks, runs
from support.campaigns import wait_for
from support.cluster import GatedProject, Lab, await_log, enrol


@pytest.fixture(scope="module")
def running(servers, tmp_path_factory):
    with closing(Lab(servers, tmp_path_factory.mktemp("lab"), lease=4, queue_grace=0.5)) as lab:
        (lab.folder / "bin").mkdir()
        lab.start("coordinator")
        lead(lab.db, "referee", 1, 3600)  # so that `status` does not wait for one
        lab.workers_path = {"PATH": f"{lab.folder / 'bin'}:{os.environ['PATH']}"}
        lab.node = lab.worker("--name", "node", "--cache-size", "30kB", slots=2, env=lab.workers_path)
        lab.await_workers(1)
        yield lab
        lab.stop()


@pytest.fixture
def lab(running):
    yield running
    for row in campaigns.active(running.db):
        steering.cancel(running.db, row)


@pytest.fixture
def project(tmp_path, request):
    return GatedProject(tmp_path, request.node.name[:40], test=4)


def status(lab, project):
    return json.loads(lab.ask(project, "status", project.spec["name"], "--json").stdout)["campaigns"][0]


def finish(lab, project, campaign_id):
    project.admit()
    wait_for(lambda: all(cell.state == "done" for cell in lab.cells(campaign_id)))


def test_pause_lets_running_cells_finish_and_starts_none(lab, project):
    campaign_id = lab.submit(project)
    project.await_solvers(2)
    lab.ask(project, "pause", campaign_id)
    project.admit()
    wait_for(lambda: lab.count(campaign_id, "done") == 2)
    time.sleep(1)
    assert len(project.calls()) == 2 and status(lab, project)["state"] == "paused"
    lab.ask(project, "resume", campaign_id)
    finish(lab, project, campaign_id)
    assert len(project.calls()) == 8


def test_cancel_ends_running_cells_and_stores_nothing_of_them(lab, project):
    campaign_id = lab.submit(project)
    project.admit(1)
    wait_for(lambda: len(project.calls()) == 3)
    lab.ask(project, "cancel", campaign_id)
    project.await_solvers(0)
    assert status(lab, project)["statuses"] == {"ok": 1}
    assert "is cancelled, so it cannot be paused" in lab.ask(project, "pause", campaign_id, status=2).stderr
    lab.ask(project, "resume", campaign_id)
    finish(lab, project, campaign_id)
    assert status(lab, project)["statuses"] == {"ok": 8} and len(project.calls()) == 10


def test_retry_runs_one_status_again_and_makes_the_claim_exploratory(lab, project):
    broken = project.write("log/broken", "")
    script = (project.folder / "solver.sh").read_text()
    project.write(
        "solver.sh",
        script.replace("read ticket", f'[ -e {broken} -a "$value" = 200 ] && exit 3\nread ticket'),
    )
    campaign_id = lab.submit(project)
    finish(lab, project, campaign_id)
    assert {(one["instance"], one["status"]) for one in status(lab, project)["failures"]} == {("i1", "crash")}
    broken.unlink()
    assert "0 cell(s)" in lab.ask(project, "retry", campaign_id).stderr
    lab.ask(project, "pause", campaign_id)
    assert "2 cell(s)" in lab.ask(project, "retry", campaign_id, "--status", "crash").stderr
    assert lab.campaign(campaign_id).state == "paused"
    lab.ask(project, "resume", campaign_id)
    finish(lab, project, campaign_id)
    assert [cell.status for cell in lab.cells(campaign_id) if cell.used] == ["ok"] * 8
    now = status(lab, project)
    assert now["exploratory"] == ["2 run(s) with status crash were run again"]
    assert (now["statuses"], now["total"], now["failures"]) == ({"ok": 8}, 8, [])


def test_delete_keeps_what_another_campaign_uses(lab, project):
    def stored():
        return [lab.db.scalar(sa.select(sa.func.count()).select_from(table)) for table in (runs, chunks)]

    for number in range(4):
        project.write(f"test/i{number}.txt", f"{number}\nonly here")
    project.write("solver.sh", (project.folder / "solver.sh").read_text() + "# only here\n")
    before, first = stored(), lab.submit(project)
    finish(lab, project, first)
    assert "cancel it first" in lab.ask(project, "delete", first, "--yes", status=2).stderr
    project.spec["name"] = "its twin"
    second = lab.submit(project)
    assert status(lab, project)["reused"] == 8
    for campaign_id, added in ((first, [8, 5]), (second, [0, 0])):
        lab.ask(project, "cancel", campaign_id)
        lab.ask(project, "delete", campaign_id, "--yes")
        assert [now - then for now, then in zip(stored(), before, strict=True)] == added
    refusal = lab.ask(project, "status", "its twin", status=2).stderr
    assert (
        "there is no campaign" in refusal or "holds no campaign" in refusal
    )  # other tests may have left some


def test_equals_share_the_slots_and_a_higher_priority_takes_them(lab, tmp_path):
    first, second, urgent = (
        GatedProject(tmp_path / name, name, test=10) for name in ("first", "second", "urgent")
    )
    first_id = lab.submit(first)
    first.await_solvers(2)
    second_id = lab.submit(second)
    wait_for(lambda: lab.count(second_id, "queued") and not lab.count(first_id, "queued"))
    time.sleep(HORIZON)  # a run any shorter would rightly earn its campaign cells in reserve
    first.admit(1)
    first.await_solvers(1), second.await_solvers(1)

    urgent_id = lab.submit(urgent, "--priority", 1)
    wait_for(lambda: lab.count(urgent_id, "queued") == 4)
    first.admit(), second.admit()
    urgent.await_solvers(2)
    wait_for(lambda: "urgent, with its higher priority" in (status(lab, first)["waiting_for"] or ""))
    calls = len(first.calls() + second.calls())
    urgent.admit(6)
    wait_for(lambda: len(urgent.calls()) == 8)
    assert len(first.calls() + second.calls()) == calls
    urgent.admit()
    finish(lab, first, first_id), finish(lab, second, second_id)


def test_with_several_classes_submit_asks_which(lab, project):
    ours, other = workers.present(lab.db)[0].hardware_class, enrol(lab.db, "other-1t")
    try:
        assert (
            f"--class {ours} or --class other-1t"
            in lab.ask(project, "submit", project.save(), status=2).stderr
        )
        assert (
            'did you mean "other-1t"'
            in lab.ask(project, "submit", project.save(), "--class", "other", status=2).stderr
        )
        campaign_id = lab.submit(project, "--class", "other-1t")
        wait_for(lambda: lab.count(campaign_id, "queued"))
    finally:
        workers.set_state(lab.db, other, "left")
    assert status(lab, project)["waiting_for"] == "a worker of class other-1t" and not project.calls()


def error_of(lab, campaign_id):
    """It is the referee that stops a campaign once no worker is left for it."""

    def refereed():
        Referee(lab.db).advance(lab.campaign(campaign_id), 2)
        return lab.campaign(campaign_id).error

    return wait_for(refereed)


def test_a_program_that_differs_on_the_worker_is_refused(lab, project, monkeypatch):
    for folder, answer in ((project.folder / "mine", 1), (lab.folder / "bin", 2)):
        project.write(folder / "installed-solver", f"#!/bin/sh\necho {answer}\n", executable=True)
    monkeypatch.setenv("PATH", f"{project.folder / 'mine'}:{os.environ['PATH']}")
    project.spec["algorithms"]["b"] = {"command": "installed-solver {instance}"}
    project.admit()
    campaign_id = lab.submit(project)
    assert "differs from the one that the campaign was submitted with" in error_of(lab, campaign_id)
    project.write(lab.folder / "bin" / "installed-solver", "#!/bin/sh\necho 1\n")
    lab.ask(project, "resume", campaign_id)
    finish(lab, project, campaign_id)
    assert 2 not in lab.db.scalars(sa.select(runs.c.objective).where(runs.c.campaign_id == campaign_id))


def test_files_travel_by_content_and_the_cache_keeps_to_its_cap(lab, project):
    for number in range(12):
        project.write(f"test/i{number}.txt", f"{number}\n" + "x" * 10_000)
    campaign_id = lab.submit(project)
    for path in [*project.folder.glob("test/*"), project.folder / "solver.sh"]:
        path.unlink()
    finish(lab, project, campaign_id)
    assert status(lab, project)["statuses"] == {"ok": 24}
    assert 1 <= len(list(lab.node.cache.rglob("i*.txt"))) <= 4


def test_shared_instances_stay_in_place_and_are_checked(lab, project):
    project.spec["instances"]["shared"] = True
    campaign_id = lab.submit(project)
    assert all(f"{project.folder}/test/" in " ".join(one.cmdline()) for one in project.await_solvers(2))
    for number in range(4):
        project.write(f"test/i{number}.txt", "5\n")
    project.admit()
    assert "differs from the one" in error_of(lab, campaign_id)
    assert len(project.calls()) == 2


def test_a_drained_worker_finishes_its_cells_and_leaves(lab, project):
    extra = lab.worker("--name", "extra", env=lab.workers_path)
    campaign_id = lab.submit(project)
    project.await_solvers(3)
    listed = json.loads(lab.ask(project, "workers", "--json").stdout)["workers"]
    assert [(one["name"], one["health"], len(one["cells"])) for one in listed] == [
        ("node", "ok", 2),
        ("extra", "ok", 1),
    ]
    assert 'did you mean "extra"' in lab.ask(project, "drain", "extre", status=2).stderr
    lab.ask(project, "drain", "extra")
    await_log(extra, "draining")
    time.sleep(1.5)
    assert "draining" in lab.ask(project, "workers").stdout and len(project.solvers()) == 3
    finish(lab, project, campaign_id)
    assert extra.wait(60) == 0 and len(project.calls()) == 8
    assert [cell.worker_id for cell in lab.cells(campaign_id)].count(listed[1]["id"]) == 1
