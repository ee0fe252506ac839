"""From stored runs to the fronts that the analysis measures."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_instance import Instance
from solverbench.results.problems.optima import with_best_points
from solverbench.store import runs
from solverbench.store.database import Database
from solverbench_analysis.metrics.fronts.columns import with_indicator, with_unions
from solverbench_analysis.metrics.fronts.costs import signs
from solverbench_analysis.metrics.fronts.history import COLUMNS
from solverbench_analysis.study.study import Fronts, Study
from solverbench_analysis.study.task_record import TaskRecord
from solverbench_worker.reading.returned_front import blocks_of
from solverbench_worker.records import evaluation_log
from solverbench_worker.records.execution import Execution

Executions = Database | Mapping[int, Execution]  # where runs are found by id: a store, or memory
KINDS = {
    evaluation_log.TRAIL: "trail",
    evaluation_log.POPULATION: "population",
    evaluation_log.FRAME: "frame",
    evaluation_log.BEST: "best",
}


def front_reader(
    db: Executions, plan: Plan, table: pd.DataFrame, kinds: Sequence[str] = ("trail", "population")
) -> Fronts:
    """For the runs of this run table. Frames and best points also have the columns x1, x2 and so on."""
    by_name = {instance.name: instance for instance in plan.instances}
    ran = table.dropna(subset="run")
    instances = dict(zip(ran["run"].tolist(), map(by_name.__getitem__, ran["instance"]), strict=True))
    empty = pd.DataFrame(columns=["run", "task", "kind", *COLUMNS], dtype=float)
    empty = empty.astype({"run": "int64", "task": "int64", "kind": str})

    def read(run_ids: Sequence[int]) -> pd.DataFrame:
        parts = [part for run in map(int, run_ids) for part in _parts(db, run, instances[run], kinds)]
        return pd.concat(parts or [empty], ignore_index=True)

    return read


def _parts(db: Executions, run: int, instance: Instance, kinds: Sequence[str]) -> list[pd.DataFrame]:
    execution = runs.execution(db, run) if isinstance(db, Database) else db[run]
    if execution is None:
        return []
    if not execution.python and instance.is_plain:
        return []  # its solution is a point, in the program's own format
    parts = []
    for block in blocks_of(execution, [task.shape for task in instance.tasks]):
        if KINDS.get(block.kind) in kinds:
            sign = signs(instance.tasks[block.task].senses)
            rows = np.frombuffer(block.data).reshape(-1, block.width).copy()
            rows[:, evaluation_log.COSTS : evaluation_log.COSTS + len(sign)] *= sign
            names = [*COLUMNS, *(f"f{n + 1}" for n in range(len(sign)))]
            part = pd.DataFrame(
                rows, columns=[*names, *(f"x{n + 1}" for n in range(block.width - len(names)))]
            )
            keys = pd.DataFrame({"run": run, "task": block.task, "kind": KINDS[block.kind]}, index=part.index)
            parts.append(pd.concat([keys, part], axis=1))
    return parts


def problems_of(plan: Plan) -> Mapping[str, list[TaskRecord]]:
    return {instance.name: [task.to_record() for task in instance.tasks] for instance in plan.instances}


def scored(db: Executions, plan: Plan, table: pd.DataFrame) -> pd.DataFrame:
    """A race's runs with their indicator. Each value depends on its own run alone."""
    if not plan.has_tasks:
        return table
    seen = set(table["instance"])
    problems = {
        one.name: [task.to_record() for task in one.tasks] for one in plan.instances if one.name in seen
    }
    return with_indicator(table, problems, plan.protocol(), front_reader(db, plan, table))


def measured(db: Database, plan: Plan, study: Study) -> Study:
    """The study with its problems, their reference fronts and the indicator's columns."""
    if not plan.has_tasks:
        return study
    load = front_reader(db, plan, study.runs)
    problems = with_unions(study.runs, problems_of(plan), study.protocol, load)
    problems = with_best_points(plan, study.runs, problems, front_reader(db, plan, study.runs, ["best"]))
    table = with_indicator(study.runs, problems, study.protocol, load)
    return replace(study, runs=table, problems=problems, fronts=load)
