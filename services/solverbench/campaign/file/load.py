"""Campaign file -> Campaign. Whatever can be refused before a run is refused here."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from solverbench import __version__
from solverbench.campaign import entrants, git
from solverbench.campaign.file import spec
from solverbench.campaign.file.algorithms import build_algorithm, check_placeholders
from solverbench.campaign.file.features import feature_names, reaching
from solverbench.campaign.file.hardware import planned_classes
from solverbench.campaign.file.instances import find_instances
from solverbench.campaign.file.limits import with_limits
from solverbench.campaign.file.measures import check_measures
from solverbench.campaign.file.text import at, parse, read_text
from solverbench.campaign.file.threads import with_threads_spread
from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_instance import Instance
from solverbench.campaign.problems import checks, reference_fronts
from solverbench.campaign.problems.problems import Found, find_problems
from solverbench.campaign.programs.code import find_code
from solverbench.campaign.programs.sources import with_ranges_spread
from solverbench.errors import InputError
from solverbench_analysis.errors import InputError as AnalysisInputError
from solverbench_analysis.metrics import catalogue
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.racing.settings import check_budget
from solverbench_analysis.wording import suggestion
from solverbench_worker.records.job import PLACEHOLDERS
from solverbench_worker.slot import validation

MAX_CELLS = 5_000_000
Program = TypeVar("Program", bound=spec.ProgramSection)


@dataclass(frozen=True)
class Campaign:
    path: Path
    plan: Plan
    sources: dict[str, Path]  # sha256 -> a shipped file on this machine


def load_campaign(given: Path, text: str | None = None) -> Campaign:
    """With `text`, the campaign is read as if that stood in the file, which need not exist."""
    text = read_text(given) if text is None else text
    file = parse(text, given)
    path = Path(os.path.abspath(given))
    with at(given):
        file, thread_studies = with_threads_spread(file)
        file, ranges = with_ranges_spread(file, path.parent)
        found = find_problems(file, path) if file.problems else Found(find_instances(file, path), {}, {})
        instances = reference_fronts.with_tasks(found.instances, file.instances, path.parent)
        limits, instances = with_limits(file.limits, instances)
        file = checks.with_defaults(file, instances)
        data = set(_instance_paths(instances))
        sources = dict(found.sources)
        algorithms, validator, validator_features = {}, None, None
        for name, table in sorted(file.algorithms.items()):
            with at(f"algorithms.{thread_studies.get(name, name)}"):
                algorithm, shipped = build_algorithm(
                    _observed(table, file), file, path, data, instances, ranges.get(name)
                )
            algorithms[name] = algorithm.model_copy(update={"thread_study": thread_studies.get(name)})
            sources |= shipped
        if file.validator:
            with at("validator"):
                validator, shipped = find_code(_observed(file.validator, file), (), path, data)
                filled = [*validation.ARGUMENTS, *file.instances.companions]
                used = check_placeholders(validator, [*filled, *feature_names(instances) - set(PLACEHOLDERS)])
                validator_features = reaching(used.difference(filled), instances)
            sources |= shipped
        plan = Plan(
            name=file.name or (path.parent.name if path.stem == "campaign" else path.stem),
            version=__version__,
            source=text,
            git=git.state(path.parent),
            folder=str(path.parent),
            shared=file.instances.shared,
            decompress=file.instances.decompress,
            stop_early=file.stop_early,
            report=file.report,
            claim=file.claim,
            objective=file.objective,
            seeds=tuple(sorted(file.seeds)),
            seeds_by_instance=isinstance(file.seeds, spec.CountedSeeds) or None,
            seed=file.seed,
            instances=instances,
            limits=limits,
            algorithms=algorithms,
            validator=validator,
            validator_features=validator_features,
            rejects=tuple(sorted(set(file.validator.rejects))) or None if file.validator else None,
            race=file.race,
            analysis=file.analysis,
            required=(),
            factories=found.factories,
            populations=file.populations,
            classes=planned_classes(file.hardware, limits.threads),
            class_wait=file.hardware.wait if file.hardware else None,
        )
        _check_file_names(plan)
        metric = _check_metric(plan, file.instances)
        required = {"required": checks.required(plan, metric), "race_required": _race_required(plan, file)}
        _check_race(plan.for_race)
        _check_names(plan)
        check_measures(plan, metric)
        _check_size(plan)
    ignored = git.ignored(path.parent, {name for code in plan.codes for name in code.suggested})
    last = required | {"git_ignored": tuple(sorted(ignored))}
    return Campaign(path, plan.model_copy(update=last), sources)


def _observed(table: Program, file: spec.CampaignFile) -> Program:
    """With what the campaign says for all its programs."""
    observe = file.observe if table.observe is None else table.observe
    return table.model_copy(update={"observe": observe, "ignore": [*file.ignore, *table.ignore]})


def _instance_paths(instances: Sequence[Instance]) -> list[str]:
    companions = (file for one in instances for file in (one.companions or {}).values())
    return [file.path for file in instances] + [file.path for file in companions]


def _check_file_names(plan: Plan) -> None:
    for name in (
        *_instance_paths(plan.instances),
        *(name for code in plan.codes for name in code.files),
    ):
        if name.encode(errors="replace").decode() != name:
            raise InputError(f"the file name {os.fsencode(name)!r} is not UTF-8; rename it")


def _check_metric(plan: Plan, table: spec.InstancesSection) -> Metric:
    protocol = plan.protocol()
    metric = catalogue.resolve(protocol)
    to_target = plan.limits.stop_at_target or metric.uses_targets
    if metric.needs_best_known and not to_target and not (table.best_known or plan.factories):
        raise InputError(f'analysis.metric: "{metric.name}" needs a table of values in instances.best_known')
    if to_target and not (table.targets or table.best_known or plan.factories):
        raise InputError(
            "instances.targets: a target needs a table of values, here or in instances.best_known"
        )
    if to_target and not plan.objective:
        raise InputError('objective: a target needs objective = "minimize" or "maximize"')
    for key, field, needed in (
        ("best_known", "best_known", metric.needs_best_known),
        ("targets" if table.targets else "best_known", "target", to_target),
    ):
        missing = sorted(one.name for one in plan.instances if needed and getattr(one, field) is None)
        if missing:
            more = f" and {len(missing) - 5} more" if len(missing) > 5 else ""
            where = getattr(table, key) or "the campaign"
            cure = (
                ""
                if getattr(table, key)
                else "; name a table of values here, or use a metric that needs none"
            )
            raise InputError(
                f"instances.{key}: {where} has no value for {', '.join(missing[:5])}{more}{cure}"
            )
    return metric


def _race_required(plan: Plan, file: spec.CampaignFile) -> tuple[str, ...] | None:
    """A race's own metric is checked as the analysis's is."""
    if plan.race is None:
        return None
    if plan.race.metric is None:
        if plan.race.direction is not None or plan.race.anytime is not None:
            raise InputError("race.metric: direction and anytime describe the race's own metric; name it")
        return None
    try:
        return checks.required(plan.for_race, _check_metric(plan.for_race, file.instances))
    except (InputError, AnalysisInputError) as error:
        raise InputError(re.sub(r"analysis\.(metric|direction|anytime)", r"race.\1", str(error))) from None


def _check_race(plan: Plan) -> None:
    races, metric = entrants.races(plan), catalogue.resolve(plan.protocol())
    if not plan.indices("test") and not races:
        raise InputError("instances.test: name the instances that the algorithms are compared on")
    if plan.race is None or not races:
        return
    if not plan.indices("tuning"):
        raise InputError("instances.tuning: a race needs instances of its own, apart from the test instances")
    if plan.race.budget and plan.race.cpu_budget:
        raise InputError("race: give either budget or cpu_budget")
    if plan.race.capping and (not metric.can_cap or plan.analysis.at_time):
        raise InputError('race.capping: runs can be capped only when the metric is "time" or "cpu_time"')
    for entry in races:
        finalists = entrants.race_settings(plan, entry.across).finalists
        rivals = sum(variant.algorithm not in entry.protected for variant in entry.variants)
        if not entry.space and rivals <= finalists and len(entry.variants) - rivals <= 1:
            raise InputError(
                f'race.finalists: with {finalists}, the race "{entry.name}" would pass all its variants on and '
                "pick no winner; lower it, or leave [race] out to test them all"
            )
        with at(f"race ({entry.name})"):
            size, starts = (None, len(entry.space.starts)) if entry.space else (len(entry.variants), 0)
            check_budget(entrants.race_settings(plan), size, n_starts=starts)


def _check_names(plan: Plan) -> None:
    names = entrants.possible_names(plan)
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f'algorithms: two entrants would both be called "{twice}"; rename one')
    control = plan.analysis.control
    if control is not None and control not in names:
        if control in plan.algorithms:
            raise InputError(
                f'analysis.control: "{control}" has a grid and no [race] to pick a winner; '
                f'name one of its variants, like "{plan.variants(control)[0].name}"'
            )
        raise InputError(f'analysis.control: "{control}" is not an algorithm; {suggestion(control, names)}')
    alone = plan.report.single_task or {}
    without_transfer = [alone] if isinstance(alone, str) else [*alone, *alone.values()]
    for key, listed in (
        ("order", plan.report.order),
        ("names", plan.report.names),
        ("single_task", without_transfer),
    ):
        for name in listed:
            if name not in names:
                raise InputError(f'report.{key}: "{name}" is not an algorithm; {suggestion(name, names)}')


def _check_size(plan: Plan) -> None:
    if (cells := sum(entrants.most_cells(plan))) > MAX_CELLS:
        raise InputError(f"the campaign has up to {cells:,} cells, and the limit is {MAX_CELLS:,}")
