"""A mixed campaign's cells that are tied to a hardware class which has no worker."""

from collections.abc import Iterator

from solverbench.campaign.file.quantities import format_duration
from solverbench.monitor.diagnosis.case import Case
from solverbench.monitor.diagnosis.trouble import Cause, Severity, Trouble
from solverbench.store import classes
from solverbench.store.records import Phase
from solverbench_analysis.wording import count


def stranded(case: Case) -> Iterator[Trouble]:
    campaign = case.campaign
    standings = classes.standings(case.db, campaign) if campaign.is_mixed else []
    can_move = any(one.can_work for one in standings)
    for one in standings:
        if not one.open_cells or one.absent_for is None:
            continue
        remedy = "Start a worker on a machine of that class."
        if can_move:
            left = max((campaign.class_wait or 0.0) - one.absent_for, 0.0)
            when = f"in {format_duration(left)}" if left >= 1 else "in a moment"
            if campaign.phase == Phase.TUNING:
                remedy += f" Otherwise the race starts again {when}, without that class's runs."
            else:
                remedy += f" Otherwise their instances start afresh on another class {when}."
        yield case.trouble(
            Cause.NO_CLASS,
            Severity.NOTICE if can_move else Severity.FAULT,
            f"Only class {one.name} can run {count(one.open_cells, 'cell')} of {campaign.name}, "
            f"and it has had no worker for {format_duration(one.absent_for)}.",
            remedy,
            subject=one.name,
            waiting_for=case.if_idle(f"a worker of class {one.name}"),
        )
