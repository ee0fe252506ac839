"""The coordinator: keeps each hardware class's queue just full enough, and recovers lost cells."""

import logging
import math
import time
from collections import Counter
from collections.abc import Mapping, Sequence

from solverbench.dispatch.allotment import Turns
from solverbench.dispatch.queues import QueueDown, Queues
from solverbench.dispatch.seating import Seating
from solverbench.lifecycle import equipment
from solverbench.store import campaigns, classes, counts, leases, lines, needs, placement, queue, workers
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, CellState, CellUnderWay, OnlineClass

log = logging.getLogger(__name__)

HORIZON = 0.5  # seconds of work to keep queued; more would keep a new campaign waiting
CELL_OVERHEAD = 0.003
MAX_WINDOW = 10_000
SWEEP_EVERY = 1.0
# A round reads every cell under way, so a large cluster gets fewer rounds, though several within the horizon.
REST_A_SLOT, LONGEST_REST = 1e-4, 0.1


class Coordinator:
    def __init__(self, db: Database, queues: Queues, lease: float, grace: float, max_attempts: int) -> None:
        self.db, self.queues = db, queues
        self.lease, self.grace, self.max_attempts = lease, grace, max_attempts
        self.in_touch_since = self.last_step = time.monotonic()
        self.queue_failed = False
        self.swept_at = 0.0
        self.rest = 0.0  # seconds to leave after a round
        self.mean_times: dict[int, tuple[float, float]] = {}  # campaign -> when it was looked up, seconds
        self.takers: dict[int, dict[str, int]] = {}  # mixed campaign -> class that takes new units -> slots
        self.turns = Turns()
        self.seating: Seating | None = None  # of this round, if a campaign has needs

    def step(self) -> bool:
        """One round for the whole cluster. Returns whether any campaign is active."""
        online = workers.classes_online(self.db)
        self.rest = min(LONGEST_REST, REST_A_SLOT * sum(one.slots for one in online))
        active = [self._bind(campaign, online) for campaign in campaigns.active(self.db)]
        if time.monotonic() > self.swept_at + SWEEP_EVERY:
            queue.recall_halted(self.db)
            self.swept_at = time.monotonic()
        try:
            self.deliver(active, {one.hardware_class: one.slots for one in online}, online)
        except QueueDown:
            self.queue_failed = True
            raise
        self.queue_failed = False
        return bool(active)

    def deliver(
        self, active: Sequence[CampaignRecord], slots: Mapping[str, int], online: Sequence[OnlineClass] = ()
    ) -> None:
        """Only mixed campaigns need `online`."""
        under_way, now = queue.under_way(self.db), self.db.time()
        self._reap(under_way, now)
        self.takers = {one.id: classes.takers(self.db, one, online) for one in active if one.is_mixed}
        self.seating = None
        if any(one.needs for one in active):
            self.seating = Seating(self.db, self.queues, self.turns, active, under_way, self.max_attempts)
        threads = {one.hardware_class: one.threads for one in online}
        load = Counter(cell.hardware_class for cell in under_way)
        # The least busy class first, since a race has few new blocks to give.
        for hardware_class, count in sorted(slots.items(), key=lambda item: load[item[0]] / item[1]):
            if rivals := [one for one in active if one.takes(hardware_class, threads.get(hardware_class, 0))]:
                ids = {campaign.id for campaign in rivals}
                here = [
                    cell
                    for cell in under_way
                    if cell.campaign_id in ids and cell.hardware_class in (None, hardware_class)
                ]
                self._send_again(hardware_class, self._plain(here), now)
                self._fill(hardware_class, count, rivals, here)
        if self.seating:
            self.seating.send()
            self.seating.take_back_lost(before=now - self.grace)

    def _plain(self, cells: Sequence[CellUnderWay]) -> Sequence[CellUnderWay]:
        """Without those that have needs, which have queues of their own."""
        return [cell for cell in cells if cell.id not in self.seating.needy_ids] if self.seating else cells

    def _bind(self, campaign: CampaignRecord, online: Sequence[OnlineClass]) -> CampaignRecord:
        suited = [one.hardware_class for one in online if one.threads == campaign.threads]
        if campaign.needs and equipment.move_if_stranded(self.db, campaign, suited):
            return campaigns.get(self.db, campaign.id)
        if campaign.hardware_class or not suited:
            return campaign
        suited = needs.equipped(self.db, campaign.needs, suited) or suited
        with self.db.transaction():
            if campaigns.update(self.db, campaign.id, {"hardware_class": None}, hardware_class=suited[0]):
                queue.adopt(self.db, campaign.id, suited[0])
        log.info("%s is bound to the hardware class %s", campaign.name, suited[0])
        return campaigns.get(self.db, campaign.id)

    def _reap(self, under_way: Sequence[CellUnderWay], now: float) -> None:
        # While we could not reach the database, neither could the workers renew. Give them one lease.
        moment = time.monotonic()
        if moment - self.last_step > self.lease / 2:
            self.in_touch_since = moment
        self.last_step = moment
        expired = any(cell.state == CellState.RUNNING and cell.lease_until < now for cell in under_way)
        if expired and moment - self.in_touch_since > self.lease:
            count = leases.reap(self.db, self.max_attempts, margin=self.lease / 2)
            log.warning("took back %d cell(s) whose workers stopped answering", count)

    def _send_again(self, hardware_class: str, under_way: Sequence[CellUnderWay], now: float) -> None:
        """A message is lost if the queue is empty, or if a later one has been taken. Age alone would flood."""
        if self.queue_failed:  # then nothing is known of what arrived
            self.queues.depth(hardware_class)  # raises until it is back
            self.queues.publish(hardware_class, queue.take_again(self.db, [cell.id for cell in under_way]))
            return
        old = [
            cell for cell in under_way if cell.state == CellState.QUEUED and cell.queued_at < now - self.grace
        ]
        if old and self.queues.depth(hardware_class):
            overtaken = max(
                (cell.queued_at for cell in under_way if cell.state == CellState.RUNNING), default=0
            )
            old = [cell for cell in old if cell.queued_at < overtaken]
        if old:
            self.queues.publish(hardware_class, queue.take_again(self.db, [cell.id for cell in old]))

    def _fill(
        self, hardware_class: str, slots: int, rivals: Sequence[CampaignRecord], cells: Sequence[CellUnderWay]
    ) -> None:
        under_way = Counter(cell.campaign_id for cell in cells)
        on_trial = {cell.campaign_id for cell in cells if cell.faults >= self.max_attempts}
        if len(rivals) == 1:
            shares = {rivals[0].id: float(slots)}
        else:
            demand = {
                campaign.id: under_way[campaign.id] + self._pending(campaign.id, hardware_class, slots)
                for campaign in rivals
            }
            shares = fair_shares(slots, demand, {campaign.id: campaign.priority for campaign in rivals})
            if self.seating:
                self.seating.limit(
                    hardware_class, {key: share for key, share in shares.items() if share < demand[key]}
                )
        # With the cluster to itself, a campaign keeps cells waiting, so that no slot idles until our next round.
        alone = sum(share > 0 for share in shares.values()) == 1
        for campaign_id, share in shares.items():
            ahead = int(share * HORIZON / (self._mean_time(campaign_id) + CELL_OVERHEAD))
            window = min(math.ceil(share) + max(slots * alone, ahead), MAX_WINDOW) if share else 0
            if (room := window - under_way[campaign_id]) > ahead // 3:
                self._send(campaign_id, hardware_class, room, admit=campaign_id not in on_trial)
            elif len(rivals) > 1 and -room > ahead // 3:  # so that the next free slot goes to a newcomer
                waiting = [
                    cell.id
                    for cell in self._plain(cells)
                    if cell.campaign_id == campaign_id and cell.state == CellState.QUEUED
                ]
                queue.put_back(self.db, sorted(waiting)[room:])

    def _send(self, campaign_id: int, hardware_class: str, most: int, admit: bool) -> None:
        seating = self._seating_of(campaign_id)
        if mixed := campaign_id in self.takers:
            wanted = most + (seating.passed_over(campaign_id, hardware_class) if seating else 0)
            placement.give(self.db, campaign_id, hardware_class, wanted, self.takers[campaign_id])
        line = lines.PLAIN if seating else None
        ids = queue.take(self.db, campaign_id, hardware_class, most, self.max_attempts, admit, mixed, line)
        self.queues.publish(hardware_class, ids)

    def _seating_of(self, campaign_id: int) -> Seating | None:
        return self.seating if self.seating and campaign_id in self.seating.campaigns else None

    def _pending(self, campaign_id: int, hardware_class: str, most: int) -> int:
        """Those that this class could take, counted to `most` at least."""
        is_taker = hardware_class in self.takers.get(campaign_id, ())
        free = classes.unplaced(self.db, campaign_id, most) if is_taker else 0
        if seating := self._seating_of(campaign_id):
            return seating.demand(campaign_id, hardware_class, free)
        if campaign_id not in self.takers:
            return queue.pending(self.db, campaign_id, most)
        return free + classes.pending(self.db, campaign_id, hardware_class, most)

    def _mean_time(self, campaign_id: int) -> float:
        looked_up, seconds = self.mean_times.get(campaign_id, (0, math.inf))
        if seconds == math.inf or time.monotonic() - looked_up > HORIZON:
            pace = counts.pace(self.db, campaign_id, 50)
            seconds = pace.mean_time if pace.runs else math.inf
            self.mean_times[campaign_id] = (time.monotonic(), seconds)
        return seconds


def fair_shares(slots: int, demand: Mapping[int, int], priority: Mapping[int, int]) -> dict[int, float]:
    """Higher priorities are served first. Equals share evenly, and what one cannot use goes to the others."""
    shares, left = {}, float(slots)
    for level in sorted(set(priority.values()), reverse=True):
        equals = sorted((key for key in demand if priority[key] == level), key=demand.__getitem__)
        for served, key in enumerate(equals):
            shares[key] = min(demand[key], left / (len(equals) - served))
            left -= shares[key]
    return shares
