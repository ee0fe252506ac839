"""What every run on a task is measured against: the reference front, the scale and the reference point."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from solverbench_analysis.metrics.catalogue import INDICATORS
from solverbench_analysis.metrics.fronts import indicators
from solverbench_analysis.metrics.fronts.costs import front_and_ends, is_flat, signs
from solverbench_analysis.metrics.fronts.history import FrontHistory
from solverbench_analysis.stats.ties import Floats
from solverbench_analysis.study.task_record import TaskRecord

MARGIN = 0.1  # of the range from ideal to nadir; the reference point lies this far past the nadir


@dataclass(frozen=True)
class ReferenceFront:
    """All in costs. What is not known is NaN, or for the front has no rows."""

    front: Floats
    ideal: Floats
    nadir: Floats
    reference_point: Floats
    unit: Floats  # what each objective is divided by
    zero: Floats  # what is taken off it first

    @classmethod
    def of(cls, task: TaskRecord, normalise: bool) -> Self:
        sign = signs(task.senses)
        front, ideal, nadir = front_and_ends(task)
        # An objective is still flat only if every run has the front's value in it, so its unit changes no score.
        span = np.where(is_flat(ideal, nadir), 1.0, nadir - ideal)
        corner = sign * task.reference_point if task.reference_point else nadir + MARGIN * span
        unit, zero = (span, ideal) if normalise else (np.ones(len(sign)), np.zeros(len(sign)))
        return cls(front, ideal, nadir, corner, unit, zero)

    def scaled(self, costs: Floats) -> Floats:
        return (costs - self.zero) / self.unit

    def measure(
        self, name: str, history: FrontHistory, evaluations: float | None = None, time: float | None = None
    ) -> float:
        """An indicator of the run at that budget. NaN where it has no feasible point."""
        indicator, found = INDICATORS[name], FoundFront(self, history, evaluations, time)
        if indicator.needs == "constraints":
            return indicator.measure(found)
        if not len(found.points) or np.isnan(found.points).any():
            return np.nan
        if indicator.needs == "reference_point" and np.isnan(found.reference_point).any():
            return np.nan
        if indicator.needs == "front" and not len(self.front):
            return np.nan
        return indicator.measure(found)


@dataclass(frozen=True)
class FoundFront:
    """What one run had found on a task at a budget, as an indicator measures it: scaled, and minimised."""

    against: ReferenceFront
    history: FrontHistory
    evaluations: float | None
    time: float | None

    @cached_property
    def points(self) -> Floats:
        return self.against.scaled(self.history.front(self.evaluations, self.time))

    @property
    def reference(self) -> Floats:
        return self.against.scaled(self.against.front)

    @property
    def reference_point(self) -> Floats:
        return self.against.scaled(self.against.reference_point)

    def hypervolume(self) -> float:
        return indicators.hypervolume(self.points, self.reference_point)

    def averaged_hausdorff(self, p: int) -> float:
        return indicators.averaged_hausdorff(self.points, self.reference, p)

    def spacing(self) -> float:
        return indicators.spacing(self.points)

    def igd(self) -> float:
        return indicators.igd(self.points, self.reference)

    def igd_plus(self) -> float:
        return indicators.igd_plus(self.points, self.reference)

    def gd(self) -> float:
        return indicators.gd(self.points, self.reference)

    def epsilon(self) -> float:
        return indicators.epsilon(self.points, self.reference)

    def spread(self) -> float:
        return indicators.spread(self.points, self.reference)
