"""The analysis service: steps each campaign's races, then confirms the finalists once the grid is complete."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from solverbench.campaign.plan import Plan
from solverbench.referee import false_start
from solverbench.store import campaigns, cells, plans, runs
from solverbench.store.database import Database, Row

if TYPE_CHECKING:
    from solverbench.referee.races import Races
    from solverbench_analysis.analysis.result import Analysis


@dataclass
class RefereedCampaign:
    """What is kept in memory of one campaign. All of it can be made again from the store."""

    stamp: tuple[int, float]
    plan: Plan
    sound: bool
    races: "Races | None" = None


class Referee:
    def __init__(self, db: Database, fence: Callable[[], None] = lambda: None) -> None:
        """`fence` is called in each transaction of a race, and raises if another referee has taken over."""
        self.db, self.fence = db, fence
        self.watches: dict[int, RefereedCampaign] = {}

    def advance(self, row: Row, slots: int) -> bool:
        """One step for an active campaign. Returns whether it is ready to be concluded."""
        watch = self.watches.get(row.id)
        if watch is None or watch.stamp != (row.revision, row.touched_at):
            plan = plans.load(self.db, row.id)
            watch = self.watches[row.id] = RefereedCampaign(
                (row.revision, row.touched_at), plan, sound=not plan.stop_early
            )
        complete = row.phase == "test" and not cells.any_open(self.db, row.id)
        watch.sound = watch.sound or false_start.has_sound_run(self.db, row.id)
        if not watch.sound and (message := false_start.diagnose(self.db, row, watch.plan, complete)):
            with self.db.transaction():
                campaigns.fail(self.db, row.id, message)
                cells.recall(self.db, row.id, ["queued", "running"])
                runs.void(self.db, row.id)
            return False
        if row.phase == "tuning":
            from solverbench.referee.races import (
                Races,  # pandas and SciPy are not needed to start a plain grid
            )

            watch.races = watch.races or Races(self.db, row.id, watch.plan)
            watch.races.advance(slots, row.hardware_class, self.fence)
        return complete

    def conclude(self, campaign_id: int) -> "Analysis | None":
        """Make the declared tests and store the verdict. None if the campaign was steered meanwhile."""
        from solverbench.results import study as studies
        from solverbench_analysis.analysis.pipeline import analyze

        row, finished_at = campaigns.get(self.db, campaign_id), self.db.time()
        if cells.any_open(self.db, campaign_id):
            return None
        plan = plans.load(self.db, campaign_id)
        study = studies.load_study(self.db, row, plan, finished_at)
        analysis = analyze(study)
        report = json.dumps(analysis.to_json())
        with self.db.transaction():
            unchanged = {"state": ["active"], "touched_at": [row.touched_at]}
            verdict = analysis.verdict.text
            if not campaigns.update(
                self.db, campaign_id, unchanged, state="done", verdict=verdict, finished_at=finished_at
            ):
                return None
            campaigns.save_document(self.db, campaign_id, "report.json", report)
            plans.mark_reported(self.db, plan)
        return analysis
