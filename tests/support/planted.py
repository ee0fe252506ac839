"""Targets whose parameters have known effects, and tuning and ablation of them in memory."""

import functools
import math
import zlib
from dataclasses import dataclass

import numpy as np
from scipy.stats import qmc

from solverbench_analysis.explain.ablation import AblationRace
from solverbench_analysis.explain.ablation_design import AblationBlocks
from solverbench_analysis.explain.ablation_path import measured_path
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.racing.replay import drive
from solverbench_analysis.racing.settings import Observation, RaceSettings
from solverbench_analysis.spaces.space import Space

OBJECTIVE = Protocol(metric="objective", sense="minimize")
SPACE = Space.from_table(
    {
        "big": {"real": [0, 1], "default": 0.9},
        "small": {"integer": [1, 100], "log": True, "default": 1},
        "left": {"categorical": ["a", "b"], "default": "a"},
        "right": {"categorical": ["a", "b"], "default": "b"},
        "search": {"categorical": ["off", "on"], "default": "off"},
        "depth": {"real": [0, 1], "when": "search == 'on'", "default": 0.1},
        "idle": {"real": [0, 1], "default": 0.5},
        "unused": {"categorical": ["x", "y", "z"], "default": "x"},
    },
    "space",
)
BEST = {
    "big": 0.3,
    "small": 100,
    "left": "b",
    "right": "b",
    "search": "on",
    "depth": 0.8,
    "idle": 0.1,
    "unused": "z",
}
INERT = ("idle", "unused")


def planted(params):
    """The logarithm of the cost: two main effects, a pure interaction and a conditional parameter."""
    mains = 2 * (params["big"] - 0.3) ** 2 - 0.3 * math.log(params["small"], 100)
    interaction = 0.25 * (params["left"] != params["right"])
    conditional = (params["depth"] - 0.8) ** 2 - 0.35 if params["search"] == "on" else 0.0
    return mains + interaction + conditional


def flat(params):
    return 0.0


def rugged(params):
    """Configurations truly differ, but no parameter's value says anything of how."""
    return 0.2 * np.random.default_rng(zlib.crc32(repr(sorted(params.items())).encode())).normal()


@dataclass(frozen=True)
class Target:
    """Instances differ a thousandfold. Each seed adds noise, and so does each instance to each configuration."""

    truth: object = planted
    instances: int = 20
    noise: float = 0.08
    quirks: float = 0.04
    seed: int = 0

    def normal(self, *key):
        return np.random.default_rng([self.seed, zlib.crc32(repr(key).encode())]).normal()

    def on_instance(self, params, instance):
        quirk = self.quirks * self.normal("quirk", instance, sorted(params.items()))
        return 5 + 2 * self.normal("size", instance) + self.truth(params) + quirk

    def __call__(self, request):
        params, block = request.variant.params, request.block
        luck = self.noise * self.normal("luck", block, sorted(params.items()))
        return Observation(math.exp(self.on_instance(params, block % self.instances) + luck), 1.0)


def ablation(target, budget, space=SPACE, winner=BEST, **settings):
    """Not yet run."""
    blocks = AblationBlocks.of(target.instances, seeds=1, unused_from=3)
    return AblationRace(
        "a", space, space.default, winner, blocks, RaceSettings(budget=budget, **settings)
    ), blocks


def ablated(target, budget, run=None, protocol=OBJECTIVE, **options):
    race, blocks = ablation(target, budget, **options)
    drive(race, run or target)
    return measured_path(race.to_record(), blocks, protocol)


def tuned(target, budget, space=SPACE):
    from solverbench_analysis.tuning.tuner import Tuner

    tuner = Tuner("a", space, target.instances * 20, RaceSettings(budget=budget, seed=target.seed))
    drive(tuner, target)
    return tuner.to_record()


@functools.cache
def _settings():
    """Values for every parameter, active or not, spread evenly over the space."""
    rows = qmc.Sobol(len(SPACE.names), seed=1).random(256)
    return [
        {one.name: one.at(place, {}) for one, place in zip(SPACE.parameters, row, strict=True)}
        for row in rows
    ]


def _where_active(name):
    return [params for params in _settings() if name != "depth" or params["search"] == "on"]


def true_effect(name, value, reference, winner=None):
    """In per cent, on average or at the winner."""
    settings = [{"depth": 0.1} | winner] if winner else _where_active(name)
    differences = [
        planted(params | {name: value}) - planted(params | {name: reference}) for params in settings
    ]
    return 100 * math.expm1(np.mean(differences))


def true_shares():
    """Each parameter's total-effect variance, in per cent of their sum."""
    variances = {}
    for one in SPACE.parameters:
        values = [one.at((level + 0.5) / 24, {}) for level in range(24)]
        each = [np.var([planted(params | {one.name: value}) for value in values]) for params in _settings()]
        variances[one.name] = np.mean(each)
    return {name: 100 * variance / sum(variances.values()) for name, variance in variances.items()}
