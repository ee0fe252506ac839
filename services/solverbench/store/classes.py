"""The hardware classes of a campaign that uses several: which can work for it, and what each has left to do."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from solverbench.store import aside, campaigns, needs
from solverbench.store.cell_choice import UNDER_WAY, of_campaign
from solverbench.store.database import Database
from solverbench.store.records import UNPLACED, CampaignRecord, CellState, OnlineClass
from solverbench.store.schema import PENDING_WITH_CLASS, cells, workers
from solverbench.store.workers import SILENCE, STAYING, classes_online

c, w = cells.c, workers.c
UNSETTLED = "unsettled"  # the document that keeps a submitter's findings until a worker has looked
GIVEN_UP = "classes that its races gave up"  # a document
CAMPAIGN, CLASS = sa.bindparam("campaign", type_=sa.Integer), sa.bindparam("hardware", type_=sa.Text)
PENDING_POSITIONS = (
    sa.select(c.position)
    .where(PENDING_WITH_CLASS, c.campaign_id == CAMPAIGN, c.hardware_class == CLASS)
    .order_by(c.position)
    .limit(sa.bindparam("most"))
)
PENDING = sa.select(sa.func.count()).select_from(PENDING_POSITIONS.subquery())
BEGUN = (
    sa.select(c.hardware_class, sa.func.count())
    .where(of_campaign(CAMPAIGN, [*UNDER_WAY, CellState.HELD]))
    .group_by(c.hardware_class)
)


class ClassStanding(NamedTuple):
    """One class, as one campaign sees it."""

    name: str
    slots: int  # online
    open_cells: int  # which only this class can run
    unfit: bool  # its workers have all stepped aside for one of the algorithms
    absent_for: (
        float | None
    )  # seconds since it last had a worker, or the campaign was started; None with slots

    @property
    def can_work(self) -> bool:
        return self.slots > 0 and not self.unfit


def able(db: Database, campaign: CampaignRecord) -> dict[str, set[int]]:
    """By class, the ids of the workers that take the campaign's cells, or will once their disks have room."""
    here = sa.select(w.hardware_class, w.threads, w.id)
    found: dict[str, set[int]] = defaultdict(set)
    for row in db.rows(here.where(w.state.in_(STAYING), w.seen_at > db.now - SILENCE)):
        if campaign.takes(row.hardware_class, row.threads):
            found[row.hardware_class].add(row.id)
    return dict(found)


def unfit(db: Database, campaign: CampaignRecord) -> set[str]:
    """The classes that cannot finish an instance, since no worker of theirs runs one of the algorithms."""
    stepped = aside.of_campaign(db, campaign.id)
    online = able(db, campaign) if stepped or campaign.needs else {}
    found = online.keys() - needs.equipped(db, campaign.needs, list(online))
    lacking = needs.lacking(db, campaign.needs) if stepped else {}
    for algorithm in {one.algorithm for one in stepped}:
        barred = {one.worker_id for one in stepped if one.algorithm in (algorithm, None)}
        found |= {
            name
            for name, its_workers in online.items()
            if its_workers <= barred | lacking.get(algorithm or "", set())
        }
    return found


def step_aside(db: Database, campaign: CampaignRecord, hardware_class: str, reason: str) -> None:
    """Have the campaign do without the workers that this class has now."""
    for worker_id in able(db, campaign).get(hardware_class, ()):
        aside.step_aside(db, campaign.id, worker_id, None, reason)


def takers(db: Database, campaign: CampaignRecord, online: Sequence[OnlineClass]) -> dict[str, int]:
    """The classes that are given new units, with their slots. If none is fit, the referee has yet to say why."""
    slots = {name: count for name, threads, count in online if campaign.takes(name, threads)}
    barred = unfit(db, campaign)
    return {name: count for name, count in slots.items() if name not in barred} or slots


def known(db: Database, campaign: CampaignRecord) -> dict[str, float]:
    """The campaign's classes that have ever had a worker, each with the seconds since one was last heard of."""
    query = sa.select(w.hardware_class, w.threads, db.now - sa.func.max(w.seen_at))
    rows = db.rows(query.group_by(w.hardware_class, w.threads))
    return {name: silent for name, threads, silent in rows if campaign.takes(name, threads)}


def standings(db: Database, campaign: CampaignRecord, most: int = 1_000_000) -> list[ClassStanding]:
    """Of the classes that are online, have cells left or are named. Pending cells are counted up to `most`."""
    online = {one.hardware_class: one.slots for one in classes_online(db)}
    barred, silences = unfit(db, campaign), known(db, campaign)
    begun = {row[0]: row[1] for row in db.rows(BEGUN, {"campaign": campaign.id})}
    since_start, named = db.time() - campaign.touched_at, campaign.classes or ()
    found = []
    for name in sorted({*silences, *named}):
        slots = online.get(name, 0)
        left = begun.get(name, 0) + pending(db, campaign.id, name, most)
        absent_for = None if slots else min(silences.get(name, since_start), since_start)
        if slots or left or name in named:
            found.append(ClassStanding(name, slots, left, name in barred, absent_for))
    return found


def pending(db: Database, campaign_id: int, hardware_class: str, most: int) -> int:
    """The pending cells that have been given to this class, counted no further than `most`."""
    return db.scalar(PENDING, {"campaign": campaign_id, "hardware": hardware_class, "most": most})


def unplaced(db: Database, campaign_id: int, most: int) -> int:
    """The pending cells that any of the campaign's classes may still take, counted no further than `most`."""
    return pending(db, campaign_id, UNPLACED, most)


def is_unsettled(db: Database, campaign_id: int) -> bool:
    """Whether some stored runs may yet turn out to hold."""
    return campaigns.document(db, campaign_id, UNSETTLED) is not None


def given_up(db: Database, campaign_id: int) -> list[str]:
    """The classes whose loss made the campaign's races start again."""
    return json.loads(campaigns.document(db, campaign_id, GIVEN_UP) or "[]")


def give_up(db: Database, campaign_id: int, hardware_class: str) -> None:
    names = sorted({*given_up(db, campaign_id), hardware_class})
    campaigns.save_document(db, campaign_id, GIVEN_UP, json.dumps(names))
