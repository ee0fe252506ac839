"""One look at the whole cluster, which `status` prints and the page shows."""

from collections.abc import Sequence
from dataclasses import dataclass

from solverbench.monitor import fleet
from solverbench.monitor.diagnosis.cluster import of_cluster
from solverbench.monitor.diagnosis.scene import Scene
from solverbench.monitor.diagnosis.trouble import Trouble, worst_first
from solverbench.monitor.progress import Progress, progress
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord


@dataclass(frozen=True)
class Snapshot:
    campaigns: list[Progress]
    workers: list[fleet.Worker]
    services: dict[str, bool]
    troubles: list[Trouble]  # of the cluster and of these campaigns, the faults first


def snapshot(db: Database, chosen: Sequence[CampaignRecord]) -> Snapshot:
    scene = Scene.of(db, db.is_postgres)
    campaigns = [progress(db, campaign, db.is_postgres, scene) for campaign in chosen]
    troubles = of_cluster(scene) + [trouble for now in campaigns for trouble in now.troubles]
    return Snapshot(campaigns, fleet.fleet(db), fleet.services(db), worst_first(troubles))
