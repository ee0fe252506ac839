"""Being the one copy of a service that is in charge. Any other stands by."""

import logging
import os
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from solverbench.settings.cluster_file import Cluster
from solverbench.store import leaders
from solverbench.store.database import Database, Outage

log = logging.getLogger(__name__)

LONGEST_LEASE = 5.0  # how long a silent holder stays in charge
BUSY_TICK, IDLE_TICK = 0.05, 0.2

Step = Callable[[], bool]  # returns whether there is work


class LeadershipLost(Exception):
    """Another copy has taken over, so what this one holds in memory is stale."""


class Leadership:
    def __init__(self, db: Database, cluster: Cluster, name: str) -> None:
        self.db, self.cluster, self.name = db, cluster, name
        self.holder, self.lease = secrets.randbits(62), min(LONGEST_LEASE, cluster.lease)
        self.trouble: str | None = None  # what it is waiting for, which `status` shows

    def fence(self) -> None:
        """Within a transaction: nobody takes over until it ends."""
        if not leaders.holds(self.db, self.name, self.holder):
            raise LeadershipLost

    def hold(self, begin: Callable[[], Step]) -> None:
        """Step for ever. Each time charge is taken or an outage ends, `begin` starts afresh from the store."""
        said, leaving = None, threading.Event()
        threading.Thread(target=self._renew, args=(leaving,), name="leadership", daemon=True).start()
        try:
            while True:
                try:
                    if leaders.lead(self.db, self.name, self.holder, self.lease):
                        log.info("the %s is in charge", self.name)
                        said = None
                        self._serve(begin())
                    news = f"another {self.name} is in charge; standing by"
                except LeadershipLost:
                    continue
                except Outage as error:
                    news = f"{error}; trying again"
                if news != said:
                    log.warning("%s", said := news)
                time.sleep(0.5)
        finally:
            leaving.set()
            self.db.close()
            with suppress(Outage):
                leaders.resign(self.db, self.name, self.holder)  # so that nobody waits

    def _serve(self, step: Step) -> None:
        while True:
            check_at = time.monotonic() + self.lease / 5
            while time.monotonic() < check_at:
                time.sleep(BUSY_TICK if step() else IDLE_TICK)
            self.fence()

    def _renew(self, leaving: threading.Event) -> None:
        """Apart from the steps, or two copies would depose each other in turn over any step that is long."""
        with Database.of_cluster(self.cluster) as db:
            while not leaving.wait(self.lease / 5):
                with suppress(Outage, OSError):
                    leaders.still_leads(db, self.name, self.holder, self.lease, self.trouble)
                    if path := os.environ.get("SOLVERBENCH_HEARTBEAT_FILE"):
                        Path(path).touch()  # for a container's health check
