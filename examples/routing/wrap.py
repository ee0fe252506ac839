"""PyVRP, in whichever version the algorithm's environment holds."""

import time

import pyvrp

SHARE = 0.95  # of the time limit, which leaves time for the last iteration


def solve(instance, seed, time_limit):
    deadline = time.monotonic() + SHARE * time_limit
    data = pyvrp.read(instance, round_func="round")
    result = pyvrp.solve(data, lambda best: time.monotonic() > deadline, seed=seed, collect_stats=False)
    if not result.is_feasible():
        return None
    return {"objective": result.cost(), "solution": [customers(route) for route in result.best.routes()]}


def customers(route):
    if hasattr(route, "visits"):
        return route.visits()
    return [activity.idx + 1 for activity in route if activity.is_client()]  # 0.14 counts them from 0
