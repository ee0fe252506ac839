"""A campaign that was submitted while no worker was online. The first to get a cell looks at the stored read sets."""

import json

from solverbench.lifecycle import asking, reuse, submission
from solverbench.lifecycle.looking import FolderOf, findings_from_text
from solverbench.store import campaigns, cells, plans, read_counts, read_sets
from solverbench.store.classes import UNSETTLED
from solverbench.store.database import Database


def settle(db: Database, campaign_id: int, folder_of: FolderOf) -> bool:
    """Returns whether that was still to do. If so, the campaign's cells have all been taken back."""
    if (text := campaigns.document(db, campaign_id, UNSETTLED)) is None:
        return False
    left, plan = json.loads(text), plans.load(db, campaign_id)
    candidates = read_sets.load(db, left["candidates"])
    evidence = reuse.Evidence(candidates, findings_from_text(left["findings"]), set(left["references"]))
    evidence = evidence.with_workers([asking.look_as_worker(db, plan, candidates, folder_of)])
    with db.transaction():
        campaigns.lock_name(db, plan.name)
        if campaigns.document(db, campaign_id, UNSETTLED) != text:
            return True
        row = campaigns.get(db, campaign_id)
        same = submission.same_plan(db, plan, row.hardware_class)
        verdict = reuse.review(
            db, plan, evidence, reuse.Keep(tuple(left["despite"]), left["unobserved"]), same
        )
        campaigns.update(db, campaign_id, revision=row.revision + 1)
        campaigns.touch(db, campaign_id)
        cells.recall(db, campaign_id, cells.UNDER_WAY)
        reuse.apply(db, campaign_id, verdict)
        if read_counts.in_use(db, campaign_id) & verdict.stale.keys():
            submission.begin_again(db, campaign_id, plan)
        submission.conclude_review(db, campaign_id, plan, verdict)
    return True
