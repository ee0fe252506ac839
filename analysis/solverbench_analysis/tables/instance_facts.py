"""What is known about each instance, from the table's own columns and from files beside it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from solverbench_analysis.errors import InputError
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.tables.instance_values import match_instances, read_features, read_instance_values
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.spelling import is_blank, is_number
from solverbench_analysis.tables.table import Labels, RawTable
from solverbench_analysis.wording import comma_list

T = TypeVar("T")


def with_facts(
    table: RawTable,
    options: TableOptions,
    protocol: Protocol,
    instance: Labels,
    columns: Sequence[str],
    references: Sequence[str],
) -> tuple[RawTable, Protocol]:
    """The protocol with its best known values, targets and features. A file overrides a column."""
    read_values = partial(read_instance_values, options=options)
    read_best = partial(read_values, column=None if references else options.best_known_column)
    table, best_known = _from_file(table, options.best_known, read_best, instance)
    table, targets = _from_file(table, options.targets, read_values, instance)
    table, features = _from_file(table, options.features, partial(read_features, options=options), instance)
    if options.target is not None:
        targets = dict.fromkeys(instance.names, options.target) | targets
    for column in references:
        best_known = _by_instance(table, column, instance, options.decimal) | best_known
        table = table.noting(f'Best known values from "{column}".')
    for column in columns:
        for name, value in _by_instance(table, column, instance, options.decimal).items():
            features[name] = {**features.get(name, {})}
            features[name].setdefault(column, value)
    if columns:
        table = table.noting(f"Features of the instances from {comma_list(columns)}.")
    optima = _from_format(table, table.optima, instance)
    for name, own in _from_format(table, table.features, instance).items():
        features[name] = {**own, **features.get(name, {})}
    return table, replace(
        protocol,
        best_known={**optima, **best_known, **protocol.best_known},
        targets={**targets, **protocol.targets},
        features={**features, **protocol.features},
    )


def _from_format(table: RawTable, by_run: Mapping[int, T], instance: Labels) -> dict[str, T]:
    """What the format says of each instance whose runs all agree on it."""
    if not by_run:
        return {}
    said: dict[str, list[T | None]] = {}
    for name, run in zip(instance.each(str), table.cells["run"], strict=True):
        said.setdefault(name, []).append(by_run.get(int(run)))
    return {
        name: first
        for name, (first, *others) in said.items()
        if first is not None and all(other == first for other in others)
    }


def _by_instance(table: RawTable, column: str, instance: Labels, decimal: str | None) -> dict[str, Any]:
    """Instance -> its number or class in this column. Blank cells say nothing."""
    labels = table.labels(column)
    filled = ~labels.where(is_blank)
    values = labels.each(str)
    texts = table.texts(column)
    if 2 * sum(map(is_number, texts)) > len(texts):
        values, notation = table.numbers(column, decimal)
        strange = filled & np.isnan(values)
        table.refuse(strange, column, notation.fault(labels[int(strange.argmax())]))
    firsts = pd.Series(values[filled]).groupby(instance.codes[filled]).first()
    differs = filled & (values != firsts.reindex(instance.codes).to_numpy())
    table.refuse(differs, column, '"{}" differs from an earlier row of the same instance')
    return dict(zip((instance.names[code] for code in firsts.index), firsts.tolist(), strict=True))


def _from_file(
    table: RawTable, path: Path | None, read: Callable[[Path], Mapping[str, T]], instance: Labels
) -> tuple[RawTable, dict[str, T]]:
    if path is None:
        return table, {}
    values = read(path)
    try:
        matched = match_instances(instance.names, values)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if not matched:
        raise InputError(
            f"{path}: names {comma_list(values, 3)}, but the table's instances are {comma_list(instance.names, 3)}"
        )
    lacking = [name for name in instance.names if name not in matched]
    return table.noting(
        f"{path.name} says nothing of {comma_list(lacking, 5)}."
    ) if lacking else table, matched
