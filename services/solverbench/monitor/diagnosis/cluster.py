"""Troubles of the whole cluster: its servers, its services and its workers."""

from collections.abc import Iterator, Sequence

from solverbench.campaign.file.quantities import format_duration
from solverbench.monitor.diagnosis import slurm
from solverbench.monitor.diagnosis.scene import Scene
from solverbench.monitor.diagnosis.trouble import Cause, Severity, Trouble
from solverbench.store.database import Outage
from solverbench.store.records import WorkerRecord, WorkerState
from solverbench_analysis.wording import count, listing

WITHOUT = {
    "coordinator": (Cause.NO_COORDINATOR, "no cell is sent to a worker"),
    "referee": (Cause.NO_REFEREE, "no race goes on and no campaign ends"),
}


def of_outage(error: Outage) -> Trouble:
    """The one trouble that cannot be read from the store."""
    return Trouble(
        Cause.DATABASE,
        Severity.FAULT,
        "Postgres cannot be used.",
        "See that it runs, has disk space and can be reached; under `solverbench serve` its log is postgres.log "
        "in the cluster's folder. Running cells keep their results until it is back.",
        detail=str(error),
        waiting_for="Postgres",
    )


def of_cluster(scene: Scene) -> list[Trouble]:
    if not scene.on_cluster:
        return []
    return [*_services(scene), *slurm.of_scalers(scene), *_lost_workers(scene), *_full_disks(scene)]


def names(workers: Sequence[WorkerRecord]) -> str:
    return listing(list(dict.fromkeys(worker.name for worker in workers)))


def subject_of(workers: Sequence[WorkerRecord]) -> str:
    return " ".join(str(worker.id) for worker in workers)


def _services(scene: Scene) -> Iterator[Trouble]:
    for service, (cause, consequence) in WITHOUT.items():
        leader = scene.leaders.get(service)
        if leader is None or not leader.alive:
            yield Trouble(
                cause,
                Severity.FAULT,
                f"The {service} is not running, so {consequence}.",
                "If `solverbench serve` runs, its log says why. Otherwise start one:",
                f"solverbench {service}",
                waiting_for=f"the {service}, which is not running",
            )
        elif leader.trouble:
            yield Trouble(
                Cause.REDIS,
                Severity.FAULT,
                f"The {service} cannot use Redis, so no new cell starts.",
                "See that Redis runs and can be reached, and restart it if it hangs; under `solverbench serve` "
                "its log is redis.log in the cluster's folder. It holds nothing that could be lost.",
                detail=leader.trouble,
                waiting_for=f"Redis, which the {service} cannot use",
            )


def _lost_workers(scene: Scene) -> Iterator[Trouble]:
    if not (lost := scene.lost):
        return
    who = f"Worker {lost[0].name} is" if len(lost) == 1 else f"{len(lost)} workers ({names(lost)}) are"
    silence = format_duration(min(worker.silent for worker in lost))
    what = f"{who} lost: silent for {silence}, without having left."
    if cells := scene.cells_on(lost):
        what += f" {count(len(cells), 'cell')} will run again once the lease has run out."
    yield Trouble(
        Cause.LOST_WORKER,
        Severity.FAULT,
        what,
        "Check the machine, its network and the worker's log, and start the worker again. "
        "To take one off the list for good:",
        f"solverbench drain {lost[0].id}",
        subject=subject_of(lost),
    )


def _full_disks(scene: Scene) -> Iterator[Trouble]:
    if full := [worker for worker in scene.heard if worker.state == WorkerState.FULL]:
        yield Trouble(
            Cause.FULL_DISK,
            Severity.FAULT,
            f"A disk is full on {names(full)}, so no cell starts there.",
            "Free some space where the worker's log says. It then goes on by itself.",
            subject=subject_of(full),
        )
