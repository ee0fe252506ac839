"""Noticing a broken set-up in failures that have counted already: rejected solutions, and stored runs."""

from collections.abc import Iterable
from typing import NamedTuple

from solverbench.campaign.plan import Plan
from solverbench.lifecycle import evidence
from solverbench.store import cells, held, runs
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, CellRecord
from solverbench_analysis.study import statuses
from solverbench_analysis.wording import listing

FAILED = (*statuses.BROKEN, statuses.RunStatus.LOST)
FEWEST_RUNS = 10
FEWEST_INSTANCES = 3  # one bad instance can fail every algorithm
MOST_SHOWN = 3
WAY_OUT = "Fix the cause and start it again. If these failures are real, set stop_early = false."


class FalseStart(NamedTuple):
    algorithms: list[str]  # whose runs are to be made afresh
    message: str


def has_good_run(db: Database, campaign_id: int) -> bool:
    return cells.any_done_other_than(db, campaign_id, FAILED)


def of_every_run(db: Database, campaign: CampaignRecord, plan: Plan, complete: bool) -> FalseStart | None:
    """For a campaign with no good run yet, once enough have failed."""
    setups = cells.setups_of(db, campaign.id, campaign.phase)
    done = cells.first_done(db, campaign.id, max(FEWEST_RUNS, (FEWEST_INSTANCES + 1) * len(setups)))
    enough = (
        len(done) >= FEWEST_RUNS
        and {cell.setup_id for cell in done} >= setups.keys()
        and len({cell.instance for cell in done})
        >= min(FEWEST_INSTANCES, len(plan.indices(campaign.phase.value)))
    )
    ran = [cell for cell in done if cell.run_id and cell.setup_id in setups]
    if not ran or not (enough or complete) or has_good_run(db, campaign.id):
        return None
    first = {setups[cell.setup_id].algorithm: cell for cell in reversed(ran)}
    opening = f"each of the first {len(done)} runs failed"
    return FalseStart(list(plan.algorithms), _message(db, plan, opening, first.values()))


def of_an_algorithm(db: Database, campaign: CampaignRecord, plan: Plan) -> FalseStart | None:
    """For a complete grid, in which an algorithm may have nothing but failures from earlier campaigns."""
    first: dict[str, CellRecord] = {}
    for algorithm in plan.algorithms:
        ran = [cell for cell in cells.first_done(db, campaign.id, FEWEST_RUNS, algorithm) if cell.run_id]
        if ran and not held.sound_runs(db, campaign.id, algorithm, plan.required):
            first[algorithm] = ran[0]
    if not first:
        return None
    opening = f"no run of {listing(list(first), last='or')} was sound"
    return FalseStart(list(first), _message(db, plan, opening, first.values()))


def _message(db: Database, plan: Plan, opening: str, shown: Iterable[CellRecord]) -> str:
    examples = [evidence.of_cell(db, plan, cell.id) for cell in list(shown)[:MOST_SHOWN]]
    return runs.storable("\n\n".join([f"{opening}, so the campaign was stopped.", *examples, WAY_OUT])) or ""
