"""Winners at the edge of a parameter's range, beyond which there may be better values."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from solverbench_analysis.explain.tuned_space import tuned_space, value_text, winner_of
from solverbench_analysis.spaces.parameter import Parameter
from solverbench_analysis.spaces.space import Space
from solverbench_analysis.study.provenance import Provenance
from solverbench_analysis.wording import listing

MARGIN = 0.05  # of a range, on the scale on which it is searched
FEWEST_VALUES = 3  # of two values, either is at an edge


class Edge(NamedTuple):
    parameter: str
    value: Any
    side: Literal["lower", "upper"]
    ends: tuple[Any, Any]


def edges_by_algorithm(record: Provenance | None) -> dict[str, list[Edge]]:
    """Only those algorithms that have any."""
    found = {}
    for name, declared in record.algorithms.items() if record else ():
        winner = record and winner_of(name, record.races)
        if winner and (space := tuned_space(declared.space, declared.grid)):
            found[name] = edges(space, winner)
    return {name: own for name, own in found.items() if own}


def edges(space: Space, winner: Mapping[str, Any]) -> list[Edge]:
    """Of the active parameters whose values have an order."""
    ordered = (one for one in space.parameters if one.name in winner and one.kind != "categorical")
    return [edge for parameter in ordered if (edge := _edge(parameter, winner))]


def _edge(parameter: Parameter, winner: Mapping[str, Any]) -> Edge | None:
    value = winner[parameter.name]
    low, high = parameter.at(0.0, winner), parameter.at(1.0, winner)
    if parameter.kind == "ordinal":
        has_inside, place = len(parameter.domain) >= FEWEST_VALUES, 0.5
    else:
        has_inside = high - low + 1 >= FEWEST_VALUES if parameter.kind == "integer" else high > low
        place = parameter.position(value, winner)
    if has_inside and (value == low or place <= MARGIN):
        return Edge(parameter.name, value, "lower", (low, high))
    if has_inside and (value == high or place >= 1 - MARGIN):
        return Edge(parameter.name, value, "upper", (low, high))
    return None


def edges_text(algorithm: str, found: Sequence[Edge]) -> str:
    places = [
        f"{edge.parameter} = {value_text(edge.value)} is at the {edge.side} end of "
        f"{value_text(edge.ends[0])} to {value_text(edge.ends[1])}"
        for edge in found
    ]
    return f"In the winner of {algorithm}, {listing(places, 12)}. A wider range may hold a better one."
