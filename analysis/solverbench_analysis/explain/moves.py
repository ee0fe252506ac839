"""The changes that lead from one configuration towards another."""

import itertools
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from solverbench_analysis.errors import InputError
from solverbench_analysis.spaces.space import Space

# Where no single change is allowed, this many combinations of them are tried.
MOST_COMBINATIONS = 5_000


class Move(NamedTuple):
    names: tuple[str, ...]  # the parameters that it sets; those that they switch on or off come along
    params: dict[str, Any]  # where it leads


def differing(start: Mapping[str, Any], winner: Mapping[str, Any]) -> list[str]:
    """The parameters that are active in both, with unlike values. A path has at most one step for each."""
    return [name for name in start if name in winner and start[name] != winner[name]]


def moves(space: Space, current: Mapping[str, Any], winner: Mapping[str, Any]) -> list[Move]:
    """Each allowed way to give one parameter the winner's value; or, if there is none, as few as will do."""
    names = differing(current, winner)
    sizes = range(1, len(names))
    combinations = itertools.chain.from_iterable(itertools.combinations(names, size) for size in sizes)
    found: list[Move] = []
    for together in itertools.islice(combinations, MOST_COMBINATIONS):
        if found and (len(together) > len(found[0].names) or len(found) == len(names)):
            break
        given = {**winner, **current, **{name: winner[name] for name in together}}
        with suppress(InputError):  # it is forbidden, or puts a value outside a range that depends on it
            found.append(Move(together, space.configuration(given, "ablation")))
    return found or ([Move(tuple(names), dict(winner))] if names else [])
