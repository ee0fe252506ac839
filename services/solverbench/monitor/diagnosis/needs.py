"""Cells that wait for a licence's seat or for a device."""

import shlex
from collections.abc import Iterator

from solverbench.monitor.diagnosis import slurm
from solverbench.monitor.diagnosis.case import Case
from solverbench.monitor.diagnosis.trouble import Cause, Severity, Trouble
from solverbench.store import needs
from solverbench.store.needs import Shortage
from solverbench_analysis.wording import count


def shortages(case: Case) -> Iterator[Trouble]:
    for one in needs.shortages(case.db, case.campaign):
        if not one.never:
            yield _taken(case, one)
        elif one.is_pool:
            yield _unprovided(case, one)
        elif case.workers:  # with none, that is the trouble
            yield slurm.awaited(case) or _unprovided(case, one)


def _taken(case: Case, one: Shortage) -> Trouble:
    thing = f"a {one.name} seat" if one.is_pool else f"a free {one.name}"
    more = "A larger pool" if one.is_pool else "More devices"
    return case.trouble(
        Cause.NEED_TAKEN,
        Severity.NOTICE,
        f"{_who_needs(case, one)}, and {one.free} of {one.total} {'is' if one.free == 1 else 'are'} free.",
        f"They start as others end, and hold up no other cell. {more} would run more at once.",
        subject=f"{one.algorithm} {one.name}",
        waiting_for=case.if_idle(thing),
    )


def _unprovided(case: Case, one: Shortage) -> Trouble:
    setting = shlex.quote(f"{one.name}={one.needed}")
    serve, worker = ("serve", "worker") if case.scene.on_cluster else ("run", "run")
    if one.is_pool:
        lack = f"the pool has only {count(one.total, 'seat')}"
        remedy = f"Enlarge it with `solverbench {serve} --pool {setting}`, or lower `needs`."
    elif one.most_on_one_worker >= one.needed:
        lack = "no one worker has that along with the algorithm's other devices"
        remedy = f"Start `solverbench {worker}` with `--has` for each of them."
    elif one.total:
        lack = f"no worker has more than {one.most_on_one_worker}"
        remedy = (
            f"Start `solverbench {worker} --has {setting}` on a machine with that many, or lower `needs`."
        )
    else:
        lack = "nothing provides it"
        remedy = (
            f"If it is a device, start `solverbench {worker} --has {setting}`. "
            f"If it is a licence, give its seats with `solverbench {serve} --pool {setting}`."
        )
    return case.trouble(
        Cause.NEED_UNMET,
        Severity.FAULT,
        f"{_who_needs(case, one)}, and {lack}.",
        remedy,
        subject=f"{one.algorithm} {one.name}",
        waiting_for=case.if_idle(f"{one.name}, which {one.algorithm} needs"),
    )


def _who_needs(case: Case, one: Shortage) -> str:
    cells = count(one.cells, "cell") + " or more" * (one.cells >= needs.MOST_COUNTED)
    return (
        f"In {case.campaign.name}, {one.algorithm} waits with {cells}: each needs {one.name} = {one.needed}"
    )
