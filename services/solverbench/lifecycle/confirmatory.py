"""Whether a claim is confirmatory, and if not why: an edit after a report, a second try or an early look."""

from collections.abc import Iterable

from solverbench.campaign import identity
from solverbench.campaign.plan import Plan
from solverbench.store import campaigns, plans
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, CampaignState

EARLY_LOOK = "its results were reported before the grid was complete"


def exploratory_reason(plan: Plan, earlier: Plan, day: str) -> str:
    """Why a plan that shares test instances with a reported one cannot confirm its claim."""
    seen = {instance.lineage for instance in earlier.instances}
    test = [instance for instance in plan.instances if instance.phase == "test"]
    shared = sum(instance.lineage in seen for instance in test)
    return (
        f'results on {shared} of the {len(test)} test instances were reported on {day} (campaign "{earlier.name}", '
        f"plan {earlier.hash[:12]}), and since then {', '.join(differences(earlier, plan))}"
    )


def differences(old: Plan, new: Plan) -> list[str]:
    found: list[str] = []
    for phase in ("test", "tuning"):
        before, after = ({one.lineage for one in plan.instances if one.phase == phase} for plan in (old, new))
        found += _counted(before, after, f"{phase} instance")
    found += _counted(set(old.seeds), set(new.seeds), "seed")
    if old.seeds_by_instance != new.seeds_by_instance:
        found.append(f"the instances {'got' if new.seeds_by_instance else 'lost'} seeds of their own")
    for name in sorted(old.algorithms.keys() | new.algorithms.keys()):
        was, now = old.algorithms.get(name), new.algorithms.get(name)
        if was is None or now is None:
            found.append(f"{name} was {'added' if now else 'removed'}")
        elif identity.of_code(was.code) != identity.of_code(now.code):
            found.append(f"the code of {name} was edited")
        elif was.model_dump(exclude={"code"}) != now.model_dump(exclude={"code"}):
            found.append(f"the settings of {name} changed")
    before_dump, after_dump = (plan.model_dump(exclude={"instances", "algorithms"}) for plan in (old, new))
    for key in ("claim", "objective", "seed", "limits", "validator", "race", "analysis"):
        if before_dump[key] != after_dump[key]:
            found.append("the campaign's seed changed" if key == "seed" else f"the {key} changed")
    if not found and old.factories.keys() != new.factories.keys():
        found.append("the code of the problems was edited")
    if not found and old.populations != new.populations:
        found.append("the stored populations changed")
    what = "reference fronts, best-known values" if new.has_tasks else "best-known values"
    return found or [f"the instances' {what}, targets or features changed"]


def _counted(before: set[str] | set[int], after: set[str] | set[int], noun: str) -> Iterable[str]:
    for count, verb in ((len(after - before), "added"), (len(before - after), "removed")):
        if count:
            yield f"{count} {noun}{' was' if count == 1 else 's were'} {verb}"


def since_reported(db: Database, plan: Plan) -> list[str]:
    earlier = plans.first_reported_before(db, plan)
    return [exploratory_reason(plan, *earlier)] if earlier else []


def repeats(db: Database, plan: Plan, hardware_class: str | None) -> list[str]:
    """Under another name a plan has the same runs, and their history. With new runs, it is a second try."""
    twins = [
        twin
        for twin in campaigns.every(db)
        if twin.plan_hash == plan.hash and hardware_class in (twin.hardware_class, None)
    ]
    if not twins and (day := plans.reported_on(db, plan)):
        return [f"this plan's results were reported on {day}, and its runs were then made again"]
    return [change for twin in twins for change in twin.changes]


def look_early(db: Database, campaign: CampaignRecord) -> CampaignRecord:
    """Whoever sees the tests of an unfinished grid can choose when to stop, so the claim is no longer confirmatory."""
    if campaign.state != CampaignState.DONE and EARLY_LOOK not in campaign.changes:
        campaigns.update(db, campaign.id, changes=[*campaign.changes, EARLY_LOOK])
    return campaigns.get(db, campaign.id)
