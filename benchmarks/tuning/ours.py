"""solverbench's tuner on a target, with no store and no worker in between."""

import random
from collections.abc import Callable
from typing import Any

from target import PAR, TUNING_INSTANCES, Params, Target

from solverbench_analysis.racing.replay import drive
from solverbench_analysis.racing.settings import Observation, RaceSettings, Request
from solverbench_analysis.tuning.tuner import Tuner

BLOCKS = 2500


def prepared(target: Target, seed: int, **settings: Any) -> tuple[Tuner, Callable[[Request], Observation]]:
    """A tuner as a campaign would set it up, and what answers its requests."""
    order = random.Random(seed).sample(range(TUNING_INSTANCES), TUNING_INSTANCES)

    def run(request: Request) -> Observation:
        instance = order[request.block % TUNING_INSTANCES]
        cost = target.run(request.variant.params, instance, seed * BLOCKS + request.block)
        time = min(cost, target.cutoff) if target.cutoff else 1.0
        if request.cap is not None and time > request.cap:
            return Observation(request.cap, request.cap, capped=True)
        return Observation(cost, time)

    test = "t" if target.cutoff else "friedman"
    chosen = RaceSettings(test=test, cutoff=target.cutoff, par=PAR, seed=seed, **settings)
    return Tuner("target", target.space, BLOCKS, chosen), run


def solverbench(
    target: Target, seed: int, runs: int | None = None, seconds: float | None = None, **settings: Any
) -> Params:
    tuner, run = prepared(target, seed, budget=runs, cpu_budget=seconds, **settings)
    drive(tuner, run)
    return tuner.finalists[0].params
