"""The coordinator's rules for cells with needs, one step at a time."""

import time
from collections import defaultdict

import pytest
import sqlalchemy as sa

from solverbench.campaign.file.load import load_campaign
from solverbench.dispatch.coordinator import Coordinator
from solverbench.dispatch.queues import for_seats, for_worker
from solverbench.lifecycle import steering, submission
from solverbench.store import campaigns, cells, lines, needs, queue, seats, workers
from solverbench.store.needs import Shortage
from solverbench.store.records import NewWorker, WorkerState
from solverbench.store.schema import cells as table
from support.campaigns import Project


class Bench:
    def __init__(self, db, folder):
        self.db, self.folder, self.queues = db, folder, defaultdict(list)
        self.coordinator = Coordinator(db, self, lease=60, grace=0.01, max_attempts=2)

    def publish(self, name, ids):
        self.queues[name] += ids

    def depth(self, name):
        return len(self.queues[name])

    def worker(self, hardware_class="x", slots=4, **has):
        return workers.register(self.db, NewWorker("w", hardware_class, slots, 1, False, 10, {}, has=has))

    def submit(self, name, priority=0, more=None, **its_needs):
        project = Project(self.folder / name, test=8)
        project.spec |= {"name": name, **(more or {})}
        for algorithm, one in its_needs.items():
            project.spec["algorithms"][algorithm]["needs"] = one
        loaded = load_campaign(project.save())
        chosen = submission.choose_class(self.db, loaded.plan, None)
        return campaigns.get(self.db, submission.submit(self.db, loaded, chosen, True, priority))

    def step(self, times=1):
        for _ in range(times):
            time.sleep(0.02)
            self.coordinator.step()

    def finish(self, name):
        ids, self.queues[name] = self.queues[name], []
        self.db.write(sa.update(table).where(table.c.id.in_(ids)).values(state="done", status="ok"))
        return len(ids)


@pytest.fixture
def bench(db, tmp_path):
    return Bench(db, tmp_path)


def test_cells_that_wait_hold_up_neither_their_campaign_nor_one_of_lower_priority(bench):
    bench.worker()
    urgent = bench.submit("urgent", priority=5, b={"gurobi": 1})
    other = bench.submit("other")
    for _ in range(12):
        bench.step()
        bench.finish("x")
    assert not cells.any_open(bench.db, other.id) and len(cells.open_ids(bench.db, urgent.id)) == 8
    assert needs.shortages(bench.db, urgent) == [Shortage("b", "gurobi", 1, False, 0, 0, 0, 8, True)]
    seats.set_pools(bench.db, {"gurobi": 2})
    bench.step(2)
    assert needs.shortages(bench.db, urgent) == [Shortage("b", "gurobi", 1, True, 2, 0, 2, 6, False)]
    assert bench.finish(for_seats("x")) == 2


def test_a_seat_stays_taken_while_its_solver_outlives_a_cancelled_cell(bench):
    bench.worker()
    seats.set_pools(bench.db, {"gurobi": 1})
    both = {"a": {"gurobi": 1}, "b": {"gurobi": 1}}
    first = bench.submit("first", **both)
    bench.step()
    assert seats.take(
        bench.db, seats.Holder(1, bench.queues[for_seats("x")].pop(), 1), {"gurobi": 1}, {"gurobi": 1}, 600
    )
    steering.cancel(bench.db, first)
    bench.submit("second", **both)
    bench.step(2)
    assert not any(bench.queues.values())
    seats.release(bench.db, 1)
    bench.step()
    assert bench.finish(for_seats("x")) == 1


def test_a_cell_goes_to_a_worker_with_its_device_and_elsewhere_if_that_or_its_message_is_lost(bench):
    bench.worker()
    first = bench.worker(gpu=2)
    bench.submit("gpus", a={"gpu": 1}, b={"gpu": 1})
    bench.step(3)
    sent = bench.queues.pop(for_worker(first))
    assert len(sent) == 2 and not any(bench.queues.values())
    bench.step(2)
    assert sorted(bench.queues[for_worker(first)]) == sorted(sent)
    workers.set_state(bench.db, first, WorkerState.LEFT)
    second = bench.worker(gpu=1)
    bench.step(2)
    assert [cell.worker_id for cell in lines.under_way(bench.db)] == [second]


def test_a_campaign_that_began_on_a_class_without_its_device_moves_to_one_with_it(bench):
    bench.worker("plain")
    early = bench.submit("early", b={"gpu": 1})
    bench.step()
    assert early.hardware_class == "plain" and bench.finish("plain")
    bench.worker("with-gpu", gpu=1)
    bench.step()
    assert campaigns.get(bench.db, early.id).hardware_class == "with-gpu"
    assert len(cells.open_ids(bench.db, early.id)) == 16
    assert bench.submit("late", b={"gpu": 1}).hardware_class == "with-gpu"


def test_a_mixed_campaign_uses_only_the_classes_with_its_devices(bench):
    equipped = [bench.worker("x", 1, gpu=1), bench.worker("y", 1, gpu=1)]
    bench.worker("plain")
    campaign = bench.submit("mixed", more={"hardware": {"classes": "any"}}, b={"gpu": 1})
    ran = defaultdict(int)
    for _ in range(20):
        bench.step()
        for name in list(bench.queues):
            ran[name] += bench.finish(name)
    assert not cells.any_open(bench.db, campaign.id) and not ran["plain"]
    assert [ran[for_worker(one)] for one in equipped] == [ran["x"], ran["y"]] and ran["x"] and ran["y"]


def test_needs_may_change_when_a_campaign_is_submitted_again(bench):
    bench.worker(slots=16)
    first = bench.submit("same", b={"gurobi": 1})
    assert bench.submit("same").id == first.id
    bench.step()
    assert len(queue.under_way(bench.db)) == 16
