"""What a user can do to a campaign once it is in the store."""

from collections.abc import Collection

from solverbench.campaign.file.text import suggestion
from solverbench.errors import InputError
from solverbench.lifecycle import submission
from solverbench.store import campaigns, cells, plans, workers
from solverbench.store.database import Database, Row

EARLY_LOOK = "its results were reported before the grid was complete"
OURS = ("lost", "cancelled")  # statuses that are no outcome of the solver's


def pause(db: Database, row: Row) -> None:
    _halt(db, row, "paused", ["active", "paused"], ["queued"])


def cancel(db: Database, row: Row) -> None:
    _halt(
        db, row, "cancelled", ["active", "paused", "failed", "superseded", "cancelled"], ["queued", "running"]
    )


def _halt(db: Database, row: Row, state: str, allowed: list[str], recalled: list[str]) -> None:
    with db.transaction():
        if not campaigns.update(db, row.id, {"state": allowed}, state=state):
            raise InputError(f"{row.name} is {row.state}, so it cannot be {state}")
        cells.recall(db, row.id, recalled)


def resume(db: Database, row: Row) -> None:
    if row.state == "done":
        raise InputError(f"{row.name} is done; `solverbench retry` runs cells again")
    submission.resume(db, row, plans.load(db, row.id))


def retry(db: Database, row: Row, statuses: Collection[str], disturbed: bool) -> int:
    """Run test cells again, keeping the earlier runs as unused. Returns how many."""
    with db.transaction():
        campaigns.update(db, row.id, touched_at=db.now)  # and so wait for a referee that is concluding it
        row = campaigns.get(db, row.id)
        by_status = cells.retry(db, row.id, statuses, disturbed)
        # Choosing by disturbance does not look at the outcome. Choosing by a solver's status does.
        own = {
            status: count for status, count in by_status.items() if status in statuses and status not in OURS
        }
        changes = [
            f"{count} run(s) with status {status} were run again" for status, count in sorted(own.items())
        ]
        if by_status:
            campaigns.reopen(db, row.id, changes=[*row.changes, *changes])
            if row.state == "paused":
                campaigns.update(db, row.id, state="paused")
    return sum(by_status.values())


def drain(db: Database, name: str) -> list[Row]:
    """Tell the worker with this id, or all with this name, to finish their cells and leave."""
    present = workers.present(db)
    found = [row for row in present if name in (row.name, str(row.id))]
    if not found:
        way_out = suggestion(name, {row.name for row in present}) if present else "none has joined"
        raise InputError(f'there is no worker "{name}"; {way_out}')
    for row in found:
        workers.set_state(db, row.id, "draining" if row.silent < workers.SILENCE else "left")
    return found
