"""The rows that the user asked for."""

import re
from dataclasses import replace

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.layout import in_header, is_place
from solverbench_analysis.tables.measure import built_in
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.spelling import Notation, choose_names, names_in
from solverbench_analysis.tables.table import RawTable
from solverbench_analysis.wording import comma_list, count


class MeasureNeeded(InputError):
    """The layout fits, but holds several measures."""

    def __init__(self, message: str, measures: list[str]) -> None:
        super().__init__(message)
        self.measures = measures


def column_of(condition: str) -> str:
    return re.split("!?=", condition)[0]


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


def one_measure(table: RawTable, options: TableOptions) -> tuple[RawTable, str | None]:
    """Where a column says which measure each row holds: the chosen measure's rows, headed by its name."""
    if not options.measure_column or in_header(options.measure_column):
        return table, None
    column = table.choose([options.measure_column], "--measure-column")[0]
    labels = table.labels(column)
    table.refuse(labels.where(lambda name: not name), column, "the measure's name is missing")
    measures = list({name.casefold(): name for name in reversed(labels.names)}.values())[::-1]
    asked = [name for name in (options.value, options.metric) if name]
    fitting = names_in(asked, measures) or (measures if len(measures) == 1 else [])
    if not fitting and (metric := built_in(options.metric)) is not None and metric.is_run_time:
        times = [name for name in measures if vocabulary.is_time(name)]
        fitting = times if len(times) == 1 else []
    if not fitting:
        holder = f"the tables, by {column}, hold" if is_place(column) else f'column "{column}" names'
        option = "--value" if (metric := built_in(options.metric)) and metric.derived else "--metric"
        message = (
            f"{table.source}: {holder} several measures; choose with {option} from {comma_list(measures)}"
        )
        raise MeasureNeeded(message, measures)
    chosen = fitting[0]
    is_known = names_in(asked, [chosen, *table.shown]) or built_in(options.metric)
    if asked and not is_known:
        raise InputError(f'{table.source}: --metric: there is no measure "{asked[0]}", only {chosen}')
    table = table.take(labels.where(lambda name: name.casefold() == chosen.casefold())).without([column])

    named = [*options.labels, *options.feature, options.status or "", options.best_known_column or ""]
    taken = names_in([name for name in named if not is_place(name)], table.shown)
    numeric = [name for name in table.shown if name not in taken and table.holds_numbers(name)]
    values = [table.default_metric] if table.headings and table.default_metric else names_in(asked, numeric)
    values = values or vocabulary.named(numeric, vocabulary.OBJECTIVE) or numeric
    if len(values) != 1:
        raise InputError(f'{table.source}: choose the column with the values of "{chosen}" with --value')
    cells = table.cells.drop(columns=[chosen] if chosen != values[0] else [], errors="ignore")
    table = replace(table, cells=cells.rename(columns={values[0]: chosen}), default_metric=chosen)
    return table.noting(f'Kept the {count(len(table), "row")} where "{column}" is {chosen}.'), chosen
