"""The coordinator and the referee as long-running services."""

import importlib
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from solverbench.dispatch.coordinator import Coordinator
from solverbench.dispatch.queues import QueueDown
from solverbench.errors import CampaignDeleted, InputError
from solverbench.hosting.leadership import Leadership, LeadershipLost, Step
from solverbench.lifecycle import states
from solverbench.settings.cluster_file import Cluster
from solverbench.store import campaigns, counts, space, workers
from solverbench.store.database import Database, Outage
from solverbench.store.records import CampaignState

log = logging.getLogger(__name__)

PAGES_EVERY = 1.0
SPACE_EVERY = 60.0
REDIS_EVERY = 2.0


def run_coordinator(db: Database, cluster: Cluster) -> None:
    from solverbench.dispatch.celery.broker import CeleryQueues

    queues, leadership = CeleryQueues(cluster), Leadership(db, cluster, "coordinator")

    def begin() -> Step:
        coordinator = Coordinator(db, queues, cluster.lease, cluster.queue_grace, cluster.max_attempts)
        redis_at = 0.0

        def step() -> bool:
            nonlocal redis_at
            try:
                busy = coordinator.step()
                # A step that has nothing to send does not show whether Redis is there.
                if leadership.trouble or time.monotonic() > redis_at:
                    queues.depth("")
                    redis_at = time.monotonic() + REDIS_EVERY
            except QueueDown as error:
                if not leadership.trouble:
                    log.warning("%s; trying again", error)
                leadership.trouble = str(error)
                return False
            except CampaignDeleted:
                return True
            if leadership.trouble and busy:
                log.info("going on")
            leadership.trouble = None
            time.sleep(coordinator.rest)
            return busy

        return step

    leadership.hold(begin)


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

    # Now, so that no race waits for pandas and SciPy to load.
    importlib.import_module("solverbench.referee.races")
    leadership = Leadership(db, cluster, "referee")
    verdicts, pages = BackgroundTask(cluster, _conclude), BackgroundTask(cluster, _draw_page)
    shrinking = BackgroundTask(cluster, lambda own, _: space.catch_up(own))

    def begin() -> Step:
        referee, pages_at, space_at = Referee(db, leadership.fence), 0.0, 0.0

        def step() -> bool:
            nonlocal pages_at, space_at
            active = campaigns.active(db)
            online = workers.classes_online(db)
            referee.keep_only({campaign.id for campaign in active})
            for campaign in active:
                if campaign.id == verdicts.campaign_id:
                    continue
                slots = sum(one.slots for one in online if campaign.takes(one.hardware_class, one.threads))
                try:
                    if referee.advance(campaign, slots or 1):
                        verdicts.offer(campaign.id)
                except (Outage, LeadershipLost):
                    raise
                except Exception as error:
                    _blame(db, campaign.id, error)
            # Found from the store, so that a referee that dies after a verdict leaves no campaign without its page.
            if pages.campaign_id is None and time.monotonic() > pages_at:
                pages_at = time.monotonic() + PAGES_EVERY
                if (campaign_id := counts.next_without_report(db)) is not None:
                    pages.offer(campaign_id)
            if not active and time.monotonic() > space_at:
                space_at = time.monotonic() + SPACE_EVERY
                if space.is_owed(db):
                    shrinking.offer(campaigns.OF_THE_STORE)
            return bool(active)

        return step

    leadership.hold(begin)


def _conclude(db: Database, campaign_id: int) -> None:
    from solverbench.referee.referee import Referee

    if analysis := Referee(db).conclude(campaign_id):
        log.info("campaign %d: %s", campaign_id, analysis.verdict.text)


def _draw_page(db: Database, campaign_id: int) -> None:
    from solverbench.referee import ablations
    from solverbench.results.study import load_study
    from solverbench.store import plans
    from solverbench_analysis.analysis.pipeline import analyze
    from solverbench_analysis.report import report_files

    campaign = campaigns.get(db, campaign_id)
    if campaign.state != CampaignState.DONE:
        return
    unchanged = campaigns.Expected(state=CampaignState.DONE, finished_at=campaign.finished_at)
    try:
        if (plan := plans.load(db, campaign_id)).ablation:
            files = ablations.page(db, campaign_id, plan)
        else:
            study = load_study(db, campaign, plan)
            files = dict(report_files(study, analyze(study)))
    except Outage:
        raise
    except Exception as error:
        campaigns.update(db, campaign_id, unchanged, error=f"its report could not be drawn: {error}")
        raise
    with db.transaction():
        if campaigns.update(db, campaign_id, unchanged, finished_at=campaign.finished_at):  # which locks it
            campaigns.save_report(db, campaign_id, files)


def _blame(db: Database, campaign_id: int, error: Exception) -> None:
    """One campaign's trouble must not stop the service for the others."""
    log.error("campaign %d: %s", campaign_id, error, exc_info=not isinstance(error, InputError | ValueError))
    states.fail(db, campaign_id, f"the referee could not go on: {error}")
