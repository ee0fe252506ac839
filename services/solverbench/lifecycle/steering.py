"""What a user can do to a campaign once it is in the store."""

from collections.abc import Collection

from solverbench.errors import InputError
from solverbench.lifecycle import states, submission
from solverbench.store import campaigns, cells, plans, workers
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, CampaignState, WorkerRecord, WorkerState
from solverbench_analysis.study.statuses import ABSENT
from solverbench_analysis.wording import suggestion


def pause(db: Database, campaign: CampaignRecord) -> None:
    if not states.pause(db, campaign.id):
        raise InputError(f"{campaign.name} is {campaign.state}, so it cannot be paused")


def cancel(db: Database, campaign: CampaignRecord) -> None:
    if not states.cancel(db, campaign.id):
        raise InputError(f"{campaign.name} is {campaign.state}, so it cannot be cancelled")


def resume(db: Database, campaign: CampaignRecord) -> None:
    if campaign.state == CampaignState.DONE:
        raise InputError(f"{campaign.name} is done; `solverbench retry` runs cells again")
    submission.resume(db, campaign, plans.load(db, campaign.id))


def set_priority(db: Database, campaign: CampaignRecord, priority: int) -> None:
    """It holds from the next free slot on."""
    if campaign.state == CampaignState.DONE:
        raise InputError(f"{campaign.name} is done, so a priority would change nothing")
    campaigns.update(db, campaign.id, priority=priority)


def retry(db: Database, campaign: CampaignRecord, statuses: Collection[str], disturbed: bool) -> int:
    """Run test cells again, keeping the earlier runs as unused. Returns how many."""
    with db.transaction():
        campaigns.touch(db, campaign.id)  # and so wait for a referee that is concluding it
        campaign = campaigns.get(db, campaign.id)
        by_status = cells.retry(db, campaign.id, statuses, disturbed)
        # Choosing by disturbance does not look at the outcome. Choosing by a solver's status does.
        own = {
            status: count
            for status, count in by_status.items()
            if status in statuses and status not in ABSENT
        }
        changes = [
            f"{count} run(s) with status {status} were run again" for status, count in sorted(own.items())
        ]
        if by_status:
            states.reopen(db, campaign.id, changes=[*campaign.changes, *changes])
            if campaign.state == CampaignState.PAUSED:
                states.pause(db, campaign.id)
    return sum(by_status.values())


def drain(db: Database, name: str) -> list[WorkerRecord]:
    """Tell the worker with this id, or all with this name, to finish their cells and leave."""
    present = workers.present(db)
    found = [worker for worker in present if name in (worker.name, str(worker.id))]
    if not found:
        way_out = suggestion(name, {worker.name for worker in present}) if present else "none has joined"
        raise InputError(f'there is no worker "{name}"; {way_out}')
    for worker in found:
        workers.set_state(
            db, worker.id, WorkerState.DRAINING if worker.silent < workers.SILENCE else WorkerState.LEFT
        )
    return found
