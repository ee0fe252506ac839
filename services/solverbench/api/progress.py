"""Telling a caller how far a campaign has come."""

import logging
import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from solverbench.lifecycle import reruns
from solverbench.lifecycle.reruns import Rerun as Rerun
from solverbench.monitor.progress import Progress, progress
from solverbench.store import campaigns, runs
from solverbench.store.classes import UNSETTLED
from solverbench.store.database import Database, Outage

if TYPE_CHECKING:
    from solverbench.api.submit import Submission

log = logging.getLogger(__name__)
BAR_WIDTH = 24
RERUNS_EVERY = 1.0


class Listener:
    """Hears of a campaign's progress, in the thread that waits for it. Override what you need."""

    def building(self, what: str) -> None:
        """An algorithm is about to be built, unless that has been done before."""

    def submitted(self, submission: "Submission") -> None:
        """The cluster has the campaign."""

    def rerun(self, rerun: Rerun) -> None:
        """Stored runs will be made again. By default this is logged as a warning."""
        log.warning("%s", rerun)

    def update(self, now: Progress) -> None:
        """At most twice a second."""

    def unreachable(self, reason: str) -> None:
        """The cluster's database has stopped answering, and is waited for."""

    def finished(self, now: Progress, earlier: int) -> None:
        """The campaign has stopped. `earlier` of its cells had been run before the wait began."""

    def close(self) -> None:
        """The wait is over, however it ended."""


class ProgressBar(Listener):
    """One line on stderr that rewrites itself, in a terminal or a notebook."""

    def __init__(self) -> None:
        self.line = ""

    def update(self, now: Progress) -> None:
        bar = "#" * (BAR_WIDTH * now.done // max(now.total, now.done, 1))
        name = "".join(filter(str.isprintable, now.name))
        line = f"{name} [{bar:-<{BAR_WIDTH}}] {now.done:,}/{now.total:,} cells, {now.stage}"
        if line != self.line:
            print(f"\r{line:<{len(self.line)}}", end="", file=sys.stderr, flush=True)
            self.line = line

    def finished(self, now: Progress, earlier: int) -> None:
        self.update(now)

    def close(self) -> None:
        if self.line:
            print(file=sys.stderr, flush=True)


class Follower:
    """Reads the progress from the store, if anybody listens."""

    def __init__(self, db: Database, listener: Listener | None) -> None:
        self.db, self.listener = db, listener
        self.began, self.look_at = db.time(), 0.0
        self._reruns_at, self._in_touch = 0.0, True
        self._told: list[Rerun] = []

    def tick(self, campaign_id: int) -> None:
        began = time.monotonic()
        if began > self._reruns_at:
            self._tell_reruns(campaign_id)
        if self.listener is None or began < self.look_at:
            return
        now = self._look(campaign_id)
        # Counting a million cells takes a while, and must not take much from the work.
        self.look_at = began + max(0.5, 30 * (time.monotonic() - began))
        self.listener.update(now)
        self._in_touch = True

    def lose_touch(self, error: Outage) -> None:
        if self.listener and self._in_touch:
            self.listener.unreachable(str(error))
        self._in_touch = False

    def finish(self, campaign_id: int) -> None:
        self._tell_reruns(campaign_id)
        if self.listener:
            self.listener.finished(
                self._look(campaign_id), runs.count_before(self.db, campaign_id, self.began)
            )

    def _tell_reruns(self, campaign_id: int) -> None:
        """They are known at once, unless no worker was online to look."""
        is_settled = campaigns.document(self.db, campaign_id, UNSETTLED) is None
        for rerun in reruns.announced(self.db, campaign_id):
            if rerun not in self._told:
                self._told.append(rerun)
                (self.listener or Listener()).rerun(rerun)
        self._reruns_at = math.inf if is_settled else time.monotonic() + RERUNS_EVERY

    def _look(self, campaign_id: int) -> Progress:
        return progress(self.db, campaigns.get(self.db, campaign_id), self.db.is_postgres)


@contextmanager
def following(db: Database, shown: bool | Listener) -> Iterator[Follower]:
    listener = shown if isinstance(shown, Listener) else ProgressBar() if shown else None
    try:
        yield Follower(db, listener)
    finally:
        if listener:
            listener.close()
