"""Whether there is a worker for a campaign's cells."""

from collections import defaultdict
from collections.abc import Iterator

from solverbench.monitor.diagnosis import classes, slurm
from solverbench.monitor.diagnosis.case import Case
from solverbench.monitor.diagnosis.cluster import names
from solverbench.monitor.diagnosis.trouble import Cause, Severity, Trouble
from solverbench.store.records import SteppedAside, WorkerState
from solverbench_analysis.wording import count, listing


def on_this_machine(case: Case) -> Iterator[Trouble]:
    if not case.scene.heard:
        yield case.trouble(
            Cause.NO_RUN,
            Severity.NOTICE,
            f"Nothing is running {case.campaign.name}.",
            "Give its file to `solverbench run` again, which goes on where it was.",
            waiting_for="`solverbench run` to be started again",
        )


def on_cluster(case: Case) -> Iterator[Trouble]:
    if not case.cells("pending", "queued") and case.campaign.hardware_class:
        return
    yield from (unserved := list(slurm.unserved(case)))
    if not case.workers:
        if not unserved:  # which says why there is none
            yield slurm.awaited(case) or _no_worker(case)
        return
    yield from classes.stranded(case)
    yield from slurm.without_room(case)
    if not case.cells("running", "queued"):
        yield from _outranked(case)


def stepped_aside(case: Case) -> Iterator[Trouble]:
    """One for each algorithm. Workers that have gone since are no longer of concern."""
    heard, able = {one.id for one in case.scene.heard}, {one.id for one in case.workers}
    groups: dict[str | None, list[SteppedAside]] = defaultdict(list)
    for one in case.stepped_aside:
        if one.worker_id in heard:
            groups[one.algorithm].append(one)
    for algorithm, group in groups.items():
        unfit = {one.worker_id for one in group + groups.get(None, [])}
        is_stranded = bool(able) and able <= unfit
        who = listing([one.worker for one in group]) + (" has" if len(group) == 1 else " have")
        cells = f"{algorithm} in {case.campaign.name}" if algorithm else f"all of {case.campaign.name}"
        outcome = "No worker is left for it." if is_stranded else "The others go on."
        yield case.trouble(
            Cause.STEPPED_ASIDE,
            Severity.FAULT if is_stranded else Severity.NOTICE,
            f"{who} stepped aside for {cells}: {group[0].reason.splitlines()[0].rstrip('.')}. {outcome}",
            "Mend that there, and then let every worker try again:",
            f"solverbench resume {case.campaign.id}",
            detail=_reasons(group),
            subject=algorithm or "",
            waiting_for=f"a worker that can run {cells}"
            if is_stranded and not case.cells("running")
            else None,
        )


def _reasons(group: list[SteppedAside]) -> str | None:
    """In full, unless the first line has said it all."""
    workers: dict[str, list[str]] = defaultdict(list)
    for one in group:
        workers[one.reason].append(one.worker)
    if len(workers) == 1 and "\n" not in group[0].reason:
        return None
    return "\n\n".join(f"{listing(who)}: {reason}" for reason, who in workers.items())


def _no_worker(case: Case) -> Trouble:
    campaign, scene = case.campaign, case.scene
    suited = scene.suited_to(campaign)
    is_bound = campaign.hardware_class is not None and not campaign.is_mixed
    if not (is_bound or campaign.classes):
        wanted = f"with {count(campaign.threads, 'thread')} a slot"
        waiting_for, remedy = f"a worker {wanted} to join", "Start one:"
    else:
        wanted = f"of class {listing(campaign.classes or [str(campaign.hardware_class)], last='or')}"
        waiting_for, remedy = f"a worker {wanted}", "Start one on a machine of that class:"
    what = f"{campaign.name} needs a worker {wanted}, and "
    command: str | None = "solverbench worker" + f" --threads {campaign.threads}" * (campaign.threads > 1)
    if full := [one for one in suited if one.state == WorkerState.FULL]:
        what += f"only {names(full)}, with a full disk, is online."
        waiting_for = f"disk space on {full[0].name}, whose log says where"
        remedy, command = "Free some space there, or start another worker.", None
    elif suited:
        what += f"the last ({names(suited)}) is being drained."
    elif others := sorted({one.hardware_class for one in scene.heard}):
        what += f"those online are of class {listing(others)}."
        if is_bound and any(one.threads == campaign.threads for one in scene.heard):
            remedy = f"Submit it again with `--class`, which runs every cell afresh. Or s{remedy[1:]}"
    else:
        what += "no worker is online."
    return case.trouble(
        Cause.NO_WORKER, Severity.FAULT, what, remedy, command, waiting_for=case.if_idle(waiting_for)
    )


def _outranked(case: Case) -> Iterator[Trouble]:
    campaign, workers = case.campaign, case.workers
    occupying = {cell.campaign_id for cell in case.scene.cells_on(workers)}
    ahead = [one for one in case.scene.active if one.priority > campaign.priority and one.id in occupying]
    if ahead:
        first = max(ahead, key=lambda one: one.priority)
        yield case.trouble(
            Cause.NO_SLOT,
            Severity.NOTICE,
            f"{campaign.name} waits behind {first.name}, which has priority {first.priority}.",
            "It goes on by itself. To share the slots now:",
            f"solverbench priority {campaign.id} {first.priority}",
            waiting_for=f"a slot that {first.name}, with its higher priority, does not need",
        )
