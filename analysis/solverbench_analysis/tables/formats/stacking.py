"""Columns grouped by algorithm -> one row for each run."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.table import RawTable

_HEADINGS = (
    re.compile(r"(?P<name>.+?)[\W_]+(?P<measure>[^\W_]+(?: ?[(\[].*)?)"),
    re.compile(r"(?P<measure>[^\W_]+)[\W_]+(?P<name>.+)"),
)


def stack(
    table: RawTable, keys: Mapping[int, str], groups: Mapping[str, Sequence[int]], header: Sequence[str]
) -> RawTable:
    """`keys` and `groups` give positions: of the columns that all algorithms share, and of each one's own."""
    blocks = []
    for algorithm, positions in groups.items():
        block = {name: table.cells.iloc[:, position] for position, name in keys.items()}
        block |= {header[position]: table.cells.iloc[:, position] for position in positions}
        blocks.append(pd.DataFrame({"algorithm": algorithm, **block}))
    return replace(table, cells=pd.concat(blocks).sort_index(kind="stable"))


def by_prefix(table: RawTable) -> RawTable | None:
    """The long form of columns like ils_cost, ils_time, sa_cost, sa_time; or cost_ils, time_ils."""
    columns = table.columns
    for pattern in _HEADINGS:
        groups: dict[str, list[int]] = {}
        header = list(columns)
        for position, column in enumerate(columns):
            parts = pattern.fullmatch(column)
            if parts and vocabulary.is_statistic(parts["measure"]):
                groups.setdefault(parts["name"], []).append(position)
                header[position] = parts["measure"]
        if twins := [name for name in groups if name in columns and table.holds_numbers(name)]:
            raise InputError(
                f'{table.source}: "{columns[groups[twins[0]][0]]}" seems to describe "{twins[0]}", and not '
                "to be an algorithm; list the columns to compare with --only"
            )
        if sum(len(positions) > 1 for positions in groups.values()) > 1:
            shared = vocabulary.named(columns, vocabulary.BEST_KNOWN + vocabulary.CUTOFF + vocabulary.FEATURE)
            groups = {name: group for name, group in groups.items() if columns[group[0]] not in shared}
            grouped = {position for positions in groups.values() for position in positions}
            keys = {at: column for at, column in enumerate(columns) if at not in grouped}
            return stack(table, keys, groups, header).noting("Each heading names an algorithm and a measure.")
    return None
