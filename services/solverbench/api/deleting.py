"""Deleting campaigns: their rows, their space on disk, and what this machine has cached for them."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from solverbench.campaign import ablation
from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_code import Code
from solverbench.dispatch import building, provisioning
from solverbench.dispatch.cache import FileCache
from solverbench.settings.folders import cache_folder
from solverbench.store import campaigns, deletion, plans, space
from solverbench.store.database import Database, Outage
from solverbench.store.records import CampaignRecord

log = logging.getLogger(__name__)


def ablations_of(db: Database, chosen: Sequence[CampaignRecord]) -> list[CampaignRecord]:
    """Those that would explain no campaign once these namesakes have gone."""
    name = chosen[0].name
    kept = {one.id for one in campaigns.named(db, name)} - {one.id for one in chosen}
    return [
        one
        for one in campaigns.named(db, name + ablation.SUFFIX)
        if (planned := plans.load(db, one.id).ablation) and planned.campaign_id not in kept
    ]


def delete(db: Database, chosen: Sequence[CampaignRecord]) -> None:
    its_plans = [] if db.is_postgres else [plans.load(db, one.id) for one in chosen]
    for one in chosen:
        deletion.delete(db, one.id)
    if not db.is_postgres:
        _remove_cached(db, its_plans)
    try:
        if not space.give_back(db):
            log.warning(
                "The store is busy, and gives the rest of the space back when no campaign is running."
            )
    except Outage as error:
        log.warning("The space will serve new runs, but could not be given back: %s", error)


def _remove_cached(db: Database, deleted: Iterable[Plan]) -> None:
    """The store's cached files, and the builds and environments that no other campaign of any store has used."""
    cache = FileCache(Path(db.name).parent / "files", lambda _: ())
    cache.empty()
    made = [code for plan in deleted for code in _programs(plan) if code.build or code.environment]
    if not made:
        return
    kept = [code for row in campaigns.every(db) for code in _programs(plans.load(db, row.id))]
    builds = {(code.build.archive, code.build.script) for code in kept if code.build}
    environments = {code.environment.pinned for code in kept if code.environment}
    for code in made:
        if code.build and (code.build.archive, code.build.script) not in builds:
            building.release(cache, code.build)
            (cache_folder() / "sources" / f"{code.build.archive}.tar").unlink(missing_ok=True)
        if code.environment and code.environment.pinned not in environments:
            provisioning.release(cache, code.environment)


def _programs(plan: Plan) -> Iterator[Code]:
    yield from (algorithm.code for algorithm in plan.algorithms.values())
    if plan.validator:
        yield plan.validator
