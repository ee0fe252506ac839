"""Cells, and the order in which they run."""

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from solverbench.campaign import digests
from solverbench.campaign.identity import CellKeys
from solverbench.campaign.plan import Plan
from solverbench_analysis.racing.settings import Variant
from solverbench_analysis.spaces.space import Space
from solverbench_worker.reading import presets
from solverbench_worker.slot.command import placeholders


@dataclass(frozen=True)
class Setup:
    """A variant as a worker needs it."""

    name: str  # in the run table
    variant: str
    algorithm: str
    params: dict[str, Any]
    switches: tuple[str, ...]


class NewCell(NamedTuple):
    setup_id: int
    instance: int
    seed: int
    key: bytes  # of all that decides what the solver does
    reading: bytes  # of all that decides how its output is read
    position: int
    cap: float | None = None


def make_setup(plan: Plan, variant: Variant, name: str, space: Space | None = None) -> Setup:
    algorithm = plan.algorithms[variant.algorithm]
    if algorithm.space and space is None:
        space = Space.from_json(algorithm.space)
    plain = algorithm.params if space else algorithm.params | dict(variant.params)
    # A parameter that has a placeholder of its own is not repeated in {params}.
    named = placeholders(algorithm.code.command or ())
    preset, switches = presets.get(algorithm.preset), []
    for key, value in sorted(plain.items()):
        switches += [] if key in named else preset.switch(key, value)
    switches += space.switches(variant.params, preset.switch) if space else []
    return Setup(
        name, variant.name, variant.algorithm, algorithm.params | dict(variant.params), tuple(switches)
    )


def new_cell(
    keys: CellKeys, setup_id: int, instance: int, seed: int, position: int, cap: float | None = None
) -> NewCell:
    key, reading = keys.key(setup_id, instance, seed), keys.reading(setup_id, instance)
    return NewCell(setup_id, instance, seed, key, reading, position, cap)


class Blocks:
    """The race's blocks in their seeded order. Every instance is used before the next seed is."""

    def __init__(self, plan: Plan) -> None:
        self.seeds = plan.seeds

        def place(index: int) -> str:
            instance = plan.instances[index]
            # Or a file that is listed with several extras would fill the first blocks alone.
            extras = [instance.extras] if instance.extras and not plan.stored_hash else []
            return digests.of_value([plan.seed, instance.stored_order or instance.lineage, *extras])

        self.instances = sorted(plan.indices("tuning"), key=place)

    def __getitem__(self, block: int) -> tuple[int, int]:
        """The instance and the seed. Past the declared seeds come the next whole numbers."""
        lap, place = divmod(block, len(self.instances))
        beyond = lap - len(self.seeds) + 1
        return self.instances[place], self.seeds[-1] + beyond if beyond > 0 else self.seeds[lap]


def confirmation_grid(plan: Plan, keys: CellKeys, setup_ids: Sequence[int]) -> Iterator[NewCell]:
    """Every entrant in turn on one instance and seed, so that a drift in the machine touches all alike."""
    entrants, rng, position = list(setup_ids), random.Random(plan.seed), 0
    for instance, seed in _test_blocks(plan, rng):
        rng.shuffle(entrants)
        for setup_id in entrants:
            yield new_cell(keys, setup_id, instance, seed, position)
            position += 1


def _test_blocks(plan: Plan, rng: random.Random) -> Iterator[tuple[int, int]]:
    """Seed by seed; but instance by instance where looks wait for whole instances, or classes take them."""
    if plan.analysis.sequential:
        yield from itertools.product(plan.look_order(), plan.seeds)
        return
    instances = plan.indices("test")
    if plan.classes is not None:
        rng.shuffle(instances)
        yield from itertools.product(instances, plan.seeds)
        return
    for seed in plan.seeds:
        rng.shuffle(instances)
        for instance in instances:
            yield instance, seed
