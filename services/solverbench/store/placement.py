"""Giving the cells of a mixed campaign their hardware class, a whole unit at a time.

A *unit* is what must stay on one class: a test instance, or a block of a race. Its cells have consecutive
positions, `cells_together` of them. A cell's class is written once, under the campaign's lock, and only a worker
of that class claims the cell, and only a run of that class is reused for it. A unit that moves gets new cells.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from solverbench.campaign.cells import NewCell
from solverbench.errors import CampaignDeleted
from solverbench.store import campaigns, classes, queue, room
from solverbench.store.cells import OPEN, in_phase, of_campaign
from solverbench.store.database import Database, batches
from solverbench.store.records import MIXED, UNPLACED, CampaignRecord, CellState, Phase
from solverbench.store.schema import PENDING_WITH_CLASS, cells, runs
from solverbench.store.schema import campaigns as campaign_rows

c, r = cells.c, runs.c
COPIED = ("fresh", "line", *NewCell._fields)  # to the cell that takes the place of one that moves
FIRST, LAST = sa.bindparam("first", type_=sa.Integer), sa.bindparam("last", type_=sa.Integer)
PLACE = (
    sa.update(cells)
    .where(of_campaign(classes.CAMPAIGN), c.position.between(FIRST, LAST), c.hardware_class + "" == UNPLACED)
    .values(hardware_class=classes.CLASS)
)
IS_UNPLACED = sa.and_(PENDING_WITH_CLASS, c.campaign_id == classes.CAMPAIGN, c.hardware_class == UNPLACED)
LAST_UNPLACED = sa.select(c.position).where(IS_UNPLACED).order_by(c.position.desc()).limit(1)


class OpenUnit(NamedTuple):
    """A unit that has cells left to run."""

    number: int
    open_cells: int
    attempted: bool  # a worker has claimed one of its cells
    has_runs: bool  # finished, stored or under way, which a move would lose


def lock(db: Database, campaign_id: int) -> CampaignRecord:
    """Within a transaction, before it touches any cell. Returns the campaign as it is now."""
    row = sa.select(campaign_rows.c.id).where(campaign_rows.c.id == campaign_id)
    if db.scalar(row.with_for_update()) is None:
        raise CampaignDeleted(f"campaign {campaign_id} has been deleted")
    return campaigns.get(db, campaign_id)


def adopt(db: Database, campaign_id: int, hardware_class: str) -> None:
    """As `queue.adopt`. In a mixed campaign, each unit first goes to the class that has stored runs for it."""
    with db.transaction():
        if hardware_class == MIXED:
            campaign = lock(db, campaign_id)
            _place(db, campaign, _predestined(db, campaign, 0, queue.NEVER))
        queue.adopt(db, campaign_id, hardware_class)


def adopt_some(db: Database, campaign_id: int, ids: Sequence[int], hardware_class: str) -> None:
    """Likewise for cells that a race has just added. They follow the others of their block."""
    if hardware_class == MIXED and ids:
        adopt(db, campaign_id, hardware_class)
    else:
        queue.adopt_some(db, ids, hardware_class)


def give(db: Database, campaign_id: int, hardware_class: str, wanted: int, takers: Mapping[str, int]) -> None:
    """Give a class the next units in the run order, until it has `wanted` pending cells or none is left.

    `takers` has the slots of each class. A small one leaves the last units to those that finish them sooner.
    """
    if not (slots := takers.get(hardware_class)):
        return
    outnumbered = sum(count for count in takers.values() if count > slots) // slots
    while (short := wanted - classes.pending(db, campaign_id, hardware_class, wanted)) > 0:
        values = {"campaign": campaign_id, "hardware": UNPLACED, "most": short}
        if not classes.unplaced(db, campaign_id, 1):
            return
        with db.transaction():
            campaign = lock(db, campaign_id)
            width = _width(campaign)
            units = sorted({place // width for place in db.scalars(classes.PENDING_POSITIONS, values)})
            if not units:
                return
            chosen = _predestined(db, campaign, units[0], units[-1])
            # Of a race, only the next few blocks are known.
            spared = max(outnumbered - 1, 0) if campaign.phase == Phase.TEST else 0
            last = (db.scalar(LAST_UNPLACED, {"campaign": campaign_id}) or 0) // width - spared
            free = {unit: hardware_class for unit in units if unit <= last}
            _place(db, campaign, free | chosen)
            _adopt_units(db, campaign, chosen)
        if not free and not chosen:
            return


def open_units(db: Database, campaign: CampaignRecord, hardware_class: str) -> list[OpenUnit]:
    """In the run order."""
    unit, is_open = _unit(campaign), c.state.in_(OPEN)
    has_run = c.run_id.is_not(None) | (c.state == CellState.RUNNING)
    counted = [sa.func.sum(sa.case((test, 1), else_=0)) for test in (is_open, c.attempts > 0, has_run)]
    query = sa.select(unit, *counted).where(*_counting(campaign), c.hardware_class == hardware_class)
    rows = db.rows(query.group_by(unit).having(counted[0] > 0).order_by(unit))
    return [OpenUnit(number, left, bool(attempted), bool(ran)) for number, left, attempted, ran in rows]


def fitting_only(db: Database, campaign: CampaignRecord, source: str, target: str) -> list[int]:
    """The units of `source` with a cell for which none of its jobs had the time or memory, and one of `target` has."""
    pending = sa.and_(PENDING_WITH_CLASS, c.campaign_id == campaign.id, c.hardware_class == source)
    query = sa.select(_unit(campaign)).where(
        pending, ~room.fits(db.now, source, when_new=True), room.fits(db.now, target)
    )
    return db.scalars(query.distinct())


def move_instances(db: Database, campaign_id: int, targets: Mapping[int, str]) -> None:
    """Start these units of the test grid afresh, each on its new class.

    What this campaign has run of them stays in its run table, as unused.
    """
    with db.transaction():
        campaign = lock(db, campaign_id)
        for first, last, target in _stretches(targets):
            its = [*_counting(campaign), _within(campaign, first, last)]
            retire = sa.update(cells).where(*its).values(used=False)
            old = db.rows(retire.returning(c.id, *(c[field] for field in COPIED)))
            ran_here = (c.state == CellState.DONE) & (c.attempts > 0)
            for batch in batches(cell.id for cell in old):
                db.write(sa.delete(cells).where(c.id.in_(batch), ~ran_here))
            new = ((campaign_id, target, *cell[1:]) for cell in sorted(old, key=lambda cell: cell.position))
            db.copy(cells, ("campaign_id", "hardware_class", *COPIED), new)
        _adopt_units(db, campaign, targets)


def forget_blocks(db: Database, campaign_id: int, blocks: Collection[int]) -> None:
    """Delete those of these blocks that have no run, and have the referee ask for them again."""
    with db.transaction():
        campaign = lock(db, campaign_id)
        its = sa.select(c.position, c.run_id).where(*_counting(campaign), c.position.in_(blocks))
        with_runs = {cell.position for cell in db.rows(its.with_for_update()) if cell.run_id is not None}
        db.write(sa.delete(cells).where(of_campaign(campaign_id), c.position.in_(set(blocks) - with_runs)))
        campaigns.touch(db, campaign_id)


def _width(campaign: CampaignRecord) -> int:
    return (campaign.cells_together or 1) if campaign.phase == Phase.TEST else 1


def _unit(campaign: CampaignRecord) -> sa.ColumnElement[int]:
    return c.position // sa.literal_column(str(_width(campaign)), sa.Integer)


def _within(campaign: CampaignRecord, first: int, last: int) -> sa.ColumnElement[bool]:
    width = _width(campaign)
    return c.position.between(first * width, min((last + 1) * width - 1, queue.NEVER))


def _counting(campaign: CampaignRecord) -> list[sa.ColumnElement[bool]]:
    """The cells of the present phase, without those that a race has withdrawn or a retry has replaced."""
    if campaign.phase == Phase.TEST:
        return [of_campaign(campaign.id), in_phase(campaign.id, Phase.TEST), c.used]
    return [of_campaign(campaign.id, [*OPEN, CellState.DONE])]


def _predestined(db: Database, campaign: CampaignRecord, first: int, last: int) -> dict[int, str]:
    """Of the units in this range that have unplaced cells, those whose class is not open to choice."""
    unit, values = _unit(campaign), {"campaign": campaign.id}
    unplaced = [IS_UNPLACED, _within(campaign, first, last)]
    found = _by_stored_runs(db, campaign, unplaced)
    if campaign.phase == Phase.TUNING:  # a block gets its cells a few at a time
        blocks = db.scalars(sa.select(unit).where(*unplaced).distinct(), values)
        placed = sa.select(c.position, c.hardware_class).where(
            *_counting(campaign), c.hardware_class != UNPLACED
        )
        for batch in batches(blocks):
            found |= {row[0]: row[1] for row in db.rows(placed.where(c.position.in_(batch)).distinct())}
    return found


def _by_stored_runs(
    db: Database, campaign: CampaignRecord, unplaced: Sequence[sa.ColumnElement[bool]]
) -> dict[int, str]:
    """The class with runs for the most of a unit's cells, or of equals the latest. What they found plays no part."""
    eligible = set(classes.known(db, campaign))
    if campaign.phase == Phase.TUNING:
        eligible -= set(classes.given_up(db, campaign.id))
    unit, covered = _unit(campaign), sa.func.count(c.id.distinct())
    query = sa.select(unit, r.hardware_class).join_from(cells, runs, r.key == c.key)
    query = query.where(*unplaced, r.hardware_class.in_(eligible))
    if not classes.is_unsettled(db, campaign.id):
        query = query.where(*queue.REUSABLE)
    best_last = query.group_by(unit, r.hardware_class).order_by(covered, sa.func.max(r.finished_at))
    return {row[0]: row[1] for row in db.rows(best_last, {"campaign": campaign.id})}


def _place(db: Database, campaign: CampaignRecord, chosen: Mapping[int, str]) -> None:
    width = _width(campaign)
    values = [
        {"campaign": campaign.id, "hardware": name, "first": first * width, "last": (last + 1) * width - 1}
        for first, last, name in _stretches(chosen)
    ]
    if values:
        db.write(PLACE, values)


def _adopt_units(db: Database, campaign: CampaignRecord, units: Collection[int]) -> None:
    if units:
        pending = [of_campaign(campaign.id, [CellState.PENDING]), _within(campaign, min(units), max(units))]
        queue.adopt_some(db, db.scalars(sa.select(c.id).where(*pending)), MIXED)


def _stretches(chosen: Mapping[int, str]) -> list[tuple[int, int, str]]:
    """Consecutive units of one class, as the first, the last and the class."""
    found: list[tuple[int, int, str]] = []
    for unit, name in sorted(chosen.items()):
        if found and found[-1][1:] == (unit - 1, name):
            found[-1] = (found[-1][0], unit, name)
        else:
            found.append((unit, unit, name))
    return found
