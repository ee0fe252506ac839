"""Figures of what happened during the runs, from a bounded sample of their trajectories."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from solverbench_analysis import figures
from solverbench_analysis.figures.traces import RUN, first_hits
from solverbench_analysis.metrics.formulas import Batch
from solverbench_analysis.metrics.outcomes import has_status
from solverbench_analysis.protocol import Direction
from solverbench_analysis.report.figures.context import (
    MOST_PANELS,
    FigureContext,
    ReportFigure,
    at_even_steps,
)
from solverbench_analysis.report.figures.registry import in_report
from solverbench_analysis.report.references import cite
from solverbench_analysis.report.tables.problem_tables import returning
from solverbench_analysis.report.view import sentences
from solverbench_analysis.scoring.tasks import is_multitask
from solverbench_analysis.study.statuses import STOPPED

MOST_RUNS = 4_000
MOST_REPORTS = 1_000_000  # no further instance is read after these
BATCH = 500
FEWEST_FOR_TARGETS = 5  # seeds
TOLERANCE = 0.01
REPORT = ["run", "time", "evaluations", "objective"]


class Traces(NamedTuple):
    table: pd.DataFrame  # as `figures.traces` describes it
    counted: bool  # the budget is evaluations, not time

    @property
    def label(self) -> str:
        return "evaluations" if self.counted else "time (s)"


def _read(context: FigureContext, instances: list[str], algorithms: list[str]) -> pd.DataFrame:
    """The reports on whole instances; on fewer than were asked for, if there are too many."""
    view, read = context.view, context.view.study.trajectories
    assert read is not None
    each = view.repeats[1] * len(algorithms)
    runs = context.runs_on(instances, algorithms).dropna(subset="run")
    # A stride, so that the sample stays spread if long trajectories cut it short.
    queue = [name for start in range(7) for name in instances[start::7]]
    parts: list[pd.DataFrame] = []
    step = max(1, BATCH // each)
    for start in range(0, len(queue), step):
        own = runs[runs["instance"].isin(queue[start : start + step])]
        trusted = own[has_status(own, "ok", *STOPPED)]
        ids = [int(run) for run in trusted["run"].unique()]
        batches = [read(ids[i : i + BATCH]).reindex(columns=REPORT) for i in range(0, len(ids), BATCH)]
        # A run that only returned its result reported it at its end.
        ends = trusted.reindex(columns=["run", "wall_time", "evaluations", "objective"]).set_axis(
            REPORT, axis=1
        )
        reported = {run for batch in batches for run in batch["run"].unique()}
        reports = pd.concat([*batches, ends[~ends["run"].isin(reported)].drop_duplicates("run")])
        parts.append(
            own[[*RUN, "run"]].astype({"run": float}).merge(reports.astype(float), on="run", how="left")
        )
        if sum(map(len, parts)) > MOST_REPORTS:
            break
    place = {name: i for i, name in enumerate(instances)}
    return pd.concat(parts, ignore_index=True).sort_values(
        "instance", key=lambda n: n.map(place), kind="stable"
    )


def read_traces(context: FigureContext, instances: list[str], algorithms: list[str]) -> Traces | None:
    """None when no run reported more than its result, or when reports are means over tasks of unlike scales."""
    view, protocol = context.view, context.view.study.protocol
    if view.study.trajectories is None or "run" not in view.runs or protocol.sense is None:
        return None
    if not protocol.common_scale and is_multitask(view.study, view.analysis.metric):
        return None
    reports = _read(context, instances, algorithms)
    known = reports.dropna(subset="objective")
    if not known.duplicated(RUN).any():
        return None
    counted = bool(protocol.evaluations or protocol.at_evaluations) and known["evaluations"].notna().all()
    traces = reports[RUN].assign(
        budget=reports["evaluations" if counted else "time"], value=reports["objective"]
    )
    # A run keeps its last value to the end: one that stops early is not cut off early.
    end = max(traces["budget"].max(), (protocol.evaluations or 0) if counted else 0)
    if not counted and "wall_time" in view.runs:
        end = max(end, min(view.runs["wall_time"].max(), protocol.cutoff or float("inf")))
    traces = pd.concat([traces.dropna(subset="budget"), traces[RUN].drop_duplicates().assign(budget=end)])
    return Traces(traces.reset_index(drop=True), bool(counted))


@in_report(place=70)
def on_the_way(context: FigureContext) -> Iterator[ReportFigure]:
    view, protocol = context.view, context.view.study.protocol
    sample = context.spread_of_instances(max(1, MOST_RUNS // (view.repeats[1] * len(context.highlighted))))
    if (found := read_traces(context, sample, context.highlighted)) is None:
        return
    assert protocol.sense is not None
    traces, counted, xlabel = found.table, found.counted, found.label
    instances = list(traces["instance"].unique())
    few = at_even_steps(list(traces.dropna(subset="value")["instance"].unique()), MOST_PANELS)
    yield from _convergence(context, traces, few, xlabel)
    if len(instances) > 1 and len(context.highlighted) > 1:
        sizes = {i: protocol.features.get(i, {}).get("dimension") for i in instances}
        dimensions = {i: d for i, d in sizes.items() if isinstance(d, int | float)}
        caption = sentences(
            f"The share of runs, on {context.instances_text(len(instances))}, that have come",
            f"{1 - TOLERANCE:.0%} of the way from the worst first value on the instance to the best value",
            f"of any run drawn {cite('more2009')}.",
            "Higher is better; bars in the margin show the share that never does.",
            context.highlighted_only_note,
        )
        plot = figures.data_profile(
            traces,
            tolerance=TOLERANCE,
            direction=protocol.sense,
            dimensions=dimensions if counted and len(dimensions) == len(instances) else None,
            label=xlabel,
            looks=context.looks,
        )
        yield ReportFigure("data-profile", "Data profile", caption, plot)
    if view.repeats[1] >= FEWEST_FOR_TARGETS and not view.analysis.metric.is_time:
        costs = traces[traces["instance"].isin(few)]
        sign = 1 if protocol.sense == "minimize" else -1
        costs = costs.assign(value=sign * costs["value"])
        if all(name in protocol.targets for name in few):
            declared = pd.Series(dict(protocol.targets))
            targets, goal = sign * declared + protocol.tolerance * declared.abs(), "the declared target"
        else:
            finals = costs.groupby(RUN, dropna=False)["value"].min()
            targets, goal = finals.groupby("instance").median(), "the median final value of all runs drawn"
        yield _time_to_target(context, first_hits(costs, targets), f"has reached {goal}", xlabel)


def on_the_metrics_scale(
    context: FigureContext, traces: pd.DataFrame
) -> tuple[pd.DataFrame, str, Direction, bool]:
    """The traces, their label and direction, and whether they are gaps, which instances have in common."""
    protocol, metric = context.view.study.protocol, context.view.analysis.metric
    assert protocol.sense is not None
    curve = metric.curve(Batch(traces, protocol, metric), traces["value"].to_numpy(float))
    if curve is None:
        return traces, "best objective so far", protocol.sense, False
    return traces.assign(value=curve.values), curve.label, "minimize", metric.percent_of_best_known


def _convergence(
    context: FigureContext, traces: pd.DataFrame, few: list[str], xlabel: str
) -> Iterator[ReportFigure]:
    view = context.view
    traces, ylabel, direction, gaps = on_the_metrics_scale(context, traces)
    options: dict[str, Any] = {"direction": direction, "xlabel": xlabel, "looks": context.looks}
    bands = (
        view.repeats[1] > 1 and f"Lines are medians over {view.repeats_text}, and bands span the quartiles."
    )
    rest = sentences(
        "Lower is better." if options["direction"] == "minimize" else "Higher is better.",
        bands,
        returning(view) and "Values are as the algorithms reported them.",
        "A curve is drawn where most runs have a value, which one that crashed or was invalid never has.",
        context.highlighted_only_note,
    )
    instances = traces["instance"].nunique()
    if gaps and instances > 1:
        about = (
            f"The {ylabel} against {xlabel}, with curves averaged over {context.instances_text(instances)}."
        )
        plot = figures.convergence(traces, overall=True, ylabel=f"mean {ylabel}", **options)
        caption = sentences(about, rest, context.no_curve_note(plot, averaged=True))
        yield ReportFigure("convergence", "Convergence", caption, plot)
    caption = f"The {ylabel} against {xlabel}, on {context.panels_text(len(few))}. {rest}"
    plot = figures.convergence(traces[traces["instance"].isin(few)], ylabel=ylabel, **options)
    yield ReportFigure(
        "convergence-per-instance",
        "Convergence on single instances",
        sentences(caption, context.no_curve_note(plot)),
        plot,
    )


@in_report(place=90)
def run_times(context: FigureContext) -> Iterator[ReportFigure]:
    view = context.view
    if not view.analysis.metric.is_time or view.repeats[1] < FEWEST_FOR_TARGETS:
        return
    runs = context.runs_on(context.panel_instances, context.highlighted)
    limit = view.analysis.metric.budget_of(runs["instance"])
    spent = runs["value"].where(runs["value"].notna(), runs["value"].max() if limit is None else limit)
    hits = runs.assign(budget=spent, reached=~runs["failed"])
    yield _time_to_target(context, hits, "has succeeded", view.analysis.metric.run_label)


def _time_to_target(context: FigureContext, hits: pd.DataFrame, goal: str, label: str) -> ReportFigure:
    caption = sentences(
        f"The chance that a run {goal}, by {label}, from {context.view.repeats_text} on",
        f"{context.panels_text(hits['instance'].nunique())}. Higher is better.",
        f"Steps are Kaplan-Meier estimates {cite('kaplan1958')};"
        " runs that miss the target are cut off at the stroke.",
        "Thin curves are shifted exponentials,"
        " fitted by maximum likelihood where three or more runs succeed.",
        context.highlighted_only_note,
    )
    plot = figures.time_to_target(hits, label=label, looks=context.looks)
    return ReportFigure("time-to-target", "Time to target", caption, plot)
