"""The rule that a look at test results is remembered. All that hands them out as data comes through here."""

from solverbench.campaign.plan import Plan
from solverbench.errors import InputError, argument
from solverbench.lifecycle.confirmatory import look_early
from solverbench.store import plans
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, CampaignState


def allow(db: Database, campaign: CampaignRecord, provisional: bool) -> Plan:
    """Refuse an unfinished grid unless the caller accepts what that costs. Nothing is remembered yet."""
    if campaign.state != CampaignState.DONE and not provisional:
        raise InputError(
            f"{campaign.name} is {campaign.state}, and no test is shown before its grid is complete; "
            f"{argument('provisional')} shows what there is, and makes the campaign exploratory"
        )
    return plans.load(db, campaign.id)


def remember(db: Database, campaign: CampaignRecord, plan: Plan) -> None:
    """Call it before the results leave the API: from now on their instances are not untouched."""
    look_early(db, campaign)
    plans.mark_reported(db, campaign.id, plan)
