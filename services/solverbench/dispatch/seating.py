"""The coordinator's part in needs: it queues a cell only when what it needs is free, ahead of the plain ones.

This only keeps slots from being offered cells in vain. That nothing is overdrawn is up to `granting`.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from solverbench.dispatch.allotment import Line, Offer, Supply, Turns
from solverbench.dispatch.queues import Queues, for_seats, for_worker
from solverbench.store import aside, lines, needs, queue, room, seats
from solverbench.store.database import Database
from solverbench.store.lines import NeedyCell
from solverbench.store.records import CampaignRecord, CellState, CellUnderWay

Place = tuple[int, str]  # a campaign and a hardware class
MOST_AHEAD = 1000  # cells that may wait on a class of a mixed campaign, while its plain cells go on


class Seating:
    """One round of the coordinator's, while any active campaign has needs."""

    def __init__(
        self,
        db: Database,
        queues: Queues,
        turns: Turns,
        campaigns: Sequence[CampaignRecord],
        under_way: Sequence[CellUnderWay],
        max_attempts: int,
    ) -> None:
        self.db, self.queues, self.turns, self.max_attempts = db, queues, turns, max_attempts
        self.campaigns = {one.id: one for one in campaigns if one.needs}
        self._on_trial = {cell.campaign_id for cell in under_way if cell.faults >= max_attempts}
        self._needy, pools = lines.under_way(db), seats.sizes(db)
        self.supply = Supply(pools, needs.providers(db), needs.usage(db, self._needy, pools))
        self.needy_ids = {cell.id for cell in self._needy}
        self._begun = Counter((cell.campaign_id, cell.hardware_class) for cell in self._needy)
        self._slots = self._slots_by_place()
        self._plain: dict[Place, int] = {}
        self._lines = [line for place in self._slots for line in self._lines_at(place)]
        self._room = {place: slots - self._begun[place] for place, slots in self._slots.items()}
        self._offers: list[Offer] | None = None

    def demand(self, campaign_id: int, hardware_class: str, unplaced: int) -> int:
        """The pending cells that could start now. Those that wait for a seat claim no share of the slots.

        `unplaced` are those that the class may yet be given, of a mixed campaign.
        """
        place = campaign_id, hardware_class
        offered = sum(_place_of(offer.line) == place for offer in self._current_offers())
        is_held_up = any(_place_of(line) == place for line in self._lines)
        if unplaced and is_held_up and not 0 < self.passed_over(*place) < MOST_AHEAD:
            unplaced = 0
        return self._plain.get(place, 0) + offered + unplaced

    def limit(self, hardware_class: str, shares: Mapping[int, float]) -> None:
        """These campaigns get fewer slots than they asked for."""
        for campaign_id in shares.keys() & self.campaigns.keys():
            place = campaign_id, hardware_class
            self._room[place], self._offers = math.ceil(shares[campaign_id]) - self._begun[place], None

    def passed_over(self, campaign_id: int, hardware_class: str) -> int:
        """Of a mixed campaign, the cells that wait on this class while it is given more for their plain ones."""
        if not lines.pending(self.db, campaign_id, lines.PLAIN, 1):
            return 0
        place, algorithms = (campaign_id, hardware_class), self.campaigns[campaign_id].needs or {}
        return min(MOST_AHEAD, sum(len(self._next(place, line, MOST_AHEAD)) for line in algorithms))

    def send(self) -> None:
        by_line: dict[tuple[Place, str], list[Offer]] = defaultdict(list)
        for offer in self._current_offers():
            by_line[_place_of(offer.line), offer.line.algorithm].append(offer)
            self.turns.note_served(offer)
        for (place, algorithm), offers in by_line.items():
            mixed, admit = self.campaigns[place[0]].is_mixed, place[0] not in self._on_trial
            ids = queue.take(self.db, *place, len(offers), self.max_attempts, admit, mixed, algorithm)
            workers = {cell: offer.worker_id for cell, offer in zip(ids, offers, strict=False)}
            lines.address(self.db, {cell: worker for cell, worker in workers.items() if worker is not None})
            for cell, worker in workers.items():
                self.queues.publish(for_seats(place[1]) if worker is None else for_worker(worker), [cell])

    def take_back_lost(self, before: float) -> None:
        """Queued cells whose worker has gone, or whose message has if they were queued `before` then."""
        online, lost = {worker.id for worker in self.supply.workers}, []
        by_queue: dict[str, list[NeedyCell]] = defaultdict(list)
        for cell in self._needy:
            if not needs.devices_among(cell.needs, self.supply.pools):
                by_queue[for_seats(cell.hardware_class)].append(cell)
            elif cell.worker_id in online:
                by_queue[for_worker(cell.worker_id or 0)].append(cell)
            elif cell.state == CellState.QUEUED:
                lost.append(cell.id)
        classes = {worker.hardware_class for worker in self.supply.workers}
        lost += [cell.id for cell in self._needy if cell.hardware_class not in classes]
        for name, its in by_queue.items():
            lost += self._lost_in(name, its, before)
        queue.put_back(self.db, lost)

    def _lost_in(self, name: str, cells: Sequence[NeedyCell], before: float) -> list[int]:
        """As for plain cells: a message is lost if its queue is empty, or if a later one has been taken."""
        old = [cell for cell in cells if cell.state == CellState.QUEUED and cell.queued_at < before]
        if old and self.queues.depth(name):
            overtaken = max((cell.queued_at for cell in cells if cell.state == CellState.RUNNING), default=0)
            old = [cell for cell in old if cell.queued_at < overtaken]
        return [cell.id for cell in old]

    def _current_offers(self) -> list[Offer]:
        if self._offers is None:
            self._offers = self.turns.offers(self._lines, self.supply, self._room)
        return self._offers

    def _slots_by_place(self) -> Mapping[Place, int]:
        slots = Counter[Place]()
        for campaign in self.campaigns.values():
            for worker in self.supply.workers:
                if campaign.takes(worker.hardware_class, worker.threads):
                    slots[campaign.id, worker.hardware_class] += worker.slots
        return slots

    def _lines_at(self, place: Place) -> Iterator[Line]:
        """A cell is due once no plain cell comes before it, so that the algorithms stay interleaved if they can."""
        campaign, slots = self.campaigns[place[0]], self._slots[place]
        plain = self._next(place, lines.PLAIN, slots)
        self._plain[place] = len(plain)
        stepped = aside.of_campaign(self.db, campaign.id)
        for algorithm, its_needs in (campaign.needs or {}).items():
            waiting = self._next(place, algorithm, slots)
            due = [cell for cell in waiting if not plain or cell.position <= plain[0].position]
            barred = frozenset(one.worker_id for one in stepped if one.algorithm in (algorithm, None))
            if due:
                barred |= frozenset(room.too_small_for(self.db, due[0].id))
                yield Line(campaign.id, algorithm, place[1], campaign.priority, its_needs, len(due), barred)

    def _next(self, place: Place, line: str, most: int) -> list[queue.NextCell]:
        """The line's first cells."""
        barred = self.max_attempts if place[0] in self._on_trial else queue.NEVER
        return queue.next_cells(self.db, *place, most, barred, self.campaigns[place[0]].is_mixed, line)


def _place_of(line: Line) -> Place:
    return line.campaign_id, line.hardware_class
