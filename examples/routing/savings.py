"""Clarke and Wright's savings heuristic, repeated with noise on the savings for as long as there is time."""

import math
import random
import time
from itertools import combinations

import cvrp

NOISE = 0.03
SHARE = 0.95  # of the time limit, as for PyVRP


def solve(instance, time_limit, report):
    deadline = time.monotonic() + SHARE * time_limit
    problem = cvrp.read(instance)
    home = [problem.distance(cvrp.DEPOT, node) for node in range(len(problem.places))]
    pairs = combinations(range(1, len(home)), 2)
    savings = [(home[a] + home[b] - problem.distance(a, b), a, b) for a, b in pairs]
    best, noise, last_round = math.inf, 0.0, 0.0
    while best == math.inf or time.monotonic() + last_round < deadline:
        began = time.monotonic()
        noisy = [(saving * (1 + noise * random.random()), a, b) for saving, a, b in savings]
        routes = merged(problem, sorted(noisy, reverse=True))
        if (length := problem.length(routes)) < best:
            best = length
            report(length, solution=routes)
        noise, last_round = NOISE, time.monotonic() - began


def merged(problem, savings):
    """From a route for each customer, join two routes at their ends wherever the load allows."""
    route_of = {customer: [customer] for customer in range(1, len(problem.places))}
    load_of = dict(enumerate(problem.demands))
    for _, a, b in savings:
        if a not in route_of or b not in route_of:  # only the ends of routes are kept
            continue
        first, second, load = route_of[a], route_of[b], load_of[a] + load_of[b]
        if first is second or load > problem.capacity:
            continue
        joined = (first if first[-1] == a else first[::-1]) + (second if second[0] == b else second[::-1])
        del route_of[a], route_of[b]
        for end in (joined[0], joined[-1]):
            route_of[end], load_of[end] = joined, load
    return [route for end, route in route_of.items() if end == route[0]]
