"""An instance as a plan holds it: a file or a function problem, with its own limits."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal

from solverbench.campaign import identity
from solverbench.campaign.frozen import Frozen
from solverbench.campaign.instance_file import Archive, InstanceFile, suffix_of
from solverbench_analysis.study.task_record import TaskRecord

Phase = Literal["tuning", "test"]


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


def by_content(instance: Instance) -> tuple[str, str, str]:
    """The order of a plan's instance files."""
    return instance.phase, instance.lineage, instance.extras
