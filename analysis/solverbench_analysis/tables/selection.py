"""The rows that the user asked for."""

import re
from dataclasses import replace

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.spelling import Notation, choose_names, find_name
from solverbench_analysis.tables.table import RawTable
from solverbench_analysis.wording import comma_list, count


def filtered(table: RawTable, condition: str) -> RawTable:
    """The rows that meet COLUMN=A,B or COLUMN!=A,B."""
    parts = re.fullmatch(r"(.+?)(!?)==?(.*)", condition)
    if parts is None or parts[1].endswith(("<", ">")):
        raise InputError(f'--where: "{condition}" is not COLUMN=A,B or COLUMN!=A,B')
    column = table.choose([parts[1]], "--where")[0]
    labels = table.labels(column)
    numbers = [Notation().number(part.strip()) for part in parts[3].split(",")]
    if None not in numbers and parts[3] not in labels.names:
        # 30 is also 30.0, and 0.5 is also 0,5.
        values = table.numbers(column, None)[0]
        matches = [values == number for number in numbers]
        if not all(match.any() for match in matches):
            raise InputError(
                f'{table.source}: --where {condition}: "{column}" holds only {comma_list(labels.names, 30)}'
            )
        rows = sum(matches[1:], matches[0])
    else:
        chosen = (
            choose_names([parts[3]], labels.names, f"{table.source}: --where", column) if parts[3] else [""]
        )
        folded = {name.casefold() for name in chosen}
        rows = labels.where(lambda name: name.casefold() in folded)
    rows = ~rows if parts[2] else rows
    if not rows.any():
        raise InputError(f"{table.source}: --where {condition} leaves no row")
    return table.take(rows).noting(f"Kept {rows.sum():,} of {count(len(table), 'row')}, where {condition}.")


def one_measure(table: RawTable, options: TableOptions) -> tuple[RawTable, TableOptions]:
    """Where a column says which measure each row holds: the chosen measure's rows, headed by its name."""
    if options.measure_column:
        columns = table.choose([options.measure_column], "--measure-column")
    else:
        columns = [
            c for c in vocabulary.named(table.columns, vocabulary.MEASURE) if not table.holds_numbers(c)
        ]
    if not columns or not table.texts(columns[0]):
        return table, options
    column = columns[0]
    labels = table.labels(column)
    table.refuse(labels.where(lambda name: not name), column, "the measure's name is missing")
    measures = list({name.casefold(): name for name in reversed(labels.names)}.values())[::-1]
    asked = [name for name in (options.value, options.metric) if name]
    measure = next(filter(None, (find_name(name, measures) for name in asked)), None)
    if measure is None and len(measures) > 1:
        raise InputError(
            f'{table.source}: column "{column}" names several measures; '
            f"choose with --metric from {comma_list(measures)}"
        )
    chosen = measure or measures[0]
    table = table.take(labels.where(lambda name: name.casefold() == chosen.casefold())).without([column])

    taken = vocabulary.named(table.columns, vocabulary.SEED + vocabulary.INSTANCE + vocabulary.FEATURE)
    numeric = [name for name in table.columns if name not in taken and table.holds_numbers(name)]
    values = [found for name in asked if (found := find_name(name, numeric))]
    if table.headings and table.default_metric:
        values = [table.default_metric]
    values = values or vocabulary.named(numeric, vocabulary.OBJECTIVE) or numeric
    if len(values) != 1:
        raise InputError(f'{table.source}: choose the column with the values of "{chosen}" with --value')
    cells = table.cells.drop(columns=[chosen] if chosen != values[0] else [], errors="ignore")
    table = replace(table, cells=cells.rename(columns={values[0]: chosen}), default_metric=chosen)
    if options.metric and find_name(options.metric, values):
        options = replace(options, metric=chosen)
    note = f'Kept the {count(len(table), "row")} where "{column}" is {chosen}.'
    return table.noting(note), replace(options, value=None)
