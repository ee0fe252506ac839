"""Keeping a campaign on a hardware class whose workers have the devices that it needs."""

import logging
from collections.abc import Sequence

from solverbench.campaign.file.needs import spelled
from solverbench.lifecycle import submission
from solverbench.store import campaigns, needs, plans
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, CampaignState

log = logging.getLogger(__name__)


def move_if_stranded(db: Database, campaign: CampaignRecord, online: Sequence[str]) -> bool:
    """Start it again on a class that has its devices, if no worker of its own ever had them. Returns whether.

    Otherwise it could never end. What it ran so far stays stored, but is no longer used.
    """
    own = campaign.hardware_class
    others = [name for name in online if name != own]
    if not (campaign.needs and own and others) or campaign.is_mixed:
        return False
    if needs.equipped(db, campaign.needs, [own], online=False):
        return False
    if not (better := needs.fully_equipped(db, campaign.needs, others)):
        return False
    with db.transaction():
        unchanged = campaigns.Expected(state=CampaignState.ACTIVE, hardware_class=own)
        if not campaigns.update(db, campaign.id, unchanged, hardware_class=better[0]):
            return False
        campaigns.touch(db, campaign.id)
        submission.begin_again(db, campaign.id, plans.load(db, campaign.id))
    log.warning("%s starts again on %s, since %s lacks what it needs", campaign.name, better[0], own)
    return True


def unprovided(db: Database, campaign_id: int) -> list[str]:
    """A sentence for each algorithm whose cells cannot start on the cluster as it is now."""
    found = []
    for one in needs.shortages(db, campaigns.get(db, campaign_id)):
        amount = spelled({one.name: one.needed})
        if one.never and one.is_pool:
            found.append(
                f"{one.algorithm} needs {amount}, but that pool has only {one.total}, so its cells wait."
            )
        elif one.never:
            found.append(
                f"{one.algorithm} needs {amount}, which no pool or worker provides yet, so its cells wait."
            )
    return found
