"""A table whose header names algorithms, instances or runs -> one row for each run."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.blocks import ABSENT, filled_across
from solverbench_analysis.tables.layout import HEADER, PREFIX, SUFFIX, in_header, is_place
from solverbench_analysis.tables.measure import built_in
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.spelling import leading_number, names_in
from solverbench_analysis.tables.table import RawTable
from solverbench_analysis.wording import comma_list

# Between two words, outside brackets, and not before a unit.
_JOINT = re.compile(r"(?<=[^ _.:/-])[ _.:/-]+(?=[^ _.:/(\[-])(?![^(\[]*[)\]])")


def result_columns(table: RawTable, options: TableOptions) -> list[str]:
    """The columns that the layout gives no other part."""
    own = [column for column in table.columns if not is_place(column)]
    reference = None if options.best_known else options.best_known_column
    named = [*options.labels, *options.feature, *options.ignore, options.status or "", reference or ""]
    taken = names_in([name for name in named if not is_place(name)], own)
    standard = vocabulary.named(own, vocabulary.STANDARD)
    taken += [column for column in standard if not names_in(options.only, [column])]
    return [column for column in own if column not in taken]


def header_levels(table: RawTable, columns: Sequence[str], split: bool) -> dict[str, list[str]]:
    """Place in the header -> what it says of each column."""
    if split:
        return dict(zip((PREFIX, SUFFIX), map(list, zip(*_split(columns), strict=True)), strict=True))
    if not table.levels:
        return {HEADER: list(columns)}
    rows = zip(*filled_across([table.levels[column] for column in columns]), strict=True)
    return {f"{HEADER}{number}": list(row) for number, row in enumerate(rows, 1) if any(row)}


def _split(headings: Sequence[str]) -> list[tuple[str, str]]:
    """Each heading in two, at the joint that leaves the fewest combinations: my_ils|cost, but ils|cpu_time."""

    def at(joint: int) -> list[tuple[str, str]]:
        halves = []
        for heading in headings:
            joints = list(_JOINT.finditer(heading))
            found = joints[max(-len(joints), min(joint, len(joints) - 1))] if joints else None
            halves.append((heading[: found.start()], heading[found.end() :]) if found else (heading, ""))
        # Beside "time ILS", a plain "ILS" is a suffix too.
        suffixes = {suffix for _, suffix in halves}
        return [
            ("", prefix) if not suffix and prefix in suffixes else (prefix, suffix)
            for prefix, suffix in halves
        ]

    def combinations(halves: list[tuple[str, str]]) -> tuple[bool, int]:
        prefixes, suffixes = (len(set(half)) for half in zip(*halves, strict=True))
        return min(prefixes, suffixes) < 2, prefixes * suffixes

    return min(map(at, (-1, 0, -2, 1)), key=combinations)


def with_leading_numbers(table: RawTable, columns: Sequence[str]) -> RawTable:
    texts = [column for column in columns if not table.is_parsed(column)]
    changed = {column: table.cells[column].map(leading_number).astype(object) for column in texts}
    return replace(table, cells=table.cells.assign(**changed))


def filled_down(table: RawTable, columns: Sequence[str]) -> RawTable:
    changed = {}
    for column in columns:
        labels = table.labels(column)
        changed[column] = pd.Series(labels.each(lambda name: name or None), dtype=object).ffill().to_numpy()
    return replace(table, cells=table.cells.assign(**changed))


def take_turns(table: RawTable, results: Sequence[str], statuses: Sequence[str]) -> bool:
    """Whether each column of results has its own status beside it, as in A, res1, B, res2."""
    kinds = [column in statuses for column in table.shown if column in results or column in statuses]
    return len(statuses) == len(results) > 1 and all(one != other for one, other in pairwise(kinds))


def lengthened(table: RawTable, options: TableOptions) -> RawTable:
    """Row by row, so that the table's order is kept. Header rows with no other part name the measures."""
    places = [
        name for name in (*options.algorithm, *options.instance, *options.seed_column) if in_header(name)
    ]
    if not places:
        return table
    columns = result_columns(table, options)
    if not columns:
        raise InputError(f"{table.source}: no column is left to hold results, of {comma_list(table.shown)}")
    levels = header_levels(table, columns, split=bool({PREFIX, SUFFIX} & set(places)))
    levels = {HEADER: columns} if places == [HEADER] else levels
    if unknown := [place for place in places if place not in levels]:
        raise InputError(f"{table.source}: there is no {unknown[0]}; choose from {comma_list(levels)}")
    others = [texts for place, texts in levels.items() if place not in places]
    naming = [texts for texts in others if len(set(texts)) > 1] or others[-1:]
    statuses = names_in([options.status or ""], table.shown)
    statuses = [c for c in table.shown if c in statuses] if take_turns(table, columns, statuses) else []
    shared = table.cells.drop(columns=columns + statuses)
    unnamed = options.value if options.value and not naming else _name_of_cells(options)

    groups: dict[tuple[str, ...], dict[str, str]] = {}
    for at, column in enumerate(columns):
        group = groups.setdefault(tuple(levels[place][at] for place in places), {})
        measure = " ".join(texts[at] for texts in naming).strip() or unnamed
        if group.setdefault(measure, column) != column:
            raise InputError(f'{table.source}: "{group[measure]}" and "{column}" hold the same results')
    measures = list(dict.fromkeys(measure for group in groups.values() for measure in group))
    if clashes := [measure for measure in measures if measure in shared.columns]:
        raise InputError(f'{table.source}: "{clashes[0]}" cannot name the values, as it heads another column')

    def down(texts: Sequence[str]) -> pd.Categorical:
        codes, names = pd.factorize(np.array(texts, dtype=object))
        return pd.Categorical.from_codes(np.tile(codes, len(table)), names)

    added = {place: down([key[at] for key in groups]) for at, place in enumerate(places)}
    if len(measures) == 1:
        added[HEADER] = down([group[measures[0]] for group in groups.values()])
    absent = np.ones(len(table) * len(groups), dtype=bool)
    for measure in measures:
        sources = [group.get(measure, ABSENT) for group in groups.values()]
        added[measure] = table.cells.reindex(columns=sources, fill_value=ABSENT).to_numpy().ravel()
        absent &= added[measure] == ABSENT if added[measure].dtype == object else False
    if statuses and options.status:
        if len(groups) != len(statuses):
            raise InputError(
                f"{table.source}: --status: {comma_list(statuses)} are not one for each algorithm"
            )
        added[options.status] = table.cells[statuses].to_numpy().ravel()
    cells = shared.iloc[np.repeat(np.arange(len(table)), len(groups))].assign(**added)
    default = unnamed if unnamed in measures else measures[0] if len(measures) == 1 else None
    headings = HEADER if len(measures) == 1 else None
    return replace(table, cells=cells, levels={}, headings=headings, default_metric=default).take(~absent)


def _name_of_cells(options: TableOptions) -> str:
    """--metric says what the cells are, unless it is a measure to work out from them."""
    metric = built_in(options.metric)
    if metric is not None and metric.percent_of_best_known:
        return "value" if options.best_known or options.best_known_column else metric.name
    derived = metric is not None and metric.derived
    return "value" if derived or options.measure_column else options.metric or "value"
