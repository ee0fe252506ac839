"""Turning one task's evaluations into rows of the run's record."""

import math
import struct
from collections.abc import Sequence

import numpy as np

from solverbench_worker.problems.journal import Journal
from solverbench_worker.problems.populations import Populations
from solverbench_worker.problems.variables import Floats
from solverbench_worker.records import evaluation_log


class Recorder:
    def __init__(self, journal: Journal, task: int, objectives: int, populations: Populations | None) -> None:
        self.points, self.feasible = 0, 0  # of those that were evaluated in full
        self.best = math.inf  # the least feasible cost of a task with one objective
        self._journal, self._task, self._populations = journal, task, populations
        self._width = evaluation_log.COSTS + objectives
        self._single = objectives == 1
        self._row = struct.Struct(f"{self._width}d")
        self._head = evaluation_log.head(evaluation_log.TRAIL, task, self._width, self._row.size)

    def feasible_at(self, clock: int) -> float:
        """The FEASIBLE column. Over the clock it gives the share of feasible points, whatever they cost."""
        return self.feasible * clock / self.points

    def add(
        self, points: Floats, costs: Floats, violation: Floats, clocks: Floats, time: float | Floats
    ) -> None:
        feasible = violation == 0
        so_far = self.feasible + feasible.cumsum()
        numbers = np.arange(self.points + 1, self.points + len(points) + 1)
        rows = np.empty((len(points), self._width))
        rows[:, evaluation_log.EVALUATIONS] = clocks
        rows[:, evaluation_log.TIME] = time
        rows[:, evaluation_log.FEASIBLE] = so_far * clocks / numbers
        rows[:, evaluation_log.VIOLATION] = violation
        rows[:, evaluation_log.COSTS :] = costs
        self.points, self.feasible = self.points + len(points), int(so_far[-1])
        self._journal.add(evaluation_log.TRAIL, self._task, rows)
        if self._populations:
            self._populations.evaluated(rows, points)
        if self._single:
            values = np.where(feasible, costs[:, 0], np.inf)
            if values[best := values.argmin()] < self.best:
                self._improve(rows[best].tobytes(), points[best], float(values[best]))

    def add_one(
        self, point: Floats, costs: Sequence[float], violation: float, clock: int, time: float
    ) -> None:
        """As `add`. Many algorithms evaluate point by point, where NumPy's calls would cost more than the point."""
        self.points += 1
        self.feasible += not violation
        row = self._row.pack(clock, time, self.feasible * clock / self.points, violation, *costs)
        self._journal.write(self._head + row)
        if self._populations:
            self._populations.evaluated_one(row, point)
        if self._single and not violation and costs[0] < self.best:
            self._improve(row, point, costs[0])

    def _improve(self, row: bytes, point: Floats, cost: float) -> None:
        self.best, data = cost, row + point.tobytes()
        head = evaluation_log.head(evaluation_log.BEST, self._task, len(data) // 8, len(data))
        self._journal.write(head + data)

    def add_counts(self, counts: evaluation_log.Counts) -> None:
        self._journal.write(counts.to_block(self._task).to_bytes())
