"""What can be declared as the metric, and whether a protocol says enough to compute it.

This module stays light: a campaign file is checked against it before any run.
"""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from solverbench_analysis.errors import InputError
from solverbench_analysis.metrics.builtin import effort, fronts, quality
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.protocol import Direction, Protocol

# Before a column's name, for one that a built-in metric would hide: "reported.gap" is a solver's own gap.
REPORTED = "reported."


# The catalogue, in two parts: a table of results is enough for the first, and the second needs each run's points.
BUILTIN: dict[str, Metric] = {metric.name: metric for metric in (*quality.METRICS, *effort.METRICS)}
INDICATORS: dict[str, fronts.Indicator] = {metric.name: metric for metric in fronts.METRICS}


def indicator_named(text: str) -> str | None:
    """From a name as papers write it, such as "IGD+" or "HV"."""
    bare = "".join(filter(str.isalnum, text.lower().replace("+", "plus")))
    for name, indicator in INDICATORS.items():
        if bare and bare in (name.replace("_", ""), indicator.abbreviation):
            return name
    return None


def indicator_column(protocol: Protocol) -> str:
    """An indicator's column of the run table. One that holds a smaller budget's values says so."""
    if protocol.at_evaluations:
        return f"{protocol.metric}_at_{protocol.at_evaluations}"
    return f"{protocol.metric}_at_{protocol.at_time:g}s" if protocol.at_time else protocol.metric


def is_builtin(name: str) -> bool:
    return name in BUILTIN or _is_wall_time(name)


def _is_wall_time(name: str) -> bool:
    return name == "wall_time" or bool(re.fullmatch(r"par\d+", name))


def reads_cpu_time(name: str) -> bool:
    """Whether the cutoff and the caps of this metric are on the CPU's clock."""
    return name in BUILTIN and BUILTIN[name].column == "cpu_time"


def how_to_declare(metric: Metric, section: str = "analysis") -> str:
    """The question that a stopped run raises under a metric that does not answer it."""
    return (
        f'If "{metric.label}" holds whenever a run is stopped, as the quality of a solution does, write '
        f"{section}.anytime = true (for a table, --anytime). If it counts work that was cut short, write false "
        "(--no-anytime), and such runs fail."
    )


def scales_refusal(metric: Metric) -> str:
    """Why a metric that `mixes_scales` will not do on a multitask problem, and the ways out."""
    if isinstance(metric, fronts.Indicator):
        instead = 'Use "feasible_rate"' if metric.needs == "constraints" else "Leave normalise on"
    else:
        instead = (
            'Use "rank", "wins", "standard_score" or "zemel" at the full budget, which score each task apart'
        )
    return (
        f'"{metric.name}" averages values over a problem\'s tasks, so the task with the largest would decide. '
        f"{instead}; or, if the tasks are on one scale, write analysis.common_scale = true (--common-scale)."
    )


def penalty(protocol: Protocol) -> float:
    """The k of PAR-k, which a metric named like "par2" sets itself."""
    named = re.fullmatch(r"par(\d+)", protocol.metric)
    return float(named[1]) if named else protocol.par


def resolve(protocol: Protocol, columns: Collection[str] | None = None) -> Metric:
    """The protocol's metric. An InputError names the campaign file's key.

    With the `columns` of a finished table, a time needs no cutoff as long as no run failed, and a column
    named like a built-in metric is taken as it stands when the metric cannot be computed.
    """
    _check_settings(protocol)
    metric = _look_up(protocol, columns)
    metric = replace(metric, direction=_direction(metric, protocol))
    metric = _with_budget(metric, protocol, finished=columns is not None)
    metric = replace(metric, par=penalty(protocol), shift=protocol.shift, over_seeds=protocol.over_seeds)
    if protocol.anytime is not None:
        if metric.penalised:
            raise InputError(
                f'analysis.anytime: "{metric.name}" has its own rule for a stopped run; leave it out'
            )
        metric = replace(metric, stopped_runs_fail=not protocol.anytime)
    if metric.uses_targets:
        metric = replace(metric, needs_best_known=not protocol.targets)
    if metric.charges_par and metric.budget is not None:
        metric = replace(metric, label=f"PAR{metric.par:g} {metric.label}")
    return metric


def _look_up(protocol: Protocol, columns: Collection[str] | None) -> Metric:
    name = protocol.metric
    metric = BUILTIN.get("time" if _is_wall_time(name) else name)
    if metric is not None:
        metric = replace(metric, name=name, column=protocol.column or metric.column)
        if columns is None or metric.column in columns or name not in columns:
            return metric
        if metric.is_run_time:
            return replace(metric, column=name)
    if (indicator := INDICATORS.get(name)) and protocol.direction in (None, indicator.direction):
        return replace(indicator, column=protocol.column or indicator_column(protocol))
    label = name.removeprefix(REPORTED)
    column = protocol.column or (name if columns is not None and name in columns else label)
    return Metric(name, label, column=column, builtin=False, stopped_runs_fail=None)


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
    if metric.is_objective:
        own = protocol.sense or declared
    if own is None or (metric.needs_sense and not metric.is_objective and protocol.sense is None):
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
    own: dict[str, Mapping[str, float]] = {
        "time": protocol.cutoffs,
        "evaluations": protocol.evaluation_limits,
    }
    kind = metric.limit
    indicator = isinstance(metric, fronts.Indicator)
    for key, at in smaller.items():
        if at is None:
            continue
        if at > (limits[key] or math.inf):
            raise InputError(f"analysis.at_{key}: {at:g} is beyond the limit of {limits[key]:g}")
        if short := [name for name, limit in own[key].items() if at > limit]:
            name = min(short, key=own[key].__getitem__)
            raise InputError(f"analysis.at_{key}: {at:g} is beyond the limit of {own[key][name]:g} on {name}")
        if kind not in (None, key) or (kind is None and not metric.needs_sense and not indicator):
            raise InputError(f'analysis.at_{key}: the metric "{metric.name}" has no value at such a budget')
        label = f"{metric.label} at {at:g} s" if key == "time" else f"{metric.label} at {at:,} evaluations"
        metric = replace(metric, label=label, needs_trajectories=metric.needs_sense)
    if kind is None:
        return metric
    budget = smaller[kind] or limits[kind]
    if budget is None and metric.needs_limit and not (finished and not metric.needs_trajectories):
        raise InputError(f'limits.{kind}: the metric "{metric.name}" needs this limit to score a failed run')
    return replace(metric, budget=budget, budgets={} if smaller[kind] else own[kind])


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
        ("limits.time", min(protocol.cutoffs.values(), default=None)),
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
    known = BUILTIN.get(protocol.metric)
    if known and known.always_pools_seeds and protocol.over_seeds != "mean":
        raise InputError(f"analysis.over_seeds: the {known.label} pools the seeds itself; leave it out")
