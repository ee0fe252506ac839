"""Instances and programs' files, by content hash."""

import hashlib
import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path

import sqlalchemy as sa

from solverbench.errors import InputError
from solverbench.store.database import Database, batches
from solverbench.store.schema import campaign_files, campaigns, chunks

CHUNK_BYTES = 4 * 2**20
FILES_LOCK = 0x66696C65  # keeps a file from being deleted as unused while a campaign is linking it
FILES_AT_ONCE = 200


def upload(db: Database, sources: Mapping[str, Path]) -> None:
    """Store the files that are not there yet. Each appears whole or not at all."""
    insert = db.upsert(chunks).on_conflict_do_nothing()
    for batch in batches(sources, FILES_AT_ONCE):
        present = set(
            db.scalars(sa.select(chunks.c.sha256).where(chunks.c.sha256.in_(batch), chunks.c.number == 0))
        )
        with db.transaction():
            for digest in sorted(set(batch) - present):
                for number, data in enumerate(_checked_chunks(sources[digest], digest)):
                    db.write(insert, {"sha256": digest, "number": number, "data": data})


def _checked_chunks(path: Path, digest: str) -> Iterator[bytes]:
    seen = hashlib.sha256()
    with path.open("rb") as file:
        while True:
            data = file.read(CHUNK_BYTES)
            seen.update(data)
            yield data
            if len(data) < CHUNK_BYTES:
                break
    if seen.hexdigest() != digest:
        raise InputError(f"{path} changed while the campaign was being submitted; try again")


def link(db: Database, campaign_id: int, sources: Mapping[str, Path]) -> None:
    """Within a transaction: keep these files for as long as the campaign exists."""
    if db.is_postgres:
        db.scalar(sa.select(sa.func.pg_advisory_xact_lock_shared(FILES_LOCK)))
    upload(db, sources)  # should another campaign have taken one with it since
    for batch in batches(sources):
        rows = [{"campaign_id": campaign_id, "sha256": digest} for digest in batch]
        db.write(db.upsert(campaign_files).on_conflict_do_nothing(), rows)


def delete_unused(db: Database) -> None:
    """The files that only deleted campaigns are linked to."""
    f = campaign_files.c
    is_live = f.campaign_id.in_(sa.select(campaigns.c.id))
    for batch in batches(db.scalars(sa.select(f.sha256).where(~is_live).distinct()), FILES_AT_ONCE):
        with db.transaction():
            if db.is_postgres:
                db.scalar(sa.select(sa.func.pg_advisory_xact_lock(FILES_LOCK)))
            used = db.scalars(sa.select(f.sha256).where(is_live, f.sha256.in_(batch)))
            db.write(sa.delete(chunks).where(chunks.c.sha256.in_(set(batch).difference(used))))
            db.write(sa.delete(campaign_files).where(~is_live, f.sha256.in_(batch)))


def is_stored(db: Database, digest: str) -> bool:
    return bool(db.scalar(sa.select(sa.exists().where(chunks.c.sha256 == digest))))


def download(db: Database, digest: str) -> Iterator[bytes]:
    """A file's chunks; none when the store lacks it."""
    for number in itertools.count():
        data = db.scalar(sa.select(chunks.c.data).where(chunks.c.sha256 == digest, chunks.c.number == number))
        if data is None:
            return
        yield data
        if len(data) < CHUNK_BYTES:
            return
