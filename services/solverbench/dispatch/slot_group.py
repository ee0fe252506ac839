"""What the slots of one process share: a connection, the plans, and the thread that renews their leases."""

import functools
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from solverbench.campaign.plan import Plan
from solverbench.dispatch.suspension import SuspensionDetector
from solverbench.store import cells, leases, plans
from solverbench.store.database import Database, Outage

if TYPE_CHECKING:
    from solverbench.dispatch.runner import Runner, SlotTerms

SHORTEST_SUSPENSION = 2.0


class SlotGroup:
    def __init__(self, db: Database, terms: "SlotTerms", number: int = 0) -> None:
        """`number` tells it from the worker's other groups."""
        self.db, self.terms, self.number = db, terms, number
        self.suspension = SuspensionDetector(max(SHORTEST_SUSPENSION, terms.lease / 6))
        self.plan = functools.lru_cache(maxsize=8)(self._plan_in_turn)
        self.setup = functools.lru_cache(maxsize=4096)(functools.partial(cells.get_setup, db))
        self._loaded = functools.lru_cache(maxsize=8)(lambda campaign, _revision: plans.load(db, campaign))
        self._runners: list[Runner] = []

    def add(self, runner: "Runner") -> None:
        self._runners.append(runner)
        if len(self._runners) == 1:
            threading.Thread(target=self._keep_leases, name="leases", daemon=True).start()

    def _plan_in_turn(self, campaign_id: int, revision: int) -> Plan:
        """All slots ask for a new plan at once, and are to get the same copy."""
        with self.db.connection():
            return self._loaded(campaign_id, revision)

    def _keep_leases(self) -> None:
        while not all(runner.stopping.is_set() for runner in self._runners):
            time.sleep(self.terms.renew_every)
            if any(runner.busy and not runner.stopping.is_set() for runner in self._runners):
                # Only a renewal that finds the cell gone ends the solver. An outage does not.
                with suppress(Outage), self.db.or_spare(self.terms.connection_patience) as db:
                    self._renew(db)

    def _renew(self, db: Database) -> None:
        attempts = [attempt for runner in self._runners if (attempt := runner.attempt)]
        kept = leases.renew(db, [(attempt.cell, attempt.token) for attempt in attempts], self.terms.lease)
        for attempt in attempts:
            if attempt.token not in kept:
                attempt.cancel.set()
        for runner in self._runners:
            runner.repeater.cancel_if_unwanted(db)
