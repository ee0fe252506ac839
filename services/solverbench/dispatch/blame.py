"""A slot's part in telling an algorithm's failures from those of this worker's set-up."""

import logging
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from solverbench.campaign.plan import Plan
from solverbench.store import aside, campaigns, cells, held, runs
from solverbench.store.database import Database
from solverbench.store.records import CampaignState, RunRecord
from solverbench_analysis.study import soundness
from solverbench_worker.reading.result import Result
from solverbench_worker.records.execution import Execution

log = logging.getLogger(__name__)

SUSPICIOUS_ROW = 3  # failures in a row, after which a set-up that was sound must show it again
MOST_HELD = 10  # before a sound run is repeated, in place of waiting for the next cell to be sound
REPEATS = 3  # that must all fail, since a solver may be flaky
LOOK_EVERY = 0.2


def is_sound(plan: Plan, execution: Execution, result: Result) -> bool:
    if result.status == "ok":
        return True
    found = result.measures | {"objective": result.objective}
    return soundness.is_sound(result.status, execution, found, plan.required)


class Repeat(NamedTuple):
    """Sound runs to repeat here. If none is sound again, the worker's failures are not the algorithm's."""

    campaign_id: int
    algorithm: str
    plan: Plan
    runs: list[RunRecord]


class Blame:
    """A sound run costs no statement, after the slot's first of each algorithm."""

    def __init__(self, db: Database, worker_id: int, plan: Callable[[int, int], Plan]) -> None:
        """`plan` gives that of a campaign's revision."""
        self.db, self.worker_id, self._plan = db, worker_id, plan
        self.holding = True  # until the store says otherwise: a slot that died may have left held cells
        self._marked: set[tuple[int, str]] = set()
        self._look_at = 0.0

    def note_sound(self, campaign_id: int, algorithm: str) -> None:
        if (campaign_id, algorithm) not in self._marked:
            held.mark_sound(self.db, campaign_id, self.worker_id, algorithm)
            self._marked.add((campaign_id, algorithm))

    def must_hold(self, campaign_id: int, algorithm: str, plan: Plan) -> bool:
        """Whether a failure that has just happened here is not to count yet."""
        since = held.sound_since(self.db, campaign_id, self.worker_id, algorithm)
        if since is not None:
            if not self._ends_suspicious_row(campaign_id, algorithm, plan, since):
                return False
            held.doubt(self.db, campaign_id, self.worker_id, algorithm)
        self._marked.discard((campaign_id, algorithm))
        self.holding = True
        return True

    def step_aside(self, campaign_id: int, algorithm: str | None, reason: str) -> None:
        """With no algorithm, for all of the campaign's."""
        stored = runs.storable(reason) or "a fault"
        if self.db.is_postgres:  # on one machine it stops the campaign, whose error says the same
            log.warning("campaign %d: stepping aside for %s: %s", campaign_id, algorithm or "all", stored)
        aside.step_aside(self.db, campaign_id, self.worker_id, algorithm, stored)

    def take_back_failures(self, campaign_id: int, algorithm: str, plan: Plan) -> None:
        """The set-up has broken, at some time after the last sound run here."""
        counted = held.failures_in_a_row(
            self.db, campaign_id, algorithm, plan.required, worker_id=self.worker_id
        )
        held.doubt(self.db, campaign_id, self.worker_id, algorithm)
        held.hold_again(self.db, counted)

    def repeats_due(self) -> list[Repeat]:
        began = time.monotonic()
        if not self.holding or began < self._look_at:
            return []
        campaign_ids = held.campaigns_of(self.db, self.worker_id)
        due = [repeat for campaign_id in campaign_ids for repeat in self._due_in(campaign_id)]
        self.holding = bool(campaign_ids)
        self._look_at = began + max(LOOK_EVERY, 20 * (time.monotonic() - began))
        return due

    def _due_in(self, campaign_id: int) -> Iterator[Repeat]:
        db, campaign = self.db, campaigns.get(self.db, campaign_id)
        if campaign.state != CampaignState.ACTIVE:
            return
        barred = {
            one.algorithm for one in aside.of_campaign(db, campaign_id) if one.worker_id == self.worker_id
        }
        for group in held.groups(db, campaign_id):
            algorithm = group.algorithm
            if group.worker_id != self.worker_id or barred & {algorithm, None}:
                continue
            if group.cells < MOST_HELD and cells.any_of(db, campaign_id, algorithm, cells.WAITING):
                continue
            if held.sound_since(db, campaign_id, self.worker_id, algorithm) is not None:
                continue  # the referee is about to count them
            plan = self._plan(campaign_id, campaign.revision)
            if sound := held.sound_runs(db, campaign_id, algorithm, plan.required):
                self._marked.discard((campaign_id, algorithm))
                yield Repeat(campaign_id, algorithm, plan, (sound[:REPEATS] * REPEATS)[:REPEATS])

    def _ends_suspicious_row(self, campaign_id: int, algorithm: str, plan: Plan, since: float) -> bool:
        """A licence may expire for one worker, or for all."""
        earlier = SUSPICIOUS_ROW - 1
        for worker_id in (self.worker_id, None):
            row = held.failures_in_a_row(
                self.db, campaign_id, algorithm, plan.required, worker_id=worker_id, since=since, most=earlier
            )
            if len(row) == earlier:
                return True
        return False
