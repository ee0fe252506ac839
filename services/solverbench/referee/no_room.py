"""Noticing that an instance fits on no worker that could run it, and saying why."""

from collections import defaultdict

from solverbench.campaign.plan import Plan
from solverbench.store import aside, too_large, workers
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord
from solverbench.store.too_large import Misfit

MOST_REASONS = 5
WAY_OUT = (
    "Free some space, or start a worker with --cache (or TMPDIR, if the reason names that folder) on a larger disk, "
    "and then `solverbench resume` it. The finished runs are kept."
)


def diagnose(db: Database, campaign: CampaignRecord, plan: Plan) -> str | None:
    """The message to stop the campaign with, if cells wait for which no worker has room."""
    by_instance: dict[int, list[Misfit]] = defaultdict(list)
    for misfit in too_large.of_campaign(db, campaign.id):
        by_instance[misfit.instance].append(misfit)
    if not by_instance or not (able := workers.able(db, campaign.hardware_class)):
        return None
    stepped = aside.of_campaign(db, campaign.id)
    for algorithm in plan.algorithms:
        willing = able - {one.worker_id for one in stepped if one.algorithm in (algorithm, None)}
        for instance, misfits in by_instance.items():
            theirs = [misfit for misfit in misfits if misfit.worker_id in willing]
            if (
                theirs
                and len(theirs) == len(willing)
                and too_large.waits(db, campaign.id, instance, algorithm)
            ):
                return _message(plan.instances[instance].name, theirs)
    return None


def _message(instance: str, misfits: list[Misfit]) -> str:
    cause = f"no worker has room for {instance}, so it was stopped. This counts against no algorithm."
    reasons = [f"{misfit.worker}: {misfit.reason}" for misfit in misfits[:MOST_REASONS]]
    return "\n\n".join([cause, "\n".join(reasons), WAY_OUT])
