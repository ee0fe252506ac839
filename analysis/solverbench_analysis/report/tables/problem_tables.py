"""What a report says of function problems: a row for each task, and what fronts were measured against."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from solverbench_analysis.metrics.builtin.fronts import Indicator
from solverbench_analysis.metrics.fronts.columns import references
from solverbench_analysis.metrics.fronts.names import UNION
from solverbench_analysis.report.tables.table import Entry, Table, whole
from solverbench_analysis.report.view import View, sentences
from solverbench_analysis.scoring.tasks import scored_by_task
from solverbench_analysis.wording import NO_VALUE, distinguishing, listing, significant


def problem_tables(view: View, most_rows: int | None = None) -> Iterator[Table]:
    for table in (_task_table(view, most_rows), _reference_table(view, most_rows)):
        if table and table.rows:
            yield table


def _task_table(view: View, most_rows: int | None) -> Table | None:
    problems, protocol, metric = view.study.problems, view.study.protocol, view.analysis.metric
    if not any(len(tasks) > 1 for tasks in problems.values()):
        return None
    indicator = isinstance(metric, Indicator)
    tasks = [(name, task) for name in view.analysis.instances for task in problems[name]]
    errors = metric.is_error and all(task.optimum is not None for _, task in tasks)
    column, sense = (metric.column if indicator else "objective"), -1 if protocol.sense == "maximize" else 1
    sign = view.sign if indicator or errors else sense
    statistic = {"best": "min" if sign > 0 else "max"}.get(protocol.over_seeds, protocol.over_seeds)
    by_instance = view.runs.groupby("instance", observed=True)
    rows = []
    for instance, task in tasks[:most_rows]:
        runs = by_instance.get_group(instance)
        own = f"{column}[{task.name}]" if len(problems[instance]) > 1 else column
        values = runs[own] if own in runs else pd.Series(np.nan, runs.index)
        values = values.where(~runs["status"].isin(["crash", "invalid"]))
        values = sense * (values - task.optimum) if errors else values
        seeds = (
            values.groupby(runs["algorithm"]).agg([statistic, "std", "count", "size"]).reindex(view.columns)
        )
        rows.append([Entry(instance), Entry(task.name), *_cells(seeds, sign, view.analysis.tolerance)])
    what = (
        view.measure if indicator else "final error from the optimum" if errors else "final objective value"
    )
    caption = sentences(
        f"The {what} on each task; {'lower' if sign > 0 else 'higher'} is better.",
        view.repeats[1] > 1
        and f"Cells give the {protocol.over_seeds} (standard deviation) of {view.repeats_text}.",
        "The best in each row is in bold. These are descriptions: the tests take each problem as a whole.",
    )
    return Table(
        "tasks", "Per task", caption, ["Problem", "Task", *map(view.name, view.columns)], rows, labels=2
    )


def _cells(seeds: pd.DataFrame, sign: int, tolerance: float) -> Iterator[Entry]:
    values, spreads, found, runs = seeds.to_numpy(float).T
    failed = np.nan_to_num(1 - found / runs, nan=1.0)
    costs = np.where((failed == failed.min()) & (found > 0), sign * values, np.inf)
    bold = np.isfinite(costs) & np.isclose(costs, costs.min(), rtol=tolerance, atol=0) & (len(costs) > 1)
    text = distinguishing(values[found > 0].tolist(), values[bold].tolist())
    for value, spread, n, of, best in zip(
        *(a.tolist() for a in (values, spreads, found, runs, bold)), strict=True
    ):
        if not n > 0:
            yield Entry("failed" if of > 0 else NO_VALUE, np.nan, order=sign * np.inf)
        else:
            aside = sentences(
                n > 1 and f"({significant(spread, 2)})", n < of and f"{of - n:.0f}/{of:.0f} failed"
            )
            yield Entry(text(value), value, best, aside)


def _reference_table(view: View, most_rows: int | None) -> Table:
    several = any(len(tasks) > 1 for tasks in view.study.problems.values())
    ends = {"ideal": "Ideal", "nadir": "Nadir"}
    metric = view.analysis.metric
    if isinstance(metric, Indicator) and metric.needs == "reference_point":
        ends["reference_point"] = "Reference point"
    sources = {UNION: "union of all runs", "problem": "the problem's own", None: "none"}
    rows = [
        [
            Entry(one["instance"]),
            *[Entry(one["task"])] * several,
            Entry(sources.get(one["source"], one["source"])),
            whole(one["points"]),
            *(Entry(", ".join(map(significant, one[key])) if one[key] else NO_VALUE) for key in ends),
        ]
        for one in references(view.study.problems, view.study.protocol)[:most_rows]
    ]
    caption = "What the fronts on each problem were measured against. It is the same for every run."
    header = ["Problem", *["Task"] * several, "Reference front", "Points", *ends.values()]
    return Table("references", "Reference fronts", caption, header, rows, labels=1 + several)


def problems_text(view: View) -> str:
    """How the scores came about, for the protocol and the methods paragraph."""
    problems, protocol, metric = view.study.problems, view.study.protocol, view.analysis.metric
    tasks = [(name, task) for name in view.analysis.instances for task in problems.get(name, ())]
    several = any(len(problems[name]) > 1 for name, _ in tasks)
    mean = (
        "score is the mean of its scores on the"
        if scored_by_task(protocol, metric)
        else "value is the mean over its"
    )
    whole_problem = several and (f"A run's {mean} tasks, so that the problem is the unit of the tests.")
    if not tasks or not isinstance(metric, Indicator):
        return sentences(whole_problem, tasks and metric.target_sentence)
    measured = (
        "the front that each run returned"
        if len(returning(view)) == len(view.tested)
        else "each run's last population"
        if protocol.points == "population"
        else "all the points that each run evaluated"
    )
    if metric.needs == "constraints":
        return sentences(f"It is measured on {measured}.", whole_problem)
    made = list(dict.fromkeys(name for name, task in tasks if task.source == UNION))
    return sentences(
        f"It is measured on the feasible, non-dominated part of {measured},",
        "with each objective scaled from its problem's ideal to its nadir."
        if protocol.normalise
        else "in the objectives' own units.",
        made
        and f"For {listing(made, 6, 'more')}, no reference front was given, so it is the non-dominated"
        " union of all runs, and the values depend on which algorithms took part.",
        metric.accuracy_sentence(max(len(task.senses) for _, task in tasks)),
        whole_problem,
    )


def returning(view: View) -> list[str]:
    """The algorithms whose results the harness did not record, and which are taken at their word."""
    provenance = view.study.record
    if provenance is None or not any(instance.problem for instance in provenance.instances):
        return list(view.tested)
    algorithms = {name: provenance.algorithm_of(name) for name in view.tested}
    return [name for name, algorithm in algorithms.items() if not (algorithm and algorithm.python)]
