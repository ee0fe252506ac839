"""Noticing that every worker has stepped aside for an algorithm, and saying why."""

from collections import defaultdict
from collections.abc import Sequence

from solverbench.campaign.plan import Plan
from solverbench.store import aside, cells, workers
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, SteppedAside
from solverbench_analysis.wording import listing

MOST_REASONS = 5


def diagnose(db: Database, campaign: CampaignRecord, plan: Plan) -> str | None:
    """The message to stop the campaign with, if one of its algorithms has cells and no worker."""
    stepped = aside.of_campaign(db, campaign.id)
    if not stepped or not (able := workers.able(db, campaign.hardware_class)):
        return None
    stranded: list[SteppedAside] = []
    for algorithm in plan.algorithms:
        theirs = [one for one in stepped if one.algorithm in (algorithm, None) and one.worker_id in able]
        if able == {one.worker_id for one in theirs} and cells.any_waiting(db, campaign.id, algorithm):
            stranded += [one for one in theirs if one not in stranded]
    return _message(stranded) if stranded else None


def _message(stranded: Sequence[SteppedAside]) -> str:
    names: dict[tuple[str | None, str], list[str]] = defaultdict(list)
    for one in stranded:
        names[one.algorithm, one.reason].append(one.worker)
    paragraphs = ["no worker is left to run it, so it was stopped. Nothing has counted against an algorithm."]
    for (algorithm, reason), who in list(names.items())[:MOST_REASONS]:
        paragraphs.append(f"{listing(who)} cannot run {algorithm or 'its cells'}: {reason}")
    if len(names) > MOST_REASONS:
        paragraphs.append("`solverbench workers` gives the other reasons.")
    paragraphs.append("Fix the cause and start it again. The finished runs are kept.")
    return "\n\n".join(paragraphs)
