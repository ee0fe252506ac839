"""COCO's figures, for runs on BBOB and its relatives."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from solverbench_analysis.analysis.runtimes import TARGETS, Runtimes, Suite, target_at
from solverbench_analysis.figures.runtimes import error_curves, ert_scaling, runtime_ecdf
from solverbench_analysis.figures.traces import quantiles
from solverbench_analysis.report.figures.context import FigureContext, ReportFigure
from solverbench_analysis.report.figures.registry import in_report
from solverbench_analysis.report.references import cite
from solverbench_analysis.report.tables.runtime_tables import charge_text, file_name, runs_text, suite_text
from solverbench_analysis.report.view import sentences
from solverbench_analysis.wording import count

SCALING_POWERS = (-1, -8)  # of the targets: one that small budgets reach, and COCO's last
MOST_FUNCTIONS = 30  # on a sheet


@in_report(place=7)
def runtime_distributions(context: FigureContext) -> Iterator[ReportFigure]:
    for suite in context.view.runtimes:
        by_dimension = _by_dimension(suite, context.shown)
        overall = {f"{size}-D, {_functions_text(own)}": own for size, own in by_dimension.items()}
        yield _ecdf(context, suite, "runtime-ecdf", "by dimension", overall)
        for size, own in by_dimension.items():
            groups: dict[str, list[Runtimes]] = {}
            for one in own:
                groups.setdefault(str(one.function.group), []).append(one)
            if len(groups) > 1:
                panels = {f"{group} ({_count_functions(part)})": part for group, part in groups.items()}
                panels[f"all {_functions_text(own)}"] = own
                yield _ecdf(context, suite, f"runtime-ecdf-{size}d", f"by function group in {size}-D", panels)


@in_report(place=8)
def running_time_against_dimension(context: FigureContext) -> Iterator[ReportFigure]:
    view = context.view
    for suite in view.runtimes:
        if len(_by_dimension(suite, context.highlighted)) < 2:
            continue
        drawn = [one for one in suite.runtimes if one.algorithm in context.highlighted]
        for power in SCALING_POWERS:
            for suffix, own in _sheets(drawn):
                points = pd.DataFrame([_ert_point(one, target_at(power)) for one in own])
                if not points["successes"].any():
                    continue
                caption = sentences(
                    f"The expected running time (ERT) to come within 1e{power} of the optimum, in evaluations",
                    f"divided by dimension, for each function{suite_text(suite)}, from {runs_text(own)}.",
                    "Lower is better, and a level line is linear growth.",
                    charge_text(),
                    not points["successes"].all()
                    and "Where no run succeeded, a hollow marker lies in the shaded margin.",
                    context.highlighted_only_note,
                )
                name = file_name(view, suite, f"ert-scaling-1e{power}{suffix}")
                title = f"ERT against dimension, to 1e{power}"
                yield ReportFigure(name, title, caption, ert_scaling(points, context.looks))


@in_report(place=68)
def errors_by_budget(context: FigureContext) -> Iterator[ReportFigure]:
    view = context.view
    for suite in view.runtimes:
        for size, drawn in _by_dimension(suite, context.highlighted).items():
            for suffix, own in _sheets(drawn):
                bands = pd.concat([_error_band(one, suite) for one in own], ignore_index=True)
                caption = sentences(
                    f"The best value so far less the optimum, on each function{suite_text(suite)} in {size}-D:",
                    f"the median of {runs_text(own)}, in a band between the quartiles. Lower is better.",
                    "Errors below 1e-8 are drawn at that line. A run with no valid result counts as the worst.",
                    context.highlighted_only_note,
                )
                plot = error_curves(bands, TARGETS[-1], context.looks)
                name = file_name(view, suite, f"error-{size}d{suffix}")
                yield ReportFigure(name, f"Distance from the optimum in {size}-D", caption, plot)


def _ecdf(
    context: FigureContext, suite: Suite, name: str, split: str, panels: dict[str, list[Runtimes]]
) -> ReportFigure:
    curves = []
    for title, runtimes in panels.items():
        for algorithm in context.shown:
            own = [one for one in runtimes if one.algorithm == algorithm]
            lengths = np.concatenate([one.lengths / one.function.dimension for one in own])
            curve = {"budget": suite.budgets, "share": np.mean([one.solved for one in own], axis=0)}
            labels = {"panel": title, "algorithm": algorithm}
            curves.append(pd.DataFrame({**labels, **curve, "run_length": np.median(lengths)}))
    caption = sentences(
        f"The distribution of runtimes{suite_text(suite)} {split}: the share of pairs of a function and a target",
        f"that a budget solves {cite('hansen2021')}. The {len(TARGETS)} targets lie from 100 to 1e-8 above the",
        f"optimum, and a function has {runs_text([one for own in panels.values() for one in own])}.",
        "Higher is better. A run that misses a target is followed by others on that function, drawn at random,",
        "until one reaches it. Past the cross, a curve rests mostly on these simulated restarts.",
        context.grey_note,
    )
    plot = runtime_ecdf(pd.concat(curves, ignore_index=True), context.looks)
    return ReportFigure(file_name(context.view, suite, name), f"Runtimes {split}", caption, plot)


def _ert_point(one: Runtimes, target: int) -> dict[str, object]:
    size = one.function.dimension
    return {
        "function": one.function.name,
        "algorithm": one.algorithm,
        "dimension": size,
        "ert": one.ert[target] / size if one.successes[target] else np.nan,
        "successes": one.successes[target],
        "runs": len(one.lengths),
    }


def _error_band(one: Runtimes, suite: Suite) -> pd.DataFrame:
    band = quantiles(np.maximum(one.errors, TARGETS[-1]), (0.25, 0.5, 0.75))
    better, median, worse = np.where(np.isfinite(band), band, np.nan)
    budgets = suite.budgets[: len(median)]
    columns = {"budget": budgets, "median": median, "better_quartile": better, "worse_quartile": worse}
    table = pd.DataFrame({"function": one.function.name, "algorithm": one.algorithm, **columns})
    return table[budgets >= 1 / one.function.dimension]


def _by_dimension(suite: Suite, algorithms: Sequence[str]) -> dict[int, list[Runtimes]]:
    found: dict[int, list[Runtimes]] = {}
    for one in suite.runtimes:
        if one.algorithm in algorithms:
            found.setdefault(one.function.dimension, []).append(one)
    return dict(sorted(found.items()))


def _sheets(runtimes: list[Runtimes]) -> Iterator[tuple[str, list[Runtimes]]]:
    """What each sheet adds to the figure's name, and what it shows."""
    names = list(dict.fromkeys(one.function.name for one in runtimes))
    for number, start in enumerate(range(0, len(names), MOST_FUNCTIONS), 1):
        shown = names[start : start + MOST_FUNCTIONS]
        yield f"-{number}" * (number > 1), [one for one in runtimes if one.function.name in shown]


def _count_functions(runtimes: list[Runtimes]) -> int:
    return len({one.function for one in runtimes})


def _functions_text(runtimes: list[Runtimes]) -> str:
    return count(_count_functions(runtimes), "function")
