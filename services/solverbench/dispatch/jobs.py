"""From a cell to a job on this machine, with its files at hand and its programs checked."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import Event

from solverbench.campaign import digests
from solverbench.campaign.cells import Setup
from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_code import Code
from solverbench.campaign.planned_instance import Instance
from solverbench.campaign.programs.launch import program_of
from solverbench.dispatch import problem_jobs
from solverbench.dispatch.building import Builder
from solverbench.dispatch.cache import FileCache
from solverbench.dispatch.instance_files import InstancePaths, at_hand
from solverbench.dispatch.provisioning import Provisioner, differs
from solverbench_analysis.metrics.catalogue import reads_cpu_time
from solverbench_worker.errors import SetupError
from solverbench_worker.reading.reader import read
from solverbench_worker.reading.result import Result
from solverbench_worker.records.execution import Execution
from solverbench_worker.records.job import Job, Program
from solverbench_worker.slot.slot import Slot

NO_BOUND = "inf"


class Jobs:
    def __init__(self, cache: FileCache, in_place: bool, cpus: tuple[int, ...]) -> None:
        """`in_place` says that this is the machine with the campaign's own files. Programs are built on `cpus`."""
        self.builder, self.provisioner = Builder(cache, cpus), Provisioner(cache, cpus)
        self.cache, self.in_place = cache, in_place
        self.salt = ""  # the store's, once there is one
        self._neighbours: tuple[Plan | None, tuple[str, ...]] = None, ()
        self.checked: set[tuple[str, str]] = set()

    @contextmanager
    def job(self, plan: Plan, setup: Setup, index: int, seed: int, cap: float | None = None) -> Iterator[Job]:
        instance = plan.instances[index]
        limits = plan.limits_of(instance, setup.algorithm)
        with (
            self.program(problem_jobs.with_factories(plan, plan.algorithms[setup.algorithm].code)) as program,
            self._instance(plan, instance) as paths,
        ):
            extras = {f"extras_{n}": word for n, word in enumerate(instance.extras.split())}
            job = Job(
                program=_with_extras(program, extras),
                instance=paths.instance,
                companions=paths.companions,
                neighbours=self._files_of_instances(plan),
                seed=plan.solver_seed(index, seed),
                limits=limits,
                reading=plan.reading(setup.algorithm, instance.phase),
                params=setup.params,
                features=instance.given(plan.algorithms[setup.algorithm].features),
                validator_features=instance.given(plan.validator_features),
                switches=setup.switches,
                fields=plan.instance_fields(instance)
                | extras
                | _irace_fields(setup, limits.time or limits.cpu_time),
                target=instance.target if plan.limits.stop_at_target else None,
                cap=cap,
                cap_clock="cpu_time" if reads_cpu_time(plan.for_race.analysis.metric) else "time",
            )
            yield problem_jobs.on_problem(job, plan, instance)

    def _files_of_instances(self, plan: Plan) -> tuple[str, ...]:
        if plan is not self._neighbours[0]:
            self._neighbours = plan, tuple(file.path for one in plan.instances for file in one.files)
        return self._neighbours[1]

    def judge(
        self, slot: Slot, plan: Plan, job: Job, execution: Execution, cancel: Event | None = None
    ) -> Result:
        result = read(execution, job.reading, job.limits)
        if plan.validator is None:
            return result
        with self.program(plan.validator) as validator:
            return slot.validate(validator, job, execution, result, cancel)

    @contextmanager
    def program(self, code: Code) -> Iterator[Program]:
        self._check_installed(code)
        with self.cache.folder(code.files) as folder:
            program = self.provisioner.with_python(program_of(code, folder, self.salt), code)
            if code.container:
                with self.provisioner.in_container(program, code.container) as contained:
                    yield contained
            else:
                yield self.builder.built(program, code.build) if code.build else program

    def _check_installed(self, code: Code) -> None:
        for word, digest in code.programs.items():
            if (found := digests.of_installed(word, code.env)) != digest:
                raise SetupError(differs(word, found and found[:12], digest[:12]))
        for module, version in code.packages.items():
            if (module, version) not in self.checked:
                if (found := digests.package_version(module)) != version:
                    raise SetupError(differs(module, found, version))
                self.checked.add((module, version))

    @contextmanager
    def _instance(self, plan: Plan, instance: Instance) -> Iterator[InstancePaths]:
        if instance.problem:
            self._check_installed(plan.factories[instance.problem.code])
            with problem_jobs.description(instance) as path:
                yield InstancePaths(path, {})
            return
        with at_hand(instance, self.cache, self.in_place or plan.shared) as paths:
            yield paths


def _with_extras(program: Program, extras: dict[str, str]) -> Program:
    """The word {extras} stands for any number of words."""
    if not program.command or "{extras}" not in program.command:
        return program
    spread = [f"{{{name}}}" for name in extras]
    return replace(
        program,
        command=tuple(one for word in program.command for one in (spread if word == "{extras}" else [word])),
    )


def _irace_fields(setup: Setup, limit: float | None) -> dict[str, str]:
    # The bound is the limit even under a cap, which the slot enforces: a solver that stopped itself at
    # the cap would look like a full run.
    number = int(digests.of_value(setup.params)[:7], 16) + 1
    return {"config_id": str(number), "bound": NO_BOUND if limit is None else f"{limit:.15g}"}
