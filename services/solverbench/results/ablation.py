"""From a finished ablation in the store to its measured paths."""

from solverbench.campaign.ablation import blocks_of
from solverbench.campaign.plan import Plan
from solverbench.store import campaigns
from solverbench.store.database import Database
from solverbench_analysis.explain.ablation_path import AblationPath, measured_path


def measured_paths(db: Database, campaign_id: int, plan: Plan) -> list[AblationPath]:
    assert plan.ablation is not None
    races, protocol = campaigns.races_of(db, campaign_id), plan.protocol()
    multitask = any(len(instance.tasks) > 1 for instance in plan.instances)
    return [
        measured_path(races[name], blocks_of(plan, path.unused_from), protocol, multitask)
        for name, path in plan.ablation.paths.items()
    ]
