"""Whether a claim is confirmatory, and if not why: an edit after a report, a second try or an early look."""

from collections.abc import Iterable, Sequence

from solverbench.campaign import identity, public_paths
from solverbench.campaign.continuation import new_names
from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_instance import Instance
from solverbench.lifecycle.reruns import in_words
from solverbench.lifecycle.reuse import NOT_OBSERVED, Review
from solverbench.store import campaigns, plans
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, CampaignState

OTHER_FILES = "this plan's results were first reported on"
EARLY_LOOK = "its results were reported before the grid was complete"


def exploratory_reason(plan: Plan, earlier: Plan, day: str) -> str:
    """Why a plan that shares test instances with a reported one cannot confirm its claim."""
    test = [instance for instance in plan.instances if instance.phase == "test"]
    shared = len(test) - len(_not_among(test, earlier.instances))
    return (
        f'results on {shared} of the {len(test)} test instances were reported on {day} (campaign "{earlier.name}", '
        f"plan {earlier.hash[:12]}), and since then {', '.join(differences(earlier, plan))}"
    )


def differences(old: Plan, new: Plan) -> list[str]:
    found: list[str] = []
    for phase in ("test", "tuning"):
        before, after = ([one for one in plan.instances if one.phase == phase] for plan in (old, new))
        removed, added = (
            {one.lineage for one in _not_among(*pair)} for pair in ((before, after), (after, before))
        )
        found += _counted(removed, added, f"{phase} instance")
    found += _changes_of_files(old, new)
    found += _counted(set(old.seeds), set(new.seeds), "seed")
    if old.seeds_by_instance != new.seeds_by_instance:
        found.append(f"the instances {'got' if new.seeds_by_instance else 'lost'} seeds of their own")
    renamed = new_names(old, new)
    before_left, after_left = old.algorithms.keys() - renamed.keys(), new.algorithms.keys() - renamed.values()
    for name in sorted(before_left | after_left):
        if name not in before_left or name not in after_left:
            found.append(f"{name} was {'added' if name in after_left else 'removed'}")
        elif old.algorithms[name].code.identity != new.algorithms[name].code.identity:
            found.append(f"the code of {name} was edited")
        else:
            found.append(f"the settings of {name} changed")
    before_parts, after_parts = _parts(old, renamed), _parts(new, {})
    for key, part in before_parts.items():
        if part != after_parts[key]:
            found.append("the campaign's seed changed" if key == "seed" else f"the {key} changed")
    if not found and {one.suffix for one in old.instances} != {one.suffix for one in new.instances}:
        found.append("the instances' suffixes changed")
    if not found and identity.of_plan(old) == identity.of_plan(new):
        found.append("a file that its programs use was edited")
    if not found and old.factories.keys() != new.factories.keys():
        found.append("the code of the problems was edited")
    if not found and old.populations != new.populations:
        found.append("the stored populations changed")
    what = "reference fronts, best-known values" if new.has_tasks else "best-known values"
    return found or [f"the instances' {what}, targets or features changed"]


def _not_among(instances: Sequence[Instance], others: Sequence[Instance]) -> list[Instance]:
    seen = {digest for other in others for digest in other.remembered_by}
    return [instance for instance in instances if seen.isdisjoint(instance.remembered_by)]


def _changes_of_files(old: Plan, new: Plan) -> list[str]:
    """Of the instances that both plans have."""
    before = {digest: one for one in old.instances for digest in one.remembered_by}
    lineages, found = {one.lineage for one in old.instances}, set()
    for instance in new.instances:
        was = next((before[digest] for digest in sorted(instance.remembered_by) if digest in before), None)
        if was is None or instance.lineage in lineages:
            continue
        if was.sha256 == instance.sha256:
            found.add("the files of instances.with changed")
        else:
            found.add(f"the instances are {'now' if instance.packed else 'no longer'} unpacked")
    return sorted(found)


def _parts(plan: Plan, names: dict[str, str]) -> dict[str, object]:
    """Without the limit on output, and with the control under its new name."""
    control = plan.analysis.control or ""
    parts = {key: getattr(plan, key) for key in ("claim", "objective", "seed")}
    return parts | {
        "limits": plan.limits.model_dump(exclude={"output", *(plan.limits.formulas or ())}),
        "validator": plan.validator and plan.validator.identity,
        "race": plan.race,
        "hardware classes": plan.classes,
        "analysis": plan.analysis.model_dump() | {"control": names.get(control, control)},
    }


def _counted(before: set[str] | set[int], after: set[str] | set[int], noun: str) -> Iterable[str]:
    for count, verb in ((len(after - before), "added"), (len(before - after), "removed")):
        if count:
            yield f"{count} {noun}{' was' if count == 1 else 's were'} {verb}"


def since_reported(db: Database, plan: Plan) -> list[str]:
    earlier = plans.first_reported_before(db, plan)
    return [exploratory_reason(plan, *earlier)] if earlier else []


def judge_files(db: Database, campaign_id: int, plan: Plan, verdict: Review) -> None:
    """A plan that was reported with other files is on its second try, until they are restored."""
    row = campaigns.get(db, campaign_id)
    reasons = [reason for reason in row.changes if not reason.startswith(OTHER_FILES)]
    changes = [change for key in plans.reported_read_sets(db, plan) for change in verdict.stale.get(key, ())]
    if changes:
        files = [change for change in changes if change != NOT_OBSERVED]
        public = public_paths.shown({change.where for change in files}, plan.folder)
        files = [change._replace(where=public[change.where]) for change in files]
        what = in_words(files) if files else "its runs, which were not observed, were made again"
        reasons.append(f"{OTHER_FILES} {plans.reported_on(db, plan)}, and since then {what}")
    # What a finished campaign has reported stays as it was.
    if reasons != row.changes and row.state != CampaignState.DONE:
        campaigns.update(db, campaign_id, changes=reasons)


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
