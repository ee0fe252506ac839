"""Whether a campaign's metric, limits and algorithms suit its tasks."""

from collections.abc import Iterator

from solverbench.campaign import entrants
from solverbench.campaign.file import spec
from solverbench.campaign.file.text import at
from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_instance import Instance, PlannedTask
from solverbench.errors import InputError
from solverbench_analysis.metrics.builtin.fronts import Indicator
from solverbench_analysis.metrics.catalogue import (
    BUILTIN,
    INDICATORS,
    indicator_named,
    resolve,
    scales_refusal,
)
from solverbench_analysis.metrics.fronts.names import depends_on_runs, has_flat_objective
from solverbench_analysis.metrics.metric import Metric
from solverbench_worker.problems import catalogue
from solverbench_worker.reading import problem_result
from solverbench_worker.records import evaluation_log

PROBLEM_TOLERANCE = 1e-12  # a target may lie 1e-8 from an optimum of 1,000


def with_defaults(file: spec.CampaignFile, instances: tuple[Instance, ...]) -> spec.CampaignFile:
    """Problems know their own sense, and are solved to more digits than instance files."""
    if instances and instances[0].tasks:
        metric = indicator_named(file.analysis.metric) or file.analysis.metric
        file = file.model_copy(update={"analysis": file.analysis.model_copy(update={"metric": metric})})
        if file.race and file.race.metric:
            race = file.race.model_copy(
                update={"metric": indicator_named(file.race.metric) or file.race.metric}
            )
            file = file.model_copy(update={"race": race})
    if not file.problems:
        return file
    senses = {task.senses for instance in instances for task in instance.tasks}
    sense = senses.pop()[0] if len(senses) == 1 and len(min(senses)) == 1 else None
    if file.objective and sense and file.objective != sense:
        raise InputError(f'objective: "{file.objective}" contradicts the problems, which are to {sense}')
    analysis = file.analysis
    if "tolerance" not in analysis.model_fields_set:
        analysis = analysis.model_copy(update={"tolerance": PROBLEM_TOLERANCE})
    if sense is None and analysis.metric in BUILTIN and BUILTIN[analysis.metric].needs_sense:
        raise InputError(
            "analysis.metric: the problems have several objectives, or differ in their sense; "
            f"choose from {', '.join(INDICATORS)}"
        )
    return file.model_copy(update={"objective": sense, "analysis": analysis})


def required(plan: Plan, metric: Metric) -> tuple[str, ...]:
    """Refuse what cannot work, and say what each run must have found."""
    indicator = metric if isinstance(metric, Indicator) else None
    if not plan.has_tasks:
        if plan.populations:
            raise InputError("populations: these are recorded on [problems.NAME] only")
        if indicator and (plan.analysis.at_time or plan.analysis.at_evaluations):
            raise InputError(f'analysis.metric: "{metric.name}" at a smaller budget needs [problems.NAME]')
        return metric.requires
    _check_limits(plan)
    _check_algorithms(plan)
    if indicator is None:
        if metric.name in INDICATORS:
            own = INDICATORS[metric.name].direction
            raise InputError(f'analysis.direction: "{metric.name}" is to {own}; leave the direction out')
        if metric.column == "objective" and (found := next(_tasks(plan, several=True), None)):
            raise InputError(
                f'analysis.metric: "{metric.name}" is for one objective, and {found[0]} has several; '
                f"choose from {', '.join(INDICATORS)}"
            )
        return metric.requires
    if indicator.needs != "constraints" and (found := next(_tasks(plan, several=False), None)):
        raise InputError(
            f'analysis.metric: "{metric.name}" measures fronts, and {found[0]} has one objective'
        )
    _check_points(plan)
    if plan.for_race.analysis.metric == plan.analysis.metric:
        _check_race(plan)
    needed = (problem_result.POINTS if indicator.needs == "constraints" else problem_result.FEASIBLE_POINTS,)
    return (*needed, problem_result.POPULATION) if plan.analysis.points == "population" else needed


def check_scales(plan: Plan) -> None:
    """Refuse a metric by which one task could outweigh the others. For a plan as the store knows it."""
    if not any(len(instance.tasks) > 1 for instance in plan.instances):
        return
    for section, protocol in (("analysis", plan.protocol()), ("race", plan.for_race.protocol())):
        metric = resolve(protocol)
        if metric.mixes_scales(protocol) and not protocol.common_scale:
            raise InputError(f"{section}.metric: {scales_refusal(metric)}")


def _tasks(plan: Plan, several: bool | None = None) -> Iterator[tuple[str, PlannedTask]]:
    for instance in sorted(plan.instances, key=lambda one: one.number):
        for task in instance.tasks:
            if several in (None, len(task.senses) > 1):
                yield instance.name + f" (task {task.name})" * (len(instance.tasks) > 1), task


def _check_limits(plan: Plan) -> None:
    limits = plan.limits
    if plan.factories and not (limits.evaluations or limits.time or limits.cpu_time):
        raise InputError("limits.evaluations: give each run a budget, in evaluations or in time")
    if limits.stop_at_target and not all(instance.is_plain for instance in plan.instances):
        raise InputError("limits.stop_at_target: this needs problems of one task and one objective")
    if limits.pooled and not (plan.factories and limits.evaluations):
        raise InputError("limits.pooled: this shares limits.evaluations among the tasks of [problems.NAME]")
    for instance in plan.instances if limits.pooled else ():
        if (pool := plan.limits_of(instance).evaluations or 0) < len(instance.tasks):
            raise InputError(
                f"limits.evaluations: a pool of {pool} is too small for {len(instance.tasks)} tasks"
            )
    if plan.populations is None:
        return
    if not plan.factories or not limits.evaluations:
        raise InputError("populations: these are recorded on [problems.NAME], with limits.evaluations")
    for instance in plan.instances:
        width = sum(evaluation_log.COSTS + len(task.senses) + len(task.variables) for task in instance.tasks)
        if (size := 8 * width * plan.populations.frames * plan.populations.points) > limits.output / 2:
            raise InputError(
                f"populations: a run on {instance.name} could store {size / 1e6:.0f} MB, over half of "
                "limits.output; lower frames or points"
            )


def _check_algorithms(plan: Plan) -> None:
    for name, algorithm in plan.algorithms.items() if plan.factories else ():
        if algorithm.code.python and plan.validator:
            raise InputError("validator: the harness evaluates a function's points itself; leave this out")
        if algorithm.code.python and (algorithm.parse or algorithm.preset):
            raise InputError(
                f"algorithms.{name}: the harness records its results; leave out parse and preset"
            )
        if algorithm.code.library:
            with at(f"algorithms.{name}"):
                _check_suits(algorithm.code.library, plan)


def _check_suits(key: str, plan: Plan) -> None:
    method = catalogue.method_of(key)
    if method.paced and not plan.limits.evaluations:
        raise InputError(f"{key} paces itself by its budget; set limits.evaluations")
    for where, task in _tasks(plan):
        if method.objectives not in ("any", "several" if len(task.senses) > 1 else "one"):
            takes = "one objective" if method.objectives == "one" else "several objectives"
            raise InputError(f"{key} is for {takes}, and {where} has {len(task.senses)}")
        if task.constraints and not method.constraints:
            raise InputError(f"{key} cannot handle the constraints of {where}")
    for instance in sorted(plan.instances, key=lambda one: one.number):
        if method.multitask and len(instance.tasks) == 1:
            raise InputError(f"{key} is for several tasks, and {instance.name} has one")
        if method.equal_dimensions and len({len(task.variables) for task in instance.tasks}) > 1:
            raise InputError(f"{key} is for tasks of one dimension, and those of {instance.name} differ")
    if method.pools and not plan.limits.pooled:
        raise InputError(
            f"{key} chooses which task each evaluation goes to; set limits.pooled = true, "
            "and give limits.evaluations for all tasks together"
        )


def _check_points(plan: Plan) -> None:
    analysis = plan.analysis
    returning = [name for name, one in plan.algorithms.items() if not (plan.factories and one.code.python)]
    smaller = "at_time" if analysis.at_time else "at_evaluations" if analysis.at_evaluations else None
    if returning and smaller:
        raise InputError(f"analysis.{smaller}: {returning[0]} returns only its last front")
    if 0 < len(returning) < len(plan.algorithms) and analysis.points is None:
        raise InputError(
            f"analysis.points: {returning[0]} returns a front of its own choosing, and would be set against "
            'all that the others evaluated; write "population" to measure their last populations, '
            'or "archive" if it too returns its whole archive'
        )
    for name, algorithm in plan.algorithms.items() if analysis.points == "population" else ():
        if (key := algorithm.code.library) and not catalogue.method_of(key).population:
            raise InputError(f'analysis.points: {name} ({key}) has no population; use "archive"')
    stepwise = analysis.points == "population" or INDICATORS[analysis.metric].stepwise
    budgets = {plan.limits_of(instance).evaluations for instance in plan.instances}
    recorded = [set(evaluation_log.checkpoints(budget)) if budget else set() for budget in budgets]
    steps = sorted(set.intersection(*recorded))
    if smaller and stepwise and analysis.at_evaluations not in steps:
        raise InputError(
            f"analysis.{smaller}: populations and feasible rates are recorded at each "
            f"{evaluation_log.CHECKPOINTS}th of limits.evaluations; give one of those as at_evaluations"
            + (f", like {steps[len(steps) // 2]}" if steps else "")
        )


def _check_race(plan: Plan) -> None:
    protocol = plan.protocol()
    for index in plan.indices("tuning") if entrants.races(plan) else ():
        instance = plan.instances[index]
        lacking = [task for task in instance.tasks if depends_on_runs(task.to_record(), protocol)]
        if lacking and lacking[0].front and has_flat_objective(lacking[0].to_record()):
            raise InputError(
                f"race: an objective of {instance.name} has one value on the whole reference front, which so "
                "gives it no scale; give the problem's nadir"
            )
        if lacking:
            enough = (
                "front" if INDICATORS[protocol.metric].needs == "front" else "front, or its ideal and nadir"
            )
            raise InputError(
                f'race: {instance.name} has no reference front, and a race by "{protocol.metric}" cannot use '
                f"the union of the runs, which would change as it went; give its {enough}"
            )
