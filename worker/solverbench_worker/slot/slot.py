"""Cores that run one attempt at a time."""

import contextlib
import dataclasses
import errno
import json
import os
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from solverbench_worker.errors import SetupError, SlotError
from solverbench_worker.machine import scratch
from solverbench_worker.reading import presets
from solverbench_worker.reading.result import Result
from solverbench_worker.records.execution import Execution, Output, SolverReport
from solverbench_worker.records.job import Job, Program
from solverbench_worker.records.read_set import ReadSet
from solverbench_worker.records.wire import plain
from solverbench_worker.slot import command, masking, validation
from solverbench_worker.slot.connection import Cancelled, Connection
from solverbench_worker.slot.environment import inherited, own_variables, solver_environment
from solverbench_worker.slot.observing.observer import AltersInstance
from solverbench_worker.slot.observing.places import Places
from solverbench_worker.slot.observing.usage import Scene

MAX_SUPERVISORS = 16  # one for commands, and a template for each Python program used lately


class Slot:
    """Runs jobs on `cpus`, in folders under `scratch` (by default the system's temporary folder)."""

    def __init__(self, cpus: tuple[int, ...], scratch: Path | None = None) -> None:
        self.cpus = tuple(cpus)
        self._scratch = scratch
        self._inherited = inherited()
        self._connections: dict[object, Connection] = {}  # the most recently used is last
        self._busy = threading.RLock()
        self._altering: set[object] = set()  # programs that have tried to alter an instance
        self._unmasked: tuple[Execution, Execution] | None = None  # the last run as stored, and as it was
        self.validator_read_set: ReadSet | None = None  # of the last `validate`, if the validator ran

    def execute(self, job: Job, cancel: threading.Event | None = None) -> Execution:
        """Run the job to its end. Whatever the solver does is in the Execution.

        Raises SetupError if the program cannot be found or imported, and SlotError for our own faults.
        """
        execution = self._execute(job, cancel)
        if secrets := masking.inherited_values(job.program):
            self._unmasked = masking.mask(execution, job, secrets), execution
            return self._unmasked[0]
        return execution

    def validate(
        self,
        validator: Program,
        job: Job,
        execution: Execution,
        result: Result,
        cancel: threading.Event | None = None,
    ) -> Result:
        """The result after the validator has seen the solution. No clock of the run is ticking."""
        self.validator_read_set = None
        if self._unmasked and self._unmasked[0] is execution:
            execution = self._unmasked[1]
        with masking.in_errors(job.program, validator) as secrets:
            result = self._validate(validator, job, execution, result, cancel)
        if secrets:
            return dataclasses.replace(result, detail=masking.mask_text(result.detail, secrets))
        return result

    def _validate(
        self,
        validator: Program,
        job: Job,
        execution: Execution,
        result: Result,
        cancel: threading.Event | None,
    ) -> Result:
        names = self.inspect(validator) if validator.python else command.placeholders(validator.command or ())
        check = validation.prepare(validator, set(names), job, execution, result)
        if isinstance(check, Result):
            return check
        if validator.python:
            validation.check_arguments(validator, self.required_arguments(validator))
        verdict = self._execute(check.job, cancel, check)
        self.validator_read_set = verdict.read_set
        return validation.conclude(check, verdict, job, execution, result)

    def inspect(self, program: Program) -> list[str]:
        """The names of a Python program's arguments, with "**" if it takes any."""
        with self._supervisor(program, len(self.cpus)) as connection:
            return list(connection.signature["names"])

    def required_arguments(self, program: Program) -> list[str]:
        """Those of its arguments that have no default."""
        with self._supervisor(program, len(self.cpus)) as connection:
            return list(connection.signature["required"])

    def close(self) -> None:
        """End every process of the slot. An `execute` in another thread raises SlotError."""
        while not self._busy.acquire(timeout=0.02):
            for connection in list(self._connections.values()):
                connection.hang_up()
        try:
            while self._connections:
                self._connections.popitem()[1].close()
        finally:
            self._busy.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _execute(
        self, job: Job, cancel: threading.Event | None, check: validation.Check | None = None
    ) -> Execution:
        try:
            if cancel is not None and cancel.is_set():
                raise Cancelled
            with self._supervisor(job.program, job.limits.threads, cancel) as connection:
                program = job.program.folder, job.program.command, job.program.python
                if not connection.observer.unobserved and program not in self._altering:
                    with contextlib.suppress(AltersInstance):
                        return self._attempt(connection, job, cancel, check, copy_instance=False)
                    self._altering.add(program)
            # Its first try was ended before it did any harm, and counts for nothing.
            with self._supervisor(job.program, job.limits.threads, cancel) as connection:
                try:
                    return self._attempt(connection, job, cancel, check, copy_instance=True)
                except AltersInstance:
                    raise SetupError(
                        f"{job.instance}: the program tries to alter this file by a path of its own; "
                        "it may alter only the copy that it is given as the instance"
                    ) from None
        except Cancelled:
            return Execution(job.program.command or (job.program.python or "",), "cancelled", stopped_at=0.0)

    def _attempt(
        self,
        connection: Connection,
        job: Job,
        cancel: threading.Event | None,
        check: validation.Check | None,
        copy_instance: bool,
    ) -> Execution:
        places = Places(job.program, job.instance, self._inherited)
        original, mirror = job.instance, None
        if copy_instance and job.instance.is_file():
            job = dataclasses.replace(job, instance=connection.instance_copy.of(job.instance))
            mirror = connection.instance_copy.top, connection.instance_copy.mirrored
        copy = connection.scratch.take(job.program.folder)
        try:
            words, facts = self._measure(
                connection, job, copy.folder, os.path.abspath(original), cancel, check
            )
            import_folder = connection.import_copy.folder if connection.import_copy else None
            scene = Scene(connection.folder, copy.folder, import_folder, mirror)
            return Execution(words, **connection.observer.with_read_set(facts, scene, places))
        finally:
            copy.clean()

    def _measure(
        self,
        connection: Connection,
        job: Job,
        folder: str,
        original: str,
        cancel: threading.Event | None,
        check: validation.Check | None,
    ) -> tuple[tuple[str, ...], dict[str, Any]]:
        """The words as run, and the supervisor's facts. `original` is the instance that it must not alter."""
        values = command.job_values(job) | (check.write_files(folder) if check else {})
        request = {"folder": folder, "cpus": self.cpus[: job.limits.threads], "limits": _limits(job)}
        request["instance"] = original
        if job.program.python:
            words, start = _call(job, values, connection.signature["names"], check is not None)
        else:
            words, start = _command(job, values, folder, self._inherited)
        facts = connection.run(request | start, cancel)
        solution = None if check else scratch.read_solution(folder, job.limits.output)
        if solution is not None and len(solution) > job.limits.output:
            solution, facts["ended"] = None, "output"
        if scratch.disk_is_full(connection.folder):
            if not scratch.filled_the_disk(folder):
                full = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
                raise SlotError(
                    f"the disk of {connection.folder} is full; free some, or set TMPDIR"
                ) from full
            facts["ended"] = "disk"
        facts["stdout"], facts["stderr"] = Output(*facts["stdout"]), Output(*facts["stderr"])
        facts["reports"] = tuple(SolverReport(*report) for report in facts.get("reports", ()))
        return words, facts | {"solution": solution, "target": job.target}

    @contextlib.contextmanager
    def _supervisor(
        self, program: Program, threads: int, cancel: threading.Event | None = None
    ) -> Iterator[Connection]:
        key: tuple[object, ...] = (program.observe,)
        if program.python:
            key += (program.python, program.folder, threads, program.preload, *own_variables(program).items())
        with self._busy, masking.in_errors(program):
            try:
                connection = self._connections.pop(key, None)
                if connection is not None and not connection.usable():
                    connection.close()
                    connection = None
                self._connections[key] = connection or self._start(program, threads)
                if connection is None and program.python:
                    self._connections[key].load(program, cancel)
                elif connection is None:
                    self._connections[key].serve_commands()
                yield self._connections[key]
            except BaseException as error:
                if key in self._connections:  # its state is unknown, and closing it ends the tree
                    self._connections.pop(key).close()
                if isinstance(error, OSError):
                    raise SlotError(f"the slot cannot run an attempt: {error}") from error
                raise

    def _start(self, program: Program, threads: int) -> Connection:
        if len(self._connections) >= MAX_SUPERVISORS:
            self._connections.pop(next(iter(self._connections))).close()
        env = solver_environment(self._inherited, own_variables(program) if program.python else {}, threads)
        return Connection(self.cpus[:threads], self._scratch, env, program.observe)


def _limits(job: Job) -> dict[str, Any]:
    """The limits as plain numbers, each clock with the name of the ending that it causes."""
    limits: dict[str, Any] = {name: value and float(value) for name, value in vars(job.limits).items()}
    limits |= {"time_ends": "time", "cpu_time_ends": "cpu_time", "target": None, "sign": 1.0}
    if job.cap is not None and (limits[job.cap_clock] is None or job.cap < limits[job.cap_clock]):
        limits |= {job.cap_clock: float(job.cap), f"{job.cap_clock}_ends": "cap"}
    if job.target is not None:
        if job.reading.sense is None:
            raise SetupError('a target needs objective = "minimize" or "maximize"')
        limits |= {"target": float(job.target), "sign": -1.0 if job.reading.sense == "maximize" else 1.0}
    return limits


def _command(
    job: Job, values: Mapping[str, Any], folder: str, base: dict[str, str]
) -> tuple[tuple[str, ...], dict[str, Any]]:
    template = job.program.command or ()
    given = {**job.fields, "solution": os.path.join(folder, scratch.SOLUTION), **values, **job.params}
    preset, switches = presets.get(job.reading.preset), job.switches
    if preset.seeds is not None:
        given["seed"] = preset.seeds[(job.seed - preset.seeds.start) % len(preset.seeds)]
    suffix = Path(job.instance.name.lower().removesuffix(".gz")).suffix
    if suffix in preset.formats and template[1:] == preset.command[1:]:
        switches = (preset.formats[suffix], *switches)
    words = command.expand(template, given, switches)
    if not words:
        raise SetupError("the command is empty")
    env = {"TMPDIR": folder} | solver_environment(base, own_variables(job.program), job.limits.threads)
    start = {"words": words, "env": env, "told": "time_limit" in command.placeholders(template)}
    if job.target is not None or job.limits.evaluations is not None:
        start["reading"] = dataclasses.asdict(dataclasses.replace(job.reading, parse=dict(job.reading.parse)))
    return words, start


def _call(
    job: Job, values: Mapping[str, Any], names: list[str], validating: bool
) -> tuple[tuple[str, ...], dict[str, Any]]:
    given = {name: value for name, value in values.items() if name in names and name not in job.params}
    # Through JSON, so that a NumPy number from a tuner arrives as a plain one.
    arguments = json.loads(json.dumps(given | dict(job.params), default=plain))
    shown = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
    start = {
        "arguments": arguments,
        "paths": [name for name in given if name in ("instance", "solution_file", "stdout")],
        "seed": int(job.seed),
        "told": "time_limit" in given,
        "validating": validating,
        "problem": job.problem and dict(job.problem),
    }
    return (f"{job.program.python}({shown})",), start
