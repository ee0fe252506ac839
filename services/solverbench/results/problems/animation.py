"""From stored runs on a function problem to an animation of them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_instance import PlannedTask
from solverbench.errors import InputError, argument
from solverbench.results.problems import fronts
from solverbench.results.problems.points import RunFilter, chosen_runs, task_number
from solverbench.store import cells
from solverbench.store.database import Database
from solverbench.store.records import Phase
from solverbench_analysis.figures.animation import AlgorithmFrames, Animation, Frame
from solverbench_analysis.figures.fronts import thinned
from solverbench_analysis.figures.line_styles import COLOURS, palette
from solverbench_analysis.metrics.fronts import history


def load_animation(
    db: Database, campaign_id: int, plan: Plan, run_filter: RunFilter, frames: int | None
) -> Animation:
    """What is not chosen is the first problem, task and seed, and every algorithm."""
    table = chosen_runs(db, campaign_id, plan, run_filter)
    table = table[table["instance"] == table["instance"].iloc[0]]
    table = table[table["seed"] == (seed := table["seed"].min())]
    instance = next(one for one in plan.instances if one.name == table["instance"].iloc[0])
    number = task_number(instance, run_filter.task)
    task = instance.tasks[number]
    if len(table) > len(COLOURS):
        raise InputError(
            argument("algorithms"), f"choose at most {len(COLOURS)} of the {len(table)} algorithms"
        )
    rows = fronts.front_reader(db, plan, table, ("trail", "frame"))(table["run"].tolist())
    rows = rows[rows["task"] == number]
    run_ids = dict(zip(table["algorithm"], table["run"], strict=True))
    for name in run_filter.algorithms:
        if name not in run_ids or not (rows["run"] == run_ids[name]).any():
            raise InputError(
                argument("algorithms"),
                f"{name} has no recorded evaluations on {instance.name} with seed {seed}",
            )
    if rows.empty:
        raise InputError("only a function's evaluations are recorded, and these runs have none to show")
    count = frames or (plan.populations.frames if plan.populations else 40)
    stored = rows[rows["kind"] == "frame"].groupby("run")["evaluations"].min()
    end = rows["evaluations"].max()
    moments = np.unique(
        np.linspace(stored.max() if len(stored) else end / count, end, count).round()
    ).tolist()
    by_algorithm = {
        name: _frames(own, task, moments)
        for name in run_filter.algorithms or run_ids
        if len(own := rows[rows["run"] == run_ids[name]])
    }
    bounds = [one.get("bounds") or (0, len(one.get("values", "01")) - 1) for one in task.variables]
    tested = [setup.name for setup in cells.setups_of(db, campaign_id, Phase.TEST).values()]
    return Animation(
        title=instance.name + f", task {task.name}" * (len(instance.tasks) > 1) + f", seed {seed}",
        algorithms=by_algorithm,
        looks=palette([*plan.report.order, *tested], names=plan.report.names, highlight=list(by_algorithm)),
        moments=moments,
        bounds=np.array(bounds, dtype=float).T,
        reference=np.array(task.front or []).reshape(-1, len(task.senses)),
        optimum=task.optimum,
    )


def _frames(rows: pd.DataFrame, task: PlannedTask, moments: Sequence[float]) -> AlgorithmFrames:
    """The stored populations or, with none, the front of all that had been evaluated."""
    objectives = [f"f{n + 1}" for n in range(len(task.senses))]
    sign = history.signs(task.senses)
    trail = rows.loc[rows["kind"] == "trail", [*history.COLUMNS, *objectives]].to_numpy(float, copy=True)
    trail[:, history.COSTS :] *= sign
    variables = [f"x{n + 1}" for n in range(len(task.variables))]
    frames = [
        Frame(
            count, own[objectives].to_numpy(), (own["violation"] == 0).to_numpy(), own[variables].to_numpy()
        )
        for count, own in rows[rows["kind"] == "frame"].groupby("evaluations")
    ]
    front_history = history.FrontHistory(trail, trail[:0], by_population=False)
    for moment in () if frames else moments:
        front = thinned(sign * front_history.front(moment))
        frames.append(Frame(moment, front, np.ones(len(front), bool)))
    feasible = trail[trail[:, history.VIOLATION] == 0]
    best = sign[0] * np.minimum.accumulate(feasible[:, history.COSTS])
    return AlgorithmFrames(frames, np.column_stack([feasible[:, history.EVALUATIONS], best]))
