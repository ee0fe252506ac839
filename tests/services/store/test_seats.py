"""Seats on both kinds of store, and contended on Postgres."""

import threading
from concurrent.futures import ThreadPoolExecutor

from solverbench.store import seats, upgrade
from solverbench.store.database import Database
from solverbench.store.seats import Holder, PoolRecord
from support.servers import fresh_cluster


def take(db, token, seconds=600, **wanted):
    return seats.take(db, Holder(token, None, token), wanted, seats.sizes(db), seconds)


def test_seats_are_taken_all_or_none_and_come_back(db):
    seats.set_pools(db, {"a": 3, "b": 1})
    assert take(db, 1, a=1, b=1) and not take(db, 2, a=1, b=1) and not take(db, 3, a=3)
    assert seats.every_pool(db) == [PoolRecord("a", 3, 1), PoolRecord("b", 1, 1)]
    assert take(db, 4, seconds=-1, a=2) and seats.renew(db, 4, 600) == 0
    assert take(db, 5, a=2) and seats.renew(db, 5, 600) == 2
    seats.release(db, 1)
    seats.release_worker(db, 5)
    assert not seats.held(db)


def test_a_pool_that_has_shrunk_gives_nothing_until_its_runs_fit(db):
    seats.set_pools(db, {"a": 3, "b": 1})
    assert all(take(db, token, a=1) for token in (1, 2, 3))
    seats.set_pools(db, {"a": 1, "b": 0})
    for token in (1, 2, 3):
        assert not take(db, 9, a=1)
        seats.release(db, token)
    assert take(db, 9, a=1) and seats.sizes(db) == {"a": 1}


def test_clients_that_race_never_overdraw(servers):
    cluster, start = fresh_cluster(servers), threading.Barrier(5, timeout=120)
    with Database.of_cluster(cluster) as db:
        upgrade.migrate(db)
        seats.set_pools(db, {"a": 4, "b": 2})

    def contend(token):
        with Database.of_cluster(cluster) as own:
            won = []
            for _ in range(8):
                start.wait()
                won.append(take(own, token, b=1, a=2))
                start.wait()
                seats.release(own, token)
            return won

    with ThreadPoolExecutor(5) as threads:
        winners = [sum(turn) for turn in zip(*threads.map(contend, range(5)), strict=True)]
    assert 1 <= max(winners) <= 2
