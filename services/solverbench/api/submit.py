"""`solverbench.submit`."""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from solverbench.api import databases, loading, notebook
from solverbench.api.arguments import PathLike, own_errors, patterns_of, report_folder, whole_number
from solverbench.api.loading import CampaignSource
from solverbench.api.progress import Follower, Listener, following
from solverbench.campaign.file.load import Campaign
from solverbench.lifecycle import equipment, reruns, states, submission
from solverbench.lifecycle.asking import Attendant
from solverbench.lifecycle.choices import MOST_PRIORITY
from solverbench.lifecycle.recognition import recognise
from solverbench.lifecycle.reruns import Rerun
from solverbench.lifecycle.reuse import KEEP_NOTHING, Keep
from solverbench.settings.cluster_file import Cluster
from solverbench.store import campaigns
from solverbench.store.database import Database, Outage
from solverbench.store.records import MIXED
from solverbench.store.watchdog import watched

if TYPE_CHECKING:
    from solverbench.api.results import Results


@dataclass(frozen=True)
class Submission:
    """A campaign that a cluster has taken. With no `hardware_class`, the first suitable worker decides it.

    The class is "mixed" for one that uses several.
    `reruns` say which changed files make stored cells run again, and `unprovided` which needs nothing meets yet.
    """

    id: int
    name: str
    plan_hash: str
    hardware_class: str | None
    _cluster: Cluster = field(repr=False)
    reruns: tuple[Rerun, ...] = ()
    unprovided: tuple[str, ...] = ()

    @own_errors()
    def wait(
        self, *, out: PathLike | bool | None = None, figures: bool = True, progress: bool | Listener = False
    ) -> "Results":
        """Wait for the campaign to end. Ctrl-C ends the wait and not the campaign.

        The arguments, the result and the errors are those of `run`.
        """
        folder = report_folder(out, self.name)
        with databases.of_cluster(self._cluster) as db:
            wait_for_the_end(db, self.id, progress)
            from solverbench.api.results import at_the_end

            return at_the_end(db, self.id, folder, figures)

    def __str__(self) -> str:
        places = {None: "for the first suitable worker that joins", MIXED: "on several hardware classes"}
        where = places.get(self.hardware_class, f"on {self.hardware_class}")
        submitted = f"Submitted {self.name} as campaign {self.id}, plan {self.plan_hash[:12]}, {where}."
        return " ".join([submitted, *self.unprovided])

    def _repr_html_(self) -> str:
        return notebook.card(self.name, str(self))


@own_errors()
def submit(
    campaign: CampaignSource,
    *,
    cluster: PathLike | None = None,
    hardware_class: str | None = None,
    priority: int = 0,
    keep_despite: PathLike | Iterable[PathLike] = (),
    keep_unobserved: bool = False,
) -> Submission:
    """Send a campaign, with its instances and programs, to a cluster, and return at once.

    Args:
        campaign: A campaign file, or a dictionary with its keys.
        cluster: The cluster.toml that `serve` wrote. By default the one in SOLVERBENCH_CLUSTER.
        hardware_class: The class to run on, when several are online.
        priority: From -1000 to 1000. Higher goes first, and equals share the workers.
        keep_despite: As for `run`.
        keep_unobserved: As for `run`.

    Returns:
        The submission, whose `wait()` gives the results.
    """
    settings = databases.load_cluster(cluster)
    keep = keep_of(keep_despite, keep_unobserved)
    return send(loading.load(campaign), settings, hardware_class, priority, keep)


def keep_of(despite: PathLike | Iterable[PathLike], unobserved: bool) -> Keep:
    return Keep(patterns_of("keep_despite", despite), bool(unobserved))


def send(
    campaign: Campaign,
    cluster: Cluster,
    hardware_class: str | None,
    priority: int,
    keep: Keep = KEEP_NOTHING,
    attended: bool = False,
) -> Submission:
    """`attended`: the caller will wait for it."""
    priority = whole_number("priority", priority, -MOST_PRIORITY, MOST_PRIORITY)
    with databases.of_cluster(cluster) as db:
        plan = recognise(db, campaign.plan, keep)
        chosen = submission.choose_class(db, plan, hardware_class)
        campaign_id = submission.submit(
            db, campaign, chosen, ship_instances=True, priority=priority, keep=keep, attended=attended
        )
        announced = tuple(reruns.announced(db, campaign_id))
        unprovided = tuple(equipment.unprovided(db, campaign_id))
    return Submission(campaign_id, plan.name, plan.hash, chosen, cluster, announced, unprovided)


def wait_for_the_end(db: Database, campaign_id: int, progress: bool | Listener) -> None:
    with following(db, progress) as follower:
        attendant = Attendant(db, campaign_id)
        try:
            _wait(db, campaign_id, follower, attendant)
        finally:
            with suppress(Outage), watched(db):
                attendant.leave()
        follower.finish(campaign_id)


def _wait(db: Database, campaign_id: int, follower: Follower, attendant: Attendant) -> None:
    while True:
        try:
            with watched(db):
                attendant.tick()
                follower.tick(campaign_id)
                if campaigns.get(db, campaign_id).state not in states.UNFINISHED:
                    return
            time.sleep(0.1)
        except Outage as error:
            follower.lose_touch(error)
            time.sleep(1)
