"""A campaign under diagnosis."""

from collections.abc import Sequence
from dataclasses import dataclass

from solverbench.monitor.diagnosis.scene import Scene
from solverbench.monitor.diagnosis.trouble import Cause, Severity, Trouble
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, SteppedAside, Tally, WorkerRecord, WorkerState


@dataclass(frozen=True)
class Case:
    db: Database
    scene: Scene
    campaign: CampaignRecord
    tally: Tally
    stepped_aside: Sequence[SteppedAside]

    def cells(self, *states: str) -> int:
        return sum(self.tally.states[state] for state in states)

    @property
    def workers(self) -> list[WorkerRecord]:
        """Those of its hardware that take cells."""
        return [one for one in self.scene.suited_to(self.campaign) if one.state == WorkerState.ACTIVE]

    @property
    def fit_workers(self) -> list[WorkerRecord]:
        """Those of them that take any of its cells."""
        aside = {one.worker_id for one in self.stepped_aside}
        return [one for one in self.workers if one.id not in aside]

    def if_idle(self, waiting_for: str) -> str | None:
        """A campaign waits only while no cell of its runs on a worker that is heard of."""
        live = self.scene.cells_on(self.scene.heard)
        return None if any(cell.campaign_id == self.campaign.id for cell in live) else waiting_for

    def trouble(
        self,
        cause: Cause,
        severity: Severity,
        what: str,
        remedy: str,
        command: str | None = None,
        *,
        detail: str | None = None,
        subject: str = "",
        waiting_for: str | None = None,
    ) -> Trouble:
        return Trouble(cause, severity, what, remedy, command, detail, self.campaign.id, subject, waiting_for)
