"""The cluster's pools, and who holds their seats.

A seat is a row, so its primary key alone keeps two runs from having it. No lock is taken that a
frozen client could keep.
"""

import random
from collections.abc import Mapping
from typing import NamedTuple

import sqlalchemy as sa

from solverbench.store.database import Database
from solverbench.store.schema import pools, seats

s = seats.c


class PoolRecord(NamedTuple):
    name: str
    seats: int
    taken: int


class Holder(NamedTuple):
    """A run that holds seats, or is about to."""

    token: int
    cell_id: int | None
    worker_id: int


class HeldSeats(NamedTuple):
    pool: str
    cell_id: int | None
    worker_id: int
    seats: int


def set_pools(db: Database, sizes: Mapping[str, int]) -> None:
    """Other pools stay as they are, and 0 removes one. Runs keep the seats that they have."""
    for name, size in sizes.items():
        if size:
            insert = db.upsert(pools).values(name=name, seats=size)
            db.write(insert.on_conflict_do_update(index_elements=["name"], set_={"seats": size}))
        else:
            db.write(sa.delete(pools).where(pools.c.name == name))


def sizes(db: Database) -> dict[str, int]:
    return {row.name: row.seats for row in db.rows(sa.select(pools).order_by(pools.c.name))}


def held(db: Database) -> list[HeldSeats]:
    holder = (s.pool, s.cell_id, s.worker_id)
    query = sa.select(*holder, sa.func.count()).where(s.until > db.now).group_by(*holder)
    return [HeldSeats._make(row) for row in db.rows(query)]


def every_pool(db: Database) -> list[PoolRecord]:
    taken = held(db)
    return [
        PoolRecord(name, size, sum(one.seats for one in taken if one.pool == name))
        for name, size in sizes(db).items()
    ]


def take(
    db: Database, holder: Holder, wanted: Mapping[str, int], sizes: Mapping[str, int], seconds: float
) -> bool:
    """All or none, for this many seconds. Whatever it returns or raises, the holder is to `release` them."""
    db.write(sa.delete(seats).where(s.pool.in_(wanted), s.until <= db.now))
    while (chosen := _choose(db, wanted, sizes)) is not None:
        until = {"until": db.now + seconds}
        rows = [{"pool": pool, "number": number, **holder._asdict(), **until} for pool, number in chosen]
        insert = db.upsert(seats).values(rows).on_conflict_do_nothing().returning(s.number)
        if len(db.rows(insert)) == len(rows):
            return True
        release(db, holder.token)  # another was quicker
    return False


def _choose(
    db: Database, wanted: Mapping[str, int], sizes: Mapping[str, int]
) -> list[tuple[str, int]] | None:
    """At random, so that runs which start together seldom want the same. In order, so that none deadlock."""
    taken = db.rows(sa.select(s.pool, s.number).where(s.pool.in_(wanted)))
    chosen = []
    for pool, count in wanted.items():
        numbers = {row.number for row in taken if row.pool == pool}
        free = [number for number in range(sizes[pool]) if number not in numbers]
        # Seats beyond the end of a pool that has shrunk count against its last free ones.
        room = sizes[pool] - len(numbers)
        if room < count:
            return None
        chosen += [(pool, number) for number in random.sample(free[:room], count)]
    return sorted(chosen)


def renew(db: Database, token: int, seconds: float) -> int:
    """Returns how many seats it still has."""
    ours = sa.update(seats).where(s.token == token, s.until > db.now)
    return db.write(ours.values(until=db.now + seconds))


def release(db: Database, token: int) -> None:
    """Only once the run's processes have gone."""
    db.write(sa.delete(seats).where(s.token == token))


def release_worker(db: Database, worker_id: int) -> None:
    """Only once all of its solvers have gone."""
    db.write(sa.delete(seats).where(s.worker_id == worker_id))
