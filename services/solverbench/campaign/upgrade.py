"""Plans that an earlier release stored: reading them, and knowing one again when its file is submitted."""

from typing import Any

from solverbench.campaign import digests, identity
from solverbench.campaign.plan import Code, Instance, Plan

# How format 1 named the harness and the adapters. These texts are data, and are never imported.
_HARNESS = "solverbench_worker.problems"
_ADAPTERS = f"{_HARNESS}.adapters."


def read_plan(stored: dict[str, Any], stored_hash: str) -> Plan:
    """A plan of any format. An older one keeps the hashes that its reports have shown."""
    if "format" in stored:
        return Plan.model_validate(stored)
    factories = {key: _code(code) for key, code in stored["factories"].items()}
    upgraded = {
        "stored_hash": stored_hash,
        "algorithms": {
            name: one | {"code": _code(one["code"])} for name, one in stored["algorithms"].items()
        },
        "validator": stored["validator"] and _code(stored["validator"]),
        "factories": {identity.of_code(code): code for code in factories.values()},
        "instances": [_instance(instance, factories) for instance in stored["instances"]],
    }
    return Plan.model_validate(stored | upgraded)


def as_continuation(plan: Plan, stored: Plan) -> Plan | None:
    """The plan with the hashes and orders of an upgraded one, if it is the same plan.

    Stored cells refer to instances by position, and a race replays only in the order in which it began.
    """
    plan = plan.model_copy(update={"seeds_by_instance": stored.seeds_by_instance})  # 0.1.0 counted from 1
    if identity.of_plan(plan) != identity.of_plan(stored):
        return None
    fresh = {(one.lineage, one.extras): one for one in plan.instances}
    instances = tuple(
        fresh[one.lineage, one.extras].model_copy(update={"stored_order": one.stored_order})
        for one in stored.instances
    )
    algorithms = {}
    for name, algorithm in plan.algorithms.items():
        code = algorithm.code.model_copy(update={"stored_hash": stored.algorithms[name].code.stored_hash})
        algorithms[name] = algorithm.model_copy(update={"code": code})
    return plan.model_copy(
        update={"stored_hash": stored.stored_hash, "instances": instances, "algorithms": algorithms}
    )


def _code(stored: dict[str, Any]) -> Code:
    hashed = {name: value for name, value in stored.items() if name != "outside" or value}
    packages = dict(stored["packages"])
    harness = {"harness": 1} if packages.pop(_HARNESS, None) else {}
    upgraded: dict[str, Any] = {
        "stored_hash": digests.of_value(hashed),
        "packages": packages,
        "harness": harness,
    }
    if (stored["python"] or "").startswith(_ADAPTERS):
        adapter, _, function = stored["python"].removeprefix(_ADAPTERS).partition(":")
        library, _, kind = adapter.partition("_")
        name = f"{library}:{function}" if kind == "algorithms" else library
        upgraded |= {"python": name, "from_library": True, "harness": harness | {f"{library} {kind}": 1}}
    return Code.model_validate(stored | upgraded)


def _instance(stored: dict[str, Any], factories: dict[str, Code]) -> Instance:
    if not (problem := stored["problem"]):
        return Instance.model_validate(stored)
    code = factories[problem["code"]]
    upgraded = {
        "problem": problem | {"factory": code.python, "code": identity.of_code(code)},
        "sha256": identity.of_problem(problem["lineage"], code),
        "stored_order": stored["sha256"],
    }
    return Instance.model_validate(stored | upgraded)
