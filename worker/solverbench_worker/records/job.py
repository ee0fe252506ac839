"""What a slot is asked to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from solverbench_worker.records.read_set import ReadSet

Sense = Literal["minimize", "maximize"]

PLACEHOLDERS = ("instance", "seed", "time_limit", "evaluations", "threads", "solution", "params")


@dataclass(frozen=True)
class Limits:
    """Seconds and bytes, for the whole process tree."""

    time: float | None = None
    cpu_time: float | None = None
    evaluations: int | None = None
    memory: int | None = None
    threads: int = 1
    output: int = 64_000_000
    grace: float = 1.0  # between SIGINT and SIGKILL; what is reported in it still counts


@dataclass(frozen=True)
class Python:
    """An interpreter, as it describes itself."""

    path: str
    prefix: str
    version: str
    libraries: tuple[str, ...] = ()  # its libpython, if it has one


@dataclass(frozen=True)
class Container:
    image: Path
    start: tuple[str, ...]  # the words with which this machine's Apptainer runs a command in an image


@dataclass(frozen=True)
class Program:
    """An algorithm or a validator: the words of a command, or a Python "module:function"."""

    folder: Path  # its shipped files, which never change; each run gets a private copy
    command: tuple[str, ...] | None = None
    python: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    preload: tuple[str, ...] = ()  # further modules that a function's template imports, off every clock
    inherit_env: tuple[str, ...] = ()  # variables taken from this process: hashed, and masked in the output
    salt: str = ""  # for their hashes
    observe: bool = True  # whether its runs are traced, for their read sets
    ignore: tuple[str, ...] = ()  # files, folders or glob patterns whose changes invalidate nothing
    build: Path | None = None  # the folder that {build} stands for in its read sets
    build_inputs: ReadSet | None = (
        None  # what its build read, which stands in its read sets for what that made
    )
    interpreter: Python | None = None  # runs a function in place of ours, and is first on the PATH
    environment: Path | None = (
        None  # the interpreter's, if we made it: its pinned versions stand for its files
    )
    container: Container | None = None
    stdin: str | None = None  # the file that a command reads there, with placeholders
    gpus: tuple[str, ...] | None = None  # those that this run may use; None where none are handed out

    @property
    def words(self) -> tuple[str, ...]:
        """All in which a placeholder may stand."""
        return (*(self.command or ()), *filter(None, [self.stdin]))


@dataclass(frozen=True)
class Reading:
    """How an execution becomes a result. Changing it reruns no solver."""

    sense: Sense | None = None
    parse: Mapping[str, str] = field(default_factory=dict)  # measure -> pattern with one group
    ok_exit_codes: tuple[int, ...] | None = None  # None: the preset's, or else 0
    preset: str | None = None
    required: tuple[str, ...] = ()  # "objective" or measures; a clean exit without them is no_result
    tasks: tuple[
        Mapping[str, Any], ...
    ] = ()  # name, senses, constrained: the solution is their record or front
    answers: Mapping[str, str] | None = None  # the solver's own answer -> the one that it means
    rejects: tuple[str, ...] | None = None  # further exceptions by which the validator rejects a solution


@dataclass(frozen=True)
class Job:
    program: Program
    instance: Path
    seed: int
    limits: Limits
    reading: Reading = field(default_factory=Reading)
    params: Mapping[str, Any] = field(default_factory=dict)
    switches: tuple[str, ...] = ()  # the words that {params} stands for
    fields: Mapping[str, str] = field(default_factory=dict)  # further placeholders
    features: Mapping[str, Any] = field(default_factory=dict)  # of the instance: placeholders or arguments
    validator_features: Mapping[str, Any] = field(default_factory=dict)
    companions: Mapping[str, Path] = field(default_factory=dict)  # the instance's further files, by name
    neighbours: tuple[str, ...] = field(default=(), repr=False)  # all the campaign's instances, to be guarded
    target: float | None = None  # stop once the objective is at least this good
    cap: float | None = None  # a race's bound in seconds, below the limit; a run stopped by it is capped
    cap_clock: Literal["time", "cpu_time"] = "time"
    problem: Mapping[str, Any] | None = None  # factory, arguments, frames, points: a function solves this
