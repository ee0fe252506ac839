"""Deciding what becomes of failures that are held: they count, run elsewhere, or show a worker to be unfit."""

from collections.abc import Callable

from solverbench.campaign.plan import Plan
from solverbench.lifecycle import evidence
from solverbench.referee.false_start import FEWEST_RUNS
from solverbench.store import aside, cells, classes, held, needs, runs, workers
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, HeldCells, Phase
from solverbench_analysis.wording import count

FEWEST_INSTANCES = 5  # an algorithm may truly fail on several
MOST_VARIANTS = 30  # that must have failed; of a larger grid, these are a fair sample

# Asks a race for further runs of an algorithm. Returns whether there are any.
Scout = Callable[[str], bool]


def settle(db: Database, campaign: CampaignRecord, plan: Plan, scout: Scout | None) -> None:
    if not held.groups(db, campaign.id):
        return
    held.count_those_of_sound_workers(db, campaign.id)
    for algorithm in sorted({group.algorithm for group in held.groups(db, campaign.id)}):
        HeldFailures(db, campaign, plan, algorithm).settle(scout)


class HeldFailures:
    """Those of one algorithm."""

    def __init__(self, db: Database, campaign: CampaignRecord, plan: Plan, algorithm: str) -> None:
        self.db, self.campaign, self.plan, self.algorithm = db, campaign, plan, algorithm
        stepped = aside.of_campaign(db, campaign.id)
        self.unfit = {one.worker_id for one in stepped if one.algorithm in (algorithm, None)}
        self.able = set[int]().union(*classes.able(db, campaign).values())

    def settle(self, scout: Scout | None) -> None:
        db, campaign_id = self.db, self.campaign.id
        heard = {one.id for one in workers.present(db) if one.silent < workers.SILENCE}
        # First, so that no run can end unseen by the questions that follow.
        stalled = not cells.any_of(db, campaign_id, self.algorithm, cells.TO_RUN)
        groups = [group for group in held.groups(db, campaign_id) if group.algorithm == self.algorithm]
        undecided = []
        for group in groups:
            if group.worker_id in heard - self.unfit:
                undecided.append(group)
            elif self.able - self.unfit:
                held.run_again(db, campaign_id, group)
                stalled = False
        spent = [group for group in undecided if stalled or self._has_tried_enough(group)]
        if not spent or held.sound_runs(db, campaign_id, self.algorithm, self.plan.required):
            return  # with a sound run to repeat, each worker finds out for itself
        if scout and scout(self.algorithm):
            return
        lacking = needs.lacking(db, self.campaign.needs).get(self.algorithm, set())
        untried = self.able - self.unfit - lacking - {group.worker_id for group in spent}
        if not untried and not self.plan.stop_early:
            held.record_unproven(db, campaign_id, self.algorithm)
            return
        for group in spent:
            aside.step_aside(db, campaign_id, group.worker_id, self.algorithm, self._reason(group))

    def _has_tried_enough(self, group: HeldCells) -> bool:
        """A race needs no such limit, since it waits for its held cells."""
        if group.cells < FEWEST_RUNS or self.campaign.phase != Phase.TEST or not self.plan.stop_early:
            return False
        setups = cells.setups_of(self.db, self.campaign.id, Phase.TEST).values()
        variants = sum(setup.algorithm == self.algorithm for setup in setups)
        instances = min(FEWEST_INSTANCES, len(self.plan.indices("test")))
        return group.instances >= instances and group.setups >= min(variants, MOST_VARIANTS)

    def _reason(self, group: HeldCells) -> str:
        example = evidence.of_cell(self.db, self.plan, group.last)
        return runs.storable(f"{count(group.cells, 'run')} failed and none was sound; {example}") or ""
