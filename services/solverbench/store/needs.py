"""What campaigns' algorithms need, and who provides it.

A name is a pool's if the cluster has that pool, and otherwise that of a device, which workers declare.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from solverbench.store import lines, seats
from solverbench.store.database import Database
from solverbench.store.lines import NeedyCell
from solverbench.store.records import CampaignRecord, CellState, WorkerState
from solverbench.store.schema import workers
from solverbench.store.workers import SILENCE

w = workers.c
MOST_COUNTED = 100_000
Needs = Mapping[str, Mapping[str, int]]  # by algorithm
Usage = Counter[tuple[int | None, str]]  # by worker, or None for a pool, and name
SLOT = ""  # in a Usage, a worker's slots are counted like its devices


class Provider(NamedTuple):
    """A worker, as far as needs go."""

    id: int
    hardware_class: str
    threads: int
    slots: int
    has: Mapping[str, int]

    def covers(self, devices: Mapping[str, int]) -> bool:
        return all(self.has.get(name, 0) >= count for name, count in devices.items())


class Shortage(NamedTuple):
    """Something for which an algorithm's pending cells wait."""

    algorithm: str
    name: str
    needed: int  # by each run
    is_pool: bool
    total: int  # in the pool, or on the campaign's workers
    free: int
    most_on_one_worker: int
    cells: int  # counted up to MOST_COUNTED
    never: bool  # no run could start even if all were free


def providers(db: Database, online: bool = True) -> list[Provider]:
    """The workers that take cells now, or else all that there have been."""
    query = sa.select(w.id, w.hardware_class, w.threads, w.slots, w.has).order_by(w.id)
    if online:
        query = query.where(w.state == WorkerState.ACTIVE, w.seen_at > db.now - SILENCE)
    return [Provider._make([*row[:-1], row.has or {}]) for row in db.rows(query)]


def devices_among(needs: Mapping[str, int], pools: Mapping[str, int]) -> dict[str, int]:
    return {name: count for name, count in needs.items() if name not in pools}


def equipped(db: Database, needs: Needs | None, classes: Sequence[str], online: bool = True) -> list[str]:
    """Those of the classes that have, for each algorithm, a worker with the devices that it needs."""
    if not needs:
        return list(classes)
    pools, known = seats.sizes(db), providers(db, online)
    # What no worker has may be a pool that is still to come, and tells no class from another.
    declared = {name for worker in known for name in worker.has} - pools.keys()
    wanted = [{name: count for name, count in one.items() if name in declared} for one in needs.values()]
    return _with_workers_for(wanted, known, classes)


def fully_equipped(db: Database, needs: Needs, classes: Sequence[str]) -> list[str]:
    """The same, where every need that is no pool's counts as a device."""
    pools, known = seats.sizes(db), providers(db)
    return _with_workers_for([devices_among(one, pools) for one in needs.values()], known, classes)


def _with_workers_for(
    wanted: Sequence[Mapping[str, int]], known: Sequence[Provider], classes: Sequence[str]
) -> list[str]:
    found = set(classes)
    for devices in wanted:
        found &= {worker.hardware_class for worker in known if worker.covers(devices)}
    return [name for name in classes if name in found]


def lacking(db: Database, needs: Needs | None) -> dict[str, set[int]]:
    """By algorithm, the workers that are online without the devices that it needs."""
    if not needs:
        return {}
    pools, online = seats.sizes(db), providers(db)
    return {
        algorithm: {worker.id for worker in online if not worker.covers(devices_among(one, pools))}
        for algorithm, one in needs.items()
    }


def usage(db: Database, under_way: Sequence[NeedyCell], pools: Mapping[str, int]) -> Usage:
    """What is taken, or promised to a cell that is under way."""
    used: Usage = Counter()
    seated = set()
    for one in seats.held(db):
        used[None, one.pool] += one.seats
        seated.add((one.cell_id, one.worker_id))
    for cell in under_way:
        has_seats = cell.state == CellState.RUNNING and (cell.id, cell.worker_id) in seated
        devices = devices_among(cell.needs, pools)
        if not has_seats:
            used.update({(None, name): count for name, count in cell.needs.items() if name in pools})
        if cell.worker_id is not None and devices:
            used.update({(cell.worker_id, name): count for name, count in (devices | {SLOT: 1}).items()})
    return used


def shortages(db: Database, campaign: CampaignRecord) -> list[Shortage]:
    """Empty if none of its cells waits for a seat or a device."""
    if not campaign.needs:
        return []
    pools = seats.sizes(db)
    used = usage(db, lines.under_way(db), pools)
    theirs = [one for one in providers(db) if _may_serve(campaign, one)]
    found = []
    for algorithm, needs in campaign.needs.items():
        if not (waiting := lines.pending(db, campaign.id, algorithm, MOST_COUNTED)):
            continue
        able = [one for one in theirs if one.covers(devices_among(needs, pools))]
        for name, needed in needs.items():
            if name in pools:
                totals, spare = [pools[name]], [pools[name] - used[None, name]]
                never = pools[name] < needed
            else:
                totals = [one.has.get(name, 0) for one in theirs]
                spare = [one.has[name] - used[one.id, name] for one in able]
                never = not able and (max(totals, default=0) < needed or _each_is_had(needs, pools, theirs))
            if never or (spare and max(spare) < needed):
                amounts = sum(totals), max(sum(spare), 0), max(totals, default=0)
                found.append(Shortage(algorithm, name, needed, name in pools, *amounts, waiting, never))
    return found


def _may_serve(campaign: CampaignRecord, worker: Provider) -> bool:
    if campaign.hardware_class is None:
        return worker.threads == campaign.threads
    return campaign.takes(worker.hardware_class, worker.threads)


def _each_is_had(needs: Mapping[str, int], pools: Mapping[str, int], online: Sequence[Provider]) -> bool:
    devices = devices_among(needs, pools)
    return all(any(one.covers({name: count}) for one in online) for name, count in devices.items())
