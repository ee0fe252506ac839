"""Acting on a sequential confirmation's planned looks. The analysis decides; this only withdraws what is not needed."""

from collections.abc import Callable

from solverbench.campaign.plan import Plan
from solverbench.results.study import load_study
from solverbench.store import cells, remainder
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, Phase
from solverbench_analysis.analysis.looks import planned
from solverbench_analysis.analysis.pipeline import stopped_early


class PlannedLooks:
    """Holds nothing that the store does not: a new one takes the same looks again."""

    def __init__(self, db: Database, campaign_id: int, plan: Plan) -> None:
        self.db, self.plan = db, plan
        names = [setup.name for setup in cells.setups_of(db, campaign_id, Phase.TEST).values()]
        self.cells_an_instance = len(names) * len(plan.seeds)
        *early, _ = planned(plan.protocol(), names)
        self.positions = [look.instances * self.cells_an_instance for look in early]
        self.taken = 0

    def advance(self, campaign: CampaignRecord, fence: Callable[[], None]) -> None:
        first_open = remainder.first_open(self.db, campaign.id)
        due = sum(first_open is None or position <= first_open for position in self.positions)
        if due <= self.taken:
            return
        self.taken = due
        analysis = stopped_early(load_study(self.db, campaign, self.plan))
        with self.db.transaction():
            fence()
            if analysis is not None:
                remainder.withdraw(self.db, campaign.id, analysis.n_instances * self.cells_an_instance)
            elif remainder.restore(self.db, campaign.id):  # a retry has undone an earlier stop
                self.taken = 0
