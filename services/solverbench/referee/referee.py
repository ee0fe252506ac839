"""The analysis service: steps each campaign's races, then confirms the finalists once the grid is complete."""

import functools
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from solverbench.campaign.plan import Plan
from solverbench.lifecycle import states
from solverbench.referee import class_moves, false_start, held_failures, no_room, no_worker_left
from solverbench.store import campaigns, cells, held, placement, plans, runs
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, Phase
from solverbench_analysis.errors import InputError

if TYPE_CHECKING:
    from solverbench.referee.looks import PlannedLooks
    from solverbench.referee.races import Races
    from solverbench_analysis.analysis.result import Analysis


@dataclass
class RefereedCampaign:
    """What is kept in memory of one campaign. All of it can be made again from the store."""

    stamp: tuple[int, float]
    plan: Plan
    has_good_run: bool = False
    races: "Races | None" = None
    looks: "PlannedLooks | None" = None
    moves: class_moves.ClassMoves | None = None


class Referee:
    def __init__(self, db: Database, fence: Callable[[], None] = lambda: None) -> None:
        """`fence` is called in each transaction of a race, and raises if another referee has taken over."""
        self.db, self.fence = db, fence
        self.refereed: dict[int, RefereedCampaign] = {}

    def keep_only(self, ids: Collection[int]) -> None:
        """Forget the other campaigns."""
        self.refereed = {key: kept for key, kept in self.refereed.items() if key in ids}

    def advance(self, campaign: CampaignRecord, slots: int) -> bool:
        """One step for an active campaign. Returns whether it is ready to be concluded."""
        kept = self.refereed.get(campaign.id)
        if kept is None or kept.stamp != (campaign.revision, campaign.touched_at):
            plan = plans.load(self.db, campaign.id)
            kept = self.refereed[campaign.id] = RefereedCampaign(
                (campaign.revision, campaign.touched_at), plan
            )
        fence = functools.partial(self._fence_and_lock, campaign.id) if campaign.is_mixed else self.fence
        if campaign.is_mixed:
            kept.moves = kept.moves or class_moves.ClassMoves(self.db, kept.plan, fence)
            if kept.moves.advance(campaign):
                del self.refereed[campaign.id]
                return False
            slots = class_moves.slots_for_race(self.db, campaign, slots)
        if campaign.phase == Phase.TUNING:
            # pandas and SciPy are not needed to start a plain grid.
            from solverbench.referee.races import Races

            kept.races = kept.races or Races(self.db, campaign.id, kept.plan)
        races = kept.races if campaign.phase == Phase.TUNING else None
        scout = functools.partial(races.scout, fence=fence) if races else None
        held_failures.settle(self.db, campaign, kept.plan, scout)
        message = no_worker_left.diagnose(self.db, campaign, kept.plan)
        if message := message or no_room.settle(self.db, campaign, kept.plan, fence):
            self._stop(campaign.id, message)
            return False
        if campaign.phase == Phase.TEST and kept.plan.analysis.sequential:
            from solverbench.referee.looks import PlannedLooks

            kept.looks = kept.looks or PlannedLooks(self.db, campaign.id, kept.plan)
            kept.looks.advance(campaign, fence)
        complete = campaign.phase == Phase.TEST and not cells.any_open(self.db, campaign.id)
        if kept.plan.stop_early and (found := self._false_start(campaign, kept, complete)):
            self._stop(campaign.id, found.message, afresh=found.algorithms)
            return False
        if races:
            try:
                races.advance(slots, campaign.hardware_class, fence)
            except InputError as question:  # something that the race cannot decide without
                self._stop(campaign.id, str(question))
        return complete

    def _fence_and_lock(self, campaign_id: int) -> None:
        """The coordinator locks a mixed campaign before its cells, and the same order here rules out a deadlock."""
        self.fence()
        placement.lock(self.db, campaign_id)

    def _false_start(
        self, campaign: CampaignRecord, kept: RefereedCampaign, complete: bool
    ) -> false_start.FalseStart | None:
        kept.has_good_run = kept.has_good_run or false_start.has_good_run(self.db, campaign.id)
        if not kept.has_good_run:
            return false_start.of_every_run(self.db, campaign, kept.plan, complete)
        return false_start.of_an_algorithm(self.db, campaign, kept.plan) if complete else None

    def _stop(self, campaign_id: int, message: str, afresh: Collection[str] = ()) -> None:
        with self.db.transaction():
            if not states.fail(self.db, campaign_id, message):
                return
            held.count_those_of_sound_workers(self.db, campaign_id)
            held.set_aside(self.db, campaign_id)
            cells.recall(self.db, campaign_id, cells.UNDER_WAY)
            for algorithm in afresh:
                runs.void(self.db, campaign_id, algorithm)

    def conclude(self, campaign_id: int) -> "Analysis | None":
        """Make the declared tests and store the verdict. None for an ablation, or if steered meanwhile."""
        from solverbench.results.frozen import keep_verdict
        from solverbench.results.study import load_study
        from solverbench_analysis.analysis.pipeline import analyze

        campaign, finished_at = campaigns.get(self.db, campaign_id), self.db.time()
        if cells.any_open(self.db, campaign_id):
            return None
        plan = plans.load(self.db, campaign_id)
        if plan.ablation:
            from solverbench.referee import ablations

            ablations.conclude(self.db, campaign, plan, finished_at)
            return None
        analysis = analyze(load_study(self.db, campaign, plan, finished_at))
        verdict = analysis.verdict.text
        with self.db.transaction():
            if not states.finish(self.db, campaign, verdict, finished_at):
                return None
            plans.mark_reported(self.db, campaign_id, plan)
            keep_verdict(self.db, campaign, plan, analysis)
        return analysis
