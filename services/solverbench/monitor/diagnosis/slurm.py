"""Why Slurm brings no workers, as `scale` reports it, and cells that need more than a job has."""

from collections.abc import Iterator

from solverbench.campaign.file.quantities import format_duration
from solverbench.monitor.diagnosis.case import Case
from solverbench.monitor.diagnosis.scene import Scene
from solverbench.monitor.diagnosis.trouble import PATIENCE, Cause, Severity, Trouble
from solverbench.monitor.fleet import FORGOTTEN
from solverbench.store import room
from solverbench_analysis.wording import count

JOB = "Slurm to start a worker"


def of_scalers(scene: Scene) -> Iterator[Trouble]:
    for scaler in scene.scalers:
        which = "`scale`" if len(scene.scalers) == 1 else f"`scale` ({scaler.name})"
        if scaler.is_alive and scaler.trouble:
            reason, _, more = scaler.trouble.partition("\n")
            wait = max((scaler.retry_at or 0) - scene.now, 0)
            again = f"in {format_duration(wait)}" if wait >= 1 else "by itself"
            yield Trouble(
                Cause.SLURM_FAILS,
                Severity.FAULT,
                f"Slurm brings no new worker: {reason.rstrip('.:')}.",
                f"Mend that in Slurm, or start {which} again with other options. It tries again {again}.",
                detail=more.strip() or None,
                subject=scaler.name,
            )
        elif not (scaler.is_alive or scaler.stopped) and scaler.silent < FORGOTTEN and scene.active:
            yield Trouble(
                Cause.NO_SCALER,
                Severity.FAULT,
                f"The scaler {scaler.name} has been silent for {format_duration(scaler.silent)}, "
                "so no job is submitted to Slurm.",
                "Read its log, and start `solverbench scale --slurm` again as before. It finds its jobs again.",
                subject=scaler.name,
            )


def awaited(case: Case) -> Trouble | None:
    """For a campaign that lacks a worker: that Slurm is to bring one. None if no job can be expected."""
    scene, campaign = case.scene, case.campaign
    serving = [one for one in scene.scalers if one.is_alive and campaign.id not in one.unserved]
    pending, running = sum(one.pending for one in serving), sum(one.running for one in serving)
    if serving and all(one.trouble for one in serving):
        state, remedy, command = "whose jobs fail", "Mend that first.", None
    elif pending:
        reason = next((f" (Slurm's reason: {one.queue_reason})" for one in serving if one.queue_reason), "")
        state = f"which has {count(pending, 'job')} pending{reason}"
        remedy, command = "It goes on once a job starts. To see when that may be:", "squeue --me --start"
    elif running > len(scene.heard) or (serving and scene.now - campaign.touched_at < PATIENCE):
        state, remedy, command = (
            "where one is about to start",
            "If none joins, read the log of `scale`.",
            None,
        )
    elif serving and all(one.running >= one.max_jobs for one in serving):
        state = "where `scale` has as many jobs as it may"
        remedy, command = "It goes on once one ends, or with a higher `--max-jobs`.", None
    else:
        return None
    what = f"{campaign.name} waits for a worker from Slurm, {state}."
    return case.trouble(
        Cause.SLURM_QUEUE, Severity.NOTICE, what, remedy, command, waiting_for=case.if_idle(JOB)
    )


def unserved(case: Case) -> Iterator[Trouble]:
    """When no scaler will start a job for some of its cells."""
    alive = [one for one in case.scene.scalers if one.is_alive]
    if alive and all(case.campaign.id in one.unserved for one in alive):
        yield case.trouble(
            Cause.NO_JOB,
            Severity.NOTICE if case.cells("running") else Severity.FAULT,
            f"Some cells of {case.campaign.name} can get no worker from Slurm.",
            alive[0].unserved[case.campaign.id],
            waiting_for=case.if_idle("a worker that can run its cells"),
        )


def without_room(case: Case) -> Iterator[Trouble]:
    if not case.cells("pending") or (unfit := room.unfit(case.db, case.campaign)) is None:
        return
    lacks, of_class = [], f" of class {unfit.hardware_class}" if unfit.hardware_class else ""
    if unfit.most_seconds is not None and unfit.seconds > unfit.most_seconds:
        left = format_duration(unfit.most_seconds)
        lacks.append(f"up to {format_duration(unfit.seconds)}, and no worker has more than {left} left")
    if unfit.most_memory is not None and unfit.memory > unfit.most_memory:
        lacks.append(
            f"up to {unfit.memory / 1e9:.3g} GB, and no worker has over {unfit.most_memory / 1e9:.3g} GB"
        )
    is_served = any(one.is_alive and case.campaign.id not in one.unserved for one in case.scene.scalers)
    yield case.trouble(
        Cause.NO_ROOM,
        Severity.NOTICE if is_served else Severity.FAULT,
        f"No worker{of_class} has room for {count(unfit.cells, 'cell')} of {case.campaign.name}. "
        f"One needs {'; and '.join(lacks)}.",
        "A new job from `scale` will take them."
        if is_served
        else "Start a worker with a longer job, a later `--until` or more memory, or lower the campaign's limits.",
        waiting_for=case.if_idle("a worker with more time or memory"),
    )
