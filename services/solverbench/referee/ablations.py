"""What the referee does differently for an ablation."""

from dataclasses import replace

from solverbench.campaign import entrants
from solverbench.campaign.ablation import blocks_of, space_of
from solverbench.campaign.plan import Plan
from solverbench.lifecycle import states
from solverbench.lifecycle.ablations import changes_noted
from solverbench.results.ablation import measured_paths
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord
from solverbench_analysis.explain.ablation import AblationRace
from solverbench_analysis.report import ablation as report


def race(plan: Plan, algorithm: str) -> AblationRace:
    assert plan.ablation is not None
    path = plan.ablation.paths[algorithm]
    settings = replace(entrants.race_settings(plan), budget=path.budget)
    space, blocks = space_of(plan, algorithm), blocks_of(plan, path.unused_from)
    return AblationRace(algorithm, space, path.start, path.winner, blocks, settings)


def conclude(db: Database, campaign: CampaignRecord, plan: Plan, finished_at: float) -> None:
    """Its findings stand in place of a verdict. No instance counts as reported."""
    findings = " ".join(map(report.headline, measured_paths(db, campaign.id, plan)))
    states.finish(db, campaign, findings, finished_at)


def page(db: Database, campaign_id: int, plan: Plan) -> dict[str, str | bytes]:
    """For the web page, as a campaign's report is."""
    assert plan.ablation is not None
    notes = [*plan.ablation.notes, *filter(None, [changes_noted(db, campaign_id)])]
    paths = measured_paths(db, campaign_id, plan)
    return {"report.html": dict(report.drawn_files(plan.ablation.campaign, paths, notes))[report.PAGE]}
