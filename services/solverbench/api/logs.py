"""Single runs with their command and output, for finding out what went wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from solverbench.api import databases, looks
from solverbench.api.arguments import own_errors
from solverbench.monitor import lookup
from solverbench.monitor.logs import Log, find_logs
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, CampaignState
from solverbench_worker.records.execution import Execution


@dataclass(frozen=True)
class RunLog:
    """A run's outcome, and in `execution` its command, times and output. A lost cell has none."""

    outcome: Log
    execution: Execution | None
    withheld: bool = False  # it is a test result of an unfinished grid, so only its status is given


def as_data(db: Database, campaign: CampaignRecord, logs: Sequence[Log], provisional: bool) -> list[RunLog]:
    """For a program, which could tabulate them. Failures and tuning runs are free, so that a campaign can be mended."""
    if campaign.state != CampaignState.DONE and not provisional:
        return [_withheld(log) if log.is_test_result else RunLog(log, log.execution(db)) for log in logs]
    if any(log.is_test_result for log in logs):
        looks.remember(db, campaign, looks.allow(db, campaign, provisional))
    return [RunLog(log, log.execution(db)) for log in logs]


@own_errors()
def for_reading(
    campaign: str | None, most: int, *, store: Path | None, cluster: Path | None, **choice: Any
) -> list[RunLog]:
    """For the `logs` command. Reading a log to see that a solver works must not cost a campaign its claim."""
    with databases.existing(store, cluster) as db:
        logs = find_logs(db, lookup.find(db, campaign), most, **choice)
        return [RunLog(log, log.execution(db)) for log in logs]


def _withheld(log: Log) -> RunLog:
    return RunLog(replace(log, objective=None, detail=""), None, withheld=True)
