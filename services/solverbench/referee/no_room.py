"""Instances that fit on no worker of their class: moving them to another, or saying why the campaign must stop."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from solverbench.campaign.plan import Plan
from solverbench.store import aside, classes, needs, placement, too_large
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, Phase
from solverbench.store.too_large import Misfit

log = logging.getLogger(__name__)
MOST_REASONS = 5
WAY_OUT = (
    "Free some space, or start a worker with --cache (or TMPDIR, if the reason names that folder) on a larger disk, "
    "and then `solverbench resume` it. The finished runs are kept."
)


class Stranded(NamedTuple):
    instance: int
    hardware_class: str
    position: int  # of one of its cells that wait
    misfits: list[Misfit]  # of every worker that could run that cell
    elsewhere: list[str]  # the other classes that may have room


def settle(db: Database, campaign: CampaignRecord, plan: Plan, fence: Callable[[], None]) -> str | None:
    """The message to stop the campaign with, if cells wait for which no worker has room."""
    for one in _stranded(db, campaign, plan):
        name = plan.instances[one.instance].name
        if not one.elsewhere:
            cause = f"no worker has room for {name}, so it was stopped. This counts against no algorithm."
            reasons = [f"{misfit.worker}: {misfit.reason}" for misfit in one.misfits[:MOST_REASONS]]
            return "\n\n".join([cause, "\n".join(reasons), WAY_OUT])
        if campaign.phase == Phase.TUNING:  # a race would meet the instance again and again
            reason = f"no worker of its class has room for {name}: {one.misfits[0].reason}"
            classes.step_aside(db, campaign, one.hardware_class, reason)
            log.warning("%s goes on without %s, since %s", campaign.name, one.hardware_class, reason)
            return None  # the others are judged without this class
        with db.transaction():
            fence()
            unit = one.position // (campaign.cells_together or 1)
            placement.move_instances(db, campaign.id, {unit: one.elsewhere[0]})
        log.info("%s: %s moved to %s, which may have room for it", campaign.name, name, one.elsewhere[0])
    return None


def _stranded(db: Database, campaign: CampaignRecord, plan: Plan) -> Iterator[Stranded]:
    misfits: dict[int, dict[int, Misfit]] = defaultdict(dict)
    for misfit in too_large.of_campaign(db, campaign.id):
        misfits[misfit.instance][misfit.worker_id] = misfit
    if not misfits:
        return
    able, stepped = classes.able(db, campaign), aside.of_campaign(db, campaign.id)
    barred = {
        algorithm: {one.worker_id for one in stepped if one.algorithm in (algorithm, None)}
        for algorithm in plan.algorithms
    }
    everyone = set[int]().union(*able.values())
    for algorithm, lacking in needs.lacking(db, campaign.needs).items():
        if algorithm in barred and everyone - lacking:  # what all lack may be a pool that is still to come
            barred[algorithm] |= lacking

    def has_room(hardware_class: str, instance: int) -> bool:
        return all(able[hardware_class] - theirs - misfits[instance].keys() for theirs in barred.values())

    suspects = [instance for instance in misfits if not all(has_room(name, instance) for name in able)]
    seen = set()
    for cell in too_large.waiting(db, campaign.id, suspects):
        its_class = cell.hardware_class or campaign.hardware_class or ""
        willing = able.get(its_class, set()) - barred[cell.algorithm]
        if willing and willing <= misfits[cell.instance].keys() and cell.instance not in seen:
            seen.add(cell.instance)
            theirs = [misfits[cell.instance][worker_id] for worker_id in sorted(willing)]
            elsewhere = [name for name in sorted(able) if has_room(name, cell.instance)]
            yield Stranded(cell.instance, its_class, cell.position, theirs, elsewhere)
