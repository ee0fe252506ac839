"""Cores that run one attempt at a time."""

import contextlib
import dataclasses
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from solverbench_worker.errors import SetupError, SlotError
from solverbench_worker.machine.gpus import VISIBLE
from solverbench_worker.machine.job_signals import JobSignals
from solverbench_worker.reading.result import Result
from solverbench_worker.records.execution import Execution
from solverbench_worker.records.job import Job, Program
from solverbench_worker.records.read_set import ReadSet
from solverbench_worker.slot import command, masking, running, validation
from solverbench_worker.slot.connection import Cancelled, Connection
from solverbench_worker.slot.environment import inherited, launch_variables, solver_environment
from solverbench_worker.slot.grant import Deadline, Grant
from solverbench_worker.slot.observing.built import with_inputs_of_build
from solverbench_worker.slot.observing.observer import AltersInstance
from solverbench_worker.slot.problem_faults import require_a_working_problem

MAX_SUPERVISORS = 16  # one for commands, and a template for each Python program used lately


class Slot:
    """Runs jobs on `cpus`, in folders under `scratch` (by default the system's temporary folder).

    With `hides_gpus`, a run sees only those that it is granted.
    """

    def __init__(self, cpus: tuple[int, ...], scratch: Path | None = None, hides_gpus: bool = False) -> None:
        self._hides_gpus = hides_gpus
        self.cpus = tuple(cpus)
        self._scratch = scratch
        self._inherited = inherited()
        self._connections: dict[object, Connection] = {}  # the most recently used is last
        self._busy = threading.RLock()
        self.job_signals = JobSignals()
        self._altering: set[object] = set()  # programs that have tried to alter an instance
        self._unmasked: tuple[Execution, Execution] | None = None  # the last run as stored, and as it was
        self.validator_read_set: ReadSet | None = None  # of the last `validate`, if the validator ran

    def execute(
        self, job: Job, cancel: threading.Event | None = None, grant: Grant | None = None
    ) -> Execution:
        """Run the job to its end. Whatever the solver does is in the Execution.

        With a `grant`, no process of the program is left afterwards. A run that passes its deadline is cancelled.

        Raises SetupError if the program cannot be found or imported, CampaignFault if a function problem fails,
        SlotError for our own faults, and JobEnding if Slurm has signalled the job.
        """
        execution = self._execute(job, cancel, grant=grant)
        require_a_working_problem(job, execution)
        if job.program.container and execution.read_set:  # it saw only what it was given, and its image
            execution = dataclasses.replace(execution, read_set=ReadSet())
        if job.program.build_inputs and execution.read_set:
            read_set = with_inputs_of_build(execution.read_set, job.program)
            execution = dataclasses.replace(execution, read_set=read_set)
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
        names = self.inspect(validator) if validator.python else command.placeholders(validator.words)
        check = validation.prepare(validator, set(names), job, execution, result)
        if isinstance(check, Result):
            return check
        if validator.python:
            further = [*job.companions, *job.validator_features]
            validation.check_arguments(validator, self.required_arguments(validator), further)
        verdict = self._execute(check.job, cancel, check)
        self.validator_read_set = ReadSet() if validator.container else verdict.read_set
        return validation.conclude(check, verdict, job, execution, result)

    def inspect(self, program: Program) -> list[str]:
        """The names of a Python program's arguments, with "**" if it takes any."""
        with self._supervisor(self._with_gpus(program), len(self.cpus)) as connection:
            return list(connection.signature["names"])

    def required_arguments(self, program: Program) -> list[str]:
        """Those of its arguments that have no default."""
        with self._supervisor(self._with_gpus(program), len(self.cpus)) as connection:
            return list(connection.signature["required"])

    def close(self) -> None:
        """End every process of the slot. An `execute` in another thread raises SlotError."""
        while not self._busy.acquire(timeout=0.02):
            for connection in list(self._connections.values()):
                connection.hang_up()
        try:
            while self._connections:
                self._connections.popitem()[1].close()
            self.job_signals.close()
        finally:
            self._busy.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _execute(
        self,
        job: Job,
        cancel: threading.Event | None,
        check: validation.Check | None = None,
        grant: Grant | None = None,
    ) -> Execution:
        if self._hides_gpus:
            job = dataclasses.replace(job, program=self._with_gpus(job.program, grant))
        try:
            if cancel is not None and cancel.is_set():
                raise Cancelled
            # A try that was about to alter the instance did no harm, and counts for nothing.
            with self.job_signals.watching():
                execution = self._try(job, cancel, check, grant) or self._try(job, cancel, check, grant)
        except Cancelled:
            return Execution(job.program.command or (job.program.python or "",), "cancelled", stopped_at=0.0)
        if execution is None:
            raise SetupError(
                f"{job.instance}: the program tries to alter this file{' or a companion' * bool(job.companions)} "
                "by a path of its own, or another instance; "
                "it may alter only the copy that it is given as its instance"
            )
        return execution

    def _try(
        self, job: Job, cancel: threading.Event | None, check: validation.Check | None, grant: Grant | None
    ) -> Execution | None:
        """None if it set out to alter the instance. From then on, the program is given copies."""
        program, cpus = job.program, self.cpus[: job.limits.threads]
        identity = program.folder, program.command, program.python
        with self._supervisor(program, job.limits.threads, cancel, grant) as connection:
            copy_instance = bool(connection.observer.unobserved) or identity in self._altering
            copy_instance &= not program.container  # which gets it read-only
            try:
                return running.run(connection, job, cpus, self._inherited, cancel, check, copy_instance)
            except AltersInstance:
                self._altering.add(identity)
                return None

    @contextlib.contextmanager
    def _supervisor(
        self,
        program: Program,
        threads: int,
        cancel: threading.Event | None = None,
        grant: Grant | None = None,
    ) -> Iterator[Connection]:
        key: tuple[object, ...] = (program.observe, threads)
        if program.python:
            key += (program.python, program.folder, program.preload, program.interpreter)
            key += tuple(launch_variables(program).items())
        with self._busy, masking.in_errors(program):
            try:
                connection = self._connections.pop(key, None)
                if connection is not None and not connection.usable():
                    connection.close()
                    connection = None
                self._connections[key] = connection or self._start(program, threads)
                with _until(grant.deadline if grant else None, self._connections[key]):
                    if connection is None and program.python:
                        self._connections[key].load(program, cancel)
                    elif connection is None:
                        self._connections[key].serve_commands()
                    yield self._connections[key]
                    if is_spent := bool(grant and program.python):
                        self._connections[key].hang_up()  # its import may hold a licence, or a GPU's memory
                if is_spent:
                    self._connections.pop(key).close()
            except BaseException as error:
                if key in self._connections:  # its state is unknown, and closing it ends the tree
                    self._connections.pop(key).close()
                if isinstance(error, OSError):
                    raise SlotError(f"the slot cannot run an attempt: {error}") from error
                raise

    def _start(self, program: Program, threads: int) -> Connection:
        if len(self._connections) >= MAX_SUPERVISORS:
            self._connections.pop(next(iter(self._connections))).close()
        env = solver_environment(
            self._inherited, launch_variables(program) if program.python else {}, threads
        )
        python = program.interpreter.path if program.python and program.interpreter else sys.executable
        return Connection(self.cpus[:threads], self._scratch, env, program.observe, python)

    def _with_gpus(self, program: Program, grant: Grant | None = None) -> Program:
        if not self._hides_gpus:
            return program
        if program.env.get(VISIBLE, "") not in ("", "-1") or VISIBLE in program.inherit_env:
            raise SetupError(
                f"the campaign sets {VISIBLE}, but here each run is given its own GPU; "
                "write needs = { gpu = 1 } in its place"
            )
        return dataclasses.replace(program, gpus=grant.gpus if grant else ())


@contextlib.contextmanager
def _until(deadline: Deadline | None, connection: Connection) -> Iterator[None]:
    """Raises Cancelled once it has passed, whatever the guardian's kill has made of the run."""
    if deadline is None:
        yield
        return
    try:
        with deadline.kept_by(connection.set_deadline):
            if not deadline.has_passed:
                yield
    except (SetupError, SlotError, OSError):
        if not deadline.has_passed:
            raise
    if deadline.has_passed:
        raise Cancelled
