"""Reading an instance, and the validator. A solution is a list of routes; customers count from 1, as in CVRPLIB."""

import math
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

DEPOT = 0


@dataclass
class Instance:
    places: list[tuple[float, float]]
    demands: list[int]
    capacity: int

    def distance(self, a: int, b: int) -> int:
        return round(math.dist(self.places[a], self.places[b]))

    def length(self, routes: list[list[int]]) -> int:
        return sum(self.distance(a, b) for route in routes for a, b in pairwise([DEPOT, *route, DEPOT]))


def read(path: Path) -> Instance:
    places, demands, capacity, section = [], [], 0, ""
    for line in path.read_text().splitlines():
        first, *rest = line.replace(":", " ").split() or [""]
        if first == "CAPACITY":
            capacity = int(rest[0])
        elif not first.isdigit():
            section = first
        elif section == "NODE_COORD_SECTION":
            places.append((float(rest[0]), float(rest[1])))
        elif section == "DEMAND_SECTION":
            demands.append(int(rest[0]))
    return Instance(places, demands, capacity)


def check(instance: Path, solution: list[list[int]]) -> dict[str, int]:
    problem = read(instance)
    visited = sorted(customer for route in solution for customer in route)
    if visited != list(range(1, len(problem.places))):
        raise ValueError("each customer must be visited exactly once")
    for route in solution:
        if sum(problem.demands[customer] for customer in route) > problem.capacity:
            raise ValueError(f"the route {route} exceeds the capacity")
    return {"objective": problem.length(solution), "routes": len(solution)}
