"""Finding a campaign's finished runs by what a user knows of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from solverbench.errors import InputError, argument
from solverbench.monitor.lookup import instance_name
from solverbench.store import cells, plans, runs, signs
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, EndedCell, Phase
from solverbench_analysis.study.statuses import STOPPED, RunStatus
from solverbench_analysis.wording import suggestion
from solverbench_worker.records.execution import Execution


@dataclass(frozen=True)
class Log:
    run: int | None  # a lost cell has none
    algorithm: str
    instance: str
    seed: int
    phase: Phase
    status: str
    objective: float | None
    detail: str

    @property
    def is_test_result(self) -> bool:
        """Whether seeing it is a look at the results. A failure or a tuning run is none."""
        return self.phase == Phase.TEST and self.status in (RunStatus.OK, *STOPPED)

    def execution(self, db: Database) -> Execution | None:
        return runs.execution(db, self.run) if self.run else None


def find_logs(
    db: Database,
    campaign: CampaignRecord,
    most: int,
    run: int | None = None,
    algorithm: str | None = None,
    instance: str | None = None,
    seed: int | None = None,
    status: str | Sequence[str] | None = None,
) -> list[Log]:
    """The latest first."""
    plan = plans.load(db, campaign.id)
    setup_ids = indices = None
    if algorithm is not None:
        setups = cells.setups_of(db, campaign.id, Phase.TUNING) | cells.setups_of(db, campaign.id, Phase.TEST)
        setup_ids = [
            key for key, one in setups.items() if algorithm in (one.name, one.variant, one.algorithm)
        ]
        if not setup_ids and algorithm not in plan.algorithms:
            raise InputError(
                argument("algorithm"), f'there is no "{algorithm}"; {suggestion(algorithm, plan.algorithms)}'
            )
    if instance is not None:
        indices = [n for n, one in enumerate(plan.instances) if instance in (one.name, Path(one.path).name)]
        if not indices:
            raise InputError(
                argument("instance"),
                f'there is no "{instance}"; {suggestion(instance, (one.name for one in plan.instances))}',
            )
    statuses = [status] if isinstance(status, str) else status
    wanted = runs.RunSearch(
        run_id=None if run is None else [run],
        setup_id=setup_ids,
        instance=indices,
        seed=None if seed is None else [seed],
        status=statuses if status else None,
    )
    return [_log(db, campaign, cell) for cell in runs.search(db, campaign.id, most, wanted)]


def uncounted_logs(db: Database, campaign: CampaignRecord, most: int, run: int | None = None) -> list[Log]:
    """Of the failures that are held, or that were set aside when the campaign stopped."""
    return [_log(db, campaign, cell) for cell in signs.uncounted_failures(db, campaign.id, most, run)]


def _log(db: Database, campaign: CampaignRecord, cell: EndedCell) -> Log:
    instance = instance_name(db, campaign, cell.instance)
    return Log(
        cell.run_id,
        cell.name,
        instance,
        cell.seed,
        cell.phase,
        cell.status,
        cell.objective,
        cell.detail or "",
    )
