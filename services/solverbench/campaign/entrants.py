"""Which variants are raced, and which enter the confirmation under what name."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from solverbench.campaign.cells import Blocks
from solverbench.campaign.plan import Plan
from solverbench.errors import InputError
from solverbench_analysis.metrics import catalogue
from solverbench_analysis.racing.settings import RaceSettings, Variant
from solverbench_analysis.spaces.space import Space

ACROSS = "all"  # the name of the race across algorithms
UNKNOWN_BUDGET = 2000  # runs, where the budget is in CPU time


@dataclass(frozen=True)
class RaceEntry:
    name: str
    algorithms: tuple[str, ...]
    variants: Sequence[Variant] = ()
    space: Space | None = None
    protected: tuple[str, ...] = ()
    across: bool = False


def races(plan: Plan) -> list[RaceEntry]:
    if plan.race is None:
        return []
    control = plan.analysis.control
    # A space has no list of variants to set beside the others', so it is always tuned alone.
    alone = [
        name
        for name, one in plan.algorithms.items()
        if plan.is_tuned(name) and (plan.race.scope == "algorithm" or one.space)
    ]
    entries = [
        RaceEntry(name, (name,), space=Space.from_json(space))
        if (space := plan.algorithms[name].space)
        else RaceEntry(name, (name,), plan.variants(name))
        for name in alone
    ]
    rest = tuple(name for name in plan.algorithms if name not in alone)
    variants = [variant for name in rest for variant in plan.variants(name)]
    if plan.race.scope == "all" and len(variants) > 1:
        if ACROSS in alone:
            raise InputError(f"algorithms.{ACROSS}: the race across algorithms has this name; rename it")
        protected = tuple(name for name in rest if name == control)
        entries.append(RaceEntry(ACROSS, rest, variants, protected=protected, across=True))
    return entries


def race_settings(plan: Plan, across: bool = False) -> RaceSettings:
    assert plan.race is not None
    protocol = plan.for_race.protocol()
    is_time = catalogue.resolve(protocol).is_time
    in_order = Blocks(plan).instances if is_time and protocol.cutoffs else []
    cutoffs = tuple(protocol.cutoffs[plan.instances[index].name] for index in in_order)
    return RaceSettings(
        **plan.race.model_dump(
            exclude={"test", "scope", "finalists", "more_seeds", "metric", "direction", "anytime"}
        ),
        test=plan.race.test or ("t" if is_time else "friedman"),
        finalists=(plan.race.finalists or 2) if across else _finalists_alone(plan),
        cutoff=max(cutoffs, default=protocol.cutoff) if is_time else None,
        cutoffs=cutoffs,
        par=catalogue.penalty(protocol),
        seed=plan.seed,
    )


def _finalists_alone(plan: Plan) -> int:
    return plan.race.finalists or 1 if plan.race and plan.race.scope == "algorithm" else 1


def confirmation_entrants(plan: Plan, finalists: Mapping[str, Sequence[Variant]]) -> dict[str, Variant]:
    """The confirmation's entrants by name, given each race's finalists, best first."""
    if plan.ablation:
        return {}
    entries = races(plan)
    raced = {algorithm for entry in entries for algorithm in entry.algorithms}
    entrants = {}
    for entry in entries:
        for variant in finalists.get(entry.name, ()):
            entrants[variant.name if variant.algorithm in entrants else variant.algorithm] = variant
        if entry.space and plan.algorithms[entry.name].compare_default:
            name = f"{entry.name}[default]"
            entrants[name] = Variant(name, entry.name, entry.space.default or {})
    for algorithm in plan.algorithms.keys() - raced:
        variants = plan.variants(algorithm)
        entrants |= {variant.name if len(variants) > 1 else algorithm: variant for variant in variants}
    return dict(sorted(entrants.items()))


def possible_names(plan: Plan) -> list[str]:
    """The names that are known to be possible in the confirmation before any race has run."""
    names = []
    for name, algorithm in plan.algorithms.items():
        unraced_grid = plan.race is None and algorithm.grid_size > 1
        names += [variant.name for variant in plan.variants(name)] if unraced_grid else [name]
        names += [f"{name}[default]"] if algorithm.compare_default else []
    return names


def n_blocks(plan: Plan, entry: RaceEntry) -> int:
    """A grid races on the declared seeds. A tuner gets further ones, since its budget alone ends it."""
    assert plan.race is not None
    instances = len(plan.indices("tuning"))
    if entry.space is None or not plan.race.more_seeds:
        return instances * len(plan.seeds)
    return instances * max(len(plan.seeds), math.ceil((plan.race.budget or UNKNOWN_BUDGET) / 2 / instances))


def most_cells(plan: Plan) -> tuple[int, int]:
    """The most tuning cells that decisions can use, and the most test cells."""
    if plan.ablation:
        return sum(path.budget for path in plan.ablation.paths.values()), 0
    tuning, entrants = 0, len(confirmation_entrants(plan, {}))
    for entry in races(plan):
        settings = race_settings(plan, entry.across)
        whole = n_blocks(plan, entry) * len(entry.variants) or settings.budget or UNKNOWN_BUDGET
        tuning += min(settings.budget or whole, whole)
        entrants += min(settings.finalists + len(entry.protected), len(entry.variants) or settings.finalists)
    return tuning, entrants * len(plan.indices("test")) * len(plan.seeds)
