"""Differences between a race's costs, in terms that a reader knows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from solverbench_analysis.metrics.catalogue import resolve
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.scoring.tasks import scored_by_task
from solverbench_analysis.stats.ties import Floats


class Estimate(NamedTuple):
    """A number with its interval. Each is NaN where there is none."""

    value: float
    low: float
    high: float


NO_ESTIMATE = Estimate(np.nan, np.nan, np.nan)


@dataclass(frozen=True)
class Units:
    """Costs of one sign are compared by ratio, so that instances of any size count alike. Others by difference."""

    label: str  # of what the race compared
    unit: str  # of a change in it
    sign: float = 1.0  # its value times this is the cost
    cost_sign: float = 0.0  # of every cost, where they are compared by ratio

    @classmethod
    def of(cls, protocol: Protocol, costs: Floats, multitask: bool = False) -> "Units":
        """`protocol` names the race's metric. A failed run's cost is NaN."""
        metric = resolve(protocol)
        if multitask and scored_by_task(protocol, metric):
            return cls("rank over the tasks", "share of the field")
        label, unit, sign = metric.label, metric.unit, metric.sign
        if metric.relative:  # a race compares the underlying value
            label, unit, sign = "objective", "", -1.0 if protocol.sense == "maximize" else 1.0
        if unit == "%":
            return cls(label, "percentage points", sign)
        signs = np.unique(np.sign(costs[np.isfinite(costs)]))
        if len(signs) == 1 and signs[0]:
            return cls(label, "%", sign, float(signs[0]))
        return cls(label, unit, sign)

    def additive(self, costs: Floats) -> Floats:
        """The costs on the scale on which changes add up. Lower is better."""
        return self.cost_sign * np.log(np.abs(costs)) if self.cost_sign else costs

    def change(self, difference: Floats) -> Floats:
        """What a difference on that scale does to the metric."""
        if not self.cost_sign:
            return self.sign * difference
        growth = np.expm1(np.minimum(self.cost_sign * difference, 700))
        return self.sign * self.cost_sign * 100 * growth

    def estimate(self, difference: Estimate) -> Estimate:
        value, *ends = (self.change(np.array(difference)) + 0.0).tolist()
        return Estimate(value, min(ends), max(ends))

    @property
    def better(self) -> str:
        return "lower is better" if self.sign > 0 else "higher is better"

    @property
    def in_brackets(self) -> str:
        """The unit, to follow a heading."""
        return f" ({self.unit})" if self.unit else ""

    @property
    def axis_label(self) -> str:
        return f"change in {self.label}{self.in_brackets}; {self.better}"
