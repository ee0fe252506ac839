"""Workers that leave by themselves, and claim only what they have the time and the memory for."""

import datetime

import pytest
import sqlalchemy as sa

from solverbench.api.local import MemoryQueue
from solverbench.api.times import seconds_until
from solverbench.dispatch.coordinator import Coordinator
from solverbench.dispatch.stay import Stay, StayTerms
from solverbench.errors import InputError
from solverbench.store import leases, queue, room, workers
from solverbench.store.records import NewWorker
from solverbench.store.schema import cells
from support.campaigns import Project, wait_for
from support.cluster import await_log, enrol


def test_a_worker_runs_what_fits_its_time_and_leaves_when_idle(make_lab, tmp_path):
    lab, project = make_lab(), Project(tmp_path / "project", test=6)
    project.write("sizes.csv", "instance,n\n" + "".join(f"i{n},{60 if n == 3 else 7200}\n" for n in range(6)))
    project.spec["instances"]["features"] = "sizes.csv"
    project.spec["limits"]["time"] = "n"
    await_log(lab.start("coordinator"), "in charge")
    campaign = lab.submit(project)
    worker = lab.worker("--until", "1h")
    wait_for(lambda: (unfit := room.unfit(lab.db, lab.campaign(campaign))) and unfit.cells == 10)
    wait_for(lambda: lab.count(campaign, "done") == 2)
    assert sorted(cell.attempts for cell in lab.cells(campaign)) == [0] * 10 + [1] * 2
    assert lab.count(campaign, "queued") == 0

    idler = lab.worker("--until", "1h", "--exit-when-idle", "0.2s", "--temporary-cache")
    late = lab.worker("--until", "0.5s")
    assert idler.wait(120) == 0 and "it has had no cell to run" in idler.log.read_text()
    assert not list(idler.cache.iterdir())
    assert late.wait(120) == 0 and "its time is up" in late.log.read_text()
    assert len(workers.present(lab.db)) == 1 and worker.poll() is None

    lab.worker("--until", "3h")
    wait_for(lambda: lab.count(campaign, "done") == 12)
    lab.stop()


def test_a_cell_with_no_limit_asks_for_more_each_time_until_no_job_has_it(make_lab, tmp_path):
    lab, project = make_lab(), Project(tmp_path / "project", test=1)
    db, worker = lab.db, enrol(lab.db, "any")
    room.allocate(db, worker, None, None, 1000, None)
    campaign, needs = lab.submit(project), []
    [cell] = queue.take(db, campaign, "any", 1)
    for had in (100, 600, 900):
        assert leases.Leases(db, worker, "any", 30, 3).claim(cell, had)
        db.write(sa.update(cells).where(cells.c.id == cell).values(claimed_at=db.now - had))
        room.note_cut_short(db, worker, 1000)
        leases.release(db, worker, None, 3)
        needs.append(db.scalar(sa.select(cells.c.needs_seconds).where(cells.c.id == cell)))
        assert (queue.take(db, campaign, "any", 1) == [cell]) == (had < 900)
    assert needs == pytest.approx([200, 850, 1100], abs=30)
    assert room.unfit(db, lab.campaign(campaign)).cells == 1


def test_a_cell_that_needs_a_device_goes_to_the_worker_that_has_the_time(make_lab, tmp_path):
    lab, project = make_lab(), Project(tmp_path / "project", test=1)
    project.spec["algorithms"] = {"a": project.algorithm(0, needs={"fpga": 1})}
    db, facts = lab.db, {"slots": 1, "threads": 1, "oversubscribed": False, "speed": 1, "hardware": {}}
    brief, lasting = (workers.register(db, NewWorker(name, "any", **facts, has={"fpga": 1})) for name in "ab")
    room.allocate(db, brief, None, None, 30, None)
    campaign, coordinator = lab.submit(project), Coordinator(db, MemoryQueue(), 30, 10, 3)
    coordinator.step()
    [cell] = lab.cells(campaign)
    assert (cell.state, cell.worker_id) == ("queued", brief)
    assert not room.turn_away(db, cell.id, 64, None, "any")
    coordinator.step()
    assert [(cell.state, cell.worker_id) for cell in lab.cells(campaign)] == [("queued", lasting)]


def test_the_cells_that_run_together_fit_in_the_jobs_memory():
    stay = Stay(StayTerms(), slots=4)
    stay.memory = 10_000
    assert [stay.book(place, 4000) for place in range(3)] == [True, True, False]
    assert not stay.book(2, None) and stay.book(2, 2000)
    stay.release(0)
    assert stay.book(0, None) and not stay.book(3, 4000)


def test_the_ways_to_say_when():
    soon = datetime.datetime.now() + datetime.timedelta(hours=2)
    assert seconds_until("until", "90m") == 5400
    for text in (soon.isoformat(), soon.astimezone(datetime.UTC).isoformat(), f"{soon:%H:%M}"):
        assert seconds_until("until", text) == pytest.approx(7200, abs=3700)  # the clocks may change tonight
    assert seconds_until("until", f"{soon - datetime.timedelta(hours=3):%H:%M}") > 20 * 3600
    for text, cause in (
        ("4:00:00", "is not a time"),
        ("2001-01-01T10:00", "has passed"),
        ("", "is not a time"),
    ):
        with pytest.raises(InputError, match=cause):
            seconds_until("until", text)
