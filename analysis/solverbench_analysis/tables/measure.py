"""Which column is compared, as which metric, and in which direction."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from solverbench_analysis.errors import InputError
from solverbench_analysis.metrics.catalogue import BUILTIN, REPORTED
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.protocol import Direction
from solverbench_analysis.study.study import RECORD_COLUMNS, RUN_COLUMNS
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.instance_values import read_listing
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.spelling import find_name, key_of
from solverbench_analysis.tables.table import RawTable
from solverbench_analysis.wording import comma_list

_CLOCKS = ("wall_time", "cpu_time")


@dataclass(frozen=True)
class Measure:
    column: str  # in the user's table
    stored_as: str  # in the run table
    metric: str
    direction: Direction  # of the column's values
    reason: str  # for the direction
    derived: bool = False  # the metric is not the column's own values

    @property
    def timed(self) -> bool:
        return self.stored_as in _CLOCKS

    @property
    def counts_successes(self) -> bool:
        return self.metric in BUILTIN and BUILTIN[self.metric].counts_successes


def par_of(name: str) -> int | None:
    """The k of a name like PAR10."""
    found = re.fullmatch(r"par([1-9]\d*)", vocabulary.split_unit(name)[0])
    return int(found[1]) if found else None


def built_in(name: str | None) -> Metric | None:
    if name is None:
        return None
    return BUILTIN.get("time" if par_of(name) else find_name(name, list(BUILTIN)) or "")


def choose_measure(table: RawTable, options: TableOptions, free: Sequence[str]) -> Measure:
    """`free` are the columns that have no other role."""
    numeric = [column for column in free if table.holds_numbers(column)]
    asked, metric = options.metric, built_in(options.metric)
    if options.value:
        column = table.choose([options.value], "--value")[0]
    elif asked is None:
        column = _default(table, numeric, options.cutoff)
    elif own := _own_column(table, options, asked, numeric):
        column, metric = own, None
    else:
        column = _stand_in(table, asked, metric, numeric)

    if metric is not None and metric.counts_successes and not (vocabulary.is_time(column) or options.cutoff):
        return Measure(column, "objective", metric.name, options.direction or "minimize", "", derived=True)
    needs_time = metric is not None and metric.column in _CLOCKS
    is_time = (
        needs_time
        or vocabulary.is_time(column)
        or column in table.run_times
        or (options.cutoff is not None and key_of(column) in ("value", "metricvalue", "result", "t"))
        # Beside a run time, something like flow_time is an objective.
        or (
            options.cutoff is not None
            and vocabulary.mentions_time(column)
            and not any(map(vocabulary.is_time, numeric))
        )
    )
    is_time &= metric is None or needs_time
    direction, reason = _direction(table, options, column, is_time)
    if is_time and direction == "minimize":
        cpu = "cpu" in key_of(column) or (metric is not None and metric.column == "cpu_time")
        if metric is not None and metric.derived:
            return Measure(column, "wall_time", metric.name, direction, reason, derived=True)
        return Measure(column, _CLOCKS[cpu], "cpu_time" if cpu else "time", direction, reason)
    if needs_time:
        raise InputError(
            f"{table.source}: --metric {asked} is worked out from times, which are not maximised"
        )
    if metric is not None:
        return Measure(
            column, metric.column, metric.name, direction, reason, metric.derived or metric.is_time
        )
    name = asked if asked and options.value else column
    if key_of(name) in ("objective", "value"):
        return Measure(column, "objective", "objective", direction, reason)
    if table.is_ours and name == "peak_memory" and direction == "minimize":
        return Measure(column, name, name, direction, reason)
    name = f"{name} as given" if name in RUN_COLUMNS + RECORD_COLUMNS else name
    return Measure(column, name, REPORTED + name if built_in(name) else name, direction, reason)


def _own_column(table: RawTable, options: TableOptions, asked: str, numeric: Sequence[str]) -> str | None:
    """The column headed by the metric's name, unless the built-in metric of that name is meant."""
    column = find_name(asked, table.shown) or find_name(asked.removeprefix(REPORTED), table.shown)
    metric = built_in(asked)
    if column is None or metric is None or column == table.default_metric:
        return column
    if column not in numeric:
        return None if (metric.counts_successes and numeric) or table.is_ours else column
    # A solver's own gap is not the gap to the best known.
    has_objective = bool(vocabulary.named(numeric, (*vocabulary.OBJECTIVE, "cost")))
    return (
        None
        if metric.needs_best_known and has_objective and (options.best_known or table.is_ours)
        else column
    )


def _stand_in(table: RawTable, asked: str, metric: Metric | None, numeric: Sequence[str]) -> str:
    """The column for a metric that heads none: "Runtime (s)" for time, the objective for gap."""
    fitting = [column for column in numeric if vocabulary.split_unit(column)[0] == key_of(asked)]
    if metric is None:
        if len(fitting) == 1:
            return fitting[0]
        raise InputError(
            f'{table.source}: --metric: there is no column "{asked}"; choose from {comma_list(numeric, 30)}, '
            f"or a built-in metric: {comma_list(BUILTIN, 30)}"
        )
    times = [column for column in numeric if vocabulary.is_time(column)]
    others = [column for column in numeric if column not in times]
    usual = [table.default_metric] if table.default_metric in others else []
    if metric.column in _CLOCKS:
        cpu = [column for column in times if "cpu" in key_of(column)]
        wall = vocabulary.named(times, ("walltime",)) or [column for column in times if column not in cpu]
        fitting = (cpu if metric.column == "cpu_time" else wall or cpu) or (usual if table.headings else [])
        fitting = (fitting or others)[:1] if metric.counts_successes else fitting
    elif metric.column == "objective":
        measures = [
            c for c in others if vocabulary.is_measure(c) and vocabulary.split_unit(c)[0] != key_of(asked)
        ]
        fitting = (
            usual
            or vocabulary.named(others, ("objective", "obj", "objectivevalue"))
            or measures
            or others
            or times
        )
    if len(fitting) != 1:
        raise InputError(
            f"{table.source}: choose the column that {asked} is worked out from with --value, "
            f"from {comma_list(numeric, 30)}"
        )
    return fitting[0]


def _default(table: RawTable, numeric: Sequence[str], cutoff: float | None) -> str:
    if table.default_metric in table.columns:
        return str(table.default_metric)
    times = [column for column in numeric if vocabulary.is_time(column)]
    if (
        cutoff is not None
        and len(times) == 1
        and not vocabulary.named(numeric, (*vocabulary.OBJECTIVE, "cost"))
    ):
        return times[0]
    if len(numeric) == 1:
        return numeric[0]
    if numeric:
        raise InputError(
            f"{table.source}: choose what to compare with --metric, from {comma_list(numeric, 30)}"
        )
    measures = [column for column in table.columns if vocabulary.is_measure(column)]
    if not measures:
        raise InputError(f"{table.source}: no column holds numbers; there are only {comma_list(table.shown)}")
    return measures[0]  # so that the message names its first cell


def _direction(table: RawTable, options: TableOptions, column: str, is_time: bool) -> tuple[Direction, str]:
    if options.direction:
        return options.direction, "as asked"
    if options.directions:
        listed = _read_directions(options.directions, options)
        if name := find_name(column, list(listed)):
            return listed[name], f"by {options.directions.name}"
    if column in table.directions:
        return table.directions[column], "as the data say"
    if direction := vocabulary.direction_of(column):
        return direction, "by the name"
    if is_time:
        return "minimize", "as for any time"
    what = "the values" if table.headings and column == "value" else f'"{column}"'
    raise InputError(
        f"{table.source}: nothing says whether lower or higher is better for {what}; "
        "add --minimize or --maximize"
    )


def _read_directions(path: Path, options: TableOptions) -> dict[str, Direction]:
    """Rows like `HV,max`, or `HV,True` under a heading that says maximise or minimise."""
    table = read_listing(path, has_header=True, options=options)
    heading = key_of((table.header or ["", ""])[1])[:3]
    directions: dict[int, Direction] = {}
    for row, cells in table.rows.items():
        word = key_of(cells[1])[:3]
        truth = vocabulary.TRUTH.get(cells[1].casefold())
        if truth is not None and heading in ("min", "max"):
            word = "max" if truth == (heading == "max") else "min"
        if word not in ("min", "max"):
            raise InputError(f'{table.place(row, 1)}: "{cells[1]}" is not a direction, as min and max are')
        directions[row] = "maximize" if word == "max" else "minimize"
    return table.by_name(directions)
