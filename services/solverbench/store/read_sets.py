"""Read sets, stored once each, and which of them a campaign accepts.

Most differ from an earlier one in a few entries, and only those are stored.
"""

import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from solverbench.campaign.planned_code import Known
from solverbench.campaign.reads import Reads
from solverbench.store import campaigns
from solverbench.store.database import Database, batches
from solverbench.store.schema import accepted_read_sets, documents, read_sets
from solverbench_worker.records.read_set import Entry, Kind, ReadSet

s, a = read_sets.c, accepted_read_sets.c
ACCEPTING_LOCK = 0x72656164
BASES_TRIED = 8
LOG_NOTE = "written "


class Accepted(NamedTuple):
    """A read set whose runs a campaign may use."""

    read_set_id: int
    binding: bool = True  # whether the campaign's further runs must agree with it
    despite: Sequence[str] = ()  # the changed files in spite of which it was kept


def save(db: Database, reads: Reads) -> None:
    if db.scalar(sa.select(sa.exists().where(s.id == reads.id))):
        return
    with db.transaction():
        lock(db)  # or its base could be deleted meanwhile
        _insert(db, reads)


def _insert(db: Database, reads: Reads) -> None:
    latest = sa.select(s.id).where(s.base.is_(None)).order_by(s.stored_at.desc()).limit(BASES_TRIED)
    entries = set(reads.read_set.entries)
    bases = load(db, db.scalars(latest)).values()
    base = min(bases, key=lambda one: len(entries ^ set(one.read_set.entries)), default=None)
    if base and 2 * len(entries - set(base.read_set.entries)) > len(entries):
        base = None
    db.write(db.upsert(read_sets).values(**row_of(reads, base), stored_at=db.now).on_conflict_do_nothing())


def row_of(reads: Reads, base: Reads | None = None) -> dict[str, Any]:
    entries, before = set(reads.read_set.entries), base.read_set if base else ReadSet()
    fields = {
        "dropped": [number for number, entry in enumerate(before.entries) if entry not in entries],
        "added": sorted(entries.difference(before.entries)),
        "modules": sorted(set(reads.read_set.modules) ^ set(before.modules)),
        "unobserved": reads.read_set.unobserved,
        "known": reads.known and reads.known.model_dump(),
        **reads.terms,
    }
    text = json.dumps({name: value for name, value in fields.items() if value}, separators=(",", ":"))
    return {
        "id": reads.id,
        "program": reads.program,
        "base": base and base.id,
        "data": zlib.compress(text.encode()),
    }


def load(db: Database, ids: Iterable[int]) -> dict[int, Reads]:
    rows = [row for batch in batches(ids) for row in db.rows(sa.select(read_sets).where(s.id.in_(batch)))]
    base_ids = {row.base for row in rows} - {None}
    bases = load(db, base_ids) if base_ids else {}
    return {row.id: _reads(row.program, row.data, bases.get(row.base)) for row in rows}


def of_programs(db: Database, programs: Iterable[str]) -> dict[int, Reads]:
    return load(db, db.scalars(sa.select(s.id).where(s.program.in_(list(programs)))))


def _reads(program: str, data: bytes, base: Reads | None) -> Reads:
    fields, before = json.loads(zlib.decompress(data)), base.read_set if base else ReadSet()
    dropped = set(fields.pop("dropped", ()))
    entries = [entry for number, entry in enumerate(before.entries) if number not in dropped]
    entries += [Entry(path, Kind(kind), value) for path, kind, value in fields.pop("added", ())]
    modules = set(fields.pop("modules", ())) ^ set(before.modules)
    read_set = ReadSet(tuple(sorted(entries)), tuple(sorted(modules)), fields.pop("unobserved", None))
    known = Known(**fields.pop("known")) if "known" in fields else None
    return Reads(program, read_set, known=known, ignore=tuple(fields.pop("ignore", ())), **fields)


def lock(db: Database) -> None:
    """Within a transaction: let those who store, accept or delete read sets take turns."""
    if db.is_postgres:
        db.scalar(sa.select(sa.func.pg_advisory_xact_lock(ACCEPTING_LOCK)))


def accept(db: Database, campaign_id: int, chosen: Sequence[Accepted]) -> None:
    """Each gets a new number, so that those who follow `accepted_after` hear of it."""
    withdraw(db, campaign_id, [one.read_set_id for one in chosen])
    if chosen:
        rows = [{"campaign_id": campaign_id, **one._asdict()} for one in chosen]
        db.write(sa.insert(accepted_read_sets), rows)


def withdraw(db: Database, campaign_id: int, ids: Iterable[int]) -> None:
    for batch in batches(ids):
        db.write(sa.delete(accepted_read_sets).where(a.campaign_id == campaign_id, a.read_set_id.in_(batch)))


def accepted_after(db: Database, campaign_id: int, number: int = 0) -> Mapping[int, Accepted]:
    """By their numbers, which rise."""
    query = sa.select(a.number, a.read_set_id, a.binding, a.despite)
    query = query.where(a.campaign_id == campaign_id, a.number > number).order_by(a.number)
    return {row.number: Accepted._make(row[1:]) for row in db.rows(query)}


def is_accepted(campaign_id: Any, read_set_id: sa.ColumnElement[int]) -> sa.Exists:
    """For a statement on runs."""
    return sa.exists().where(a.campaign_id == campaign_id, a.read_set_id == read_set_id)


def salt(db: Database) -> str:
    """The store's own, for the hashes of inherited variables."""
    return campaigns.document(db, campaigns.OF_THE_STORE, "salt") or ""


def logs_of_0_1(db: Database) -> set[str]:
    """The files that 0.1.0 saw runs write, and so left out of their programs."""
    d = documents.c
    notes = sa.select(d.kind).where(d.campaign_id == campaigns.OF_THE_STORE, d.kind.startswith(LOG_NOTE))
    return {kind.removeprefix(LOG_NOTE) for kind in db.scalars(notes)}
