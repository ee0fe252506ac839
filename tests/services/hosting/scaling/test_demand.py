"""No job is started for a cell that no new worker could take."""

import pytest

from solverbench.hosting.scaling.demand import DemandCounter, JobShape
from solverbench.store import aside, leaders, queue, room, seats
from solverbench.store.leases import Leases
from support.campaigns import Project
from support.cluster import enrol

OURS = frozenset(["new"])


@pytest.fixture
def lab(make_lab, tmp_path):
    lab = make_lab()
    leaders.lead(lab.db, "coordinator", 1, 3600)
    lab.project = Project(tmp_path / "project", test=6)  # six cells of a, and six of b
    return lab


def demand(lab, shape, **has):
    return DemandCounter(lab.db, "ours", has, lambda threads: shape).count(100)


def test_jobs_are_counted_by_slots_or_by_memory_whichever_runs_out(lab):
    lab.project.spec["limits"]["memory"] = "4GB"
    campaign = lab.submit(lab.project)
    assert demand(lab, JobShape(5)).jobs == {1: 3}
    assert demand(lab, JobShape(5, memory=9 * 10**9)).jobs == {1: 6}
    found = demand(lab, JobShape(5, memory=3 * 10**9))
    assert not found.jobs and "4.00 GB, and a job leaves 3.00 GB" in found.unserved[campaign]
    leaders.depose_all(lab.db)
    assert not demand(lab, JobShape(5)).jobs


def test_only_the_cells_that_fit_in_time_count(lab):
    lab.project.write("sizes.csv", "instance,n\n" + "".join(f"i{n},{10**n}\n" for n in range(6)))
    lab.project.spec["instances"]["features"] = "sizes.csv"
    lab.project.spec["limits"]["time"] = "n"
    campaign = lab.submit(lab.project)
    found = demand(lab, JobShape(1, seconds=3600))
    assert found.jobs == {1: 8} and "longer --time" in found.unserved[campaign]


def test_cells_of_another_class_or_that_our_workers_cannot_run_get_no_job(lab):
    worker = enrol(lab.db, "old", name="node7")
    campaign = lab.submit(lab.project)
    found = demand(lab, JobShape(1, classes=OURS))
    assert not found.jobs and "class old, since the jobs so far got new" in found.unserved[campaign]
    either = JobShape(1, classes=OURS | {"old"})
    aside.step_aside(lab.db, campaign, worker, "b", "cplex is missing on node7")
    assert demand(lab, either).jobs == {1: 12}  # that worker is not in one of our jobs
    room.allocate(lab.db, worker, "ours", "1", None, None)
    found = demand(lab, either)
    assert found.jobs == {1: 6} and "b, which node7 cannot run: cplex is missing" in found.unserved[campaign]


def test_a_mixed_campaign_takes_any_class_that_it_allows(lab):
    lab.project.spec["hardware"] = {"classes": "any"}
    lab.submit(lab.project)
    assert demand(lab, JobShape(4, classes=OURS)).jobs == {1: 3}


def test_cells_count_up_to_the_free_seats_and_by_the_devices_of_a_job(lab):
    seats.set_pools(lab.db, {"gurobi": 2})
    lab.project.spec["algorithms"]["a"]["needs"] = {"gurobi": 1}
    lab.project.spec["algorithms"]["b"]["needs"] = {"gpu": 1}
    enrol(lab.db, "new")
    campaign = lab.submit(lab.project)
    found = demand(lab, JobShape(1))
    assert found.jobs == {1: 2} and "--has gpu=1" in found.unserved[campaign]
    assert demand(lab, JobShape(4), gpu=2).jobs == {1: 4}  # half a job for a, and three for b


def test_a_cell_that_runs_needs_no_job(lab):
    worker = enrol(lab.db, "new")
    campaign = lab.submit(lab.project)
    for cell in queue.take(lab.db, campaign, "new", 5)[:3]:
        assert Leases(lab.db, worker, "new", 30, 3).claim(cell, cell)
    assert demand(lab, JobShape(1, classes=OURS)).jobs == {1: 9}
