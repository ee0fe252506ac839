"""Campaigns, their documents and their races."""

import base64
from collections.abc import Collection, Mapping
from typing import TypedDict, Unpack

import sqlalchemy as sa

from solverbench.errors import CampaignDeleted
from solverbench.store.database import Database, Row
from solverbench.store.records import CampaignRecord, CampaignState, Phase
from solverbench.store.schema import campaigns, documents, races
from solverbench_analysis.study.race_record import RaceRecord

c = campaigns.c
ABLATION = "ablation "  # begins the origin of one, so that it is known without its plan
OF_THE_STORE = 0  # in place of a campaign, for documents that outlive them all
ACTIVE = sa.select(campaigns).where(c.state == CampaignState.ACTIVE).order_by(c.id)
BY_ID = sa.select(campaigns).where(c.id == sa.bindparam("id"))


class Changes(TypedDict, total=False):
    """What `update` can set. The state and the phase are for `lifecycle.states` to change."""

    origin: str
    revision: int
    hardware_class: str | None
    classes: list[str]
    class_wait: float
    cells_together: int
    priority: int
    cells_to_come: int
    changes: list[str]
    error: str | None
    verdict: str | None
    finished_at: float | None


class Expected(TypedDict, total=False):
    """What a campaign must still hold for a change to be made."""

    state: CampaignState
    hardware_class: str | None
    touched_at: float
    finished_at: float | None


def create(
    db: Database,
    *,
    name: str,
    origin: str,
    plan_hash: str,
    state: CampaignState,
    phase: Phase,
    hardware_class: str | None,
    threads: int,
    priority: int,
    changes: list[str],
) -> int:
    insert = (
        sa.insert(campaigns)
        .values(name=name, origin=origin, plan_hash=plan_hash, revision=1, changes=changes)
        .values(state=state, phase=phase, cells_to_come=0, submitted_at=db.now, touched_at=db.now)
        .values(hardware_class=hardware_class, threads=threads, priority=priority)
    )
    return db.scalar(insert.returning(c.id))


def get(db: Database, campaign_id: int) -> CampaignRecord:
    if (row := db.row(BY_ID, {"id": campaign_id})) is None:
        raise CampaignDeleted(f"campaign {campaign_id} has been deleted")
    return _record(row)


def every(db: Database) -> list[CampaignRecord]:
    """The most recently submitted comes last."""
    return [_record(row) for row in db.rows(sa.select(campaigns).order_by(c.touched_at, c.id))]


def active(db: Database) -> list[CampaignRecord]:
    return [_record(row) for row in db.rows(ACTIVE)]


def named(db: Database, name: str) -> list[CampaignRecord]:
    return [
        _record(row)
        for row in db.rows(sa.select(campaigns).where(c.name == name).order_by(c.touched_at, c.id))
    ]


def last_touched(db: Database, name: str) -> float:
    """0 if there is none of this name. It works on a store of any revision."""
    return db.scalar(sa.select(sa.func.max(c.touched_at)).where(c.name == name)) or 0


def _record(row: Row) -> CampaignRecord:
    fields = row._asdict()
    fields.update(state=CampaignState(row.state), phase=Phase(row.phase))
    return CampaignRecord(**fields)


def lock_name(db: Database, name: str) -> None:
    """Within a transaction: let submissions under one name take turns."""
    if db.is_postgres:
        db.scalar(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(name))))


def update(db: Database, campaign_id: int, when: Expected | None = None, **changes: Unpack[Changes]) -> bool:
    """Returns whether the campaign was as expected, and so was changed."""
    return db.write(_updating(campaign_id, when).values(**changes)) == 1


def touch(db: Database, campaign_id: int) -> None:
    """Note that a user has acted on it. Within a transaction, this also locks it."""
    db.write(_updating(campaign_id).values(touched_at=db.now))


def set_state(
    db: Database,
    campaign_id: int,
    state: CampaignState,
    sources: Collection[CampaignState],
    when: Expected | None = None,
    **changes: Unpack[Changes],
) -> bool:
    """For `lifecycle.states`. Returns whether it was in one of the `sources` and as expected."""
    chosen = _updating(campaign_id, when).where(c.state.in_(sources))
    return db.write(chosen.values(state=state, **changes)) == 1


def set_phase(
    db: Database, campaign_id: int, phase: Phase, sources: Collection[Phase], cells_to_come: int
) -> bool:
    """For `lifecycle.states`. Returns whether it was in one of the `sources`."""
    chosen = _updating(campaign_id).where(c.phase.in_(sources))
    return db.write(chosen.values(phase=phase, cells_to_come=cells_to_come)) == 1


def _updating(campaign_id: int, when: Expected | None = None) -> sa.Update:
    conditions = [c[column] == value for column, value in (when or {}).items()]
    return sa.update(campaigns).where(c.id == campaign_id, *conditions)


def document(db: Database, campaign_id: int, kind: str) -> str | None:
    d = documents.c
    return db.scalar(sa.select(d.text).where(d.campaign_id == campaign_id, d.kind == kind))


def save_document(db: Database, campaign_id: int, kind: str, text: str) -> None:
    insert = db.upsert(documents).values(campaign_id=campaign_id, kind=kind, text=text)
    db.write(
        insert.on_conflict_do_update(
            index_elements=["campaign_id", "kind"], set_={"text": insert.excluded.text}
        )
    )


def discard_document(db: Database, campaign_id: int, kind: str) -> None:
    db.write(sa.delete(documents).where(documents.c.campaign_id == campaign_id, documents.c.kind == kind))


def save_report(db: Database, campaign_id: int, files: Mapping[str, str | bytes]) -> None:
    """The page, and by their paths the files that it leads to."""
    discard_report(db, campaign_id)
    for path, content in files.items():
        data = content.encode() if isinstance(content, str) else content
        if path == "report.html":
            save_document(db, campaign_id, path, data.decode())
        else:
            save_document(db, campaign_id, f"report {path}", base64.b64encode(data).decode())


def report_file(db: Database, campaign_id: int, path: str) -> bytes | None:
    text = document(db, campaign_id, f"report {path}")
    return None if text is None else base64.b64decode(text)


def report_paths(db: Database, campaign_id: int) -> list[str]:
    """Of the files that the page leads to, in order."""
    d = documents.c
    kinds = db.scalars(sa.select(d.kind).where(d.campaign_id == campaign_id, d.kind.like("report %")))
    return sorted(kind.removeprefix("report ") for kind in kinds)


def discard_report(db: Database, campaign_id: int) -> None:
    """With its files, or a table of the old report could be offered beside the next."""
    d = documents.c
    its = (d.kind == "report.html") | d.kind.like("report %")
    db.write(sa.delete(documents).where(d.campaign_id == campaign_id, its))


def races_of(db: Database, campaign_id: int) -> dict[str, RaceRecord]:
    query = sa.select(races.c.name, races.c.race).where(races.c.campaign_id == campaign_id)
    return {row.name: RaceRecord.from_json(row.race) for row in db.rows(query.order_by(races.c.name))}


def save_race(db: Database, campaign_id: int, name: str, race: RaceRecord) -> None:
    insert = db.upsert(races).values(campaign_id=campaign_id, name=name, race=race.to_json())
    db.write(
        insert.on_conflict_do_update(
            index_elements=["campaign_id", "name"], set_={"race": insert.excluded.race}
        )
    )
