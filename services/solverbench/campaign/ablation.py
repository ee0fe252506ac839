"""The plan of an ablation: a campaign of its own, which has the tuning instances of another and no test instance."""

from collections.abc import Mapping
from typing import Any

from solverbench.campaign import digests
from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_ablation import PlannedAblation, PlannedPath
from solverbench.errors import InputError, argument
from solverbench_analysis.explain.ablation_design import FEWEST_WITHOUT_SEEDS, AblationBlocks
from solverbench_analysis.explain.moves import differing
from solverbench_analysis.explain.tuned_space import tuned_space, value_text, winner_of
from solverbench_analysis.spaces.space import Space
from solverbench_analysis.study.race_record import RaceRecord
from solverbench_analysis.wording import count, listing, suggestion

SUFFIX = ":ablation"  # of the campaign's name


class NoPath(InputError):
    """An algorithm that cannot be ablated, although the campaign's others may be."""


def space_of(plan: Plan, algorithm: str) -> Space:
    space = tuned_space(plan.algorithms[algorithm].space, plan.algorithms[algorithm].grid)
    assert space is not None
    return space


def blocks_of(plan: Plan, unused_from: int | None) -> AblationBlocks:
    return AblationBlocks.of(len(plan.indices("tuning")), len(plan.seeds), unused_from)


def planned(
    plan: Plan,
    campaign_id: int,
    races: Mapping[str, RaceRecord],
    algorithm: str | None,
    start: Mapping[str, Any] | None,
    budget: int | None,
) -> PlannedAblation:
    """It has no path if every winner is its own start."""
    names = _chosen(plan, algorithm, one_only=bool(start))
    paths, notes, refusals = {}, [], []
    for name in names:
        try:
            path = _path(plan, name, races, start, budget)
        except NoPath as refusal:
            refusals.append(refusal)
            notes.append(f"Left out: {refusal.spelled(lambda word: f'`{word}`')}.")
            continue
        if differing(path.start, path.winner):
            paths[name] = path
        else:
            own = "start" if start else "default"
            notes.append(f"The winner of {name} is its {own} configuration, so there is nothing to ablate.")
    if len(refusals) == len(names):
        raise refusals[0]
    return PlannedAblation(campaign=plan.name, campaign_id=campaign_id, paths=paths, notes=tuple(notes))


def plan_of(plan: Plan, ablation: PlannedAblation) -> Plan:
    """Its cells have the keys that they would have in the campaign, so each finds the other's runs."""
    assert plan.race is not None
    raced = plan.for_race
    analysis = {"control": None, "sequential": None, "anytime": raced.protocol().anytime}
    race: dict[str, Any] = dict.fromkeys(
        ("metric", "direction", "anytime", "budget", "cpu_budget", "finalists")
    )
    instances = tuple(one for one in plan.instances if one.phase == "tuning")
    derived = raced.model_copy(
        update={
            "name": plan.name + SUFFIX,
            "ablation": ablation,
            "claim": None,
            "stored_hash": None,
            "instances": instances,
            "factories": {
                one.problem.code: plan.factories[one.problem.code] for one in instances if one.problem
            },
            "algorithms": {name: plan.algorithms[name] for name in ablation.paths},
            "analysis": raced.analysis.model_copy(update=analysis),
            "race": plan.race.model_copy(update=race | {"scope": "algorithm", "capping": False}),
            "race_required": None,
        }
    )
    if plan.stored_hash:  # which also keeps the order of its blocks, and how it compares tasks
        return derived.model_copy(update={"stored_hash": digests.of_value([plan.stored_hash, derived.hash])})
    return derived


def _chosen(plan: Plan, algorithm: str | None, one_only: bool) -> list[str]:
    if plan.ablation:
        raise InputError(f"{plan.name} is an ablation itself; name {plan.ablation.campaign}")
    tuned = [name for name in plan.algorithms if plan.is_tuned(name)]
    if not tuned:
        raise InputError(
            f"{plan.name} tuned no algorithm, so it has no winner to explain; "
            "that takes a [race], and an algorithm with a space or a grid"
        )
    if algorithm is None:
        if one_only and len(tuned) > 1:
            choices = listing(tuned, last="or")
            raise InputError(argument("start"), f"say whose it is with {argument('algorithm')}: {choices}")
        return tuned
    if algorithm not in tuned:
        way_out = suggestion(algorithm, tuned)
        raise InputError(argument("algorithm"), f'{plan.name} tuned no "{algorithm}"; {way_out}')
    return [algorithm]


def _path(
    plan: Plan,
    name: str,
    races: Mapping[str, RaceRecord],
    given: Mapping[str, Any] | None,
    budget: int | None,
) -> PlannedPath:
    assert plan.race is not None
    race = next((race for race in races.values() if name in race.algorithms), None)
    if race is None or not race.finished:
        raise NoPath(f"the tuning of {name} has not ended, so it has no winner yet")
    if (winner := winner_of(name, races)) is None:
        raise NoPath(f"the race dropped every variant of {name}, so it has no winner")
    start = _start(space_of(plan, name), name, given, winner)
    instances = len(plan.indices("tuning"))
    if not plan.race.more_seeds and instances < FEWEST_WITHOUT_SEEDS:
        raise InputError(
            f"{plan.name} has {count(instances, 'tuning instance')} and more_seeds = false. An ablation measures "
            f"its steps on other runs than those that choose them, which takes {FEWEST_WITHOUT_SEEDS} instances"
        )
    last_block = max((step.block for step in race.steps), default=0)
    unused_from = last_block // instances + 1 if plan.race.more_seeds else None
    blocks, changes = blocks_of(plan, unused_from), len(differing(start, winner))
    least = blocks.least_budget(changes, plan.race.first_test)
    if changes and budget is not None and budget < least:
        raise InputError(
            argument("budget"),
            f"{budget} runs are too few for the {count(changes, 'change')} of {name}; give at least {least}",
        )
    budget = budget or blocks.default_budget(changes, plan.race.first_test, race.runs_used)
    return PlannedPath(start=start, winner=winner, budget=budget, unused_from=unused_from)


def _start(
    space: Space, name: str, given: Mapping[str, Any] | None, winner: Mapping[str, Any]
) -> dict[str, Any]:
    if given:
        return space.configuration({**(space.default or {}), **given}, "the start")
    if space.default is None:
        example = next(iter(winner))
        raise NoPath(
            f"{name} has no default configuration to start from; give a value for each parameter in "
            f"{argument('start')}, such as {example}={value_text(winner[example])}"
        )
    return space.default
