"""Taking turns for pools and devices, simulated round by round."""

import random
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from solverbench.dispatch.allotment import Line, Supply, Turns
from solverbench.store.needs import SLOT, Provider

POOLS = {"gurobi": 4, "cplex": 2}
WORKERS = [Provider(1, "x", 1, 4, {"gpu": 2}), Provider(2, "x", 1, 1, {"gpu": 3}), Provider(3, "x", 1, 8, {})]
ROOM = {(1, "x"): 100, (2, "x"): 100}


def line(name, campaign=1, priority=0, barred=(), **needs):
    return Line(campaign, name, "x", priority, needs, 100, frozenset(barred))


def offered(lines, used=()):
    offers = Turns().offers(lines, Supply(POOLS, WORKERS, Counter(dict(used))), ROOM)
    return Counter((offer.line.algorithm, offer.worker_id) for offer in offers)


def taken_by(offer):
    places = {(None if name in POOLS else offer.worker_id, name): n for name, n in offer.line.needs.items()}
    return Counter(places) + Counter({(offer.worker_id, SLOT): int(offer.worker_id is not None)})


AMOUNTS = {"gurobi": st.integers(1, 4), "cplex": st.integers(1, 2), "gpu": st.integers(1, 3)}


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.fixed_dictionaries({}, optional=AMOUNTS).filter(bool), min_size=1, max_size=5),
    st.integers(0, 99),
)
def test_nothing_is_overdrawn_and_no_line_starves(needs, seed):
    lines = [line(str(number), **one) for number, one in enumerate(needs)]
    limits = {(None, name): size for name, size in POOLS.items()}
    for worker in WORKERS:
        limits |= {(worker.id, name): n for name, n in {**worker.has, SLOT: worker.slots}.items()}
    rng, turns, running, served_at = (
        random.Random(seed),
        Turns(),
        [],
        dict.fromkeys(map(str, range(len(needs))), 0),
    )
    for step in range(150):
        running = [(end, taken) for end, taken in running if end > step]
        used = sum((taken for _, taken in running), Counter())
        for offer in turns.offers(lines, Supply(POOLS, WORKERS, used.copy()), ROOM):
            turns.note_served(offer)
            running.append((step + rng.randint(1, 4), taken_by(offer)))
            used += taken_by(offer)
            served_at[offer.line.algorithm] = step
        assert all(count <= limits[place] for place, count in used.items())
        assert step - min(served_at.values()) <= 4 * 4 * len(lines)


def test_a_line_that_waits_for_a_gpu_leaves_the_licences_to_others():
    busy = {(1, "gpu"): 2, (2, "gpu"): 3}
    assert offered([line("both", gpu=1, gurobi=1), line("licence", gurobi=1)], busy) == {("licence", None): 4}


def test_nothing_is_kept_for_a_need_that_can_never_be_met():
    lines = [line("greedy", gurobi=5), line("absent", fpga=1, gurobi=1), line("small", gurobi=1)]
    assert offered(lines) == {("small", None): 4}


def test_devices_go_with_slots_and_not_to_a_worker_that_has_stepped_aside():
    assert offered([line("a", gpu=1)]) == {("a", 1): 2, ("a", 2): 1}
    assert offered([line("a", gpu=1, barred=[1])]) == {("a", 2): 1}


def test_equals_share_and_a_higher_priority_takes_all():
    assert offered([line("a", gurobi=1), line("b", 2, gurobi=1)]) == {("a", None): 2, ("b", None): 2}
    assert offered([line("a", gurobi=1), line("b", 2, priority=1, gurobi=1)]) == {("b", None): 4}
