"""Knowing a stored plan again: one that 0.1.0 stored, one with renamed algorithms, or one with a harmless edit."""

from collections.abc import Collection

from solverbench.campaign import digests
from solverbench.campaign.continuation import as_continuation, partners
from solverbench.campaign.plan import Algorithm, Plan
from solverbench.campaign.planned_code import Code
from solverbench.campaign.programs import released
from solverbench.campaign.programs.naming import relative_path
from solverbench.lifecycle.reuse import Keep
from solverbench.store import campaigns, counts, plans, read_sets
from solverbench.store.database import Database
from solverbench.store.records import CampaignState
from solverbench_worker.slot.observing.ignored import is_listed


def recognise(db: Database, plan: Plan, keep: Keep) -> Plan:
    """The plan as the store knows it."""
    if keep.despite:
        plan = _despite_edits(db, plan, keep)
    upgraded = list(plans.upgraded(db))
    latest = [plans.load(db, row.id) for row in campaigns.named(db, plan.name)[-1:]]
    for stored in [*upgraded, *latest]:
        continued = as_continuation(plan, stored)
        if continued and not _changed_since_0_1(stored, continued, keep, read_sets.logs_of_0_1(db)):
            return continued
    if keep.unobserved and any(one.name == plan.name and one.is_from_0_1 for one in upgraded):
        # Or its runs would have other seeds and instances.
        return plan.left_packed().model_copy(update={"seeds_by_instance": None})
    return plan


def edited_files(before: Code, code: Code) -> dict[str, str]:
    """If the two differ only in the content of named files and programs: those, with their earlier hashes."""
    was, now = _hashes(before), _hashes(code)
    edited = {name: was[name] for name in was.keys() & now.keys() if was[name] != now[name]}
    restored = code.model_copy(update={"kept": code.kept | edited})
    return edited if restored.identity == before.identity else {}


def _hashes(code: Code) -> dict[str, str]:
    return {name: file.sha256 for name, file in code.named_files.items()} | code.programs | code.kept


def _despite_edits(db: Database, plan: Plan, keep: Keep) -> Plan:
    """A named file is part of its cells' keys. To keep their runs, the keys go on with its earlier hash."""

    def is_waived(name: str, code: Code) -> bool:
        installed = digests.where_installed(name, code.env) if name in code.programs else None
        return keep.covers(installed or relative_path(name), plan.folder)

    def kept(code: Code, before: Code) -> Code | None:
        edited = edited_files(before, code)
        if before.identity == code.identity or (edited and all(is_waived(name, code) for name in edited)):
            return code.model_copy(update={"kept": edited})
        return None

    # An attempt that was interrupted on seeing the cost must not hide the runs before it.
    rows = campaigns.named(db, plan.name)[::-1]
    rows.sort(
        key=lambda row: (
            -float("inf") if row.state == CampaignState.DONE else -counts.tally(db, row.id).states["done"]
        )
    )
    algorithms: dict[str, Algorithm] = {}
    validator = None
    for row in rows:
        before = plans.load(db, row.id)
        for name in plan.algorithms.keys() & before.algorithms.keys() - algorithms.keys():
            if code := kept(plan.algorithms[name].code, before.algorithms[name].code):
                algorithms[name] = plan.algorithms[name].model_copy(update={"code": code})
        if plan.validator and before.validator:
            validator = validator or kept(plan.validator, before.validator)
    return plan.model_copy(
        update={"algorithms": plan.algorithms | algorithms, "validator": validator or plan.validator}
    )


def _changed_since_0_1(stored: Plan, plan: Plan, keep: Keep, logs: Collection[str]) -> bool:
    """Whether 0.1.0 would have seen another plan. `plan` is the continuation of `stored`."""
    for before, code in partners(stored, plan):
        if before.known is None:
            continue
        names = [relative_path(name) for name in released.changed_files(before, code)]
        names += [name for name, _, _ in released.changed_here(before.known, code.env, logs)]
        if any(
            not keep.covers(name, plan.folder) and not is_listed(code.ignore, name, f"/{name}")
            for name in names
        ):
            return True
    return False
