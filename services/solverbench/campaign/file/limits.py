"""From the [limits] table to each instance's own limits."""

import math
from collections.abc import Mapping
from typing import Any

from solverbench.campaign.file import quantities, spec
from solverbench.campaign.file.formulas import Formula
from solverbench.campaign.planned_instance import Instance, PlannedLimits
from solverbench.errors import InputError
from solverbench_analysis.wording import suggestion

UNITS: dict[str, Mapping[str, float]] = {
    "time": quantities.SECONDS,
    "cpu_time": quantities.SECONDS,
    "evaluations": {},
    "memory": quantities.BYTES,
}
# What each must be: at least this much, and in words.
LEAST = {
    "time": (0.001, "a time of 0.001 s or more"),
    "cpu_time": (0.001, "a time of 0.001 s or more"),
    "evaluations": (1, "1 or more"),
    "memory": (spec.LEAST_MEMORY, 'a size of 1 MB or more; give a unit, as in "2MB * n"'),
}


def with_limits(
    table: spec.LimitsSection, instances: tuple[Instance, ...]
) -> tuple[PlannedLimits, tuple[Instance, ...]]:
    """The largest of each limit, and the instances with those in which they differ."""
    given: dict[str, Any] = table.model_dump()
    formulas = {key: text for key, text in given.items() if isinstance(text, str)}
    if not formulas:
        return PlannedLimits(**given), instances
    values = {key: _values(key, text, instances) for key, text in formulas.items()}
    largest: dict[str, Any] = {key: max(each, default=None) for key, each in values.items()}
    varied = [key for key, each in values.items() if len(set(each)) > 1]
    if varied:
        instances = tuple(
            instance.model_copy(update={"limits": {key: values[key][index] for key in varied}})
            for index, instance in enumerate(instances)
        )
    return PlannedLimits(
        **(given | largest), formulas={key: formulas[key] for key in varied} or None
    ), instances


def _values(key: str, text: str, instances: tuple[Instance, ...]) -> list[float]:
    formula, place = Formula(text, UNITS[key]), f"limits.{key}: {quantities.shown(text)}"
    known = {name for instance in instances for name in instance.all_features}
    if instances and (unknown := formula.names - known):
        way_out = suggestion(min(unknown), known) if known else "name a table of them in instances.features"
        if formula.names == {text.strip()} and key != "evaluations":
            place += f" is not a {'size' if key == 'memory' else 'duration'}, and"
        raise InputError(f'{place} uses "{min(unknown)}", which is no feature of the instances; {way_out}')
    values = []
    for instance in instances:
        try:
            values.append(_usable(key, formula.value(instance.all_features)))
        except KeyError as error:
            raise InputError(
                f'{place} needs the feature "{error.args[0]}", and instances.features has none for {instance.name}'
            ) from None
        except ValueError as error:
            raise InputError(f"{place} gives no limit for {instance.name}: {error}") from None
    return values


def _usable(key: str, value: float) -> float:
    value = float(
        f"{value:.12g}"
    )  # or 0.07 * 100 would be 7.000000000000001, and 0.29 * 100 round down to 28
    least, wanted = LEAST[key]
    if not least <= value < 2**62:
        raise ValueError(f"{value:g} is {'too large' if value > least else f'not {wanted}'}")
    return math.floor(value) if key in ("evaluations", "memory") else value
