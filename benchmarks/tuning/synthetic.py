"""Made-up targets with known optima and no default, which keep the tuner honest where real solvers are kind to it.

Each is drawn afresh from a seed. Its `loss` is 0 at the optimum, and instances differ in level, in scale and in where
their own optimum lies.
"""

import math
import random
import tempfile
from functools import cached_property
from pathlib import Path

import numpy as np
from target import TUNING_INSTANCES, Target

from solverbench_analysis.spaces.parameters_file import read_parameters


class Synthetic(Target):
    noise = 0.3

    @cached_property
    def space(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "parameters.txt").write_text(self.parameters)
            return read_parameters(Path(folder, "parameters.txt"))

    def __init__(self, seed):
        super().__init__(Path())
        self.seed = seed
        self.rng = rng = np.random.default_rng([seed, *type(self).__name__.encode()])
        self.best = rng.uniform(0.15, 0.85, 16)
        self.shift = rng.normal(0, 0.03, (TUNING_INSTANCES, 16))
        self.level = rng.uniform(100, 1000, TUNING_INSTANCES)
        self.scale = rng.lognormal(0, 0.5, TUNING_INSTANCES)

    def draw(self, params, instance, seed):
        key = [(name, value if isinstance(value, str) else float(value)) for name, value in params.items()]
        return random.Random(str((self.seed, instance, seed, sorted(key)))).gauss(0, 1)

    def measure(self, params, instance, seed):
        loss = self.loss(params, self.best + self.shift[instance])
        return self.level[instance] + self.scale[instance] * (
            loss + self.noise * self.draw(params, instance, seed)
        )

    def score(self, params):
        return self.loss(params, self.best)


class Smooth(Synthetic):
    """A rotated quadratic bowl in eight parameters, two of them on a log scale and two whole."""

    noise = 0.5
    parameters = (
        "".join(f'x{i} "" r (0, 1)\n' for i in range(4))
        + "".join(f'x{i} "" r,log (0.01, 100)\n' for i in (4, 5))
        + "".join(f'x{i} "" i (0, 200)\n' for i in (6, 7))
    )

    def __init__(self, seed):
        super().__init__(seed)
        self.axes = np.linalg.qr(self.rng.normal(size=(8, 8)))[0] * np.sqrt(np.geomspace(2, 20, 8))[:, None]

    def loss(self, p, best):
        x = [p[f"x{i}"] for i in range(8)]
        x = np.array([*x[:4], *(math.log10(v) / 4 + 0.5 for v in x[4:6]), *(v / 200 for v in x[6:])])
        return float(((self.axes @ (x - best[:8])) ** 2).sum())


class Rugged(Synthetic):
    """A funnel in six parameters, with about four local minima along each."""

    parameters = "".join(f'x{i} "" r (0, 1)\n' for i in range(6))

    def loss(self, p, best):
        d = np.array([p[f"x{i}"] for i in range(6)]) - best[:6]
        return float((6 * d**2 + 0.3 * (1 - np.cos(8 * np.pi * d))).sum())


class Narrow(Synthetic):
    """Three numbers whose ranges are far too wide, with next to no noise. The regret is in powers of ten."""

    noise = 0.0001
    parameters = "".join(f'x{i} "" r (0, 1)\n' for i in range(3))

    def __init__(self, seed):
        super().__init__(seed)
        self.best[0] /= 20
        self.shift[:] = 0

    def loss(self, p, best):
        return float(sum(weight * (p[f"x{i}"] - best[i]) ** 2 for i, weight in enumerate((10, 1, 0.1))))

    def score(self, params):
        return math.log10(1 + super().score(params) / self.noise)


class Categorical(Synthetic):
    """Ten choices with main effects and interactions, and two reals, one of them conditional."""

    sizes = (2, 3, 3, 4, 4, 5, 5, 6, 8, 10)
    parameters = (
        "".join(f'c{i} "" c ({", ".join(f"v{v}" for v in range(n))})\n' for i, n in enumerate(sizes))
        + 'x "" r (0, 1)\ny "" r (0, 1) | c1 != "v0"\n'
    )

    def __init__(self, seed):
        super().__init__(seed)
        rng = self.rng
        top = [rng.integers(n) for n in self.sizes]
        self.main = [rng.uniform(0.2, 1, n) * rng.lognormal(-0.7, 0.7) for n in self.sizes]
        for effects, value in zip(self.main, top, strict=True):
            effects[value] = 0
        self.pairs = []
        for _ in range(5):
            i, j = rng.choice(10, 2, replace=False)
            table = rng.uniform(0, 0.6, (self.sizes[i], self.sizes[j]))
            table[top[i], top[j]] = 0
            self.pairs.append((i, j, table))

    def loss(self, p, best):
        c = [int(p[f"c{i}"][1:]) for i in range(10)]
        loss = sum(effects[v] for effects, v in zip(self.main, c, strict=True))
        loss += sum(table[c[i], c[j]] for i, j, table in self.pairs)
        return float(loss + 3 * (p["x"] - best[0]) ** 2 + 3 * (p.get("y", best[1]) - best[1]) ** 2)


class Runtime(Synthetic):
    """Log-normal run times scored by PAR10. Twelve parameters, of which five matter, and a cliff."""

    cutoff, noise = 300.0, 0.6
    parameters = "".join(f'x{i} "" r (0, 1)\n' for i in range(9)) + "".join(
        f'c{i} "" c (v0, v1, v2, v3)\n' for i in range(3)
    )

    def __init__(self, seed):
        super().__init__(seed)
        self.hardness = self.rng.lognormal(1, 1.2, TUNING_INSTANCES)
        self.effects = self.rng.permutation([0, 0.3, 0.6, 1.2])

    def loss(self, p, best):
        d = np.array([p[f"x{i}"] for i in range(4)]) - best[:4]
        cliff = 3.0 * (d[1] > 0.15)
        return float(2 * abs(d[0]) + (np.array([5, 4, 2]) * d[1:] ** 2).sum() + cliff) + float(
            self.effects[int(p["c0"][1:])]
        )

    def measure(self, params, instance, seed):
        loss = self.loss(params, self.best + self.shift[instance])
        return self.hardness[instance] * math.exp(loss + self.noise * self.draw(params, instance, seed))

    def score(self, params):
        return math.expm1(self.loss(params, self.best))


class Branching(Synthetic):
    """Three methods, each with parameters of its own. The best has the narrowest valley, and noise
    has heavy tails and grows with the loss."""

    parameters = (
        'method "" c (v0, v1, v2)\neffort "" o (e0, e1, e2, e3, e4)\nx "" r (0, 1)\ny "" i,log (1, 1000)\n'
        + "".join(f'{name}{m} "" r (0, 1) | method == "v{m}"\n' for m in range(3) for name in "ab")
    )

    def __init__(self, seed):
        super().__init__(seed)
        self.quality, self.effort = self.rng.permutation(3), self.rng.integers(5)

    def loss(self, p, best):
        m = int(p["method"][1:])
        a, b = p[f"a{m}"] - best[2 * m], p[f"b{m}"] - best[2 * m + 1]
        floor, width = [(0, 0.25), (0.4, 0.45), (0.8, 0.7)][self.quality[m]]
        valley = 1.5 * -math.expm1(-(a**2 + 3 * (b - a) ** 2 / 4) / width**2)
        x, y = p["x"] - best[6 + m], math.log10(p["y"]) / 3 - best[9]
        return float(
            floor + valley + 1.5 * abs(x) + 4 * y**2 + 0.15 * abs(int(p["effort"][1:]) - self.effort)
        )

    def draw(self, params, instance, seed):
        z = super().draw(params, instance, seed)
        return math.sinh(z) * (0.5 + 0.3 * self.loss(params, self.best))


SYNTHETIC = {
    kind.__name__.lower(): kind for kind in (Smooth, Rugged, Narrow, Categorical, Runtime, Branching)
}
