"""What every run on a task is measured against: the reference front, the scale and the reference point."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from solverbench_analysis.metrics.fronts import indicators
from solverbench_analysis.metrics.fronts.history import FrontHistory, signs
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
        front = sign * np.array(task.front or [], dtype=float).reshape(-1, len(sign))

        def given(point: list[float] | None, otherwise: Floats) -> Floats:
            return sign * np.array(point, dtype=float) if point else otherwise

        unknown = np.full(len(sign), np.nan)
        ideal = given(task.ideal, front.min(axis=0) if len(front) else unknown)
        nadir = given(task.nadir, front.max(axis=0) if len(front) else unknown)
        # Where the whole front has one value of an objective, its range is only a rounding error.
        flat = nadir - ideal <= 1e-12 * np.fmax(abs(ideal), abs(nadir))
        span = np.where(flat, 1.0, nadir - ideal)
        corner = given(task.reference_point, nadir + MARGIN * span)
        unit, zero = (span, ideal) if normalise else (np.ones(len(sign)), np.zeros(len(sign)))
        return cls(front, ideal, nadir, corner, unit, zero)

    def scaled(self, costs: Floats) -> Floats:
        return (costs - self.zero) / self.unit

    def measure(
        self, name: str, course: FrontHistory, evaluations: float | None = None, time: float | None = None
    ) -> float:
        """An indicator of the run at that budget. NaN where it has no feasible point."""
        if name == "feasible_rate":
            return course.feasible_rate(evaluations, time)
        if name == "constraint_violation":
            return course.least_violation(evaluations, time)
        points, front = self.scaled(course.front(evaluations, time)), self.scaled(self.front)
        if not len(points) or np.isnan(points).any():
            return np.nan
        if name == "hypervolume":
            corner = self.scaled(self.reference_point)
            return np.nan if np.isnan(corner).any() else indicators.hypervolume(points, corner)
        if name == "spacing":
            return indicators.spacing(points)
        if not len(front):
            return np.nan
        if name == "averaged_hausdorff_2":
            return indicators.averaged_hausdorff(points, front, p=2)
        return getattr(indicators, name)(points, front)
