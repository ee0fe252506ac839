"""Whether a plan only adds to another: rivals, test instances or seeds."""

from solverbench.campaign.continuation import as_continuation, new_names
from solverbench.campaign.plan import Plan
from solverbench_analysis.wording import count


def extensions(frozen: Plan, plan: Plan) -> list[str]:
    """What the plan adds, in words. Nothing if it also removes or changes anything."""
    names = new_names(frozen, plan)
    rivals = sorted(plan.algorithms.keys() - names.values())
    control = plan.analysis.control
    if len(names) < len(frozen.algorithms) or not set(frozen.seeds) <= set(plan.seeds):
        return []
    if control and not any(f"{control}[".startswith(f"{name}[") for name in names.values()):
        return []
    core = _without_additions(plan, frozen, rivals)
    if as_continuation(core, frozen) is None:
        return []
    added = [f"{name} was added" for name in rivals]
    for number, noun in (
        (len(plan.instances) - len(core.instances), "test instance"),
        (len(plan.seeds) - len(core.seeds), "seed"),
    ):
        if number:
            added.append(f"{count(number, noun)} {'was' if number == 1 else 'were'} added")
    return added and added + [f"{old} was renamed {new}" for old, new in names.items() if old != new]


def _without_additions(plan: Plan, frozen: Plan, rivals: list[str]) -> Plan:
    known = {(one.lineage, one.extras) for one in frozen.instances}
    instances = tuple(
        one for one in plan.instances if one.phase == "tuning" or (one.lineage, one.extras) in known
    )
    factories = {one.problem.code for one in instances if one.problem}
    # Of a limit that differs between instances the plan holds the largest, and each instance its own.
    largest = {key: getattr(frozen.limits, key) for key in plan.limits.formulas or ()}
    return plan.model_copy(
        update={
            "algorithms": {name: one for name, one in plan.algorithms.items() if name not in rivals},
            "instances": instances,
            "seeds": frozen.seeds,
            "factories": {key: code for key, code in plan.factories.items() if key in factories},
            "limits": plan.limits.model_copy(update=largest),
        }
    )
