"""The coordinator and the referee as long-running services."""

import importlib
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from solverbench.dispatch.coordinator import Coordinator, QueueDown
from solverbench.errors import InputError
from solverbench.hosting.leadership import Leadership, LeadershipLost, Step
from solverbench.settings.cluster_file import Cluster
from solverbench.store import campaigns, counts, workers
from solverbench.store.database import Database, Outage

log = logging.getLogger(__name__)

PAGES_EVERY = 1.0


def run_coordinator(db: Database, cluster: Cluster) -> None:
    from solverbench.dispatch.celery.broker import CeleryQueues

    queues, office = CeleryQueues(cluster), Leadership(db, cluster, "coordinator")

    def begin() -> Step:
        coordinator = Coordinator(db, queues, cluster.lease, cluster.queue_grace, cluster.max_attempts)

        def step() -> bool:
            try:
                busy = coordinator.step()
            except QueueDown as error:
                if not office.trouble:
                    log.warning("%s; trying again", error)
                office.trouble = "Redis, which the coordinator cannot use"
                return False
            except InputError:  # a campaign was deleted under us
                return True
            if office.trouble and busy:
                log.info("going on")
            office.trouble = None
            return busy

        return step

    office.hold(begin)


class BackgroundTask:
    """Long work on one campaign at a time, which must hold up neither other campaigns' races nor a shutdown."""

    def __init__(self, cluster: Cluster, work: Callable[[Database, int], None]) -> None:
        self.cluster, self.work = cluster, work
        self.campaign_id: int | None = None  # the one in hand

    def offer(self, campaign_id: int) -> None:
        if self.campaign_id is None:
            self.campaign_id = campaign_id
            threading.Thread(target=self._do, args=(campaign_id,), daemon=True).start()

    def _do(self, campaign_id: int) -> None:
        try:
            with suppress(Outage), Database.of_cluster(self.cluster) as db:  # it is offered again
                try:
                    self.work(db, campaign_id)
                except Outage:
                    raise
                except Exception as error:
                    _blame(db, campaign_id, error)
        finally:
            self.campaign_id = None


def run_referee(db: Database, cluster: Cluster) -> None:
    from solverbench.referee.referee import Referee

    importlib.import_module(
        "solverbench.referee.races"
    )  # now, so that no race waits for pandas and SciPy to load
    office = Leadership(db, cluster, "referee")
    verdicts, pages = BackgroundTask(cluster, _conclude), BackgroundTask(cluster, _draw_page)

    def begin() -> Step:
        referee, pages_at = Referee(db, office.fence), 0.0

        def step() -> bool:
            nonlocal pages_at
            active = campaigns.active(db)
            slots = {row.hardware_class: row.slots for row in workers.classes_online(db)}
            referee.watches = {row.id: referee.watches[row.id] for row in active if row.id in referee.watches}
            for row in active:
                try:
                    if row.id != verdicts.campaign_id and referee.advance(
                        row, slots.get(row.hardware_class, 1)
                    ):
                        verdicts.offer(row.id)
                except (Outage, LeadershipLost):
                    raise
                except Exception as error:
                    _blame(db, row.id, error)
            # Found from the store, so that a referee that dies after a verdict leaves no campaign without its page.
            if pages.campaign_id is None and time.monotonic() > pages_at:
                pages_at = time.monotonic() + PAGES_EVERY
                if (campaign_id := counts.next_without_report(db)) is not None:
                    pages.offer(campaign_id)
            return bool(active)

        return step

    office.hold(begin)


def _conclude(db: Database, campaign_id: int) -> None:
    from solverbench.referee.referee import Referee

    if analysis := Referee(db).conclude(campaign_id):
        log.info("campaign %d: %s", campaign_id, analysis.verdict.text)


def _draw_page(db: Database, campaign_id: int) -> None:
    from solverbench.results import study as studies
    from solverbench.store import plans
    from solverbench_analysis.analysis.pipeline import analyze
    from solverbench_analysis.report import render_html

    row = campaigns.get(db, campaign_id)
    if row.state != "done":
        return
    unchanged = {"state": ["done"], "finished_at": [row.finished_at]}
    try:
        study = studies.load_study(db, row, plans.load(db, campaign_id))
        page = render_html(study, analyze(study))
    except Outage:
        raise
    except Exception as error:
        campaigns.update(db, campaign_id, unchanged, error=f"its report could not be drawn: {error}")
        raise
    with db.transaction():
        if campaigns.update(db, campaign_id, unchanged, state="done"):
            campaigns.save_document(db, campaign_id, "report.html", page)


def _blame(db: Database, campaign_id: int, error: Exception) -> None:
    """One campaign's trouble must not stop the service for the others."""
    log.error("campaign %d: %s", campaign_id, error, exc_info=not isinstance(error, InputError | ValueError))
    campaigns.fail(db, campaign_id, f"the referee could not go on: {error}")
