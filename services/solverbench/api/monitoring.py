"""What a store tells of campaigns that are under way: progress and logs."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from solverbench.api import notebook
from solverbench.errors import SolverbenchError
from solverbench.monitor import fleet, lookup
from solverbench.monitor.fleet import Worker
from solverbench.monitor.progress import Progress, progress
from solverbench.store import campaigns
from solverbench.store.database import Database, Outage
from solverbench.store.records import CampaignRecord, CampaignState
from solverbench_analysis.study.statuses import STOPPED, RunStatus

if TYPE_CHECKING:
    from solverbench.monitor.logs import Log
    from solverbench_worker.records.execution import Execution

T = TypeVar("T")
WITH_A_RESULT = (RunStatus.OK, *STOPPED)


@dataclass(frozen=True)
class Status:
    """The progress of campaigns. Only a cluster has `workers` and `services`."""

    campaigns: list[Progress]
    workers: list[Worker] | None = None
    services: dict[str, bool] | None = None

    def _repr_html_(self) -> str:
        return notebook.card(
            f"{len(self.campaigns)} campaign(s)",
            header=("id", "campaign", "state", "cells done", "of", "failed"),
            rows=((one.id, one.name, one.stage, one.done, one.total, one.failed) for one in self.campaigns),
        )


@dataclass(frozen=True)
class RunLog:
    """A run's outcome, and in `execution` its command, times and output. A lost cell has none."""

    outcome: "Log"
    execution: "Execution | None"
    withheld: bool = False  # it is a test result of an unfinished grid, so only its status is given


def status(db: Database, name: str | None, every: bool) -> Status:
    chosen = [lookup.find(db, name)] if name else lookup.current(db, every)
    if name and every:
        chosen = campaigns.named(db, chosen[0].name)
    found = [progress(db, campaign, db.is_postgres) for campaign in chosen]
    return Status(found, fleet.fleet(db), fleet.services(db)) if db.is_postgres else Status(found)


def opened_logs(
    db: Database, campaign: CampaignRecord, logs: Sequence["Log"], provisional: bool
) -> list[RunLog]:
    """Failures and tuning runs are free to read, since a campaign could not be mended otherwise."""
    from solverbench.api import looks

    test_results = [log for log in logs if log.phase == "test" and log.status in WITH_A_RESULT]
    withhold = campaign.state != CampaignState.DONE and not provisional
    if test_results and not withhold:
        looks.remember(db, campaign, looks.allow(db, campaign, provisional))
    return [
        RunLog(replace(log, objective=None, detail=""), None, withheld=True)
        if withhold and log.phase == "test" and log.status in WITH_A_RESULT
        else RunLog(log, log.execution(db))
        for log in logs
    ]


def repeatedly(look: Callable[[], T]) -> Iterator[T | SolverbenchError]:
    """Look again and again, for ever. While the database does not answer, the error is yielded."""
    while True:
        began = time.monotonic()
        try:
            yield look()
        except Outage as error:
            yield error
        time.sleep(min(10, max(1, 10 * (time.monotonic() - began))))  # watching must not slow the work
