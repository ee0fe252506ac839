"""Each cause of trouble, as `status` tells it. The store is real, and its times are moved in place of waiting."""

import json
import re

import pytest

import solverbench
from solverbench.errors import SolverbenchError
from solverbench.lifecycle import states
from solverbench.store import aside, cells, leaders, placement, queue, room, scalers, schema, seats, workers
from support.campaigns import Project
from support.cluster import make_lab as make_lab
from support.page import CLASS, join, lose_cell, shift, start_cell, submit, with_services


@pytest.fixture
def lab(make_lab):
    """One worker with two slots, and one campaign that stays newly submitted however slow the test is."""
    lab = with_services(make_lab())
    join(lab, slots=2)
    submit(lab, limits={"time": 600})
    shift(lab, "campaigns", touched_at=3600)
    return lab


def troubles(lab):
    return json.loads(lab.ask(lab.project, "status", "--json").stdout)["troubles"]


def causes(lab):
    return [one["cause"] for one in troubles(lab)]


def timeless(text):
    return re.sub(r"[\d.]+ (s|min)\b", "a while", text)


def told(lab, cause):
    """The one trouble, as the terminal has it."""
    (found,) = troubles(lab)
    text = lab.ask(lab.project, "status").stdout
    assert found["cause"] == cause
    assert timeless(found["what"]) in timeless(text) and timeless(found["remedy"]) in timeless(text)
    return text


def let_pass(lab, seconds):
    lab.db.write(schema.campaigns.update().values(touched_at=lab.db.time() - seconds))
    shift(lab, "workers", joined_at=-seconds)
    shift(lab, "cells", queued_at=-seconds, claimed_at=-seconds)


def test_a_service_that_is_gone(lab):
    for service in ("coordinator", "referee"):
        leaders.resign(lab.db, service, 1)
        assert f"`solverbench {service}`" in told(lab, f"no_{service}")
        with_services(lab)


def test_a_lost_worker_but_not_one_that_left_or_came_back(lab):
    left, lost, _ = join(lab, "left"), join(lab, "node2"), join(lab, "node2")
    start_cell(lab, 1, lost)
    shift(lab, "workers", joined_at=-100)
    for worker_id in (left, lost):
        shift(lab, "workers", worker_id, seen_at=-3620)
    workers.set_state(lab.db, left, "left")
    text = told(lab, "lost_worker")
    assert "Worker node2 is lost" in text and "1 cell will run again" in text and f"drain {lost}`" in text

    cells.recall(lab.db, 1, cells.UNDER_WAY)
    assert "lost_worker" in causes(lab)  # its namesake was there all along
    workers.set_state(lab.db, join(lab, "node2"), "left")
    assert "lost_worker" not in causes(lab)


def test_no_worker_for_each_reason(lab):
    workers.set_full(lab.db, 1, True)
    assert causes(lab) == ["full_disk", "no_worker"]
    workers.set_state(lab.db, 1, "draining")
    assert "the last (node1) is being drained" in told(lab, "no_worker")
    workers.set_state(lab.db, 1, "left")
    assert "no worker is online" in told(lab, "no_worker")
    other = join(lab, "old", "class-b")
    assert f"a worker of class {CLASS}, and those online are of class class-b" in told(lab, "no_worker")
    workers.set_state(lab.db, other, "left")
    states.cancel(lab.db, 1)
    submit(lab, "wide", limits={"threads": 4})
    assert "`solverbench worker --threads 4`" in told(lab, "no_worker")


def test_stepping_aside_is_a_fault_once_no_worker_is_left(lab):
    second = join(lab, "node2")
    aside.step_aside(lab.db, 1, 1, "a", "gurobi is missing\nits output")
    assert "node1 has stepped aside for a in small: gurobi is missing. The others" in told(
        lab, "stepped_aside"
    )
    aside.step_aside(lab.db, 1, second, None, "its cache cannot be written")
    assert [(one["subject"], one["severity"]) for one in troubles(lab)] == [("a", "fault"), ("", "notice")]
    lab.ask(lab.project, "resume", 1)  # as it advises
    assert causes(lab) == []


def test_a_campaign_at_rest(lab):
    states.pause(lab.db, 1)
    assert "`solverbench resume 1`" in told(lab, "paused")
    states.fail(lab.db, 1, "the validator raised \033[2J")
    assert told(lab, "stopped").count("the validator raised \\x1b[2J") == 1
    states.cancel(lab.db, 1)
    assert causes(lab) == []


def test_waiting_for_other_campaigns_is_no_fault(lab):
    urgent = submit(lab, "urgent", "--priority", 3)
    start_cell(lab, urgent, 1)
    assert "`solverbench priority 1 3`" in told(lab, "no_slot")
    lab.ask(lab.project, "priority", "urgent", -3)
    assert causes(lab) == []
    let_pass(lab, 40)
    assert "while other campaigns have 1 cell running" in told(lab, "no_slot")
    assert troubles(lab)[0]["severity"] == "notice"


def test_work_that_stands_still_names_who_has_it(lab):
    let_pass(lab, 40)
    assert "The coordinator queues none, with 2 idle slots" in told(lab, "stalled")
    queue.take(lab.db, 1, CLASS, 2)
    assert "none of 2 idle slots takes one" in told(lab, "stalled")
    start_cell(lab, 1, join(lab, "node2"))
    let_pass(lab, 40)
    assert "nothing has run on node1 for over 30 s" in told(lab, "idle_worker")

    lab.db.write(schema.cells.update().values(state="done", status="ok"))
    let_pass(lab, 40)
    assert "The referee has yet to analyse it" in told(lab, "stalled")


def test_a_cell_is_overdue_only_beyond_its_limit(lab):
    start_cell(lab, 1, 1)
    let_pass(lab, 300)
    assert causes(lab) == []
    let_pass(lab, 340)
    assert "under a limit of 10.0 min" in told(lab, "overdue")


def test_slurm_that_is_slow_refuses_or_is_no_longer_asked(lab):
    workers.set_state(lab.db, 1, "left")
    scalers.register(lab.db, "default")

    def reports(**news):
        scalers.report(lab.db, "default", scalers.ScalerReport(max_jobs=4, **news))

    reports(pending=2, queue_reason="Priority")
    assert "2 jobs pending (Slurm's reason: Priority)" in told(lab, "slurm_queue")
    reports(trouble="a job was refused: invalid partition\nsbatch's words", retry_at=lab.db.time() + 600)
    refused, _ = troubles(lab)
    assert (refused["cause"], refused["severity"], refused["detail"]) == (
        "slurm_fails",
        "fault",
        "sbatch's words",
    )
    assert "invalid partition" in refused["what"] and " min." in refused["remedy"]
    reports(unserved={1: "Its cells are longer than a job."})
    assert causes(lab) == ["no_job"]
    shift(lab, "scalers", seen_at=-50)
    assert causes(lab) == ["no_scaler", "no_worker"]
    scalers.note_stopped(lab.db, "default")
    assert causes(lab) == ["no_worker"]


def test_cells_that_are_longer_than_any_job(lab):
    room.allocate(lab.db, 1, None, None, 3000, None)
    room.turn_away(lab.db, queue.take(lab.db, 1, CLASS, 1)[0], 3600, None, CLASS)
    assert "1 cell of small. One needs up to 60.0 min, and no worker has more than" in told(lab, "no_room")


def test_a_seat_that_nothing_provides(lab):
    states.cancel(lab.db, 1)
    submit(lab, "licensed", algorithms={"a": {"command": "echo {seed}", "needs": {"gurobi": 2}}})
    text = told(lab, "need_unmet")
    assert "a waits with 3 cells" in text and "--has gurobi=2" in text and "--pool gurobi=2" in text
    seats.set_pools(lab.db, {"gurobi": 1})
    assert "the pool has only 1 seat" in told(lab, "need_unmet")
    seats.set_pools(lab.db, {"gurobi": 2})
    assert causes(lab) == []


def test_a_class_that_a_mixed_campaign_has_lost(lab):
    states.cancel(lab.db, 1)
    old = join(lab, "old", "class-b")
    mixed = submit(lab, "mixed", hardware={"classes": "any"})
    placement.give(lab.db, mixed, "class-b", 1, {CLASS: 2, "class-b": 1})
    assert causes(lab) == []
    workers.set_state(lab.db, old, "left")
    shift(lab, "workers", old, seen_at=-3600)
    text = told(lab, "no_class")
    assert "Only class class-b can run 2 cells" in text and "start afresh on another class in 1" in text
    workers.set_state(lab.db, 1, "left")
    assert "a worker with 1 thread a slot" in told(lab, "no_worker")


def test_lost_cells_until_they_are_retried(lab):
    lose_cell(lab, 1, 1)
    assert "small has lost 1 test cell" in told(lab, "lost_cells")
    lab.ask(lab.project, "retry", 1)
    assert causes(lab) == []


def test_cells_whose_failures_stopped_the_campaign_are_still_to_do(tmp_path):
    project = Project(tmp_path, test=2)
    project.spec["algorithms"] = {"a": {"command": "false {instance} {seed}"}}
    with pytest.raises(SolverbenchError, match="no worker is left"):
        solverbench.run(project.save(), slots=1, oversubscribe=True)
    with solverbench.open(tmp_path / ".solverbench") as store:
        (now,) = store.status().campaigns
    assert (now.state, now.done, now.total, len(now.failures)) == ("failed", 0, 2, 2)
