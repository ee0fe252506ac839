"""How a campaign's runs came about. This is a bundle's record.json; `json_records` says how to add a field."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from solverbench_analysis.study.frozen import FrozenVerdict
from solverbench_analysis.study.json_records import OPTIONAL
from solverbench_analysis.study.race_record import RaceRecord


@dataclass(frozen=True, kw_only=True)
class GitState:
    """The repository that held the campaign file."""

    commit: str
    dirty: bool = False  # tracked files had uncommitted changes


@dataclass(frozen=True, kw_only=True)
class LimitsRecord:
    """The limits on one run, in seconds and bytes."""

    time: float | None = None
    cpu_time: float | None = None
    evaluations: int | None = None
    pooled: bool | None = field(default=None, metadata=OPTIONAL)  # the evaluations, over a problem's tasks
    memory: int | None = None
    threads: int | None = None
    output: int | None = None
    grace: float | None = None
    stop_at_target: bool = False
    # Of the limits that differ between instances, whose largest values stand above.
    formulas: dict[str, str] | None = field(default=None, metadata=OPTIONAL)
    least: dict[str, float] | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True, kw_only=True)
class ReadsRecord:
    """What a program's runs read, besides their instances."""

    files: Mapping[str, str]  # path -> SHA-256
    digest: str  # of their content, wherever they lie
    unobserved: Sequence[str] = ()  # why some runs were not observed
    leaks: Sequence[str] = ()  # files that one run wrote and another read
    unsteady: Sequence[str] = ()  # files that only some runs found, and folders whose listing changed
    kept_despite: Sequence[str] = ()  # files that changed between runs, at the user's word harmlessly
    ignore: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class BuildRecord:
    """The revision that an algorithm was built from."""

    archive: str  # the SHA-256 of its checkout, as a tar file
    script: str
    commit: str | None  # of a working tree, its HEAD
    subject: str
    uncommitted: Sequence[str]  # paths
    compilers: Sequence[str]  # as they signed the programs that the script made
    range: str | None = None  # the algorithm whose range of commits this is part of
    place: int = 0  # in that range, from the oldest


@dataclass(frozen=True, kw_only=True)
class RuntimeRecord:
    """What a program ran in, where that was its own."""

    interpreter: str | None = None  # as the campaign names it
    python: str | None = None  # the version
    requires: Sequence[str] = ()
    versions: Mapping[str, str] = field(default_factory=dict)  # of every package in the environment
    container: str | None = None  # the image's file name
    container_sha256: str | None = None


@dataclass(frozen=True, kw_only=True)
class AlgorithmRecord:
    """An algorithm as it was declared, and the code that it ran."""

    params: Mapping[str, Any] = field(default_factory=dict)
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    space: Mapping[str, Any] | None = None  # as `Space.to_json` gives it
    compare_default: bool = False
    parse: Mapping[str, str] = field(default_factory=dict)
    answers: Mapping[str, str] | None = field(default=None, metadata=OPTIONAL)
    features: Sequence[str] | None = field(default=None, metadata=OPTIONAL)  # of an instance, given to it
    threads: int | None = field(default=None, metadata=OPTIONAL)  # where the algorithms have their own
    thread_study: str | None = field(
        default=None, metadata=OPTIONAL
    )  # the name of the one that it is part of
    needs: Mapping[str, int] | None = field(
        default=None, metadata=OPTIONAL
    )  # devices and licences, for each run
    ok_exit_codes: Sequence[int] | None = None
    preset: str | None = None
    reader: str | None = field(
        default=None, metadata=OPTIONAL
    )  # the version of the rules for reading its output
    command: Sequence[str] | None = None
    python: str | None = None
    programs: Mapping[str, str] = field(default_factory=dict)  # name -> SHA-256
    packages: Mapping[str, str] = field(default_factory=dict)  # name -> version
    code_hash: str | None = None
    files: Mapping[str, str] = field(default_factory=dict)  # those that the campaign names: path -> SHA-256
    reads: ReadsRecord | None = field(default=None, metadata=OPTIONAL)
    build: BuildRecord | None = field(default=None, metadata=OPTIONAL)
    runtime: RuntimeRecord | None = field(default=None, metadata=OPTIONAL)
    stdin: str | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True, kw_only=True)
class ProblemRecord:
    """How a function problem was made."""

    factory: str
    arguments: Mapping[str, Any]
    code: str  # the hash of the factory's code
    lineage: str


@dataclass(frozen=True, kw_only=True)
class InstanceRecord:
    name: str
    phase: Literal["tuning", "test"]
    sha256: str
    size: int
    archive_sha256: str | None = field(
        default=None, metadata=OPTIONAL
    )  # of the file that it was unpacked from
    companions: Mapping[str, str] | None = field(default=None, metadata=OPTIONAL)  # name -> SHA-256
    problem: ProblemRecord | None = field(default=None, metadata=OPTIONAL)  # in place of a file


@dataclass(frozen=True, kw_only=True)
class RaceSettingsRecord:
    """The campaign's [race] section, with all that it left open filled in."""

    metric: str | None = field(default=None, metadata=OPTIONAL)  # if not the analysis's
    direction: Literal["minimize", "maximize"] | None = field(default=None, metadata=OPTIONAL)
    anytime: bool | None = field(default=None, metadata=OPTIONAL)
    budget: int | None = None
    cpu_budget: float | None = None
    test: str = "friedman"
    first_test: int = 5
    alpha: float = 0.05
    scope: Literal["algorithm", "all"] = "algorithm"
    finalists: int = 1
    round_size: int | None = None
    look_ahead: bool = True
    capping: bool = False
    slack: float = 2.0
    more_seeds: bool = True
    cutoff: float | None = None
    par: float = 10.0
    seed: int = 0


@dataclass(frozen=True, kw_only=True)
class MachineRecord:
    """A worker that made some of the runs."""

    slots: int
    threads: int
    oversubscribed: bool = False
    speed: float | None = None
    hardware: Mapping[str, Any] = field(default_factory=dict)  # see solverbench_worker.machine.hardware
    name: str
    outlier: bool = False  # its speed is far from that of the others of its class
    hardware_class: str | None = field(default=None, metadata=OPTIONAL)  # in a campaign of several


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """How a campaign's runs came about."""

    name: str
    version: str  # of solverbench
    plan_hash: str
    submitted_at: str  # ISO 8601, UTC
    finished_at: str | None
    source: str  # the campaign file's text
    git: GitState | None
    limits: LimitsRecord
    algorithms: Mapping[str, AlgorithmRecord]
    validator: str | None
    validator_reads: ReadsRecord | None = field(default=None, metadata=OPTIONAL)
    instances: Sequence[InstanceRecord]
    race: RaceSettingsRecord | None
    races: Mapping[str, RaceRecord]  # by the race's name
    hardware_class: str | None  # "mixed" for several
    workers: Sequence[MachineRecord]
    lost_classes: Sequence[str] | None = field(
        default=None, metadata=OPTIONAL
    )  # the races were replayed without
    seeds_by_instance: bool | None = field(default=None, metadata=OPTIONAL)  # else all had the same seeds
    frozen: FrozenVerdict | None = field(default=None, metadata=OPTIONAL)  # of a plan that this only extends

    @property
    def reads(self) -> dict[str, ReadsRecord]:
        """By algorithm, with the validator's under "(validator)"."""
        found = {name: one.reads for name, one in self.algorithms.items()} | {
            "(validator)": self.validator_reads
        }
        return {name: reads for name, reads in found.items() if reads}

    def algorithm_of(self, name: str) -> AlgorithmRecord | None:
        """The algorithm of this name, or the one of which it names a variant."""
        return self.algorithms.get(name) or self.algorithms.get(name.partition("[")[0])
