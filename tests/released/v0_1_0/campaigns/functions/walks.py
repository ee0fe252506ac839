import os
import random
import time


def note_call():
    """Note the call in $CALLS, and hang after $HOLD of them."""
    with open(os.environ.get("CALLS", os.devnull), "a+") as calls:
        calls.write("call\n")
        calls.seek(0)
        count = len(calls.readlines())
    if count > float(os.environ.get("HOLD", "inf")):
        time.sleep(300)


def walk(problem, seed, step):
    note_call()
    rng = random.Random(seed)
    bounds = list(zip(problem.lower, problem.upper, strict=True))
    best = [low + (high - low) * rng.random() for low, high in bounds]
    least = problem(best)
    while problem.remaining:
        point = []
        for value, (low, high) in zip(best, bounds, strict=True):
            moved = value + step * (high - low) * (rng.random() - 0.5)
            point.append(min(high, max(low, moved)))
        cost = problem(point)
        if cost < least:
            best, least = point, cost
