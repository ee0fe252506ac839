"""Telling a caller how far a campaign has come."""

import logging
import math
import sys
import time
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from solverbench.lifecycle import reruns
from solverbench.lifecycle.reruns import Rerun as Rerun
from solverbench.monitor.diagnosis.cluster import of_outage
from solverbench.monitor.diagnosis.trouble import Severity
from solverbench.monitor.diagnosis.trouble import Trouble as Trouble
from solverbench.monitor.progress import Progress, progress
from solverbench.store import campaigns, runs
from solverbench.store.classes import UNSETTLED
from solverbench.store.database import Database, Outage

if TYPE_CHECKING:
    from solverbench.api.submit import Submission

log = logging.getLogger(__name__)
BAR_WIDTH = 24
RERUNS_EVERY = 1.0
UNWATCHED_EVERY, LONGEST_GAP = 5.0, 15.0  # between looks: with no listener, and however slow they are
NOTICE_KEPT = 60.0  # a notice that comes back within this time is no news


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

    def trouble(self, trouble: Trouble) -> None:
        """Something has gone wrong or holds the campaign up, and the wait goes on. By default a logged warning."""
        log.warning("%s", f"{trouble}\n{trouble.detail}" if trouble.detail else trouble)

    def recovered(self) -> None:
        """The last of the faults is over."""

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

    def trouble(self, trouble: Trouble) -> None:
        self.close()
        self.line = ""
        super().trouble(trouble)

    def finished(self, now: Progress, earlier: int) -> None:
        self.update(now)

    def close(self) -> None:
        if self.line:
            print(file=sys.stderr, flush=True)


class Follower:
    """Reads the progress from the store, if anybody listens. A cluster's troubles are told in any case."""

    def __init__(self, db: Database, listener: Listener | None) -> None:
        self.db, self.listener = db, listener
        self.began, self.look_at = db.time(), 0.0
        self._reruns_at = 0.0
        self._faults: set[Hashable] = set()
        self._notices: dict[Hashable, float] = {}  # when each was last seen
        self._told: list[Rerun] = []

    def tick(self, campaign_id: int) -> None:
        began = time.monotonic()
        if began > self._reruns_at:
            self._tell_reruns(campaign_id)
        if began < self.look_at or not (self.listener or self.db.is_postgres):
            return
        now = self._look(campaign_id)
        # Counting a million cells takes a while, and must not take much from the work.
        gap = max(0.5 if self.listener else UNWATCHED_EVERY, 30 * (time.monotonic() - began))
        self.look_at = began + min(gap, LONGEST_GAP)
        if now.state.is_unfinished:  # otherwise the wait ends, with the reason
            self._tell_troubles(now.troubles)
        if self.listener:
            self.listener.update(now)

    def lose_touch(self, error: Outage) -> None:
        self._tell_troubles([of_outage(error)])

    def finish(self, campaign_id: int) -> None:
        self._tell_reruns(campaign_id)
        if self.listener:
            self.listener.finished(
                self._look(campaign_id), runs.count_before(self.db, campaign_id, self.began)
            )

    def _tell_troubles(self, troubles: Sequence[Trouble]) -> None:
        """Each when it begins."""
        listener, moment = self.listener or Listener(), time.monotonic()
        faults = {one.key for one in troubles if one.severity == Severity.FAULT}
        if self._faults and not faults:
            listener.recovered()
        for trouble in troubles:
            if trouble.key in faults:
                is_news = trouble.key not in self._faults
            else:
                is_news = moment > self._notices.get(trouble.key, -math.inf) + NOTICE_KEPT
                self._notices[trouble.key] = moment
            if is_news:
                listener.trouble(trouble)
        self._faults = set(faults)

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
