"""Troubles of one campaign."""

from collections.abc import Iterator

from solverbench.monitor.diagnosis import needs, stalls, supply
from solverbench.monitor.diagnosis.case import Case
from solverbench.monitor.diagnosis.cluster import of_cluster
from solverbench.monitor.diagnosis.trouble import Cause, Severity, Trouble
from solverbench.store import signs
from solverbench.store.records import CampaignState, Phase
from solverbench_analysis.wording import count


def of_campaign(case: Case) -> list[Trouble]:
    """With the cluster's own, while it is active. The one that holds it up comes before any that follows from it."""
    if case.campaign.state != CampaignState.ACTIVE:
        return [*_at_rest(case), *_lost_cells(case)]
    found = of_cluster(case.scene)
    found += supply.on_cluster(case) if case.scene.on_cluster else supply.on_this_machine(case)
    found += [*supply.stepped_aside(case), *needs.shortages(case)]
    if case.scene.on_cluster and not any(trouble.waiting_for for trouble in found):
        found += stalls.standstill(case)
    return [*found, *stalls.overdue(case), *_lost_cells(case)]


def _at_rest(case: Case) -> Iterator[Trouble]:
    campaign, resume = case.campaign, f"solverbench resume {case.campaign.id}"
    if campaign.state == CampaignState.PAUSED:
        what = f"{campaign.name} is paused, so it starts no cell."
        yield case.trouble(Cause.PAUSED, Severity.NOTICE, what, "To go on:", resume)
    elif campaign.state == CampaignState.FAILED:
        again = "submit" if case.scene.on_cluster else "run"
        yield case.trouble(
            Cause.STOPPED,
            Severity.FAULT,
            f"{campaign.name} has stopped on an error.",
            f"Mend the cause, or cancel the campaign. If you change its files, {again} it again. Otherwise:",
            resume,
            detail=campaign.error,
        )
    elif campaign.state == CampaignState.DONE and campaign.error:
        yield case.trouble(
            Cause.NO_REPORT,
            Severity.NOTICE,
            f"{campaign.name} is done, but the referee could not draw its report.",
            "Write it on your own machine:",
            f"solverbench report {campaign.id}",
            detail=campaign.error,
        )


def _lost_cells(case: Case) -> Iterator[Trouble]:
    campaign = case.campaign
    is_wanted = campaign.state.is_unfinished or campaign.state == CampaignState.DONE
    if not (is_wanted and campaign.phase == Phase.TEST and case.tally.statuses.get("lost")):
        return
    if lost := signs.lost_test_cells(case.db, campaign.id):
        yield case.trouble(
            Cause.LOST_CELLS,
            Severity.FAULT,
            f"{campaign.name} has lost {count(lost, 'test cell')}: no attempt gave a result.",
            "The verdict is provisional without them. The list of failures gives the cause. Once that is mended:",
            f"solverbench retry {campaign.id}",
        )
