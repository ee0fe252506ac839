"""A plan as the continuation of a stored one that is the same but for names, or that an earlier release stored."""

import re
from collections.abc import Iterator

from solverbench.campaign import identity
from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_code import Code


def new_names(stored: Plan, plan: Plan) -> dict[str, str]:
    """For each stored algorithm that the plan still has, whatever it is now called: that name."""
    left = {name: identity.of_algorithm(one) for name, one in plan.algorithms.items()}
    before = {name: identity.of_algorithm(one) for name, one in stored.algorithms.items()}
    found = {name: name for name in before if left.get(name) == before[name]}
    for name in before.keys() - found.keys():
        unclaimed = (new for new in left if left[new] == before[name] and new not in found.values())
        if new := next(unclaimed, None):
            found[name] = new
    return {name: found[name] for name in before if name in found}


def as_continuation(plan: Plan, stored: Plan) -> Plan | None:
    """The plan with the hashes and orders of a stored one, if it is the same plan.

    Stored cells refer to instances by position, and a race replays only in the order in which it began.
    """
    if stored.is_from_0_1:
        plan = plan.model_copy(update={"seeds_by_instance": stored.seeds_by_instance})  # 0.1.0 counted from 1
        plan = plan.left_packed()
    names = new_names(stored, plan)
    claim = stored.claim if plan.claim == _with_names(stored.claim, names) else plan.claim
    if identity.of_plan(plan.model_copy(update={"claim": claim})) != identity.of_plan(stored):
        return None
    fresh = {(one.lineage, one.extras): one for one in plan.instances}
    instances = tuple(
        fresh[one.lineage, one.extras].model_copy(update={"stored_order": one.stored_order})
        for one in stored.instances
    )
    algorithms = {}
    for old, new in names.items():
        code = _carried(plan.algorithms[new].code, stored.algorithms[old].code)
        algorithms[new] = plan.algorithms[new].model_copy(update={"code": code})
    carried = {
        "stored_hash": stored.stored_hash or (stored.hash if claim != plan.claim else None),
        "instances": instances,
        "algorithms": algorithms,
        "validator": plan.validator and stored.validator and _carried(plan.validator, stored.validator),
    }
    continued = plan.model_copy(update=carried)
    known = {code.shipment: before for before, code in _factories(stored, continued)}
    factories = {key: _carried(code, known[code.shipment]) for key, code in plan.factories.items()}
    return continued.model_copy(update={"factories": factories})


def partners(stored: Plan, continued: Plan) -> Iterator[tuple[Code, Code]]:
    """Each program of a stored plan, with the same one in its continuation."""
    for before, now in zip(stored.algorithms.values(), continued.algorithms.values(), strict=True):
        yield before.code, now.code
    if stored.validator and continued.validator:
        yield stored.validator, continued.validator
    yield from _factories(stored, continued)


def _factories(stored: Plan, continued: Plan) -> list[tuple[Code, Code]]:
    instances = zip(stored.instances, continued.instances, strict=True)
    keys = {(old.problem.code, new.problem.code) for old, new in instances if old.problem and new.problem}
    return [(stored.factories[old], continued.factories[new]) for old, new in sorted(keys)]


def _carried(code: Code, stored: Code) -> Code:
    return code.model_copy(update={"stored_hash": stored.stored_hash, "known": stored.known})


def _with_names(claim: str | None, names: dict[str, str]) -> str | None:
    """A claim may speak of the algorithms by name."""
    if not claim or not names:
        return claim
    any_name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)({any_name})(?!\w)", lambda found: names[found[0]], claim)
