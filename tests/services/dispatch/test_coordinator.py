"""The coordinator's rules, one step at a time, on both kinds of store."""

import time
from collections import Counter

import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st

from solverbench.api.local import MemoryQueue
from solverbench.campaign.file.load import load_campaign
from solverbench.dispatch.coordinator import Coordinator, fair_shares
from solverbench.lifecycle import steering, submission
from solverbench.store import campaigns, leases, queue, workers
from solverbench.store.leaders import holds, lead, resign, still_leads
from solverbench.store.schema import cells
from support.campaigns import Project
from support.cluster import enrol

CLASS = "class-a"


class Bench:
    def __init__(self, db, folder):
        self.db, self.folder, self.queue = db, folder, MemoryQueue()
        self.coordinator = Coordinator(db, self.queue, lease=60, grace=0.01, max_attempts=2)

    def submit(self, name, hardware_class=CLASS, priority=0):
        campaign = load_campaign(Project(self.folder / name, test=10).save())
        return submission.submit(self.db, campaign, hardware_class, True, priority)

    def step(self):
        time.sleep(0.02)
        self.coordinator.step()

    def messages(self):
        return [self.queue.cells.get() for _ in range(self.queue.depth(CLASS))]

    def claim(self, ids, worker=1, seconds=60):
        assert all(leases.Leases(self.db, worker, CLASS, seconds, 2).claim(cell, 1) for cell in ids)

    def shares(self):
        return Counter(cell.campaign_id for cell in queue.under_way(self.db))

    def column(self, name, ids):
        return self.db.scalars(sa.select(cells.c[name]).where(cells.c.id.in_(ids)).order_by(cells.c.id))


@pytest.fixture
def bench(db, tmp_path):
    return Bench(db, tmp_path)


@given(
    st.integers(1, 100), st.lists(st.tuples(st.integers(0, 100), st.integers(0, 2)), min_size=1, max_size=6)
)
def test_shares_waste_no_slot_and_pass_over_no_need(slots, wishes):
    demand, priority = (dict(enumerate(column)) for column in zip(*wishes, strict=True))
    shares = fair_shares(slots, demand, priority)
    assert sum(shares.values()) == pytest.approx(min(slots, sum(demand.values())))
    for key in (key for key in shares if shares[key] < demand[key] - 1e-9):
        assert all(shares[other] < 1e-9 for other in shares if priority[other] < priority[key])
        assert all(shares[other] < shares[key] + 1e-9 for other in shares if priority[other] == priority[key])


def test_a_campaign_binds_to_the_first_suitable_class_and_stays(bench):
    campaign_id = bench.submit("x", hardware_class=None)
    enrol(bench.db, "two-threads", threads=2)
    bench.step()
    assert campaigns.get(bench.db, campaign_id).hardware_class is None and not bench.messages()
    first = enrol(bench.db, CLASS)
    enrol(bench.db, "class-b")
    bench.step()
    workers.set_state(bench.db, first, "left")
    bench.step()
    assert campaigns.get(bench.db, campaign_id).hardware_class == CLASS


def test_a_newcomer_does_not_wait_behind_cells_that_were_queued_before_it(bench):
    enrol(bench.db, CLASS, slots=4)
    first = bench.submit("first")
    bench.step()
    bench.claim(bench.messages()[:4])
    second = bench.submit("second")
    bench.step()
    assert bench.shares() == {first: 4, second: 2}
    urgent = bench.submit("urgent", priority=1)
    bench.step()
    assert bench.shares() == {first: 4, urgent: 8}


def test_a_message_is_sent_again_only_once_it_is_known_to_be_lost(bench):
    enrol(bench.db, CLASS, slots=2)
    bench.submit("x")
    for _ in range(5):
        bench.step()
    sent = bench.messages()
    assert len(sent) == 4, "age alone sends nothing again"
    bench.step()
    assert bench.messages() == sent, "the queue was empty"

    bench.claim(sent[1:])
    leases.release(bench.db, 1, None, 2)
    bench.queue.publish(CLASS, [0])
    bench.step()
    bench.claim(bench.messages()[1:2])
    bench.queue.publish(CLASS, [0])
    bench.step()
    assert bench.messages() == [0, sent[0]], "a later one overtook it"


def test_leases_are_left_alone_for_one_lease_after_an_absence(bench):
    enrol(bench.db, CLASS)
    bench.submit("x")
    bench.step()
    bench.claim(ids := bench.messages(), seconds=-1)
    bench.step()
    assert bench.column("faults", ids) == [0, 0]
    bench.coordinator.in_touch_since -= 61
    bench.coordinator.last_step -= 31
    bench.step()
    assert bench.column("faults", ids) == [0, 0]
    bench.coordinator.in_touch_since -= 61
    bench.step()
    assert bench.column("faults", ids) == [1, 1]


def test_cells_that_keep_dying_together_are_tried_one_at_a_time(bench):
    enrol(bench.db, CLASS, slots=2)
    bench.submit("x")
    for _ in range(2):
        bench.step()
        bench.claim(suspects := bench.messages(), seconds=-1)
        leases.reap(bench.db, 2)
    assert bench.column("state", suspects) == ["pending"] * 4
    bench.step()
    bench.claim(bench.messages(), seconds=-1)
    bench.step()
    bench.claim(fresh := bench.messages(), seconds=-1)
    assert bench.column("state", suspects) == ["running"] + ["pending"] * 3 and len(fresh) == 3
    leases.reap(bench.db, 2)
    assert bench.column("status", suspects) == ["lost"] + [None] * 3
    assert bench.column("faults", fresh) == [0] * 3


def test_a_cell_that_slipped_past_a_cancel_is_recalled(bench):
    enrol(bench.db, CLASS)
    campaign_id = bench.submit("x")
    steering.cancel(bench.db, campaigns.get(bench.db, campaign_id))
    first, _ = queue.take(bench.db, campaign_id, CLASS, 2)
    bench.db.write(cells.update().where(cells.c.id == first).values(state="running"))
    bench.step()
    assert not bench.shares()


def test_one_copy_of_a_service_is_in_charge(db):
    assert lead(db, "referee", 1, 60) and not lead(db, "referee", 2, 60)
    assert still_leads(db, "referee", 1, -1) and lead(db, "referee", 2, 60)
    assert not holds(db, "referee", 1) and not still_leads(db, "referee", 1, 60)
    resign(db, "referee", 2)
    assert lead(db, "referee", 1, 60)
