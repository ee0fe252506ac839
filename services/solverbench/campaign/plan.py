"""A campaign as frozen at submission: everything that workers and the referee need, as plain data."""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

from solverbench.campaign import digests, identity
from solverbench.campaign.file import spec
from solverbench.campaign.frozen import Frozen
from solverbench.campaign.planned_ablation import PlannedAblation
from solverbench.campaign.planned_code import Code, ShippedFile
from solverbench.campaign.planned_instance import (
    Instance,
    Phase,
    PlannedLimits,
    by_content,
)
from solverbench.campaign.seeds import seed_of_instance
from solverbench_analysis.metrics.catalogue import BUILTIN, REPORTED, reads_cpu_time
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.racing.settings import Variant, variant_name
from solverbench_worker.machine.gpus import GPU
from solverbench_worker.reading import presets
from solverbench_worker.records.job import Limits, Reading


class Algorithm(Frozen):
    code: Code
    params: dict[str, Any]
    grid: dict[str, list[Any]]
    space: dict[str, Any] | None
    compare_default: bool
    parse: dict[str, str]
    ok_exit_codes: tuple[int, ...] | None
    preset: str | None
    reader: str | None = None  # the version of the rules by which its output is read; None in 0.1.0
    answers: dict[str, str] | None = None
    features: tuple[str, ...] | None = None  # those of an instance that it is given
    threads: int | None = None  # where any algorithm has its own; the plan's are then the most
    thread_study: str | None = None  # the name of the one that it is part of
    needs: dict[str, int] | None = None  # devices and seats, for each run

    @property
    def gpus(self) -> int | None:
        """The one need that a run can see."""
        return self.needs.get(GPU) if self.needs else None

    @property
    def grid_size(self) -> int:
        return math.prod(map(len, self.grid.values()))


class Plan(Frozen):
    format: Literal[2] = 2
    stored_hash: str | None = None  # what an earlier release, which stored it, called it
    name: str
    version: str
    source: str
    git: dict[str, Any] | None
    folder: str = ""  # of the campaign file, on the machine that submitted it
    git_ignored: tuple[str, ...] = ()  # of the suggested files
    shared: bool
    decompress: bool | None = None
    stop_early: bool
    report: spec.ReportSection

    claim: str | None
    objective: Literal["minimize", "maximize"] | None
    seeds: tuple[int, ...]
    seeds_by_instance: Literal[True] | None = None  # then `seeds` only number each instance's own
    seed: int
    instances: tuple[Instance, ...]  # by content, so that a cell's index outlives a rename or a reordering
    limits: PlannedLimits
    algorithms: dict[str, Algorithm]
    validator: Code | None
    validator_features: tuple[str, ...] | None = None  # those of an instance that it is given
    rejects: tuple[str, ...] | None = None  # further exceptions by which it rejects a solution
    race: spec.RaceSection | None
    analysis: spec.AnalysisSection
    required: tuple[str, ...]  # what each run must report for the metric
    race_required: tuple[str, ...] | None = None  # the same for the race's, if it has its own
    factories: dict[str, Code] = {}  # of the problems
    populations: spec.PopulationsSection | None = None
    classes: tuple[str, ...] | None = None  # of hardware, where it may use several; none for any
    class_wait: float | None = None
    ablation: PlannedAblation | None = None  # then it only explains the winners of another campaign

    @property
    def hash(self) -> str:
        """What stores and reports know the plan by."""
        return self.stored_hash or self._identity

    @cached_property
    def _identity(self) -> str:
        return identity.of_plan(self)

    @cached_property
    def _largest_limits(self) -> Limits:
        return Limits(**self.limits.model_dump(exclude={"stop_at_target", "pooled", "formulas"}))

    def limits_of(self, instance: Instance, algorithm: str | None = None) -> Limits:
        """Those of a run on the instance. Without an algorithm, it has the most threads."""
        own: dict[str, Any] | None = instance.limits
        if algorithm and (threads := self.algorithms[algorithm].threads):
            own = {**(own or {}), "threads": threads}
        return replace(self._largest_limits, **own) if own else self._largest_limits

    @cached_property
    def numbers_instances(self) -> bool:
        commands = (algorithm.code.words for algorithm in self.algorithms.values())
        return any("{instance_id}" in word for command in commands for word in command)

    @property
    def needs(self) -> dict[str, dict[str, int]]:
        """By algorithm, of those that have any."""
        return {name: one.needs for name, one in self.algorithms.items() if one.needs}

    @property
    def codes(self) -> list[Code]:
        own = [one.code for one in self.algorithms.values()] + ([self.validator] if self.validator else [])
        return [*own, *self.factories.values()]

    @cached_property
    def programs(self) -> dict[str, Code]:
        """The algorithms' code and the validator's, by program_id. Where several share one, it has all their files."""
        found: dict[str, Code] = {}
        for code in [*(one.code for one in self.algorithms.values()), *filter(None, [self.validator])]:
            first = found.get(code.program_id, code)
            ignore = tuple(pattern for pattern in first.ignore if pattern in code.ignore)
            files = first.files | (code.files if code is self.validator else self.files_of(code))
            found[code.program_id] = first.model_copy(update={"files": files, "ignore": ignore})
        return found

    @property
    def archives(self) -> dict[str, str]:
        return {digest: name for code in self.codes for digest, name in code.archives.items()}

    def with_codes(self, change: Callable[[Code], Code]) -> "Plan":
        changed = {
            "algorithms": {
                name: one.model_copy(update={"code": change(one.code)})
                for name, one in self.algorithms.items()
            },
            "validator": self.validator and change(self.validator),
            "factories": {key: change(code) for key, code in self.factories.items()},
        }
        return self.model_copy(update=changed)

    def left_packed(self) -> "Plan":
        """With its compressed instances as 0.1.0 passed them on, unless its file asks to unpack them."""
        if self.decompress or not any(one.packed for one in self.instances):
            return self
        instances = sorted((one.left_packed() for one in self.instances), key=by_content)
        return self.model_copy(update={"instances": tuple(instances)})

    def name_of(self, program_id: str) -> str:
        """For messages."""
        names = [name for name, one in self.algorithms.items() if one.code.program_id == program_id]
        return " and ".join(names) or "the validator"

    @property
    def is_from_0_1(self) -> bool:
        return any(code.known for code in self.codes)

    def files_of(self, algorithm: Code) -> dict[str, ShippedFile]:
        """A function's folder holds every problem's files too, so that one warm template serves them all."""
        factories = self.factories.values() if algorithm.python else ()
        return {name: file for factory in factories for name, file in factory.files.items()} | algorithm.files

    @property
    def has_tasks(self) -> bool:
        return bool(self.instances and self.instances[0].tasks)

    def solver_seed(self, instance: int, seed: int) -> int:
        """What a solver is given for a cell's seed. The same for every algorithm."""
        one = self.instances[instance]
        return seed_of_instance(one.lineage, one.extras, seed) if self.seeds_by_instance else seed

    def instance_fields(self, instance: Instance) -> dict[str, str]:
        """What a solver learns of an instance besides its bytes."""
        number = {"instance_id": str(instance.number)} if self.numbers_instances else {}
        return {"extras": instance.extras} | number

    def indices(self, phase: Phase) -> list[int]:
        return [index for index, instance in enumerate(self.instances) if instance.phase == phase]

    def look_order(self) -> list[int]:
        """The test instances in the seeded order of a sequential confirmation; none for any other."""

        def place(index: int) -> str:
            instance = self.instances[index]
            return digests.of_value(["look", self.seed, instance.lineage, instance.extras])

        return sorted(self.indices("test"), key=place) if self.analysis.sequential else []

    def reading(self, algorithm: str, phase: Phase = "test") -> Reading:
        one = self.algorithms[algorithm]
        return Reading(
            sense=self.objective,
            parse=one.parse,
            ok_exit_codes=one.ok_exit_codes,
            preset=one.preset,
            required=self.for_race.required if phase == "tuning" else self.required,
            answers=one.answers,
            rejects=self.rejects,
            # A problem's tasks are its own, and instance files all have the same.
            tasks=(self.instances[0].tasks[0].shape,) if self.has_tasks and not self.factories else (),
        )

    def is_tuned(self, algorithm: str) -> bool:
        one = self.algorithms[algorithm]
        return self.race is not None and (one.space is not None or one.grid_size > 1)

    def variants(self, algorithm: str) -> list[Variant]:
        """An algorithm's grid points. One with no grid has one variant, under its own name."""
        grid = dict(sorted(self.algorithms[algorithm].grid.items()))
        points = (dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values()))
        return [Variant(variant_name(algorithm, point), algorithm, point) for point in points]

    @property
    def for_race(self) -> "Plan":
        """The plan with the race's metric in place of the analysis's."""
        race = self.race
        if race is None or race.metric is None:
            return self
        own = {"metric": race.metric, "direction": race.direction, "anytime": race.anytime}
        # A smaller budget belongs to the analysis's metric.
        analysis = self.analysis.model_copy(
            update=own | {"at_time": None, "at_evaluations": None, "over_seeds": "mean"}
        )
        return self.model_copy(update={"analysis": analysis, "required": self.race_required or ()})

    def protocol(self) -> Protocol:
        limits, analysis = self.limits, self.analysis
        own = {one.name: self.limits_of(one) for one in self.instances if one.limits}
        return Protocol(
            **analysis.model_dump(
                exclude={"sequential", "target_gap", "anytime", "common_scale"}, exclude_none=True
            ),
            anytime=self._anytime_by_presets() if analysis.anytime is None else analysis.anytime,
            # 0.1.0 asked for tasks on one scale, and averaged them.
            common_scale=bool(analysis.common_scale or self.stored_hash),
            sense=self.objective,
            claim=self.claim,
            seed=self.seed,
            cutoff=self._cutoff(self._largest_limits),
            cutoffs=_if_varied({name: self._cutoff(one) for name, one in own.items()}),
            evaluations=limits.evaluations,
            evaluation_limits=_if_varied({name: one.evaluations for name, one in own.items()}),
            best_known={one.name: one.best_known for one in self.instances if one.best_known is not None},
            targets={one.name: one.target for one in self.instances if one.target is not None},
            features={one.name: one.all_features for one in self.instances if one.all_features},
            instances=tuple(one.name for one in sorted(self.instances, key=_listed) if one.phase == "test"),
            seeds=self.seeds,
            look_order=tuple(self.instances[index].name for index in self.look_order()),
        )

    def _cutoff(self, limits: Limits) -> float | None:
        """On the metric's clock."""
        if reads_cpu_time(self.analysis.metric):
            return limits.cpu_time or (limits.time and limits.time * limits.threads)
        return limits.time or limits.cpu_time

    def _anytime_by_presets(self) -> bool | None:
        """What the algorithms' presets declare of a solver's own measure, if they agree."""
        if self.analysis.metric in BUILTIN:
            return None
        measure = self.analysis.metric.removeprefix(REPORTED)
        known = [presets.get(algorithm.preset) for algorithm in self.algorithms.values()]
        declared = {measure in one.anytime for one in known if measure in (*one.anytime, *one.effort)}
        return declared.pop() if len(declared) == 1 else None


def _if_varied(by_instance: dict[str, Any]) -> dict[str, Any]:
    return by_instance if len(set(by_instance.values())) > 1 else {}


def _listed(instance: Instance) -> int:
    return instance.number
