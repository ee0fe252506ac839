"""Noticing that every worker has stepped aside for an algorithm, and saying why."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

from solverbench.campaign.plan import Plan
from solverbench.lifecycle import evidence
from solverbench.referee import false_start
from solverbench.store import aside, cells, classes, held, needs
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, CellState, SteppedAside
from solverbench_analysis.wording import listing

UNSETTLED = (*cells.WAITING, CellState.HELD)
MOST_REASONS = 5
WAY_OUT = "Fix the cause and start it again. The finished runs are kept."


def diagnose(db: Database, campaign: CampaignRecord, plan: Plan) -> str | None:
    """The message to stop the campaign with, if each of its classes has no worker for an algorithm with cells."""
    stepped = aside.of_campaign(db, campaign.id)
    if (
        not stepped
        or not (by_class := classes.able(db, campaign))
        or by_class.keys() - classes.unfit(db, campaign)
    ):
        return None
    stranded: list[SteppedAside] = []
    lacking = needs.lacking(db, campaign.needs)
    for algorithm, of_class in itertools.product(plan.algorithms, by_class.values()):
        able = of_class - lacking.get(algorithm, set())
        theirs = [one for one in stepped if one.algorithm in (algorithm, None) and one.worker_id in able]
        if able == {one.worker_id for one in theirs} and cells.any_of(db, campaign.id, algorithm, UNSETTLED):
            stranded += [one for one in theirs if one not in stranded]
    if not stranded:
        return None
    failed = {group.algorithm for group in held.groups(db, campaign.id)} & {one.algorithm for one in stranded}
    never_sound = [name for name in failed if not held.sound_runs(db, campaign.id, name, plan.required)]
    way_out = f"{evidence.SCRATCH_HINT}\n{false_start.WAY_OUT}" if never_sound else WAY_OUT
    return f"{_reasons(stranded)}\n\n{way_out}"


def _reasons(stranded: Sequence[SteppedAside]) -> str:
    names: dict[tuple[str | None, str], list[str]] = defaultdict(list)
    for one in stranded:
        names[one.algorithm, one.reason].append(one.worker)
    paragraphs = ["no worker is left to go on with it, so it was stopped. This counts against no algorithm."]
    for (algorithm, reason), who in list(names.items())[:MOST_REASONS]:
        paragraphs.append(f"{listing(who)} cannot run {algorithm or 'its cells'}: {reason}")
    if len(names) > MOST_REASONS:
        paragraphs.append("`solverbench workers` gives the other reasons.")
    return "\n\n".join(paragraphs)
