"""The metric behind a measure that is described beside the declared one. Light, like the catalogue."""

from collections.abc import Collection
from dataclasses import replace

from solverbench_analysis.errors import InputError
from solverbench_analysis.metrics import catalogue
from solverbench_analysis.metrics.builtin.fronts import Indicator
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.protocol import Protocol


def measure_protocol(name: str, declared: Protocol) -> Protocol:
    """What was declared of the metric alone, such as a smaller budget, does not carry over to another measure."""
    if name == declared.metric:
        return replace(declared, over_seeds="mean")
    return replace(
        declared,
        metric=name,
        column=None,
        direction=None,
        anytime=None,
        at_time=None,
        at_evaluations=None,
        over_seeds="mean",
        par=catalogue.penalty(declared),
    )


def resolve_measure(protocol: Protocol, declared: Metric, columns: Collection[str] | None = None) -> Metric:
    """Where reaching a limit is no failure under the declared metric, time and memory are what a run had used."""
    name = protocol.metric
    if name == declared.name:
        return catalogue.resolve(protocol, columns)
    if name in catalogue.INDICATORS:
        raise InputError(f'"{name}" is computed only where it is the metric')
    if not catalogue.is_builtin(name):
        return catalogue.resolve(replace(protocol, direction="minimize", anytime=True), columns)
    stopping_is_usual = declared.needs_sense or isinstance(declared, Indicator)
    stopping_is_usual |= not declared.penalised and declared.stopped_runs_fail is False
    own = catalogue.BUILTIN.get("time" if name == "wall_time" else name)
    if stopping_is_usual and own and (own.is_run_time or own.stopped_runs_fail):
        return Metric(name, own.label, own.unit, column=own.column, shift=protocol.shift)
    return catalogue.resolve(protocol, columns)
