"""`solverbench.submit`."""

import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from solverbench.api import databases, loading, notebook
from solverbench.api.arguments import PathLike, own_errors, report_folder, whole_number
from solverbench.api.loading import CampaignSource
from solverbench.api.progress import Follower, Listener, following
from solverbench.campaign.file.load import Campaign
from solverbench.lifecycle import states, submission
from solverbench.settings.cluster_file import Cluster
from solverbench.store import campaigns
from solverbench.store.database import Database, Outage

if TYPE_CHECKING:
    from solverbench.api.results import Results

MOST_PRIORITY = 1000


@dataclass(frozen=True)
class Submission:
    """A campaign that a cluster has taken. With no `hardware_class`, the first suitable worker decides it."""

    id: int
    name: str
    plan_hash: str
    hardware_class: str | None
    _cluster: Cluster = field(repr=False)

    @own_errors()
    def wait(
        self, *, out: PathLike | bool | None = None, figures: bool = True, progress: bool | Listener = False
    ) -> "Results":
        """Wait for the campaign to end. Ctrl-C ends the wait and not the campaign.

        The arguments, the result and the errors are those of `run`.
        """
        folder = report_folder(out, self.name)
        with databases.of_cluster(self._cluster) as db:
            with following(db, progress) as follower:
                _wait(db, self.id, follower)
                follower.finish(self.id)
            from solverbench.api.results import at_the_end

            return at_the_end(db, self.id, folder, figures)

    def __str__(self) -> str:
        where = (
            f"on {self.hardware_class}" if self.hardware_class else "for the first suitable worker that joins"
        )
        return f"Submitted {self.name} as campaign {self.id}, plan {self.plan_hash[:12]}, {where}."

    def _repr_html_(self) -> str:
        return notebook.card(self.name, str(self))


@own_errors()
def submit(
    campaign: CampaignSource,
    *,
    cluster: PathLike | None = None,
    hardware_class: str | None = None,
    priority: int = 0,
) -> Submission:
    """Send a campaign, with its instances and programs, to a cluster, and return at once.

    Args:
        campaign: A campaign file, or a dictionary with its keys.
        cluster: The cluster.toml that `serve` wrote. By default the one in SOLVERBENCH_CLUSTER.
        hardware_class: The class to run on, when several are online.
        priority: From -1000 to 1000. Higher goes first, and equals share the workers.

    Returns:
        The submission, whose `wait()` gives the results.
    """
    settings = databases.load_cluster(cluster)
    return send(loading.load(campaign), settings, hardware_class, priority)


def send(campaign: Campaign, cluster: Cluster, hardware_class: str | None, priority: int) -> Submission:
    priority = whole_number("priority", priority, -MOST_PRIORITY, MOST_PRIORITY)
    with databases.of_cluster(cluster) as db:
        campaign = submission.knowing_logs(db, campaign)
        plan = submission.recognise(db, campaign.plan)
        chosen = submission.choose_class(db, plan, hardware_class)
        campaign_id = submission.submit(db, campaign, chosen, ship_instances=True, priority=priority)
    return Submission(campaign_id, plan.name, plan.hash, chosen, cluster)


def _wait(db: Database, campaign_id: int, follower: Follower) -> None:
    reachable = True
    while True:
        try:
            follower.tick(campaign_id)
            if campaigns.get(db, campaign_id).state not in states.UNFINISHED:
                return
            reachable = True
        except Outage as error:
            if reachable and follower.listener:
                follower.listener.unreachable(str(error))
            reachable = False
        time.sleep(0.1 if reachable else 1)
