"""What one run did on one task, and the points that it had after any part of its budget."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from solverbench_analysis.metrics.fronts.costs import non_dominated, signs
from solverbench_analysis.stats.ties import Floats
from solverbench_analysis.study.study import Fronts
from solverbench_analysis.study.task_record import TaskRecord

COLUMNS = ("evaluations", "time", "feasible", "violation")  # of a row, before its costs
EVALUATIONS, TIME, FEASIBLE, VIOLATION, COSTS = range(5)
RUNS_AT_ONCE = 50


@dataclass(frozen=True)
class FrontHistory:
    trail: Floats  # evaluations that were the best of their time; none where a program returned its front
    populations: Floats
    by_population: bool  # measure what the algorithm held, not all that it evaluated

    @property
    def _uses_trail(self) -> bool:
        return len(self.trail) > 0 and not self.by_population

    def rows(self, evaluations: float | None = None, time: float | None = None) -> Floats:
        rows = self.trail if self._uses_trail else self.populations
        for column, most in ((EVALUATIONS, evaluations), (TIME, time)):
            rows = rows if most is None else rows[rows[:, column] <= most]
        if self._uses_trail or not len(rows):
            return rows
        return rows[~(rows[:, EVALUATIONS] < rows[-1, EVALUATIONS])]

    def front(self, evaluations: float | None = None, time: float | None = None) -> Floats:
        """The costs of the feasible points that no other dominates."""
        rows = self.rows(evaluations, time)
        if np.isnan(rows[:, VIOLATION]).any():  # a population with a point that was never evaluated
            rows = rows[:0]
        return non_dominated(rows[rows[:, VIOLATION] == 0, COSTS:])

    def feasible_rate(self, evaluations: float | None = None, time: float | None = None) -> float:
        rows = self.rows(evaluations, time)
        if not len(rows):
            return np.nan
        if self._uses_trail:
            return float(rows[-1, FEASIBLE] / rows[-1, EVALUATIONS])
        return float(np.mean(rows[:, VIOLATION] == 0))

    def least_violation(self, evaluations: float | None = None, time: float | None = None) -> float:
        rows = self.rows(evaluations, time)
        return float(rows[:, VIOLATION].min()) if len(rows) else np.nan


def histories(
    load: Fronts, run_ids: Iterable[int], tasks: Sequence[TaskRecord], by_population: bool
) -> Iterator[tuple[int, list[FrontHistory]]]:
    """Each of these runs on one instance, with a history for each task."""
    ids = list(dict.fromkeys(map(int, run_ids)))
    for start in range(0, len(ids), RUNS_AT_ONCE):
        table = load(batch := ids[start : start + RUNS_AT_ONCE])
        places = table.groupby(["run", "task", "kind"], observed=True).indices
        arrays = [_array(table, len(task.senses)) for task in tasks]
        for run in batch:
            found = []
            for number, array in enumerate(arrays):
                trail, held = (array[places.get((run, number, kind), [])] for kind in ("trail", "population"))
                for rows in (trail, held):
                    rows[:, COSTS:] *= signs(tasks[number].senses)
                found.append(FrontHistory(trail, held, by_population))
            yield run, found


def _array(table: pd.DataFrame, objectives: int) -> Floats:
    return table.reindex(columns=[*COLUMNS, *(f"f{n + 1}" for n in range(objectives))]).to_numpy(float)
