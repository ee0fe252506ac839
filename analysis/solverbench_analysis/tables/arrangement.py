"""A table and a complete layout -> its runs, each with its algorithm, instance and seed. Nothing is guessed."""

from dataclasses import dataclass

from solverbench_analysis.tables.layout import in_header, is_place
from solverbench_analysis.tables.lengthening import (
    filled_down,
    lengthened,
    result_columns,
    with_leading_numbers,
)
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.row_labels import RowLabels, identify
from solverbench_analysis.tables.selection import column_of, filtered, one_measure
from solverbench_analysis.tables.spelling import names_in
from solverbench_analysis.tables.table import RawTable
from solverbench_analysis.wording import comma_list


@dataclass(frozen=True)
class Reading:
    options: TableOptions  # with the whole layout
    table: RawTable  # one row for each run
    who: RowLabels
    measure: str | None  # the entry of the measure column that was kept


def prepared(table: RawTable, options: TableOptions) -> tuple[RawTable, list[str]]:
    """With the cells and rows that the layout asks for, and the conditions that must wait for the long form."""
    if options.fill_down:
        table = filled_down(
            table, names_in([name for name in options.labels if not is_place(name)], table.shown)
        )
        table = table.noting("An empty name repeats the one above it.")
    waiting = []
    for condition in dict.fromkeys(options.where):
        if not in_header(column_of(condition)) and names_in([column_of(condition)], table.columns):
            table = filtered(table, condition)
        else:
            waiting.append(condition)
    if options.leading_number:
        table = with_leading_numbers(table, result_columns(table, options))
        table = table.noting("Of a cell such as 1.1 ± 0.2 or 1.1 (0.2), only the leading number is read.")
    return table, waiting


def arrange(table: RawTable, options: TableOptions) -> Reading:
    table, waiting = prepared(table, options)
    table = lengthened(table, options)
    for condition in waiting:
        table = filtered(table, condition)
    if ignored := table.choose(options.ignore, "--ignore"):
        table = table.without(ignored).noting(f"Columns left out: {comma_list(ignored, 30)}.")
    table, measure = one_measure(table, options)
    table, who = identify(table, options)
    return Reading(options, table, who, measure)
