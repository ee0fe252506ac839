"""Which of the cells that need something go next, and to which worker. It touches no store."""

import itertools
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from solverbench.store.needs import SLOT, Provider, Usage, devices_among

LineKey = tuple[int, str]


@dataclass(frozen=True)
class Line:
    """One algorithm's cells that are due, and could go to one hardware class."""

    campaign_id: int
    algorithm: str
    hardware_class: str
    priority: int
    needs: Mapping[str, int]
    due: int
    barred: frozenset[int] = frozenset()  # the workers that have stepped aside for it

    @property
    def key(self) -> LineKey:
        return self.campaign_id, self.algorithm


class Offer(NamedTuple):
    line: Line
    worker_id: int | None  # None: any of the class will do


@dataclass(frozen=True)
class Supply:
    pools: Mapping[str, int]
    workers: Sequence[Provider]
    used: Usage


class Turns:
    """Within a priority, lines take turns, and the one that has waited longest is first.

    A line that cannot go is passed by those that need other things. But what it has once found lacking is kept for it
    from then on, so that smaller needs cannot starve it.
    """

    def __init__(self) -> None:
        self._clock = itertools.count(1)
        self._served: dict[LineKey | int, int] = {}  # when a line, or a worker, last had a cell
        self._lacked: dict[LineKey, set[str]] = {}

    def note_served(self, offer: Offer) -> None:
        self._served[offer.line.key] = moment = next(self._clock)
        self._lacked.pop(offer.line.key, None)
        if offer.worker_id is not None:
            self._served[offer.worker_id] = moment

    def offers(
        self, lines: Sequence[Line], supply: Supply, room: Mapping[tuple[int, str], int]
    ) -> list[Offer]:
        """`room` is the most for each campaign and class."""
        free: Usage = Counter({(None, n): size for n, size in supply.pools.items()})
        for worker in supply.workers:
            free.update({(worker.id, name): n for name, n in {**worker.has, SLOT: worker.slots}.items()})
        free.subtract(supply.used)
        offers: list[Offer] = []
        left, given = Counter(room), Counter[tuple[LineKey, str]]()
        in_order = sorted(lines, key=lambda line: (-line.priority, self._served.get(line.key, 0)))
        for _, equals in itertools.groupby(in_order, key=lambda line: line.priority):
            waiting = deque(equals)
            while waiting:
                line = waiting.popleft()
                share, own = (line.campaign_id, line.hardware_class), (line.key, line.hardware_class)
                if left[share] > 0 and given[own] < line.due and (offer := self._offer(line, supply, free)):
                    offers.append(offer)
                    left[share] -= 1
                    given[own] += 1
                    waiting.append(line)
        return offers

    def _offer(self, line: Line, supply: Supply, free: Usage) -> Offer | None:
        """Takes from `free` what the line is given, or else what is kept for it."""
        pooled = {name: count for name, count in line.needs.items() if name in supply.pools}
        own = devices_among(line.needs, supply.pools)
        able = [
            worker.id
            for worker in supply.workers
            if worker.hardware_class == line.hardware_class
            and worker.id not in line.barred
            and worker.covers(own)
        ]
        if not able or any(count > supply.pools[name] for name, count in pooled.items()):
            return None  # nothing is kept for a line that could never go
        wanted: dict[tuple[int | None, str], int] = {(None, name): count for name, count in pooled.items()}
        worker_id = None
        if own:
            own[SLOT] = 1
            worker_id = min(able, key=lambda one: (_shortfall(own, one, free), self._served.get(one, 0)))
            wanted |= {(worker_id, name): count for name, count in own.items()}
        if lacking := {name for (owner, name), count in wanted.items() if free[owner, name] < count}:
            lacked = self._lacked.setdefault(line.key, set())
            lacked |= lacking
            free.subtract({place: count for place, count in wanted.items() if place[1] in lacked})
            return None
        free.subtract(wanted)
        return Offer(line, worker_id)


def _shortfall(needs: Mapping[str, int], worker_id: int, free: Usage) -> int:
    return sum(max(0, count - free[worker_id, name]) for name, count in needs.items())
