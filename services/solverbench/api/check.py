"""What `check` finds out: a campaign's size, and how each algorithm fares in a short trial."""

import math
import numbers
import os
import random
import shlex
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from solverbench.api import loading, needs, notebook
from solverbench.api.arguments import own_errors
from solverbench.api.loading import CampaignSource
from solverbench.api.preflight import own_jobs, with_features_of_sources
from solverbench.campaign import entrants
from solverbench.campaign.cells import make_setup
from solverbench.campaign.file.load import Campaign
from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_code import Code
from solverbench.campaign.planned_instance import Instance, Phase
from solverbench.campaign.problems.checks import check_scales
from solverbench.campaign.programs.launch import program_of
from solverbench.campaign.reads import real_path
from solverbench.errors import InputError, argument
from solverbench.lifecycle.evidence import SCRATCH_HINT
from solverbench.lifecycle.looking import SYSTEM
from solverbench_analysis.metrics.catalogue import how_to_declare, resolve
from solverbench_analysis.racing.settings import Variant, variant_name
from solverbench_analysis.spaces.space import Space
from solverbench_analysis.stats.power import fewest_instances
from solverbench_worker.machine.devices import Devices
from solverbench_worker.reading.result import Result
from solverbench_worker.records import evaluation_log
from solverbench_worker.records.execution import Execution
from solverbench_worker.records.read_set import Root
from solverbench_worker.slot.command import placeholders
from solverbench_worker.slot.grant import Grant
from solverbench_worker.slot.observing.places import Places
from solverbench_worker.slot.slot import Slot

SEEDS = 3

IN_CONTAINER = "it sees only its image, which is known by its hash, and the files that it is given"


@dataclass(frozen=True)
class Size:
    tuning_cells: int
    test_cells: int
    cpu_hours: float | None  # at worst; None without a limit on time
    test_instances: int
    instances_needed: int | None  # to be able to reach alpha; None with nobody to compare


@dataclass(frozen=True)
class Trial:
    variant: str
    instance: str
    command: str
    execution: Execution
    result: Result
    seed_matters: bool | None  # None: the trial could not tell
    given_seed: bool
    reads: list[str] = field(default_factory=list)  # the files that it read, besides the instance
    leaks: list[str] = field(default_factory=list)  # those of them that it also wrote, outside its own folder
    unobserved: str | None = None  # why they are not known

    @property
    def failed(self) -> bool:
        return self.result.status not in ("ok", "timeout")

    @property
    def hints(self) -> list[str]:
        """What may have made it fail."""
        return [SCRATCH_HINT] if self.result.status in ("crash", "no_result") else []


@dataclass(frozen=True, repr=False)
class Check:
    """What a campaign will cost, and how each algorithm fared in a short trial."""

    plan: Plan
    size: Size
    trials: list[Trial] = field(default_factory=list)

    @property
    def failed(self) -> list[str]:
        """The algorithms whose trial failed."""
        return [trial.variant for trial in self.trials if trial.failed]

    @property
    def ok(self) -> bool:
        """Whether no trial failed."""
        return not self.failed

    @property
    def question(self) -> str | None:
        """What the campaign will ask if a limit stops a run. Answering after the report makes it exploratory."""
        limits = self.plan.limits
        if limits.time or limits.cpu_time or limits.memory:
            for section, plan in (("analysis", self.plan), ("race", self.plan.for_race)):
                if (metric := resolve(plan.protocol())).stopped_runs_fail is None:
                    return f"Nothing says whether a stopped run counts. {how_to_declare(metric, section)}"
        return None

    def __repr__(self) -> str:
        return f"<Check of {self.plan.name!r}: {self._summary()}>"

    def _repr_html_(self) -> str:
        rows = [
            (
                one.variant,
                one.instance,
                one.result.status,
                one.result.objective,
                one.seed_matters,
                one.result.detail,
            )
            for one in self.trials
        ]
        header = ("algorithm", "instance", "status", "objective", "seed matters", "detail")
        return notebook.card(self.plan.name, self._summary(), header=header, rows=rows)

    def _summary(self) -> str:
        parts = [f"at most {self.size.tuning_cells + self.size.test_cells:,} cells"]
        if self.size.cpu_hours is not None:
            parts.append(f"{self.size.cpu_hours:.3g} CPU hours at worst")
        if self.failed:
            parts.append(f"the trial failed for {', '.join(self.failed)}")
        return "; ".join(parts)


@own_errors()
def check(
    campaign: CampaignSource,
    *,
    seconds: float = 3,
    trials: bool = True,
    has: needs.Amounts = None,
    pool: needs.Amounts = None,
    on_step: Callable[[Check], None] | None = None,
) -> Check:
    """Say what a campaign will cost, and try each algorithm briefly. Nothing is stored.

    Args:
        campaign: A campaign file, or a dictionary with its keys.
        seconds: The time limit of each trial.
        trials: False only reads the campaign and counts its cells.
        has: As for `run`. The trials need it.
        pool: Likewise.
        on_step: Is given the findings so far: once before the trials, and after each.

    Returns:
        The findings. A trial that fails raises no error, but makes `ok` False.
    """
    if not isinstance(seconds, numbers.Real) or math.isnan(seconds) or seconds <= 0:
        raise InputError(argument("seconds"), f"{seconds!r:.80} is not a number above 0")
    loaded = loading.load(campaign)
    check_scales(loaded.plan)
    found = Check(loaded.plan, size(loaded.plan))
    if on_step:
        on_step(found)
    if not trials:
        return found
    loaded = with_features_of_sources(loaded, built=True)
    cpus = tuple(sorted(os.sched_getaffinity(0))[-loaded.plan.limits.threads :])
    with (
        closing(needs.devices_of(needs.for_this_machine(loaded.plan, has, pool))) as devices,
        Slot(cpus, hides_gpus=bool(devices.gpus)) as slot,
    ):
        for trial in run_trials(loaded, slot, seconds, devices):
            found = replace(found, trials=[*found.trials, trial])
            if on_step:
                on_step(found)
    return found


def size(plan: Plan) -> Size:
    tuning, test = entrants.most_cells(plan)
    instances, seconds = len(plan.indices("test")), None
    if plan.limits.time or plan.limits.cpu_time:
        seconds = tuning * _mean_cpu_limit(plan, "tuning") + test * _mean_cpu_limit(plan, "test")
    k = test // (instances * len(plan.seeds)) if instances else 0
    family = k - 1 if plan.analysis.control else k * (k - 1) // 2
    needed = fewest_instances(plan.analysis.alpha, family, plan.analysis.alternative) if k > 1 else None
    return Size(tuning, test, seconds and seconds / 3600, instances, needed)


def _mean_cpu_limit(plan: Plan, phase: Phase) -> float:
    seconds = []
    for index in plan.indices(phase):
        limits = plan.limits_of(plan.instances[index])
        seconds.append(min(limits.cpu_time or math.inf, (limits.time or math.inf) * limits.threads))
    return sum(seconds) / max(len(seconds), 1)


def run_trials(campaign: Campaign, slot: Slot, seconds: float, devices: Devices) -> Iterator[Trial]:
    """Each algorithm on the smallest instance, with up to three seeds. Test instances are spared if possible."""
    plan = campaign.plan
    index = min(plan.indices("tuning") or plan.indices("test"), key=lambda one: plan.instances[one].size)
    seeds = list(dict.fromkeys([*plan.seeds[:SEEDS], *range(1, SEEDS + 1)]))[:SEEDS]
    with own_jobs(campaign) as jobs:
        for name, algorithm in plan.algorithms.items():
            setup = make_setup(plan, variant := _some_variant(plan, name), variant.name)
            tried: list[tuple[Execution, Result]] = []
            for seed in seeds:
                with jobs.job(plan, setup, index, seed) as job:
                    job = replace(
                        job, limits=replace(job.limits, time=min(job.limits.time or seconds, seconds))
                    )
                    with devices.lend(algorithm.needs or {}) as gpus:
                        execution = slot.execute(job, grant=Grant(gpus or ()) if algorithm.needs else None)
                    tried.append((execution, jobs.judge(slot, plan, job, execution)))
                if tried[0][1].status not in ("ok", "timeout") or _seed_matters(tried):
                    break
            execution, result = tried[0]
            code = algorithm.code
            read_sets = [one.read_set for one, _ in tried if one.read_set]
            read = {path for one in read_sets for path in one.files}
            written = {path for one in read_sets for path in one.written}
            yield Trial(
                variant=variant.name,
                instance=plan.instances[index].name,
                command=execution.command[0] if code.python else shlex.join(execution.command),
                execution=execution,
                result=result,
                seed_matters=_seed_matters(tried),
                given_seed=bool(code.python) or "seed" in placeholders(code.words),
                reads=_on_this_machine(read, code, plan.instances[index]),
                leaks=_on_this_machine(read & written, code, plan.instances[index]),
                unobserved=IN_CONTAINER
                if code.container
                else next((one.unobserved for one in read_sets if one.unobserved), None),
            )


def _on_this_machine(paths: set[str], code: Code, instance: Instance) -> list[str]:
    """The shipped files first, as paths from the campaign's folder, and the system's last."""
    places = Places(program_of(code, Path("/"), ""), Path(instance.path))
    found = set()
    for path in paths:
        is_shipped = path.startswith(Root.SHIPPED)
        found.add(path.partition("/")[2] if is_shipped else real_path(path, places) or path)
    return sorted(found, key=lambda path: (path.startswith(SYSTEM), path.startswith("/"), path))


def _some_variant(plan: Plan, name: str) -> Variant:
    if (table := plan.algorithms[name].space) is None:
        return plan.variants(name)[0]
    space = Space.from_json(table)
    params = space.default or space.sample(random.Random(plan.seed))
    return Variant(variant_name(name, params), name, params)


def _seed_matters(tried: list[tuple[Execution, Result]]) -> bool | None:
    """Judged on runs that ended by themselves, by all that they said except about time and memory."""
    traces = [_trace(*one) for one in tried if one[1].status == "ok"]
    return None if len(traces) < 2 else any(trace != traces[0] for trace in traces)


def _trace(execution: Execution, result: Result) -> object:
    clocked = ("time", "sec", "mem", "cpu", "wall", "seed", " mb", "|")
    lines = [
        line
        for line in execution.stdout_text.lower().splitlines()
        if not any(word in line for word in clocked)
    ]
    measures = {
        name: value for name, value in result.measures.items() if "time" not in name and name != "seed"
    }
    if evaluation_log.is_record(execution.solution):
        return evaluation_log.timeless(execution.solution or b"")
    if result.trajectory or measures:
        return [point[1:] for point in result.trajectory], measures, result.answer, execution.solution
    return lines, execution.solution
