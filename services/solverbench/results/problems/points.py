"""Choosing runs of a campaign on function problems, and the points that they found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import moocore
import pandas as pd

from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_instance import Instance, PlannedTask
from solverbench.errors import InputError, argument
from solverbench.results.problems import fronts
from solverbench.results.run_table import scoring_table
from solverbench.store import cells, runs
from solverbench.store.database import Database
from solverbench.store.records import Phase
from solverbench_analysis.metrics.fronts.columns import standing
from solverbench_analysis.metrics.fronts.costs import signs
from solverbench_analysis.wording import suggestion


@dataclass(frozen=True)
class RunFilter:
    """None or empty: any."""

    problem: str | None = None
    algorithms: Sequence[str] = ()
    seed: int | None = None
    task: str | None = None


def chosen_runs(db: Database, campaign_id: int, plan: Plan, run_filter: RunFilter) -> pd.DataFrame:
    """Test runs whose points count, by problem, algorithm and seed."""
    if not plan.has_tasks:
        raise InputError(f"{plan.name} has no function problems and no fronts")
    setups = cells.setups_of(db, campaign_id, Phase.TEST)
    rows = [
        row for batch in runs.table(db, campaign_id) for row in batch if row.setup_id in setups and row.used
    ]
    table = scoring_table(plan, setups, rows)
    problems, seeds = plan.protocol().instances, [str(seed) for seed in plan.seeds]
    for option, column, wanted, known in (
        ("problem", "instance", [run_filter.problem] * (run_filter.problem is not None), problems),
        ("algorithms", "algorithm", run_filter.algorithms, [setup.name for setup in setups.values()]),
        ("seed", "seed", [str(run_filter.seed)] * (run_filter.seed is not None), seeds),
    ):
        for name in wanted:
            if name not in known:
                raise InputError(
                    argument(option), f'"{name}" is not in the test grid; {suggestion(str(name), known)}'
                )
        table = table[table[column].astype(str).isin(wanted)] if wanted else table
    table = standing(table)
    if table.empty:
        raise InputError(
            "no run that matches has finished with a result; `solverbench logs` shows how runs ended"
        )
    place = table["instance"].map({name: number for number, name in enumerate(problems)})
    return table.assign(place=place).sort_values(["place", "algorithm", "seed"])


def task_number(instance: Instance, name: str | None) -> int:
    names = [task.name for task in instance.tasks]
    if name is not None and name not in names:
        raise InputError(
            argument("task"), f'"{name}" is not a task of {instance.name}; {suggestion(name, names)}'
        )
    return 0 if name is None else names.index(name)


def tables(
    db: Database, campaign_id: int, plan: Plan, run_filter: RunFilter, frames: bool
) -> Iterator[pd.DataFrame]:
    """For each run and task: its best point or its front, or else its stored populations."""
    table = chosen_runs(db, campaign_id, plan, run_filter)
    if frames and plan.populations is None:
        raise InputError(
            argument("populations"), f"{plan.name} stored none; add a [populations] table and run it again"
        )
    load = fronts.front_reader(db, plan, table, ["frame"] if frames else ["trail", "population", "best"])
    instances = {one.name: one for one in plan.instances if one.name in set(table["instance"])}
    wanted = {name: task_number(one, run_filter.task) for name, one in instances.items()}
    tasks = [task for instance in instances.values() for task in instance.tasks]
    with_points = [task for task in tasks if frames or len(task.senses) == 1]
    objectives = [f"f{n + 1}" for n in range(max(len(task.senses) for task in tasks))]
    variables = [f"x{n + 1}" for n in range(max((len(task.variables) for task in with_points), default=0))]
    columns = ["algorithm", "instance", "seed", "task", "evaluations", "violation", *objectives, *variables]
    for run in table[["run", "algorithm", "instance", "seed"]].itertuples(index=False):
        for number, rows in load([run.run]).groupby("task"):
            if run_filter.task is None or number == wanted[run.instance]:
                task = instances[run.instance].tasks[number]
                rows = rows if frames else _result(rows, task, plan.analysis.points == "population")
                names = {
                    "algorithm": run.algorithm,
                    "instance": run.instance,
                    "seed": run.seed,
                    "task": task.name,
                }
                rows = rows.assign(**names).reindex(columns=columns).astype({"evaluations": "Int64"})
                yield _decoded(rows, task)


def _decoded(rows: pd.DataFrame, task: PlannedTask) -> pd.DataFrame:
    """The variables as the problem saw them. A choice is stored as its index."""
    for number, variable in enumerate(task.variables, start=1):
        if (column := f"x{number}") in rows and variable["type"] != "float":
            values = variable.get("values")
            decoded = [None if pd.isna(x) else values[int(x)] if values else int(x) for x in rows[column]]
            rows[column] = pd.Series(decoded, index=rows.index, dtype=object)
    return rows


def _result(rows: pd.DataFrame, task: PlannedTask, by_population: bool) -> pd.DataFrame:
    kinds = set(rows["kind"])
    kind = "best" if "best" in kinds else "trail" if "trail" in kinds and not by_population else "population"
    rows = rows[rows["kind"] == kind]
    if kind == "population":
        rows = rows[~(rows["evaluations"] < rows["evaluations"].max())]
    rows = rows[rows["violation"] == 0]
    if len(rows) < 2 or len(task.senses) == 1:
        return rows
    costs = signs(task.senses) * rows[[f"f{n + 1}" for n in range(len(task.senses))]].to_numpy()
    return rows[moocore.is_nondominated(costs)].sort_values("f1")
