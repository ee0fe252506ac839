"""A campaign as frozen at submission: everything that workers and the referee need, as plain data."""

import itertools
import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from solverbench.campaign import digests, identity
from solverbench.campaign.file import spec
from solverbench.campaign.instance_file import Archive, InstanceFile, suffix_of
from solverbench.campaign.runtimes import Environment, Image, Interpreter
from solverbench.campaign.seeds import seed_of_instance
from solverbench_analysis.metrics.catalogue import BUILTIN, REPORTED, reads_cpu_time
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.racing.settings import Variant, variant_name
from solverbench_analysis.study.task_record import TaskRecord
from solverbench_worker.reading import presets
from solverbench_worker.records.job import Limits, Reading

Phase = Literal["tuning", "test"]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Without the values of cached properties, which the update may have outdated."""
        copy = super().model_copy(update=update, deep=deep)
        for cached in copy.__dict__.keys() - type(self).model_fields.keys():
            del copy.__dict__[cached]
        return copy


class ShippedFile(Frozen):
    sha256: str
    executable: bool


class Known(Frozen):
    """What 0.1.0 took a program to consist of, besides its shipped files."""

    programs: dict[str, str] = {}
    packages: dict[str, str] = {}
    outside: dict[str, str] = {}  # a data file by absolute path -> sha256

    def joined(self, other: "Known") -> "Known":
        return Known(**{name: theirs | getattr(self, name) for name, theirs in other})


class Build(Frozen):
    """A source and the script that builds it. Only those two decide its identity."""

    archive: str  # the sha256 of a tar file of the checkout, which is shipped
    script: str
    seconds: float
    commit: str | None  # of a working tree, its HEAD
    subject: str
    uncommitted: tuple[str, ...]
    range: str | None = None  # the algorithm whose range of commits this is part of
    place: int = 0  # in that range, from the oldest

    @property
    def title(self) -> str:
        return "the working tree" if self.uncommitted or not self.commit else f"commit {self.commit[:12]}"

    @property
    def file_name(self) -> str:
        return f"source-{self.archive[:12]}.tar"


class Code(Frozen):
    """What runs: an algorithm or the validator."""

    command: tuple[str, ...] | None
    python: (
        str | None
    )  # module:function, or with from_library a public name: "pymoo:nsga2", or "pymoo" as a factory
    from_library: bool = False
    env: dict[str, str]
    inherit_env: tuple[str, ...]
    files: dict[str, ShippedFile]  # by path within the program's folder
    programs: dict[str, str]  # a name on PATH or an absolute path -> sha256
    packages: dict[str, str]  # of a function: top-level module -> version, which workers must have too
    suggested: tuple[str, ...] = ()  # the files that the campaign does not name, and that decide no identity
    kept: dict[str, str] = {}  # a named file or program -> the earlier sha256 that its identity keeps
    build: Build | None = None
    relative_program: str | None = None  # as written, if that is an environment's interpreter
    interpreter: Interpreter | None = None
    environment: Environment | None = None
    container: Image | None = None
    stdin: str | None = None
    observe: bool = True
    ignore: tuple[str, ...] = ()
    known: Known | None = None  # if 0.1.0 stored it
    harness: dict[str, int] = {}  # the versions of the harness and the adapters that take part in its runs
    stored_hash: str | None = None  # what an earlier release, which stored it, called it

    @property
    def hash(self) -> str:
        """What runs and reports call it."""
        return self.stored_hash or self.identity

    @cached_property
    def identity(self) -> str:
        return identity.of_code(self)

    @property
    def program_id(self) -> str:
        """What read sets know it by."""
        return self.identity[:16]

    @cached_property
    def shipment(self) -> str:
        """A hash that covers the suggested files too."""
        return identity.of_shipment(self)

    @property
    def words(self) -> tuple[str, ...]:
        """All in which a placeholder may stand."""
        return (*(self.command or ()), *filter(None, [self.stdin]))

    @property
    def has_own_python(self) -> bool:
        return bool(self.interpreter or self.environment)

    @property
    def archives(self) -> dict[str, str]:
        """What is shipped apart from its folder: a source to build, wheels, an image. Names, by sha256."""
        found = {self.build.archive: self.build.file_name} if self.build else {}
        if self.environment:
            found |= {digest: name for name, digest in self.environment.wheels.items()}
        if self.container and self.container.path is None:
            found[self.container.sha256] = self.container.name
        return found

    @property
    def named_files(self) -> dict[str, ShippedFile]:
        suggested = set(self.suggested)
        return {name: file for name, file in self.files.items() if name not in suggested}

    @property
    def library(self) -> str | None:
        return self.python if self.from_library else None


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

    @property
    def grid_size(self) -> int:
        return math.prod(map(len, self.grid.values()))


class Problem(Frozen):
    """How a cell makes a function problem."""

    factory: str  # module:function, or a library's name
    arguments: dict[str, Any]
    code: str  # a key of Plan.factories
    lineage: str  # a hash of the factory's name and all its arguments, which outlives an edit to its file
    labels: dict[
        str, str
    ] = {}  # features that its suite gives it. They follow from the lineage, so are not hashed


class PlannedTask(Frozen):
    name: str
    senses: tuple[Literal["minimize", "maximize"], ...]
    constraints: int
    equalities: int | None = None  # among them
    variables: tuple[dict[str, Any], ...] = ()
    optimum: float | None = None
    front: list[list[float]] | None = None
    source: str | None = None  # of the front
    ideal: list[float] | None = None
    nadir: list[float] | None = None
    reference_point: list[float] | None = None
    optimum_at: list[float] | None = None
    correlations: list[float | None] | None = None
    correlation_samples: int | None = None

    @property
    def shape(self) -> dict[str, Any]:
        """All that is needed to read a run's record."""
        return {"name": self.name, "senses": self.senses, "constrained": self.constraints > 0}

    def to_record(self) -> TaskRecord:
        """What the analysis is told of it."""
        return TaskRecord(**{name: value for name, value in self if name not in ("variables", "equalities")})


class PlannedLimits(Frozen):
    """Seconds and bytes. Where a limit differs between instances, this is the largest."""

    time: float | None
    cpu_time: float | None
    evaluations: int | None
    pooled: bool | None = None
    memory: int | None
    threads: int
    output: int
    grace: float
    stop_at_target: bool
    formulas: dict[str, str] | None = None  # the expressions of those that differ


class Instance(Frozen):
    name: str
    phase: Phase
    sha256: str  # this and the size are of what a run gets
    size: int
    path: str  # on the machine that submitted it
    packed: Archive | None = None
    companions: dict[str, InstanceFile] | None = None  # its further files, by their names in instances.with
    number: int  # its place in the user's list, from 1
    extras: str = ""  # the words after it in a list file
    best_known: float | None = None
    target: float | None = None
    features: dict[str, float | str] = {}
    limits: dict[str, int | float] | None = None  # its own, of those that differ between instances
    problem: Problem | None = None  # in place of a file
    tasks: tuple[PlannedTask, ...] = ()  # a problem's, or one for a file whose solutions are fronts
    stored_order: str | None = None  # what an earlier release, which stored it, ordered a race's blocks by

    @property
    def lineage(self) -> str:
        """Which instance this is, whatever it is called or compressed with."""
        if self.companions:
            return identity.of_files(self.sha256, self.companions)
        return self.problem.lineage if self.problem else self.sha256

    @property
    def remembered_by(self) -> set[str]:
        """Once its results have been reported. Neither unpacking it nor a companion makes it untouched again."""
        if self.problem:
            return {self.problem.lineage}
        return {self.sha256, self.packed.sha256} if self.packed else {self.sha256}

    @property
    def file_name(self) -> str:
        """That of the file which a run gets."""
        name = self.path.rpartition("/")[2]
        return name[: -len(self.packed.format)] if self.packed else name

    @cached_property
    def files(self) -> tuple[InstanceFile, ...]:
        """Its own, then its companions. A problem has none."""
        if self.problem:
            return ()
        own = InstanceFile(
            path=self.path, name=self.file_name, sha256=self.sha256, size=self.size, packed=self.packed
        )
        return own, *(self.companions or {}).values()

    @property
    def is_staged(self) -> bool:
        """Whether runs get copies, in a folder with nothing else, even on the machine that has the files."""
        return bool(self.packed) or any(
            file.packed or (file.beside and file.path != os.path.join(os.path.dirname(self.path), file.name))
            for file in (self.companions or {}).values()
        )

    @property
    def nominal_path(self) -> str:
        """For the paths of what lies beside it in a run. The folder of a staged one is named after its file."""
        return f"{self.path}/{self.file_name}" if self.is_staged else self.path

    def moved(self, path_of: Callable[[InstanceFile], str]) -> "Instance":
        """With its files at other paths."""
        if self.problem:
            return self
        companions = self.companions and {
            name: file.model_copy(update={"path": path_of(file)}) for name, file in self.companions.items()
        }
        return self.model_copy(update={"path": path_of(self.files[0]), "companions": companions})

    def left_packed(self) -> "Instance":
        """As 0.1.0 took it."""
        if self.packed is None:
            return self
        return self.model_copy(
            update={"sha256": self.packed.sha256, "size": self.packed.size, "packed": None}
        )

    @property
    def all_features(self) -> dict[str, float | str]:
        return {**(self.problem.labels if self.problem else {}), **self.features}

    def given(self, features: Sequence[str] | None) -> dict[str, int | float | str]:
        """These features as a program gets them. A whole number is an int, so that it is written as one."""
        return {name: identity.whole(self.all_features[name]) for name in features or ()}

    @property
    def suffix(self) -> str:
        return suffix_of(self.file_name)

    @property
    def is_plain(self) -> bool:
        """Whether a run on it has just one objective."""
        return sum(len(task.senses) for task in self.tasks) <= 1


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


def by_content(instance: Instance) -> tuple[str, str, str]:
    """The order of a plan's instance files."""
    return instance.phase, instance.lineage, instance.extras


def _listed(instance: Instance) -> int:
    return instance.number
