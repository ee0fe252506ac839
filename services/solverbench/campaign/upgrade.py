"""Plans that an earlier release stored, in today's form."""

import tomllib
from typing import Any

from solverbench.campaign import digests, identity
from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_code import Code
from solverbench.campaign.planned_instance import Instance
from solverbench.campaign.programs import released

# How format 1 named the harness and the adapters. These texts are data, and are never imported.
_HARNESS = "solverbench_worker.problems"
_ADAPTERS = f"{_HARNESS}.adapters."


def read_plan(stored: dict[str, Any], stored_hash: str) -> Plan:
    """A plan of any format. An older one keeps the hashes that its reports have shown."""
    if "format" in stored:
        return Plan.model_validate(stored)
    file = tomllib.loads(stored["source"])
    factories = {key: _code(code, _table_of_factory(code, file)) for key, code in stored["factories"].items()}
    upgraded = {
        "stored_hash": stored_hash,
        "algorithms": {
            name: one | {"code": _code(one["code"], file["algorithms"].get(name, {}))}
            for name, one in stored["algorithms"].items()
        },
        "validator": stored["validator"] and _code(stored["validator"], file["validator"]),
        "factories": {code.shipment: code for code in factories.values()},
        "instances": [_instance(instance, factories) for instance in stored["instances"]],
    }
    return Plan.model_validate(stored | upgraded)


def _table_of_factory(stored: dict[str, Any], file: dict[str, Any]) -> dict[str, Any]:
    return next((table for table in file["problems"].values() if table.get("python") == stored["python"]), {})


def _code(stored: dict[str, Any], table: dict[str, Any]) -> Code:
    """`table` is the program's in the campaign file."""
    hashed = {name: value for name, value in stored.items() if name != "outside" or value}
    packages = dict(stored["packages"])
    harness = {"harness": 1} if packages.pop(_HARNESS, None) else {}
    upgraded: dict[str, Any] = {
        "stored_hash": digests.of_value(hashed),
        "packages": packages,
        **released.split(stored, packages, table),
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
        "problem": problem | {"factory": code.python, "code": code.shipment},
        "sha256": identity.of_problem(problem["lineage"], code),
        "stored_order": stored["sha256"],
    }
    return Instance.model_validate(stored | upgraded)
