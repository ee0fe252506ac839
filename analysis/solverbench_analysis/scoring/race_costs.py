"""The cost of each run, as a race compares it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from solverbench_analysis.errors import InputError
from solverbench_analysis.metrics import outcomes
from solverbench_analysis.metrics.catalogue import how_to_declare, resolve
from solverbench_analysis.metrics.formulas import Batch
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.scoring.assertions import Assertions
from solverbench_analysis.scoring.contradictions import without_empty_answers
from solverbench_analysis.scoring.tasks import scored_by_task, task_columns
from solverbench_analysis.stats import ties
from solverbench_analysis.stats.ties import Floats
from solverbench_analysis.study.statuses import BROKEN
from solverbench_analysis.study.study import Trajectories


def run_costs(runs: pd.DataFrame, protocol: Protocol, trajectories: Trajectories | None = None) -> pd.Series:
    """One cost for each run, to be minimised, that depends on no other run: what a race compares.

    A failed run is NaN, or PAR-k under a time metric, where a `capped` run costs its measured time.
    Infinity is a cost that the solver itself reported. A relative metric gives the underlying value.
    """
    metric = resolve(protocol, runs.columns)
    cost = metric.race_costs(Batch(runs, protocol, metric, trajectories))
    return pd.Series(np.where(cost == -np.inf, np.nan, cost), index=runs.index, name="cost")


@dataclass(frozen=True, eq=False)
class RaceRuns:
    """Runs with all that a race needs to set each against the others of its block. Arrays follow the table."""

    cost: Floats  # see `run_costs`
    slack: Floats  # a cost this close to another is tied with it, as in the analysis
    broken: np.ndarray  # it crashed, gave no result or was invalid
    assertions: Assertions
    cost_if_wrong: Floats
    checked: bool  # a validator checks the solutions
    tasks: dict[
        str, Floats
    ]  # the cost on each task, where tasks are compared one by one; NaN for no such task
    tolerance: float

    @classmethod
    def of(
        cls,
        runs: pd.DataFrame,
        protocol: Protocol,
        trajectories: Trajectories | None = None,
        section: str = "analysis",
    ) -> "RaceRuns":
        """`section` is the part of the campaign file that names the metric."""
        metric = resolve(protocol, runs.columns)
        said = Assertions.of(runs, protocol, metric)
        runs = without_empty_answers(runs, said, metric)
        batch = Batch(runs, protocol, metric, trajectories)
        if (undeclared := batch.undeclared()).any():
            run = runs.iloc[int(undeclared.argmax())]
            raise InputError(
                f"{section}.anytime: a limit stopped {run['algorithm']} on {run['instance']}, and the race cannot "
                f"go on until you say whether its value counts. {how_to_declare(metric, section)}"
            )
        cost = run_costs(runs, protocol, trajectories).to_numpy()
        origin = 0.0 if metric.relative else np.nan_to_num(metric.score(batch).origin)
        tolerance = (
            protocol.tolerance if metric.penalised else ties.tolerances(batch.column(), protocol.tolerance)
        )
        sign = -1 if protocol.sense == "maximize" else 1
        columns = task_columns(runs, metric) if scored_by_task(protocol, metric) else {}
        bounds = metric.bounds(runs["instance"])
        return cls(
            cost=cost,
            slack=tolerance * (ties.size(cost) + origin),
            broken=outcomes.has_status(runs, *BROKEN),
            assertions=said,
            cost_if_wrong=np.full(len(runs), metric.sign * bounds.worst if bounds else np.nan),
            checked="validated" in runs,
            tasks={task: sign * outcomes.column(runs, name) for task, name in columns.items()},
            tolerance=protocol.tolerance,
        )
