"""What can be declared as the metric, and whether a protocol says enough to compute it.

This module stays light: a campaign file is checked against it before any run. The formulas are in
`measures`, under the same names.
"""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

from solverbench_analysis.errors import InputError
from solverbench_analysis.metrics.fronts.names import INDICATORS, column_of
from solverbench_analysis.protocol import Direction, Protocol

# Before a column's name, for one that a built-in measure would hide: "reported.gap" is a solver's own gap.
REPORTED = "reported."
# A measure named so counts the work of a search. Stopped early, it has done less work, not needed less.
_EFFORT = re.compile(
    r"(.*[\W_])?(nodes|expansions|evaluations|iterations|decisions|propagations|backtracks)", re.IGNORECASE
)


@dataclass(frozen=True)
class Metric:
    name: str
    label: str  # for a sentence: "A is better than B on ..."
    unit: str = ""
    direction: Direction = "minimize"
    column: str = "objective"  # of the run table
    formula: str = "value"  # a key of measures.FORMULAS
    builtin: bool = True
    # The score already charges for a failed run, so the share of failures does not rank instances too.
    penalised: bool = False
    is_time: bool = False  # the score is the time or effort to succeed
    relative: bool = False  # the score depends on the other runs on the instance
    needs_sense: bool = False
    needs_best_known: bool = False
    needs_trajectories: bool = False
    limit: Literal["time", "evaluations"] | None = None  # the budget that the formula needs
    budget: float | None = None  # its size, or the smaller one asked for

    @property
    def requires(self) -> tuple[str, ...]:
        """The values that each run must report."""
        return () if self.column in ("wall_time", "cpu_time", "peak_memory") else (self.column,)

    @property
    def counts_effort(self) -> bool:
        return not self.builtin and self.direction == "minimize" and bool(_EFFORT.fullmatch(self.label))

    @property
    def sign(self) -> float:
        """Turns a score into a cost."""
        return 1.0 if self.direction == "minimize" else -1.0

    @property
    def axis_label(self) -> str:
        return (
            self.label[0].upper() * self.builtin
            + self.label[self.builtin :]
            + f" ({self.unit})" * bool(self.unit)
        )


def _derived(name: str, label: str, unit: str = "") -> Metric:
    return Metric(name, label, unit, formula=name, needs_sense=True)


def _relative(name: str, label: str, unit: str = "") -> Metric:
    return replace(_derived(name, label, unit), relative=True)


def _timed(name: str, label: str, column: str = "wall_time", formula: str = "par") -> Metric:
    return Metric(
        name, label, "s", column=column, formula=formula, penalised=True, is_time=True, limit="time"
    )


def _anytime(name: str, label: str, unit: str, limit: Literal["time", "evaluations"], formula: str) -> Metric:
    return replace(
        _derived(name, label, unit),
        formula=formula,
        limit=limit,
        penalised=True,
        is_time=formula != "primal_integral",
        needs_best_known=True,
        needs_trajectories=True,
    )


BUILTIN: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        Metric("objective", "objective value", needs_sense=True),
        replace(_derived("gap", "gap to the best known", "%"), needs_best_known=True),
        replace(_derived("absolute_gap", "error from the best known"), needs_best_known=True),
        replace(_relative("zemel", "Zemel's invariant error"), needs_best_known=True),
        _relative("virtual_best", "gap to the virtual best", "%"),
        _relative("standard_score", "standard score"),
        _relative("rank", "rank"),
        replace(_relative("wins", "share of wins", "%"), direction="maximize"),
        _timed("time", "time"),
        _timed("cpu_time", "CPU time", "cpu_time"),
        _timed("reported_time", "reported time", "reported_time"),
        _timed("sgm", "shifted geometric mean of time", formula="sgm"),
        Metric("solved", "share solved", "%", "maximize", "wall_time", "solved", penalised=True),
        Metric("peak_memory", "peak memory", "bytes", column="peak_memory"),
        _anytime("primal_integral", "primal integral", "s", "time", "primal_integral"),
        _anytime("time_to_target", "time to target", "s", "time", "to_target"),
        _anytime("evaluations_to_target", "evaluations to target", "evaluations", "evaluations", "to_target"),
        _anytime("ert", "expected running time", "evaluations", "evaluations", "ert"),
        _anytime("ert_time", "expected running time", "s", "time", "ert"),
    )
}


def penalty(protocol: Protocol) -> float:
    """The k of PAR-k, which a metric named like "par2" sets itself."""
    named = re.fullmatch(r"par(\d+)", protocol.metric)
    return float(named[1]) if named else protocol.par


def resolve(protocol: Protocol, columns: Collection[str] | None = None) -> Metric:
    """The protocol's metric. An InputError names the campaign file's key.

    With the `columns` of a finished table, a time needs no cutoff as long as no run failed, and a column
    named like a built-in measure is taken as it stands when the measure cannot be computed.
    """
    _check_settings(protocol)
    metric = _look_up(protocol, columns)
    metric = replace(metric, direction=_direction(metric, protocol))
    metric = _with_budget(metric, protocol, finished=columns is not None)
    if metric.formula == "to_target" or metric.formula == "ert":
        metric = replace(metric, needs_best_known=not protocol.targets)
    if metric.formula in ("par", "to_target") and metric.budget is not None:
        par = f"PAR{penalty(protocol):g}"
        metric = replace(metric, label=f"{par} {metric.label}")
    return metric


def _look_up(protocol: Protocol, columns: Collection[str] | None) -> Metric:
    name = protocol.metric
    timed = name == "wall_time" or re.fullmatch(r"par\d+", name)
    metric = BUILTIN.get("time" if timed else name)
    if metric is not None:
        metric = replace(metric, name=name, column=protocol.column or metric.column)
        if columns is None or metric.column in columns or name not in columns:
            return metric
        if metric.formula == "par":
            return replace(metric, column=name)
    if (indicator := INDICATORS.get(name)) and protocol.direction in (None, indicator.direction):
        return Metric(
            name,
            indicator.label,
            direction=indicator.direction,
            column=protocol.column or column_of(protocol),
        )
    label = name.removeprefix(REPORTED)
    column = protocol.column or (name if columns is not None and name in columns else label)
    return Metric(name, label, column=column, builtin=False)


def _direction(metric: Metric, protocol: Protocol) -> Direction:
    declared = protocol.direction
    if not metric.builtin:
        if declared is None:
            raise InputError(
                f'analysis.direction: "{metric.name}" is not a built-in metric ({", ".join(BUILTIN)}), '
                'so say which way is better: "minimize" or "maximize"'
            )
        return declared
    own: Direction | None = metric.direction
    if metric.name == "objective":
        own = protocol.sense or declared
    if own is None or (metric.needs_sense and metric.name != "objective" and protocol.sense is None):
        raise InputError(
            f'objective: the metric "{metric.name}" needs the problem\'s sense; '
            'write objective = "minimize" or "maximize"'
        )
    if declared not in (None, own):
        raise InputError(
            f'analysis.direction: "{declared}" contradicts the metric "{metric.name}", '
            f"which is to {own}; leave it out"
        )
    return own


def _with_budget(metric: Metric, protocol: Protocol, finished: bool) -> Metric:
    smaller = {"time": protocol.at_time, "evaluations": protocol.at_evaluations}
    limits = {"time": protocol.cutoff, "evaluations": protocol.evaluations}
    kind = "time" if metric.formula == "solved" else metric.limit
    indicator = metric.builtin and metric.name in INDICATORS
    for key, at in smaller.items():
        if at is None:
            continue
        if at > (limits[key] or math.inf):
            raise InputError(f"analysis.at_{key}: {at:g} is beyond the limit of {limits[key]:g}")
        if kind not in (None, key) or (kind is None and not metric.needs_sense and not indicator):
            raise InputError(f'analysis.at_{key}: the metric "{metric.name}" has no value at such a budget')
        label = f"{metric.label} at {at:g} s" if key == "time" else f"{metric.label} at {at:,} evaluations"
        metric = replace(metric, label=label, needs_trajectories=metric.needs_sense)
    if kind is None:
        return metric
    budget = smaller[kind] or limits[kind]
    if budget is None and metric.limit and not (finished and not metric.needs_trajectories):
        raise InputError(f'limits.{kind}: the metric "{metric.name}" needs this limit to score a failed run')
    return replace(metric, budget=budget)


def _check_settings(protocol: Protocol) -> None:
    for key, value, allowed in (
        ("analysis.direction", protocol.direction, (None, "minimize", "maximize")),
        ("objective", protocol.sense, (None, "minimize", "maximize")),
        ("analysis.over_seeds", protocol.over_seeds, ("mean", "median", "best")),
        ("analysis.alternative", protocol.alternative, ("two-sided", "better", "worse")),
        ("analysis.mode", protocol.mode, ("confirmatory", "exploratory")),
    ):
        if value not in allowed:
            raise InputError(f'{key}: "{value}" is not one of {", ".join(filter(None, allowed))}')
    for key, number in (
        ("analysis.relevant", protocol.relevant),
        ("analysis.shift", protocol.shift),
        ("analysis.at_time", protocol.at_time),
        ("analysis.at_evaluations", protocol.at_evaluations),
        ("limits.time", protocol.cutoff),
        ("limits.evaluations", protocol.evaluations),
    ):
        if number is not None and not 0 < number < math.inf:
            raise InputError(f"{key}: {number} must be a positive number")
    if not 0 < protocol.alpha < 0.5:
        raise InputError(f"analysis.alpha: {protocol.alpha} must lie between 0 and 0.5, like 0.05")
    if not 0 <= protocol.tolerance < 1:
        raise InputError(f"analysis.tolerance: {protocol.tolerance} must be at least 0 and below 1")
    if not 1 <= penalty(protocol) < math.inf:
        raise InputError(f"analysis.par: {penalty(protocol):g} would reward a failure; it must be 1 or more")
    if protocol.at_time is not None and protocol.at_evaluations is not None:
        raise InputError("analysis.at_time: give either this or at_evaluations")
    if protocol.alternative != "two-sided" and protocol.control is None:
        raise InputError(f'analysis.alternative: "{protocol.alternative}" is said of a control; name one')
    if protocol.control in protocol.quoted:
        raise InputError(f'analysis.control: "{protocol.control}" is quoted, so it cannot be tested')
    if protocol.over_seeds != "mean" and protocol.metric in ("ert", "ert_time"):
        raise InputError(
            "analysis.over_seeds: the expected running time pools the seeds itself; leave it out"
        )
