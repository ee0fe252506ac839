"""A worker's signs of life. Its pools send them on their own connections, so that the node needs none."""

import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress

from solverbench import __version__
from solverbench.dispatch.celery.answering import Answering
from solverbench.dispatch.runner import SlotTerms
from solverbench.errors import SolverbenchError
from solverbench.store import leaders, workers
from solverbench.store.database import Database, Outage
from solverbench.store.records import WorkerState

log = logging.getLogger(__name__)


class Heartbeat:
    def __init__(
        self, db: Database, terms: SlotTerms, drain: Callable[[], None], answering: Answering | None
    ) -> None:
        """The one pool that has `answering` also does what a worker needs to do only once."""
        self.db, self.terms, self.drain, self.answering = db, terms, drain, answering
        self._sound_at = time.monotonic()

    def keep_going(self) -> None:
        """For a thread. If it cannot go on, it ends the pool, and the node looks for the cause."""
        try:
            while True:
                time.sleep(self.terms.renew_every)
                with suppress(Outage), self.db.or_spare(self.terms.connection_patience) as db:
                    self._beat(db)
        except Exception as error:
            if not isinstance(error, SolverbenchError):
                log.exception("the heartbeat failed")
            os._exit(1)

    def _beat(self, db: Database) -> None:
        # It is "left" if it was drained while out of touch.
        if (state := workers.heartbeat(db, self.terms.worker_id)) not in workers.STAYING:
            self.drain()
        if self.answering is None:
            return
        check_version(db)
        self.answering.attend(db)
        # Should the slot that said so have died. One that is still waiting says it again.
        if state != WorkerState.FULL:
            self._sound_at = time.monotonic()
        elif time.monotonic() > self._sound_at + 4 * self.terms.lease:
            workers.set_full(db, self.terms.worker_id, False)
            self._sound_at = time.monotonic()


def check_version(db: Database) -> None:
    leader = leaders.current_leaders(db).get("coordinator")
    if leader and leader.alive and leader.version.split(".")[:2] != __version__.split(".")[:2]:
        raise SolverbenchError(
            f"this worker is solverbench {__version__} and the cluster runs {leader.version}; "
            "install the cluster's version here"
        )
