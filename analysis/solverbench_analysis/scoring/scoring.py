"""A grid of runs scored by the metric, in the forms that the rest of the analysis reads."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from solverbench_analysis.metrics import outcomes
from solverbench_analysis.metrics.formulas import Batch
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.metrics.run_ranks import Duels
from solverbench_analysis.metrics.seeds import Seeds
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.scoring.grid import Grid
from solverbench_analysis.scoring.scores import Scores
from solverbench_analysis.scoring.standings import Standings
from solverbench_analysis.scoring.tasks import is_multitask, score_by_task, scored_by_task
from solverbench_analysis.stats.ties import Floats, size, tolerances
from solverbench_analysis.study.study import Study


@dataclass(frozen=True)
class ScoresByCell:
    """The `RunScores` of a grid, each with its cell and tolerance, so that any selection can give standings."""

    cell: NDArray[np.intp]
    score: Floats  # NaN where there is none
    failed: NDArray[np.bool_]
    origin: Floats  # see `RunScores`
    tolerance: Floats
    spent: Floats  # see `RunScores`

    def take(self, rows: NDArray[np.intp]) -> Self:
        return type(self)(**{name: values[rows] for name, values in vars(self).items()})

    def mean(self, values: ArrayLike, shape: tuple[int, ...]) -> Floats:
        """By instance and algorithm; NaN where there is no run."""
        counts = np.bincount(self.cell, minlength=math.prod(shape))
        totals = np.bincount(self.cell, values, len(counts))
        return (totals / np.where(counts > 0, counts, np.nan)).reshape(shape)

    def standings(self, shape: tuple[int, ...], protocol: Protocol, metric: Metric) -> Standings:
        seeds = Seeds(self.score, self.failed, self.cell, math.prod(shape), self.spent)
        matrix = metric.collapse(seeds).reshape(shape)
        failed = self.mean(self.failed, shape)
        # A mean carries the rounding errors of its terms, which may be far larger than it is.
        behind = self.origin + size(self.score) * (protocol.over_seeds == "mean")
        tolerance = np.zeros(matrix.size)
        np.maximum.at(tolerance, self.cell, self.tolerance * ~np.isnan(self.score))
        return Standings(
            cost=np.where(np.isnan(matrix), np.inf, metric.sign * matrix),
            failed=np.isnan(matrix).astype(float) if metric.penalised else np.nan_to_num(failed, nan=1.0),
            scale=np.fmax(size(matrix), self.mean(behind, shape)),
            hopeless=failed == 1,
            tolerance=tolerance.reshape(shape),
        )


@dataclass(frozen=True)
class ScoredGrid:
    """Everything here covers the whole grid, in its order."""

    grid: Grid
    scores: Scores
    standings: Standings
    duels: Duels
    by_cell: ScoresByCell

    def scores_of(self, algorithms: list[str]) -> Scores:
        """The scores on the complete instances."""
        grid, whole = self.grid, self.scores
        kept = grid.complete[grid.cell // len(grid.algorithms)]
        tables = (
            table.loc[grid.complete, algorithms] for table in (whole.matrix, whole.failed, whole.counts)
        )
        return Scores(whole.runs[kept], *tables)

    def columns(self, *algorithms: str) -> NDArray[np.intp]:
        return self.grid.algorithms.get_indexer(algorithms)

    def a12(self) -> Floats:
        """Entry [a, b]: the chance that a run of a beats one of b, averaged over the complete instances."""
        grid = self.grid
        instance, algorithm = np.divmod(grid.cell, len(grid.algorithms))
        weight = grid.complete[instance] / grid.counts.ravel()[grid.cell] / grid.complete.sum()
        chances = np.full((len(grid.algorithms),) * 2, np.nan)
        for b in np.flatnonzero(grid.tested):
            wins = np.where(weight > 0, self.duels.wins_against(algorithm == b), 0.0)
            chances[:, b] = np.bincount(algorithm, wins * weight, len(grid.algorithms))
        return chances


def score(study: Study, metric: Metric, grid: Grid) -> ScoredGrid:
    protocol, shape = study.protocol, grid.counts.shape
    by_task = scored_by_task(protocol, metric) and is_multitask(study, metric)
    if by_task:
        run_scores = score_by_task(study, grid.runs, metric)
    else:
        run_scores = metric.score(Batch(grid.runs, protocol, metric, study.trajectories))
    value = np.where(np.isfinite(run_scores.score), run_scores.score, np.nan)
    tolerance = np.full(len(value), protocol.tolerance)
    if not metric.penalised and not by_task:
        tolerance = tolerances(outcomes.column(grid.runs, metric.column), protocol.tolerance)
    spent = value if run_scores.spent is None else run_scores.spent
    by_cell = ScoresByCell(
        grid.cell, value, run_scores.failed, np.zeros_like(value) + run_scores.origin, tolerance, spent
    )
    standings = by_cell.standings(shape, protocol, metric)

    def frame(values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, grid.instances.rename("instance"), grid.algorithms.rename("algorithm"))

    matrix = np.where(np.isinf(standings.cost), np.nan, metric.sign * standings.cost)
    tables = map(frame, (matrix, by_cell.mean(run_scores.failed, shape), grid.counts))
    cost = np.where(np.isnan(value), np.inf, metric.sign * value)
    return ScoredGrid(
        grid,
        Scores(grid.runs.assign(score=value, failed=run_scores.failed), *tables),
        standings,
        Duels.of(grid.cell // shape[1], cost, tolerance * (size(value) + by_cell.origin)),
        by_cell,
    )
