"""Secrets that let a browser steer. Only their hashes are stored, each with the time at which it lapses."""

import hashlib
from enum import StrEnum

import sqlalchemy as sa

from solverbench.store import campaigns
from solverbench.store.database import Database
from solverbench.store.schema import documents

d = documents.c
PREFIX = "sign-in "
EVERY = (d.campaign_id == campaigns.OF_THE_STORE) & d.kind.like(f"{PREFIX}%")


class Secret(StrEnum):
    CODE = "code"  # typed once
    KEY = "key"  # kept by the browser


def add(db: Database, kind: Secret, secret: str, seconds: float) -> None:
    now = db.time()
    lapsed = [row.kind for row in db.rows(sa.select(d.kind, d.text).where(EVERY)) if float(row.text) < now]
    db.write(sa.delete(documents).where(EVERY, d.kind.in_(lapsed)))
    campaigns.save_document(db, campaigns.OF_THE_STORE, _name(kind, secret), str(now + seconds))


def holds(db: Database, kind: Secret, secret: str) -> bool:
    until = campaigns.document(db, campaigns.OF_THE_STORE, _name(kind, secret))
    return until is not None and float(until) > db.time()


def use_up(db: Database, kind: Secret, secret: str) -> bool:
    """Whether it held until now. Of two who offer it at once, one is told so."""
    until = db.scalar(sa.delete(documents).where(EVERY, d.kind == _name(kind, secret)).returning(d.text))
    return until is not None and float(until) > db.time()


def revoke_all(db: Database) -> None:
    db.write(sa.delete(documents).where(EVERY))


def _name(kind: Secret, secret: str) -> str:
    return f"{PREFIX}{kind} {hashlib.sha256(secret.encode(errors='replace')).hexdigest()}"
