"""A campaign's states and phases, and the changes between them. No other module makes one.

A change is one conditional write, so of two processes that disagree only one has its way.
A function that can be refused returns whether the change was made.
"""

from collections.abc import Mapping, Sequence
from typing import Unpack

from solverbench.store import aside, campaigns, cells, held
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, CampaignState, CellState, Phase

FIRST_STATE, FIRST_PHASE = CampaignState.ACTIVE, Phase.TUNING
UNFINISHED = tuple(state for state in CampaignState if state.is_unfinished)

# For each state, those from which a campaign may enter it.
SOURCES: Mapping[CampaignState, Sequence[CampaignState]] = {
    CampaignState.ACTIVE: tuple(CampaignState),  # even one that is done, when cells are retried
    CampaignState.PAUSED: UNFINISHED,
    CampaignState.CANCELLED: tuple(state for state in CampaignState if state != CampaignState.DONE),
    CampaignState.SUPERSEDED: UNFINISHED,
    CampaignState.FAILED: UNFINISHED,
    CampaignState.DONE: (CampaignState.ACTIVE,),
}


def pause(db: Database, campaign_id: int) -> bool:
    """Its running cells finish."""
    return _halt(db, campaign_id, CampaignState.PAUSED, [CellState.QUEUED])


def cancel(db: Database, campaign_id: int) -> bool:
    """Its running cells are ended."""
    return _halt(db, campaign_id, CampaignState.CANCELLED, cells.UNDER_WAY)


def supersede(db: Database, campaign_id: int) -> bool:
    """Its running cells finish, since the plan that replaces it may share them."""
    return _halt(db, campaign_id, CampaignState.SUPERSEDED, [CellState.QUEUED])


def fail(db: Database, campaign_id: int, error: str) -> bool:
    return _enter(db, campaign_id, CampaignState.FAILED, error=error)


def finish(db: Database, campaign: CampaignRecord, verdict: str, finished_at: float) -> bool:
    """Refused if it has been steered since `campaign` was read, for then the verdict may be stale."""
    untouched = campaigns.Expected(touched_at=campaign.touched_at)
    return _enter(db, campaign.id, CampaignState.DONE, untouched, verdict=verdict, finished_at=finished_at)


def reopen(db: Database, campaign_id: int, changes: list[str]) -> None:
    """Make it active again. Its error, verdict and report no longer hold, and every worker may try again.

    `changes` say why it is exploratory.
    """
    with db.transaction():
        _enter(
            db, campaign_id, CampaignState.ACTIVE, changes=changes, error=None, verdict=None, finished_at=None
        )
        campaigns.touch(db, campaign_id)
        campaigns.discard_report(db, campaign_id)
        _forget_workers(db, campaign_id)


def start_tuning(db: Database, campaign_id: int, cells_to_come: int) -> None:
    """Where every campaign begins, and begins again after a false start."""
    campaigns.set_phase(db, campaign_id, Phase.TUNING, tuple(Phase), cells_to_come)


def start_testing(db: Database, campaign_id: int) -> bool:
    """Allowed once, so that the test grid is made once."""
    return campaigns.set_phase(db, campaign_id, Phase.TEST, [Phase.TUNING], cells_to_come=0)


def _forget_workers(db: Database, campaign_id: int) -> None:
    """A set-up may have been mended since, or broken."""
    held.count_those_of_sound_workers(db, campaign_id)
    held.forget(db, campaign_id)
    unfit = {one.worker_id for one in aside.of_campaign(db, campaign_id)}
    for group in held.groups(db, campaign_id):
        if group.worker_id in unfit:
            held.run_again(db, campaign_id, group)
    aside.forget(db, campaign_id)


def _halt(db: Database, campaign_id: int, state: CampaignState, recalled: Sequence[CellState]) -> bool:
    with db.transaction():
        if halted := _enter(db, campaign_id, state):
            cells.recall(db, campaign_id, recalled)
    return halted


def _enter(
    db: Database,
    campaign_id: int,
    state: CampaignState,
    when: campaigns.Expected | None = None,
    **changes: Unpack[campaigns.Changes],
) -> bool:
    return campaigns.set_state(db, campaign_id, state, SOURCES[state], when, **changes)
