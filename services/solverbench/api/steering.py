"""Changing the course of stored campaigns, as methods of a Store."""

from collections.abc import Callable, Sequence

from solverbench.api.arguments import own_errors, whole_number
from solverbench.errors import InputError, argument
from solverbench.lifecycle.choices import MOST_PRIORITY
from solverbench.lifecycle.choices import RETRIABLE as RETRIABLE
from solverbench.monitor import lookup
from solverbench.store import campaigns, workers
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, CampaignState, WorkerRecord


class Steering:
    """A `campaign` is a name, which stands for its latest submission, or an id. None is the only campaign."""

    _db: Database

    def _find(self, campaign: str | int | None) -> CampaignRecord:
        return lookup.find(self._db, None if campaign is None else str(campaign))

    @property
    def is_attended(self) -> bool:
        """Whether an active campaign goes on by itself: on a cluster, or while `run` uses this store."""
        return self._db.is_postgres or bool(workers.classes_online(self._db))

    @property
    def bytes_stored(self) -> int:
        """The size of the store's database on disk."""
        from solverbench.store import space

        return space.size(self._db)

    @own_errors()
    def pause(self, campaign: str | int | None = None) -> CampaignRecord:
        """Start no more cells of a campaign, and return it. Those that are running finish."""
        from solverbench.lifecycle import steering

        steering.pause(self._db, found := self._find(campaign))
        return campaigns.get(self._db, found.id)

    @own_errors()
    def resume(self, campaign: str | int | None = None) -> CampaignRecord:
        """Make a paused, cancelled or failed campaign active again, and return it."""
        from solverbench.lifecycle import steering

        steering.resume(self._db, found := self._find(campaign))
        return campaigns.get(self._db, found.id)

    @own_errors()
    def cancel(self, campaign: str | int | None = None) -> CampaignRecord:
        """Stop a campaign and its running cells, and return it. Finished runs are kept."""
        from solverbench.lifecycle import steering

        steering.cancel(self._db, found := self._find(campaign))
        return campaigns.get(self._db, found.id)

    @own_errors()
    def set_priority(self, campaign: str | int, priority: int) -> CampaignRecord:
        """Give a campaign a priority from -1000 to 1000, and return it. No running cell is stopped."""
        from solverbench.lifecycle import steering

        priority = whole_number("priority", priority, -MOST_PRIORITY, MOST_PRIORITY)
        steering.set_priority(self._db, found := self._find(campaign), priority)
        return campaigns.get(self._db, found.id)

    @own_errors()
    def retry(
        self, campaign: str | int | None = None, *, status: str | Sequence[str] = (), disturbed: bool = False
    ) -> tuple[CampaignRecord, int]:
        """Queue test cells again. The earlier runs stay, marked as not used.

        Args:
            status: The statuses to retry, by default "lost". Any other makes the campaign exploratory.
            disturbed: Retry the runs that other work on the machine held up.

        Returns:
            The campaign, and how many of its cells will run again.
        """
        from solverbench.lifecycle import steering

        statuses = (status,) if isinstance(status, str) else tuple(status)
        if wrong := [one for one in statuses if one not in RETRIABLE]:
            raise InputError(argument("status"), f'"{wrong[0]}" is none of {", ".join(RETRIABLE)}')
        found = self._find(campaign)
        count = steering.retry(self._db, found, statuses or (() if disturbed else ("lost",)), disturbed)
        return campaigns.get(self._db, found.id), count

    @own_errors()
    def delete(
        self, campaign: str | int, *, confirm: Callable[[Sequence[CampaignRecord]], bool] | None = None
    ) -> Sequence[CampaignRecord]:
        """Delete a campaign, with the runs and files that no other uses, and give their space back.

        Args:
            campaign: A name stands for all of its submissions, and an id for one. Their ablations go too.
            confirm: Is shown the submissions first. If it returns False, they are kept.

        Returns:
            The submissions that were deleted.
        """
        from solverbench.api import deleting

        found = campaigns.named(self._db, str(campaign)) or [self._find(str(campaign))]
        found += deleting.ablations_of(self._db, found)
        if going := [one for one in found if one.state == CampaignState.ACTIVE]:
            raise InputError(f"campaign {going[0].id} ({going[0].name}) is active; cancel it first")
        if confirm and not confirm(found):
            return []
        deleting.delete(self._db, found)
        return found

    @own_errors()
    def drain(self, worker: str | int) -> Sequence[WorkerRecord]:
        """Let the worker with this id, or all with this name, finish their cells and leave. Returns them."""
        from solverbench.lifecycle import steering

        return steering.drain(self._db, str(worker))
