"""Checks that need a slot: that each Python function imports, and takes what it will be given."""

import os
import sys
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from solverbench.api import runtime_checks
from solverbench.campaign import digests
from solverbench.campaign.file.features import feature_names, reaching
from solverbench.campaign.file.load import Campaign
from solverbench.campaign.file.text import at
from solverbench.campaign.plan import Algorithm, Plan
from solverbench.campaign.planned_instance import Instance
from solverbench.campaign.problems import libraries
from solverbench.dispatch import problem_jobs
from solverbench.dispatch.cache import FileCache
from solverbench.dispatch.jobs import Jobs
from solverbench.errors import InputError
from solverbench_analysis.spaces.space import Space
from solverbench_analysis.wording import suggestion
from solverbench_worker.errors import SetupError
from solverbench_worker.records.job import Program
from solverbench_worker.slot import validation
from solverbench_worker.slot.slot import Slot

OFFERED = ("instance", "seed", "report", "time_limit", "evaluations", "threads")


@contextmanager
def own_jobs(campaign: Campaign, cpus: tuple[int, ...] = ()) -> Iterator[Jobs]:
    """Jobs straight from the campaign's files, with no store. Programs are built on `cpus`, by default on all."""
    with tempfile.TemporaryDirectory(prefix="solverbench-") as folder:
        cache = FileCache(Path(folder), lambda digest: digests.chunks(campaign.sources[digest]))
        yield Jobs(cache, in_place=True, cpus=cpus or tuple(sorted(os.sched_getaffinity(0))))


def checked(campaign: Campaign) -> Campaign:
    """After all that can be asked before any build script has run."""
    check_runtimes(campaign)
    return with_features_of_sources(check_functions(campaign), built=False)


def check_runtimes(campaign: Campaign) -> None:
    if sys.platform == "linux" and runtime_checks.with_own_runtime(campaign.plan):
        with own_jobs(campaign) as jobs, at(campaign.path.name):
            runtime_checks.check_each(campaign.plan, jobs)


def check_functions(campaign: Campaign) -> Campaign:
    """The campaign, which now knows the features that each function takes."""
    plan, algorithms = campaign.plan, dict(campaign.plan.algorithms)
    functions = {name: one for name, one in plan.algorithms.items() if one.code.python and not one.code.build}
    if sys.platform != "linux" or not (functions or (plan.validator and plan.validator.python)):
        return campaign
    with own_jobs(campaign) as jobs, Slot((min(os.sched_getaffinity(0)),)) as slot, at(campaign.path.name):
        for name, algorithm in functions.items():
            key = "library" if algorithm.code.from_library else "python"
            with (
                at(f"algorithms.{name}: {key}"),
                libraries.naming_the_extra(),
                jobs.program(algorithm.code) as program,
            ):
                if features := _features_taken(algorithm, program, plan, slot):
                    algorithms[name] = algorithm.model_copy(update={"features": features})
        if plan.validator and plan.validator.python:
            with at("validator: python"), jobs.program(plan.validator) as program:
                required, companions = slot.required_arguments(program), _companion_names(plan.instances)
                features = reaching(
                    set(required) - {*validation.ARGUMENTS, *OFFERED, *companions}, plan.instances
                )
                validation.check_arguments(program, required, [*companions, *(features or ())])
                plan = plan.model_copy(update={"validator_features": features})
    return replace(campaign, plan=plan.model_copy(update={"algorithms": algorithms}))


def with_features_of_sources(campaign: Campaign, built: bool) -> Campaign:
    """The same for functions from a source. Those with a build script can be asked only once they are `built`.

    One that cannot be imported is not refused: that is a fault of its revision, which its runs show.
    """
    plan, algorithms = campaign.plan, dict(campaign.plan.algorithms)
    functions = {
        name: one
        for name, one in plan.algorithms.items()
        if one.code.python and one.code.build and bool(one.code.build.script) == built
    }
    if sys.platform != "linux" or not functions or not feature_names(plan.instances):
        return campaign
    with own_jobs(campaign) as jobs, Slot((min(os.sched_getaffinity(0)),)) as slot:
        for name, algorithm in functions.items():
            with suppress(InputError, SetupError), jobs.program(algorithm.code) as program:
                if features := _features_taken(algorithm, program, plan, slot):
                    algorithms[name] = algorithm.model_copy(update={"features": features})
    return replace(campaign, plan=plan.model_copy(update={"algorithms": algorithms}))


def _features_taken(algorithm: Algorithm, program: Program, plan: Plan, slot: Slot) -> tuple[str, ...] | None:
    names, required = slot.inspect(program), slot.required_arguments(program)
    if plan.factories:
        names, required = problem_jobs.other_arguments(algorithm.code, names, required)
    return _check_arguments(algorithm, names, required, plan.instances)


def _companion_names(instances: Sequence[Instance]) -> list[str]:
    return list(instances[0].companions or ())


def _check_arguments(
    algorithm: Algorithm, names: Collection[str], required: Collection[str], instances: Sequence[Instance]
) -> tuple[str, ...] | None:
    """Returns the features that it takes. An argument with a default keeps it, whatever a column is called."""
    given = [
        *algorithm.params,
        *algorithm.grid,
        *(Space.from_json(algorithm.space).names if algorithm.space else ()),
    ]
    for parameter in given:
        if parameter not in names and "**" not in names:
            own = [name for name in names if name not in OFFERED]
            way_out = f"; {suggestion(parameter, own)}" if own else ""
            raise InputError(f'{algorithm.code.python} has no argument "{parameter}"{way_out}')
    filled = [*OFFERED, *_companion_names(instances)]
    unfilled = [name for name in required if name not in given and name not in filled]
    features = reaching(unfilled, instances)
    for name in unfilled:
        if name not in (features or ()):
            offered = ", ".join([*filled, *sorted(feature_names(instances))])
            raise InputError(
                f'{algorithm.code.python} needs "{name}", which is no parameter and none of {offered}'
            )
    return features
