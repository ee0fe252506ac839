"""Looking up the campaigns that a user means, and the names and time limits of their instances."""

import functools
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from solverbench.errors import InputError
from solverbench.store import campaigns
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord
from solverbench_analysis.wording import suggestion


class TimeAllowed(NamedTuple):
    limit: float
    most: float  # with the grace period
    is_cpu_time: bool  # and then nothing bounds the wall time


class _Instance(NamedTuple):
    name: str
    time: TimeAllowed | None


def find(db: Database, name: str | None) -> CampaignRecord:
    """A campaign by name or id. A name stands for its latest submission, and none for the only name.

    An ablation must be named, so that running one changes no other command.
    """
    every = campaigns.every(db)
    names = sorted({row.name for row in every})
    if not every:
        raise InputError(f"{db.name} holds no campaign")
    if name is None:
        own = [row for row in every if not row.origin.startswith(campaigns.ABLATION)] or every
        if len({row.name for row in own}) > 1:
            raise InputError(f"name the campaign: {', '.join(names)}")
        return own[-1]
    found = [row for row in every if row.name == name] or [row for row in every if str(row.id) == name]
    if not found:
        raise InputError(f'there is no campaign "{name}"; {suggestion(name, names)}')
    return found[-1]


def current(db: Database, every: bool) -> Sequence[CampaignRecord]:
    """The latest submission of each name, and any other that is still going."""
    rows = campaigns.every(db)
    latest = {row.name: row.id for row in rows}
    return [row for row in rows if every or latest[row.name] == row.id or row.state.is_unfinished]


def instance_name(db: Database, campaign: CampaignRecord, index: int) -> str:
    instances = _instances(db, campaign.id, campaign.revision)
    return instances[index].name if instances else "?"  # the campaign has just been deleted


def time_allowed(db: Database, campaign: CampaignRecord, index: int) -> TimeAllowed | None:
    """For a run on this instance. None if it has no limit on time."""
    instances = _instances(db, campaign.id, campaign.revision)
    return instances[index].time if instances else None


@functools.lru_cache(maxsize=32)
def _instances(db: Database, campaign_id: int, _revision: int) -> list[_Instance]:
    """Read as plain JSON, since loading pydantic would double the time that `status` takes."""
    if (text := campaigns.document(db, campaign_id, "plan")) is None:
        return []
    plan = json.loads(text)
    return [
        _Instance(one["name"], _time_allowed(plan["limits"] | (one.get("limits") or {})))
        for one in plan["instances"]
    ]


def _time_allowed(limits: dict[str, Any]) -> TimeAllowed | None:
    limit = limits["time"] or limits["cpu_time"]
    return TimeAllowed(limit, limit + limits["grace"], not limits["time"]) if limit else None
