"""The store as the diagnosis sees it, read once for all campaigns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from solverbench.monitor.fleet import listed
from solverbench.store import campaigns, counts, scalers, workers
from solverbench.store.database import Database
from solverbench.store.leaders import current_leaders
from solverbench.store.records import CampaignRecord, LeaderRecord, RunningCellRecord, WorkerRecord


@dataclass(frozen=True)
class Scene:
    now: float
    on_cluster: bool
    active: Sequence[CampaignRecord]
    heard: Sequence[WorkerRecord]
    lost: Sequence[WorkerRecord]  # silent, although they never said goodbye
    running: Sequence[RunningCellRecord]
    leaders: dict[str, LeaderRecord]
    scalers: Sequence[scalers.ScalerRecord]

    @classmethod
    def of(cls, db: Database, on_cluster: bool) -> Self:
        running = counts.running(db)
        known = listed(db, running)
        return cls(
            now=db.time(),
            on_cluster=on_cluster,
            active=campaigns.active(db),
            heard=[worker for worker in known if worker.silent <= workers.SILENCE],
            lost=[worker for worker in known if worker.silent > workers.SILENCE],
            running=running,
            leaders=current_leaders(db) if on_cluster else {},
            scalers=scalers.every(db) if on_cluster else [],
        )

    def suited_to(self, campaign: CampaignRecord) -> list[WorkerRecord]:
        """The workers that are heard of and have the campaign's hardware, whatever their state."""
        if campaign.hardware_class is None:
            return [worker for worker in self.heard if worker.threads == campaign.threads]
        return [worker for worker in self.heard if campaign.takes(worker.hardware_class, worker.threads)]

    def cells_on(self, chosen: Sequence[WorkerRecord]) -> list[RunningCellRecord]:
        ids = {worker.id for worker in chosen}
        return [cell for cell in self.running if cell.worker_id in ids]
