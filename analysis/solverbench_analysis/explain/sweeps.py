"""The configurations at which the model is asked about one parameter: its values, in many settings of the others."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import qmc

from solverbench_analysis.spaces.parameter import Parameter
from solverbench_analysis.spaces.space import Space
from solverbench_analysis.stats.ties import Floats

SAMPLES = 512  # of the whole space
LEVELS = 9  # of a number; odd
MOST_POINTS = 240  # of one sweep, since the time to draw from the model is cubic in them
POINTS_IN_ALL = 3_000
FEWEST_SETTINGS = 4


@dataclass(frozen=True)
class Sweep:
    values: list[Any]
    weights: Floats  # the part of the range that each value stands for
    reference: int | None  # which is the winner's; None where the winner leaves the parameter inactive
    active: float  # in this share of the space
    # Setting x value x parameter. The first setting is the winner, and the others are random.
    positions: Floats
    allowed: np.ndarray  # setting x value


class Sweeps:
    """Only allowed configurations are used, and only those in which the parameter is active."""

    def __init__(self, space: Space, winner: Mapping[str, Any]) -> None:
        self._space, self._winner = space, winner
        drawn = ((row, space.at(row)) for row in qmc.Sobol(len(space.names), seed=0).random(SAMPLES).tolist())
        self._samples = [(row, params) for row, params in drawn if params is not None]
        # A parameter that a change to the winner switches on starts at its default, or else in the middle.
        self._at_winner = [self._place_of(parameter) for parameter in space.parameters]
        self._with_dependants = {name for expression in space.expressions for name in expression.names}

    def of(self, index: int) -> Sweep | None:
        """None for a parameter that has one value, or that is next to never active."""
        space, parameter = self._space, self._space.parameters[index]
        active = [(row, params) for row, params in self._samples if parameter.name in params]
        if not active:
            return None
        in_winner = parameter.name in self._winner
        context = self._winner if in_winner else active[0][1]
        weights = _levels(parameter, context)
        if in_winner:
            weights.setdefault(self._at_winner[index], 0.0)
        places = sorted(weights)
        if len(places) < 2:
            return None
        values = [parameter.at(place, context) for place in places]
        reference = places.index(self._at_winner[index]) if in_winner else None
        if reference is not None:
            values[reference] = self._winner[parameter.name]
        points = min(MOST_POINTS, POINTS_IN_ALL // len(space.names))
        settings = [(self._at_winner, self._winner), *active[: max(points // len(places), FEWEST_SETTINGS)]]
        positions = np.array([self._varied(row, params, index, places) for row, params in settings])
        return Sweep(
            values=values,
            weights=np.array([weights[place] for place in places]),
            reference=reference,
            active=len(active) / len(self._samples),
            positions=positions,
            allowed=~np.isnan(positions[:, :, index]),
        )

    def _varied(self, row: list[float], params: Mapping[str, Any], index: int, places: list[float]) -> Floats:
        """The positions of a setting with each of the places. They are NaN where that is not allowed."""
        space, parameter = self._space, self._space.parameters[index]
        if parameter.name in params and parameter.name not in self._with_dependants:
            varied = np.tile(space.positions(params), (len(places), 1))
            varied[:, index] = places
            return varied
        changed = (space.at([*row[:index], place, *row[index + 1 :]]) for place in places)
        return np.array([space.positions(one or {}) for one in changed])

    def _place_of(self, parameter: Parameter) -> float:
        if parameter.name in self._winner:
            return parameter.position(self._winner[parameter.name], self._winner)
        has_fixed_range = parameter.expressions in ([], [parameter.condition])
        return (
            parameter.position(parameter.default, {})
            if parameter.default is not None and has_fixed_range
            else 0.5
        )


def _levels(parameter: Parameter, context: Mapping[str, Any]) -> dict[float, float]:
    """Positions from one end of the range to the other, each with its weight."""
    if not parameter.numeric:
        return {parameter.position(value, context): 1 / len(parameter.domain) for value in parameter.domain}
    low, high = parameter.bounds(context)
    if parameter.kind == "integer" and high - low < 2 * LEVELS:
        rule = [((part + 0.5) / SAMPLES, 1 / SAMPLES) for part in range(SAMPLES)]  # which meets each value
    else:  # Simpson's
        factors = [1, *(2 + 2 * (level % 2) for level in range(1, LEVELS - 1)), 1]
        rule = [(level / (LEVELS - 1), factor / sum(factors)) for level, factor in enumerate(factors)]
    weights: dict[float, float] = {}
    for level, weight in rule:
        place = parameter.position(parameter.at(level, context), context)
        weights[place] = weights.get(place, 0.0) + weight
    return weights
