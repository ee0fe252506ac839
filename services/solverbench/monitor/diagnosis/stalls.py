"""Work that does not move although all that it needs seems to be there."""

from collections.abc import Iterator

from solverbench.campaign.file.quantities import format_duration
from solverbench.monitor.diagnosis.case import Case
from solverbench.monitor.diagnosis.cluster import names, subject_of
from solverbench.monitor.diagnosis.trouble import PATIENCE, Cause, Severity, Trouble
from solverbench.monitor.lookup import instance_name, time_allowed
from solverbench.store import counts, signs
from solverbench.store.records import Phase
from solverbench_analysis.wording import count

UNCLAIMED = 5.0  # a free slot that listens takes a queued cell in far less
CHECK_REDIS = "See that the worker can reach Redis, which its log will say, and restart it if it hangs."


def standstill(case: Case) -> list[Trouble]:
    if deaf := list(_idle_workers(case)):
        return deaf
    if case.cells("running") or (quiet := _quiet_for(case)) is None:
        return []
    if case.cells("pending", "queued"):
        return [_not_started(case, quiet)]
    return list(_with_the_referee(case, quiet))


def overdue(case: Case) -> Iterator[Trouble]:
    """Cells that a live worker has had for longer than their limit explains."""
    db, campaign, scene = case.db, case.campaign, case.scene
    late = []
    for cell in scene.cells_on(scene.heard):
        if cell.campaign_id == campaign.id and cell.seconds > PATIENCE:
            allowed = time_allowed(db, campaign, cell.instance)
            if allowed and cell.seconds > allowed.most + PATIENCE:
                late.append((cell, allowed))
    if not late:
        return
    cell, allowed = late[0]
    worker = next(one.name for one in scene.heard if one.id == cell.worker_id)
    what = (
        f"In {campaign.name}, {cell.name} on {instance_name(db, campaign, cell.instance)} has been on {worker} "
        f"for {format_duration(cell.seconds)}, under a limit of {format_duration(allowed.limit)}"
        f"{' of CPU time' * allowed.is_cpu_time}."
    )
    if len(late) > 1:
        what += f" {len(late)} cells in all are past their limits."
    waits = ", or the solver may be waiting, which only `limits.time` would end" * allowed.is_cpu_time
    remedy = (
        f"The worker may still be fetching files, building or validating{waits}. "
        "If it hangs, restart it, or cancel and resume the campaign, and the cell runs again."
    )
    yield case.trouble(Cause.OVERDUE, Severity.NOTICE, what, remedy)


def _idle_workers(case: Case) -> Iterator[Trouble]:
    """Those that send heartbeats, and leave the queue alone."""
    db, scene, since = case.db, case.scene, case.scene.now - PATIENCE
    busy = {cell.worker_id for cell in scene.running}
    idle = [one for one in case.fit_workers if one.id not in busy and one.joined_at < since]
    # A worker with held failures may be repeating a sound run, which is no cell.
    if not idle or not case.cells("queued") or case.cells("held") or case.campaign.touched_at > since:
        return
    queued_at = signs.oldest_queued(db, case.campaign.id)
    unclaimed = {name for name, moment in queued_at.items() if moment < scene.now - UNCLAIMED}
    if not (idle := [one for one in idle if unclaimed & {None, one.hardware_class}]):
        return
    productive = signs.productive_workers(db, [one.id for one in scene.active], since)
    if idle := [one for one in idle if one.id not in productive]:
        yield case.trouble(
            Cause.IDLE_WORKER,
            Severity.FAULT,
            f"Cells of {case.campaign.name} are queued, and nothing has run on {names(idle)} for over "
            f"{format_duration(PATIENCE)}, although heartbeats come from there.",
            CHECK_REDIS,
            subject=subject_of(idle),
            waiting_for=None if case.cells("running") else "a worker to take its queued cells",
        )


def _quiet_for(case: Case) -> float | None:
    """Seconds since anything happened that could have set it going. None if that is too short to mention."""
    db, campaign, now = case.db, case.campaign, case.scene.now
    first_joined = min((one.joined_at for one in case.workers), default=0.0)
    moment = max(campaign.touched_at, first_joined, counts.pace(db, campaign.id, 1).last)
    if now - moment > PATIENCE:  # a run that is only read again keeps its old time
        moment = max(moment, signs.last_claim(db, campaign.id))
    return now - moment if now - moment > PATIENCE else None


def _not_started(case: Case, quiet: float) -> Trouble:
    name, workers = case.campaign.name, case.fit_workers or case.workers
    what = f"No cell of {name} has run for {format_duration(quiet)}"
    if others := case.scene.cells_on(workers):
        return case.trouble(
            Cause.NO_SLOT,
            Severity.NOTICE,
            f"{what}, while other campaigns have {count(len(others), 'cell')} running.",
            "It goes on as those end, since no running cell is stopped for another. More workers would help.",
            waiting_for="other campaigns' running cells to end",
        )
    idle = count(sum(one.slots for one in workers), "idle slot")
    if case.cells("queued"):
        what, remedy = f"{what}. Its cells are queued, and none of {idle} takes one.", CHECK_REDIS
    else:
        what = f"{what}. The coordinator queues none, with {idle}."
        remedy = "Read the coordinator's log, and restart it if it hangs. That loses nothing."
    return case.trouble(Cause.STALLED, Severity.FAULT, what, remedy, waiting_for="its cells to be started")


def _with_the_referee(case: Case, quiet: float) -> Iterator[Trouble]:
    campaign = case.campaign
    if case.cells("held"):
        task = "decide on its held failures, for which a worker may be repeating a sound run"
    else:
        task = "step its races" if campaign.phase == Phase.TUNING else "analyse it"
    yield case.trouble(
        Cause.STALLED,
        Severity.NOTICE,
        f"{campaign.name} has had no cell to run for {format_duration(quiet)}. The referee has yet to {task}.",
        "In a large campaign that takes minutes. Otherwise read the referee's log, and restart it if it hangs. "
        "That loses nothing.",
    )
