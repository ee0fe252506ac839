"""What makes two programs, plans or cells the same.

Every hashed field is listed here and hashed with its value, so that neither a changed default nor a renamed
attribute passes unnoticed. Nothing here depends on solverbench's own source or module paths. A change to these
lists changes what stores hold, and needs a migration that calls `store.rekey`.
"""

import hashlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from solverbench.campaign import digests
from solverbench.campaign.instance_file import InstanceFile, suffix_of

if TYPE_CHECKING:
    from solverbench.campaign.cells import Setup
    from solverbench.campaign.plan import Algorithm, Plan
    from solverbench.campaign.planned_code import Code
    from solverbench.campaign.planned_instance import Instance, Phase

KEY_BYTES = 16
READING_BYTES = 8

CODE = (
    "command",
    "python",
    "from_library",
    "env",
    "inherit_env",
    "harness",
    "stdin",
)
ALGORITHM = (
    "params",
    "grid",
    "space",
    "compare_default",
    "parse",
    "ok_exit_codes",
    "preset",
    "answers",
    "features",
    "threads",
    "gpus",
)
INSTANCE = ("phase", "sha256", "best_known", "target", "features", "limits")
TASK = ("name", "senses", "constraints", "optimum", "front", "ideal", "nadir", "reference_point")
LIMITS = ("time", "cpu_time", "evaluations", "pooled", "memory", "threads", "grace", "stop_at_target")
ABLATION = ("start", "winner", "budget", "unused_from")
POPULATIONS = ("frames", "points")
READING = ("sense", "parse", "ok_exit_codes", "preset", "required", "tasks", "answers", "rejects")
PLAN = (
    "claim",
    "objective",
    "seeds",
    "seeds_by_instance",
    "seed",
    "required",
    "race_required",
    "rejects",
    "validator_features",
    "classes",
)
RACE = (
    "budget", "cpu_budget", "test", "first_test", "alpha", "scope", "finalists", "round_size", "look_ahead",
    "capping", "slack", "more_seeds", "metric", "direction", "anytime",
)  # fmt: skip
ANALYSIS = (
    "metric", "direction", "over_seeds", "alpha", "alternative", "relevant", "mode", "tolerance", "par",
    "shift", "at_time", "at_evaluations", "normalise", "points", "target_gap", "sequential",
    "anytime", "common_scale",
)  # fmt: skip

# What stands for a library in its problems' lineages. Stores remember reported instances by lineage, so these
# texts are fixed for good. They are never imported.
LIBRARY_LINEAGES = {
    "pymoo": "solverbench_worker.problems.adapters.pymoo_problems:problem",
    "ioh": "solverbench_worker.problems.adapters.ioh_problems:problem",
}


def of_code(code: "Code") -> str:
    """What is known of a program beforehand. All else that it uses is in its runs' read sets."""
    files = {
        name: [code.kept.get(name, file.sha256), file.executable] for name, file in code.named_files.items()
    }
    programs = {word: code.kept.get(word, digest) for word, digest in code.programs.items()}
    build = [code.build.archive, code.build.script] if code.build else []
    fields = _fields(code, CODE) or {}
    if code.relative_program and code.command:  # so that the folder can be moved with its environment
        fields["command"] = [code.relative_program, *code.command[1:]]
        programs[code.relative_program] = programs.pop(code.command[0], "")
    return digests.of_value([fields, files, programs, *build, *_runtime(code)])


def _runtime(code: "Code") -> list[dict[str, object]]:
    """Nothing for a program that has none of its own."""
    parts: list[dict[str, object]] = []
    if code.interpreter:
        parts.append({"interpreter": code.interpreter.written})
    if code.environment:
        parts.append({"pinned": code.environment.pinned, "wheels": code.environment.wheels})
    if code.container:
        parts.append({"container": code.container.sha256})
    return parts


def of_shipment(code: "Code") -> str:
    return digests.of_value([of_code(code), {name: file.sha256 for name, file in code.files.items()}])


def of_algorithm(algorithm: "Algorithm") -> str:
    """Whatever it is called."""
    return digests.of_value([of_code(algorithm.code), _fields(algorithm, ALGORITHM)])


def lineage_of_problem(factory: str, arguments: Mapping[str, Any]) -> str:
    """Which problem this is, whatever happens to its code. 2.0 is the same argument as 2."""
    plain = {
        name: int(value) if isinstance(value, float) and value.is_integer() else value
        for name, value in arguments.items()
    }
    return digests.of_value([LIBRARY_LINEAGES.get(factory, factory), plain])


def of_problem(lineage: str, factory_code: "Code") -> str:
    """What stands for a function problem's bytes."""
    return digests.of_value([lineage, of_code(factory_code)])


def of_files(sha256: str, companions: Mapping[str, InstanceFile]) -> str:
    """Which instance this is, where it has several files."""
    return digests.of_value([sha256, {name: file.sha256 for name, file in companions.items()}])


def of_plan(plan: "Plan") -> str:
    """Covers all that is known to decide a result or a verdict, and no name or order in the file."""
    instances = sorted(digests.canonical(_instance(plan, instance)) for instance in plan.instances)
    parts = {
        "instances": instances,
        "algorithms": sorted(map(of_algorithm, plan.algorithms.values())),
        "control": of_control(plan),
        "validator": plan.validator and of_code(plan.validator),
        "limits": _fields(plan.limits, LIMITS),
        "populations": _fields(plan.populations, POPULATIONS),
        "race": _fields(plan.race, RACE),
        "analysis": _fields(plan.analysis, ANALYSIS),
    }
    if plan.ablation:
        parts["ablation"] = {name: _fields(path, ABLATION) for name, path in plan.ablation.paths.items()}
    return digests.of_value([_fields(plan, PLAN), parts])


def of_control(plan: "Plan") -> list[str] | None:
    """Its algorithm, and the rest of its name if it is a variant."""
    if (control := plan.analysis.control) is None:
        return None
    name = max((name for name in plan.algorithms if f"{control}[".startswith(f"{name}[")), key=len)
    return [of_algorithm(plan.algorithms[name]), control.removeprefix(name)]


class CellKeys:
    """Makes cells' keys from content alone: never a name, a path or a position.

    A *key* covers all that decides what the solver does, and a *reading* all that decides how its output is read.
    """

    def __init__(self, plan: "Plan") -> None:
        self._plan = plan
        self._instances = [self._of_instance(instance) for instance in plan.instances]
        self._setups: dict[int, tuple[str, dict[str, bytes]]] = {}
        self._varying: dict[
            int, tuple[str, dict[str, Any]]
        ] = {}  # setups of which a part depends on the instance

    def add(self, setup_id: int, setup: "Setup") -> None:
        readings: dict[str, bytes] = {
            "tuning": self._of_reading(setup.algorithm, "tuning"),
            "test": self._of_reading(setup.algorithm, "test"),
        }
        parts = self._of_setup(setup)
        self._setups[setup_id] = (digests.of_value(parts), readings)
        if self._plan.limits.formulas or self._plan.algorithms[setup.algorithm].features:
            self._varying[setup_id] = setup.algorithm, parts

    def key(self, setup_id: int, instance: int, seed: int) -> bytes:
        setup = (
            self._on_instance(setup_id, instance) if setup_id in self._varying else self._setups[setup_id][0]
        )
        text = f"{setup}{self._instances[instance]}{self._plan.solver_seed(instance, seed)}"
        return hashlib.sha256(text.encode()).digest()[:KEY_BYTES]

    def reading(self, setup_id: int, instance: int | None = None) -> bytes:
        """On a tuning instance, a run must report what the race compares."""
        if instance is None:
            return self._setups[setup_id][1]["test"]
        own, features = self._plan.instances[instance], self._plan.validator_features
        reading = self._setups[setup_id][1][own.phase]
        if features:
            return bytes.fromhex(digests.of_value([reading.hex(), own.given(features)]))[:READING_BYTES]
        return reading

    def _of_instance(self, instance: "Instance") -> str:
        target = instance.target if self._plan.limits.stop_at_target else None
        fields = self._plan.instance_fields(instance)
        return digests.canonical([instance.sha256, instance.suffix, fields, target, *_companions(instance)])

    def _on_instance(self, setup_id: int, index: int) -> str:
        """A limit counts by its value, so a run serves any campaign that gives its instance the same one."""
        (algorithm, parts), instance = self._varying[setup_id], self._plan.instances[index]
        limits = {name: whole(value) for name, value in (instance.limits or {}).items()}
        parts = parts | {"limits": parts["limits"] | limits}
        if features := instance.given(self._plan.algorithms[algorithm].features):
            parts["features"] = features
        return digests.of_value(parts)

    def _of_setup(self, setup: "Setup") -> dict[str, Any]:
        plan = self._plan
        threads = plan.algorithms[setup.algorithm].threads or plan.limits.threads
        return {
            "code": of_code(plan.algorithms[setup.algorithm].code),
            "params": setup.params,
            "switches": setup.switches,
            "limits": {**(_fields(plan.limits, LIMITS) or {}), "threads": threads},
            "populations": _fields(plan.populations, POPULATIONS),
            "stopping": self._stopping(setup.algorithm),
            **(_fields(plan.algorithms[setup.algorithm], ["gpus"]) or {}),
        }

    def _stopping(self, algorithm: str) -> object:
        """Where reports can stop a run, how they are parsed is part of what the solver does."""
        reading, limits = self._plan.reading(algorithm), self._plan.limits
        if limits.stop_at_target or (limits.evaluations and "evaluations" in reading.parse):
            return [reading.parse, reading.preset, reading.sense]
        if limits.evaluations and self._plan.algorithms[algorithm].code.command:
            counts_in_json_lines = "objective" not in reading.parse and not reading.preset
            return counts_in_json_lines or None
        return None

    def _of_reading(self, algorithm: str, phase: "Phase") -> bytes:
        plan = self._plan
        parts = [_fields(plan.reading(algorithm, phase), READING), plan.validator and of_code(plan.validator)]
        if version := plan.algorithms[algorithm].reader:  # not in the plan's hash, which an upgrade keeps
            parts.append(version)
        return bytes.fromhex(digests.of_value(parts))[:READING_BYTES]


def _instance(plan: "Plan", instance: "Instance") -> list[object]:
    tasks = [_fields(task, TASK) for task in instance.tasks]
    return [
        _fields(instance, INSTANCE),
        instance.suffix,
        plan.instance_fields(instance),
        tasks,
        *_companions(instance),
    ]


def _companions(instance: "Instance") -> list[object]:
    """Nothing for an instance of one file."""
    if not instance.companions:
        return []
    return [{name: [file.sha256, suffix_of(file.name)] for name, file in instance.companions.items()}]


def _fields(record: object, names: Sequence[str]) -> dict[str, Any] | None:
    """None is left out, so that a new optional field changes no hash of those who do not use it."""
    if record is None:
        return None
    values = {name: getattr(record, name) for name in names}
    return {name: whole(value) for name, value in values.items() if value is not None}


def whole(value: Any) -> Any:
    """A default of 10 is the same as a stored 10.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
